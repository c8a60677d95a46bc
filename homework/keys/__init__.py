"""The hidden tests. A set's notebook holds its solutions, and its module here holds the rest:
the inputs to try, the mistakes to name, and the data and numbers that a term's seed gives.
"""

import contextlib
import io
import linecache
import os
import sys
import types
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import nbformat
import numpy as np

from vaelib.exercises import Exercise, mark

from .. import HERE, SEED

Draw = Callable[[np.random.Generator, int], np.ndarray]
World = tuple[Draw, Callable[[np.ndarray], float]]
"""A source of rows, and the score that the truth gets on some."""


class NoMarks(Exception):
    def _render_traceback_(self) -> list[str]:
        """IPython shows this in place of a traceback, which would quote the key."""
        return [f"No marks. {self}"]


@dataclass
class Key:
    name: str
    problems: Mapping[str, Mapping[str, Any]]
    """For each function, the fields of a `vaelib.exercises.Exercise`."""
    numbers: Callable[[np.random.Generator], dict[str, float]]
    """What each `@{name}` in the notebook's text stands for."""
    world: Callable[[np.random.Generator], World]
    rows: tuple[int, int]
    """How many to train on, and how many to score."""
    allowances: tuple[float, float]
    """How many nats below the truth earn full marks, and half."""
    shares: dict[str, float] = field(default_factory=dict)
    """What each test that has ended in this kernel gave, from 0 to 1."""

    @cached_property
    def solutions(self) -> types.ModuleType:
        """The notebook's functions, as a module whose source `inspect` can find."""
        source = "\n".join(
            cell.source
            for cell in nbformat.read(HERE / f"{self.name}.ipynb", 4).cells
            if cell.cell_type == "code" and not cell.metadata.nbgrader.grade and cell.id != "data"
        )
        module = types.ModuleType(f"{self.name}_solutions")
        module.__file__ = file = f"{module.__name__}.py"
        linecache.cache[file] = len(source), None, source.splitlines(keepends=True), file
        sys.modules[module.__name__] = module
        exec(compile(source, file, "exec"), vars(module))
        return module

    def exercise(self, name: str) -> Exercise:
        fields: dict[str, Any] = {"hints": (), "trials": 2, **self.problems[name]}
        return Exercise(getattr(self.solutions, name), **fields)

    def data(self, seed: int, hidden: bool = False) -> dict[str, Any]:
        """A term's rows and targets. The marker's held-out rows are not the students'."""
        draw, truth = self.world(np.random.default_rng([seed, 0]))
        train = draw(np.random.default_rng([seed, 1]), self.rows[0])
        held_out = draw(np.random.default_rng([seed, 2 + hidden]), self.rows[1])
        best = round(float(truth(held_out)), 3)
        target, half = (round(best - allowance, 3) for allowance in self.allowances)
        return {"train": train, "held_out": held_out, "truth": best, "target": target, "half": half}

    def test(self, name: str, student: dict[str, Any], marks: float) -> float:
        """Try one of the functions in a student's namespace. nbgrader records what this returns."""
        if not callable(student.get(name)):
            raise NoMarks(f"There is no function `{name}`. Was its cell deleted, or did it fail?")
        seed, names = int(os.environ.get(SEED, 0)), [*self.problems, "train"]
        unproven = [other for other in names[: names.index(name)] if self.shares.get(other) != 1]
        self.shares.pop(name, None)
        with contextlib.redirect_stdout(_Nowhere()):
            with self._lending(unproven, student):
                share, words = self.judge(name, student[name], seed)
            # This answer may make up for an earlier slip. But one that never ended gets no turn.
            if share < 1 and unproven and self.shares.keys() >= set(unproven):
                own = self.judge(name, student[name], seed)
                share, words = own if own[0] > share else (share, words)
        self.shares[name] = share
        if not share:
            raise NoMarks(words)
        print("Full marks." if share == 1 else "Half marks.", words)
        return share * marks

    def judge(self, name: str, attempt: Callable, seed: int) -> tuple[float, str]:
        """The share of the marks that it earns, and why."""
        if name == "train":
            return self._judge_training(attempt, self.data(seed, hidden=True))
        status, words = mark(self.exercise(name), attempt, seed)
        if status == "not attempted":
            words = "Not attempted."
        return {"right": 1, "arrays only": 0.5}.get(status, 0), words

    def _judge_training(self, train: Callable, data: dict[str, Any]) -> tuple[float, str]:
        try:
            reached = self.solutions.score(train(data["train"]), data["held_out"])
        except NotImplementedError:
            return 0, "Not attempted."
        except Exception as error:
            cause = str(error).strip().partition("\n")[0][:300]
            return 0, f"Training or scoring stopped with `{type(error).__name__}: {cause}`"
        words = (
            f"On fresh rows your model scores {reached:.3f} and the truth {data['truth']}. "
            f"Full marks need {data['target']}, and half need {data['half']}."
        )
        return (int(reached >= data["target"]) + int(reached >= data["half"])) / 2, words

    @contextlib.contextmanager
    def _lending(self, names: list[str], student: dict[str, Any]) -> Iterator[None]:
        theirs = {name: student.get(name) for name in names}
        student.update({name: getattr(self.solutions, name) for name in names})
        try:
            yield
        finally:
            student.update(theirs)


class _Nowhere(io.StringIO):
    """Swallows what a function prints, however much that is."""

    def write(self, text: str) -> int:
        return len(text)
