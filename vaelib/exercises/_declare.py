"""What an exercise is, and how the lessons' modules are found."""

import ast
import difflib
import importlib
import inspect
import pkgutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from ._compare import close

Function = Callable[..., Any]
F = TypeVar("F", bound=Function)


@dataclass(frozen=True)
class Exercise:
    """A worked solution, with what it takes to judge another attempt at it."""

    solution: Function
    inputs: Callable[[np.random.Generator], tuple]
    """Makes the arguments for one trial, from this generator alone."""
    hints: Sequence[str]
    """From a nudge to nearly the answer. Here and in messages, `backticks` mark code."""
    mistakes: Mapping[str, Function]
    """What to say, and a wrong implementation that deserves it."""
    also_right: Sequence[Function] = ()
    """Right answers whose numbers differ from the solution's. The lesson must run with each."""
    symbolic: bool = False
    """Whether the lesson builds a graph from the answer, so that `use` needs it to take tensors."""
    same: Callable[[np.ndarray, np.ndarray], bool] = close
    """Whether an answer agrees with the wanted one. The parts of a tuple are compared in turn."""
    call: Function = lambda attempt, *inputs: attempt(*inputs)
    """Runs an attempt and returns what is compared, which might be standardised draws."""
    trials: int = 3

    @property
    def name(self) -> str:
        return self.solution.__name__

    @property
    def source(self) -> str:
        """The solution as a learner would type it, with no decorator or annotations."""
        text = inspect.getsource(self.solution)
        lines = text.splitlines()
        (definition,) = ast.parse(text).body
        assert isinstance(definition, ast.FunctionDef)
        for node in ast.walk(definition.args):
            if isinstance(node, ast.arg):
                node.annotation = None
        start = definition.body[0].lineno - 1
        while lines[start - 1].lstrip().startswith("#"):
            start -= 1
        return "\n".join([f"def {self.name}({ast.unparse(definition.args)}):", *lines[start:]])


_declared: dict[str, Exercise] = {}


def exercise(**fields: Any) -> Callable[[F], F]:
    """Declare the decorated function as a worked solution. The keywords are `Exercise`'s fields."""

    def declare(solution: F) -> F:
        new = Exercise(solution, **fields)
        home = _declared.get(new.name, new).solution.__module__
        if home != solution.__module__:
            raise ValueError(f"{home} already has an exercise called {new.name!r}.")
        _declared[new.name] = new
        return solution

    return declare


def catalogue() -> dict[str, Exercise]:
    """Every exercise in the course, by name."""
    package = importlib.import_module(__package__)
    for module in pkgutil.iter_modules(package.__path__):
        importlib.import_module(f"{__package__}.{module.name}")
    return dict(_declared)


def find(name: str) -> Exercise:
    """The exercise of that name, or a ValueError that suggests the nearest."""
    known = catalogue()
    if not isinstance(name, str):
        raise ValueError('Give the exercise\'s name first, in quotes: `exercises.check("kl", kl)`.')
    if name not in known:
        (nearest,) = difflib.get_close_matches(name, known, n=1, cutoff=0)
        raise ValueError(f"There is no exercise called {name!r}. Did you mean {nearest!r}?")
    return known[name]
