"""What the scores share: work that is done once for many draws."""

import copy
from typing import Any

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
