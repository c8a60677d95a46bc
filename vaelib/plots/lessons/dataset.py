"""Lesson 1: a recipe for data."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from .. import style
from ..canvas import row_of_axes


def recipe(
    u: ArrayLike, on_curve: ArrayLike, x: ArrayLike, *, axes: Sequence[Axes] | None = None
) -> list[Axes]:
    """Hidden positions `u`, their places on a curve and the noisy points, all coloured by `u`."""
    row = row_of_axes(axes, 3, (12, 3.4))
    u = np.ravel(u)
    row[0].scatter(u, np.zeros_like(u), 900, c=u, marker="|", cmap=style.VALUE_MAP, linewidths=1)
    row[0].set(title="1. Draw a position", xlabel="$u$", yticks=[], ylim=(-1, 1))
    row[0].spines["left"].set_visible(False)
    for ax, rows, title in (row[1], on_curve, "2. Go to the curve"), (row[2], x, "3. Add noise"):
        across, up = np.transpose(rows)
        ax.scatter(across, up, 16, c=u, cmap=style.VALUE_MAP, linewidths=0)
        ax.set(title=title, xlabel="$x_1$", ylabel="$x_2$", aspect="equal")
    row[1].set(xlim=row[2].get_xlim(), ylim=row[2].get_ylim())
    row[0].set_box_aspect(row[2].get_data_ratio())
    return row
