"""Choose what runs a step."""

import warnings

from .gpu import JaxLoop
from .loop import Arrays, Loop, Step
from .plain import PlainLoop


def make_loop(step: Step, tables: Arrays, device: str = "cpu") -> Loop:
    """Compile `step` for a device. `tables` holds the data that fed inputs draw their rows from."""
    if device == "gpu":
        return JaxLoop(step, tables)
    if device != "cpu":
        raise ValueError(f"device must be 'cpu' or 'gpu', not {device!r}.")
    from .cpu import CpuLoop  # Numba loads only when it is needed.

    try:
        return CpuLoop(step, tables)
    except NotImplementedError as error:  # Only a model that someone has changed gets here.
        warnings.warn(f"{error} This model will run without it, far more slowly.", stacklevel=2)
        return PlainLoop(step, tables)
