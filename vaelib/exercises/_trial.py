"""One trial of an answer: the same inputs and the same random numbers, every time."""

import contextlib
import random
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._declare import Exercise, Function, Inputs
from ._run import evaluate, gradients, on_anything, on_tensors


@dataclass(frozen=True, eq=False)
class Trial:
    exercise: Exercise
    make: Inputs
    seed: int

    def inputs(self, luck: int = 0) -> list:
        """Fresh arguments. `luck` changes nothing but the state of a generator among them."""
        return [
            np.random.default_rng([self.seed, luck, 1]) if _is_generator(value) else value
            for value in self.make(np.random.default_rng(self.seed))
        ]

    @property
    def is_random(self) -> bool:
        """Whether the answer is handed a generator, and so is judged by its distribution."""
        return any(map(_is_generator, self.inputs()))

    def call(self, function: Function, luck: int = 0) -> Any:
        with _global_generators_at(self.seed + luck):
            return evaluate(self.exercise.call(function, *self.inputs(luck)))

    def on_arrays(self, function: Function, luck: int = 0) -> Any:
        return self.call(on_anything(function), luck)

    def on_tensors(self, function: Function) -> Any:
        return self.call(on_tensors(function))

    def gradients(self, function: Function) -> dict[str, Any]:
        """By the name of the argument."""
        found: dict[str, Any] = {}

        def watched(*args: Any) -> Any:
            found.update(zip(self.exercise.takes, gradients(function, args), strict=False))
            return on_anything(function)(*args)

        self.call(watched)
        return found


def trials(exercise: Exercise, seed: int = 0) -> list[list[Trial]]:
    """The trials of each of the exercise's kinds of input."""
    kinds = [exercise.inputs] if callable(exercise.inputs) else exercise.inputs
    seeds = np.random.default_rng(seed).integers(2**31, size=exercise.trials).tolist()
    return [[Trial(exercise, make, seed) for seed in seeds] for make in kinds]


def _is_generator(value: Any) -> bool:
    return isinstance(value, np.random.Generator)


@contextlib.contextmanager
def _global_generators_at(seed: int) -> Iterator[None]:
    """An answer may draw from `np.random` or `random`. The lesson finds them as it left them."""
    numpys, pythons = np.random.get_state(), random.getstate()  # noqa: NPY002
    np.random.seed(seed)  # noqa: NPY002
    random.seed(seed)
    try:
        yield
    finally:
        np.random.set_state(numpys)  # noqa: NPY002
        random.setstate(pythons)
