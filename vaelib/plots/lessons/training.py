"""Lesson 3: paths down a valley, and a first model's progress."""

from collections.abc import Callable, Mapping
from types import SimpleNamespace

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from .. import style
from ..canvas import one_axes, row_of_axes
from ..learning_curves import history
from ..scatter import backdrop


def descent(cost: Callable, paths: Mapping[str, ArrayLike], *, ax: Axes | None = None) -> Axes:
    """Paths of two weights, by label, over the contours of `cost(w)` around the origin."""
    ax = one_axes(ax, (8, 3.8))
    grid = np.stack(np.meshgrid(np.linspace(-5, 2, 120), np.linspace(-1.6, 1.6, 80)))
    ax.contour(*grid, np.sqrt(cost(grid)), levels=10, colors=style.FAINT, linewidths=0.8)
    ax.plot(0, 0, "*", color=style.TRUTH, markersize=15, zorder=3, label="lowest cost")
    for label, path in paths.items():
        path = np.asarray(path).clip(-1e3, 1e3)  # A diverging path only has to leave the frame.
        ax.plot(*path.T, "o-", markersize=4, linewidth=1.2, label=style.literal(label))
    ax.set(xlim=(-5, 2), ylim=(-1.6, 1.6), xlabel="first weight", ylabel="second weight")
    ax.legend(loc="upper right", frameon=True, framealpha=0.9, edgecolor="none")
    return ax


def learning(bounds: ArrayLike, x: ArrayLike, curve: ArrayLike, *, ceiling: float) -> list[Axes]:
    """The bound after each epoch, beside the decoder's `curve` through the data `x`."""
    left, right = row = row_of_axes(None, 2, (11, 3.6))
    run = SimpleNamespace(epoch=1 + np.arange(np.size(bounds)), elbo=np.asarray(bounds))
    history(run, ceiling=ceiling, terms=False, axes=[left])
    backdrop(right, x, curve, "What it has learned")
    right.legend(loc="upper center", markerscale=2)
    return row
