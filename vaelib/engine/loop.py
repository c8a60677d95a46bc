"""What the rest of the library asks of a device: repeat one graph many times in one call."""

from collections.abc import Mapping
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


class Result(NamedTuple):
    updated: Arrays  # The last value of each held input that changes.
    outputs: list[np.ndarray]  # Each output's values, end to end.
    finite: bool  # Whether all of those are free of NaN and infinities.


class Loop(Protocol):
    def run(self, held: Arrays, feeds: Arrays, sizes: np.ndarray) -> Result:
        """Take one step for each of `sizes`, on that many rows. The arguments are left unchanged.

        A feed has the values of all steps, end to end. For an input that has a table, it has
        row numbers in that table.
        """


def make_loop(step: Step, tables: Arrays, device: str = "cpu") -> Loop:
    """Compile `step` for a device. `tables` holds the data that fed inputs draw their rows from."""
    # Imported here so that Numba and JAX load only when they are needed.
    if device == "cpu":
        from .cpu import CpuLoop

        return CpuLoop(step, tables)
    if device == "gpu":
        from .gpu import JaxLoop

        return JaxLoop(step, tables)
    raise ValueError(f"device must be 'cpu' or 'gpu', not {device!r}.")
