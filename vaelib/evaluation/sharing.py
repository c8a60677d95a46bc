"""What the scores share: work that is done once for many draws, and sums of exponentials."""

import copy
from typing import Any

import numpy as np

from ..engine import Tensor, inputs_of, symbol


def detached(distribution: Any, rows: Tensor, found: dict[Tensor, Tensor]) -> Any:
    """A copy in which matrices that come from `rows`, such as a mean, are graph inputs.

    `found` gains each new input's expression. A loop can then be given their values, and need not
    run a network again at every step. Whatever this misses is computed there, slowly but rightly.
    """
    result = copy.copy(distribution)
    for key, value in getattr(distribution, "__dict__", {}).items():
        if hasattr(value, "log_prob"):
            vars(result)[key] = detached(value, rows, found)
        elif getattr(value, "broadcastable", ()) == (False, False) and rows in inputs_of([value]):
            vars(result)[key] = variable = symbol(f"{key} {len(found)}", 2, rows.dtype)
            found[variable] = value
    return result


def log_sum_exp(values: np.ndarray) -> np.ndarray:
    """Down the columns, in place. The clip spares exp its slow path for tiny results."""
    top = values.max(axis=0)
    values -= np.where(np.isfinite(top), top, 0)
    np.exp(np.maximum(values, -80, out=values), out=values)
    return top + np.log(values.sum(axis=0, dtype=np.float64))
