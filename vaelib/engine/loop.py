"""What the rest of the library asks of a device: repeat one graph many times in one call."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from .library import Tensor

Arrays = Mapping[str, Any]


@dataclass(frozen=True, eq=False)
class Step:
    """One step of a loop, as a graph."""

    dtype: str
    held: dict[str, Tensor]  # Inputs that last from step to step.
    fed: dict[str, Tensor]  # Inputs that are new at each step: a number, or some rows.
    updates: dict[str, Tensor]  # The next value of those held inputs that change.
    outputs: list[Tensor]  # Each is one number a step, or one a row.

    @property
    def inputs(self) -> list[Tensor]:
        return [*self.held.values(), *self.fed.values()]

    @property
    def results(self) -> list[Tensor]:
        return [*self.updates.values(), *self.outputs]

    def apply(self, graph: Callable, held: dict, fed: dict, tables: Arrays) -> tuple[dict, list]:
        """Take one step with a function from `inputs` to `results`: the next state, and outputs."""
        values = held | fed | {name: table[fed[name]] for name, table in tables.items()}
        results = graph(*(values[name] for name in (*self.held, *self.fed)))
        return held | dict(zip(self.updates, results, strict=False)), results[len(self.updates) :]


class Result(NamedTuple):
    updated: Arrays  # The last value of each held input that changes.
    outputs: list[np.ndarray]  # Each output's values, end to end.
    finite: bool  # Whether all of those are free of NaN and infinities.


def finished(updated: Arrays, outputs: list[np.ndarray]) -> Result:
    arrays = [*outputs, *updated.values()]
    return Result(updated, outputs, all(np.isfinite(array).all() for array in arrays))


class Loop(Protocol):
    def run(self, held: Arrays, feeds: Arrays, sizes: np.ndarray) -> Result:
        """Take one step for each of `sizes`, on that many rows. The arguments are left unchanged.

        A feed has the values of all steps, end to end. For an input that has a table, it has
        row numbers in that table.
        """
