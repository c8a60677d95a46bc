"""What an exercise is, and how the lessons' modules are found."""

import ast
import difflib
import functools
import importlib
import inspect
import itertools
import pkgutil
import sys
import textwrap
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from ._compare import Same, close

Function = Callable[..., Any]
Inputs = Callable[[np.random.Generator], tuple]
Edit = Mapping[str, str]
"""Pieces of the worked solution's text, each found there once, and what to put in their place."""
F = TypeVar("F", bound=Function)


@dataclass(frozen=True)
class Exercise:
    """A worked solution, with what it takes to judge another attempt at it."""

    solution: Function
    inputs: Inputs | Sequence[Inputs]
    """Makes one trial's arguments from this generator alone. Give a list for several kinds."""
    hints: Sequence[str]
    """From a nudge to nearly the answer. Here and in messages, `backticks` mark code."""
    mistakes: Mapping[str, Function | Edit]
    """What to say, and a wrong implementation that deserves it."""
    also_right: Sequence[Function | Edit] = ()
    """Right answers whose numbers differ from the solution's. The lesson must run with each."""
    symbolic: bool = False
    """Whether the lesson builds a graph from the answer, so that `use` needs it to take tensors."""
    gradients: bool = False
    """Whether the lesson also differentiates it, so that its gradients must be right too."""
    same: Same = close
    """Whether an answer agrees with the wanted one. Tuples and dicts go part by part."""
    call: Function = lambda attempt, *inputs: attempt(*inputs)
    """Runs an attempt and returns what is compared, which might be standardised draws."""
    subject: str = "Your answer"
    """What to call that in a message."""
    trials: int = 4
    """Of each kind of input."""
    needs: str = ""
    """An optional package, by the name that it is imported as, without which nothing is checked."""

    @property
    def name(self) -> str:
        return self.solution.__name__

    @property
    def takes(self) -> list[str]:
        return list(inspect.signature(self.solution).parameters)

    @functools.cached_property
    def source(self) -> str:
        """The solution as a learner would type it, with no decorator or annotations."""
        text = textwrap.dedent(inspect.getsource(self.solution))
        lines, tree = text.splitlines(), ast.parse(text)
        definitions = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]
        for definition in sorted(definitions, key=lambda node: -node.lineno):
            for node in ast.walk(definition.args):
                if isinstance(node, ast.arg):
                    node.annotation = None
            end = definition.body[0].lineno - 1
            while lines[end - 1].lstrip().startswith(("#", "@")):
                end -= 1
            header = f"def {definition.name}({ast.unparse(definition.args)}):"
            lines[definition.lineno - 1 : end] = [" " * definition.col_offset + header]
        return "\n".join(lines[tree.body[0].lineno - 1 :])

    def variant(self, *changes: Function | Edit) -> Function:
        """The solution with these edits made. A function stands for itself."""
        source = self.source
        for change in changes:
            if callable(change):
                return change
            for old, new in change.items():
                if source.count(old) != 1:
                    raise ValueError(f"{old!r} must occur exactly once in:\n{source}")
                source = source.replace(old, new)
        namespace = dict(vars(sys.modules[self.solution.__module__]))
        exec(source, namespace)
        return namespace[self.name]

    def suspects(self) -> Iterator[tuple[str, Function]]:
        """Each mistake, then each two edits that can be made together, with what to say."""
        for message, mistake in self.mistakes.items():
            yield message, self.variant(mistake)
        changes = [*(("", other) for other in self.also_right), *self.mistakes.items()]
        edits = [(message, change) for message, change in changes if not callable(change)]
        for (one, first), (two, second) in itertools.combinations(edits, 2):
            try:
                both = self.variant(first, second)
            except (ValueError, SyntaxError):  # They change the same piece.
                continue
            if two:
                yield (f"There are two slips. (1) {one} (2) {two}" if one else two), both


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
