"""Lesson 5: from codes to new points."""

from collections.abc import Mapping

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Ellipse
from numpy.typing import ArrayLike

from .. import style
from ..canvas import dots, one_axes, row_of_axes
from ..distribution import CODES, bell, codes, prior_curve
from ..scatter import backdrop


def decoded(x: ArrayLike, curve: ArrayLike, z: float, mean: ArrayLike, sd: ArrayLike) -> list[Axes]:
    """One code under the prior, beside its p(x|z): a mean, and an ellipse at two deviations."""
    left, right = row = row_of_axes(None, 2, (11, 3.7))
    prior_curve(left, f"The code: z = {z:.2f}")
    left.fill_between(
        CODES, bell(CODES), where=z >= CODES, color=style.CODE, alpha=0.25, linewidth=0
    )
    left.plot([z, z], [0, float(bell(z))], "o-", color=style.CODE, markevery=[1], markersize=10)
    left.legend(loc="upper right")
    backdrop(right, x, curve, "What the decoder makes of it")
    (across, up), (width, height) = np.ravel(mean), 4 * np.ravel(sd)
    right.add_patch(Ellipse((across, up), width, height, color=style.SAMPLE, alpha=0.4, zorder=2))
    right.plot(across, up, "o", color=style.SAMPLE, markersize=8, markeredgecolor="white")
    return row


def code_sources(x: ArrayLike, sources: Mapping[str, tuple[ArrayLike, ArrayLike]]) -> np.ndarray:
    """A row for each labelled pair of codes and decoded points, with where the points fall."""
    size = (12, 2.7 * len(sources))
    grid = plt.subplots(len(sources), 3, figsize=size, layout="constrained", squeeze=False)[1]
    for (first, second, third), (label, (z, made)) in zip(grid, sources.items(), strict=True):
        codes(z, title=label, ax=first)
        first.get_legend().remove()
        first.set(xlim=(-3.6, 3.6), ylim=(0, 0.5))
        backdrop(second, x, None, "Decoded")
        dots(second, np.asarray(made), style.SAMPLE)
        edges = np.histogram_bin_edges(np.asarray(x)[:, 0], 20)
        for rows, colour, name in (made, style.SAMPLE, "decoded"), (x, style.DATA, "data"):
            heights = np.histogram(
                np.asarray(rows)[:, 0].clip(*edges[[0, -1]]), edges, density=True
            )[0]
            third.stairs(heights, edges, fill=rows is made, color=colour, linewidth=2, label=name)
        third.set(xlabel="$x_1$", ylabel="density", title="From left to right")
    for ax in grid[:, 2]:
        ax.set_ylim(0, max(other.dataLim.y1 for other in grid[:, 2]) * 1.05)
    grid[0, 2].legend(loc="upper center", ncols=2)
    return grid


def routes(x: ArrayLike, paths: Mapping[str, ArrayLike]) -> Axes:
    """Labelled sequences of points, over the data."""
    ax = one_axes(None, (8, 4.4))
    backdrop(ax, x, None)
    colours = (style.RECONSTRUCTION, style.SAMPLE, *style.CYCLE[3:])
    for (label, path), colour, marker in zip(paths.items(), colours, "sovD^", strict=False):
        ax.plot(*np.transpose(path), marker=marker, color=colour, label=style.literal(label))
    ax.legend(loc="upper center")
    return ax
