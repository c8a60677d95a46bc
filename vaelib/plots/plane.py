"""Choosing the two directions in which to look at a table."""

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from . import style
from .canvas import as_rows, spreads, thin


class Plane:
    """A view of `x`, and of other rows like it, in at most two dimensions.

    It shows the `columns` asked for, by name or position. Otherwise it shows one or two columns
    as they are, and more along the first two principal components of the standardised `x`.
    """

    def __init__(self, x: ArrayLike, columns: Sequence[Hashable] | None = None) -> None:
        rows = as_rows(x, "x")
        self.width = rows.shape[1]
        self.names: list[Hashable] = []
        if isinstance(x, pd.DataFrame):
            self.names = list(x.select_dtypes(["number", "bool"]).columns)
        self.kept: list[int] = []
        if columns is None and self.width > 2:
            self.centre, self.directions = _principal_directions(rows[thin(len(rows))])
            self.labels = ["principal component 1", "principal component 2"]
        else:
            self.kept = list(range(self.width)) if columns is None else self._positions(columns)
            self.labels = [
                style.literal(self.names[i]) if self.names else f"$x_{{{i + 1}}}$"
                for i in self.kept
            ]
        self.x = self(rows, "x")

    def __call__(self, values: ArrayLike, name: str) -> np.ndarray:
        """The coordinates of `values` in this view. A DataFrame's columns are matched by name."""
        if isinstance(values, pd.DataFrame) and self.names and set(self.names) <= set(values):
            values = values[list(dict.fromkeys(self.names))]
        rows = as_rows(values, name)
        if rows.shape[1] != self.width:
            raise ValueError(f"{name} has {rows.shape[1]} columns, but x has {self.width}.")
        if self.kept:
            return rows[:, self.kept]
        return rows @ self.directions - self.centre @ self.directions

    def dress(self, ax: Axes, title: str | None) -> None:
        """Label the axes, and keep shapes true where both directions may share a unit."""
        ax.set_xlabel(self.labels[0])
        ax.set_ylabel(self.labels[1] if len(self.labels) == 2 else "density")
        if title is not None:
            ax.set_title(style.literal(title))
        if len(self.labels) == 2 and not self.names:
            spread = spreads(self.x)
            if spread.max() < 4 * spread.min():
                ax.set_aspect("equal")

    def _positions(self, columns: Sequence[Hashable]) -> list[int]:
        if isinstance(columns, str) or len(columns) not in (1, 2):
            raise ValueError(f"columns must list one or two names or positions, not {columns!r}.")
        known: dict[Hashable, int] = {i: i for i in range(self.width)}
        known |= {name: i for i, name in enumerate(self.names)}
        for column in columns:
            if column not in known:
                choices = self.names or f"0 to {self.width - 1}"
                raise ValueError(f"x has no numeric column {column!r}. Choose from {choices}.")
        return [known[column] for column in columns]


def _principal_directions(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The centre of `rows`, and a (columns, 2) matrix onto their two widest directions."""
    from scipy.sparse.linalg import svds  # Slow to import, and two columns never need it.

    rows = rows[np.isfinite(rows).all(axis=1)]
    if len(rows) < 3 or not np.ptp(rows, axis=0).any():
        raise ValueError(
            "x needs three complete rows, not all the same, to be shown along its principal "
            "components. Pass columns= to show two of its columns instead."
        )
    centre = rows.mean(axis=0)
    spread = np.where(np.ptp(rows, axis=0) > 0, rows.std(axis=0), np.inf)
    directions = svds((rows - centre) / spread, k=2, random_state=0)[2][::-1]
    return centre, (directions / spread).T
