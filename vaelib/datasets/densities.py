"""Log-densities in NumPy, for the true shapes, the scores and the figures alike."""

import numpy as np


def log_normal(x: np.ndarray) -> np.ndarray:
    """The standard normal's log-density at each of these numbers."""
    return -0.5 * (x**2 + np.log(2 * np.pi))


def log_sum_exp(values: np.ndarray) -> np.ndarray:
    """Down the columns, in place. The clip spares exp its slow path for tiny results."""
    top = values.max(axis=0)
    values -= np.where(np.isfinite(top), top, 0)
    np.exp(np.maximum(values, -80, out=values), out=values)
    return top + np.log(values.sum(axis=0, dtype=np.float64))
