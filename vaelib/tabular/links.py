"""How well the other columns predict a number, under any map of it. This guides its warp.

A map that makes one histogram Gaussian can bend a straight link, or smear two groups together.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg import orth

MOST_ROWS, MOST_FLAGS = 4000, 100


class Link(NamedTuple):
    """Some cells of a column, and orthonormal columns that span the guesses at them."""

    cells: np.ndarray
    guesses: np.ndarray

    def gain(self, warp: Callable[[np.ndarray], np.ndarray]) -> float:
        """The nats a cell that a Gaussian for the warped cells gains by using the guesses."""
        if not self.guesses.size:
            return 0.0
        t = warp(self.cells)
        t = t - t.mean()
        return -0.5 * np.log(1 + 1e-6 - np.sum((t @ self.guesses) ** 2) / (t @ t + 1e-300))


ALONE = Link(np.empty(0), np.empty((0, 0)))


def links(cells: np.ndarray, scores: np.ndarray, classes: np.ndarray) -> list[Link]:
    """A link for each column of `cells`, where NaN is a gap. `classes` count from 1.

    One guess takes the numbers as they were written, and one their `scores` under a first warp.
    """
    flags = [column == k for k in range(1, 9) for column in classes.T if (column == k).any()]
    forms = (np.column_stack([form, *flags[:MOST_FLAGS]]).astype(float) for form in (cells, scores))
    gaps = np.isnan(cells)
    guesses = np.stack([_from_the_others(form, gaps) for form in forms], axis=2)
    result = []
    for j, seen in enumerate(~gaps.T):
        own = guesses[seen, j]
        # Where the guesses nearly agree, what is left between them echoes the cell itself.
        result.append(Link(cells[seen, j], orth(own - own.mean(0), 0.03)) if len(own) else ALONE)
    return result


def _from_the_others(x: np.ndarray, gaps: np.ndarray) -> np.ndarray:
    """Linear guesses at the first columns, which have these gaps, each from the other rows."""
    count = gaps.shape[1]
    known = np.ma.array(x, mask=np.pad(gaps, [(0, 0), (0, x.shape[1] - count)]))
    x = (known - known.mean(axis=0)).filled(0)
    x /= x.std(axis=0) + 1e-300
    precision = np.linalg.inv(x.T @ x + 1e-4 * len(x) * np.eye(x.shape[1]))
    pulled = x @ precision
    misses = pulled[:, :count] / precision.diagonal()[:count]
    leverage = np.sum(x * pulled, axis=1, keepdims=True) - misses * pulled[:, :count]
    return x[:, :count] - misses / np.maximum(1 - leverage, 0.05)
