"""Choose what runs a step."""

import warnings

import numpy as np

from .cpu import CpuLoop
from .gpu import JaxLoop
from .loop import Arrays, Loop, Result, Step
from .plain import PlainLoop


class SlowGraphWarning(UserWarning):
    """A graph has an operation that the compiler refuses."""


def make_loop(step: Step, tables: Arrays, device: str = "cpu") -> Loop:
    """Prepare `step` for a device. `tables` holds the data that fed inputs draw their rows from."""
    if device not in ("cpu", "gpu"):
        raise ValueError(f"device must be 'cpu' or 'gpu', not {device!r}.")
    return JaxLoop(step, tables) if device == "gpu" else _CompiledIfPossible(step, tables)


class _CompiledIfPossible:
    def __init__(self, step: Step, tables: Arrays) -> None:
        self.step, self.tables = step, tables
        self.loop: Loop = CpuLoop(step, tables)

    def run(self, held: Arrays, feeds: Arrays, sizes: np.ndarray, update: bool = True) -> Result:
        try:
            return self.loop.run(held, feeds, sizes, update)
        except NotImplementedError as error:
            if isinstance(self.loop, PlainLoop):
                raise
            message = f"The compiled loop has no rule for {error}, so this will run more slowly."
        warnings.warn(message, SlowGraphWarning, stacklevel=2)
        self.loop = PlainLoop(self.step, self.tables)
        return self.loop.run(held, feeds, sizes, update)
