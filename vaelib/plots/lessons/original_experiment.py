"""Lesson 6: the original experiment's figures, and the ones that show its faults."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle
from numpy.typing import ArrayLike

from .. import style
from ..canvas import dots, one_axes, row_of_axes
from ..distribution import bell


def original_view(
    data: ArrayLike | None = None,
    *,
    projected: ArrayLike | None = None,
    generated: ArrayLike | None = None,
    step_back: bool = False,
    ax: Axes | None = None,
) -> Axes:
    """Points on the original's axes, [0, 1] × [0, 0.5]. `step_back` shows what lies outside."""
    ax = one_axes(ax, (6, 3.8 if step_back else 3.2))
    for rows, colour, label in (
        (data, style.DATA, "data"),
        (projected, style.RECONSTRUCTION, "projections"),
        (generated, style.SAMPLE, "generated"),
    ):
        if rows is not None:
            dots(ax, np.asarray(rows), colour, label)
    if step_back:
        frame = Rectangle((0, 0), 1, 0.5, fill=False, color=style.INK, linestyle="--")
        ax.add_patch(frame).set_label("the original's axes")
    else:
        ax.set(xlim=(0, 1), ylim=(0, 0.5))
    ax.set(xlabel="$x_1$", ylabel="$x_2$", aspect="equal")
    ax.legend(loc="center", bbox_to_anchor=(0.5, 0.65), markerscale=2, frameon=True)
    return ax


def reported_score(scores: ArrayLike, truth: float) -> Axes:
    """The score that training reports at each step, against the true density's."""
    ax, scores = one_axes(None, (7, 3.3)), np.asarray(scores)
    ax.plot(np.arange(len(scores)) + 1, scores, color=style.BOUND, linewidth=0.6)
    ax.axhline(truth, color=style.TRUTH, linestyle="--", linewidth=1.2, label="true density")
    ax.set(xlabel="step", ylabel="nats a point", title="The reported score", ylim=(-1, 3))
    ax.legend(loc="lower right")
    return ax


def two_noises(z: np.ndarray, reconstruction: ArrayLike, mu: float, sd: float) -> list[Axes]:
    """One point's codes under Gaussian and uniform noise, beside log p(x|z) at the codes `z`."""
    left, right = row = row_of_axes(None, 2, (10, 3.3))
    left.fill_between(z, bell(z, mu, sd), color=style.CODE, alpha=0.6, label="paid for")
    left.stairs([1 / sd], [mu, mu + sd], fill=True, color=style.KL, alpha=0.7, label="used")
    left.set(xlabel="code $z$", ylabel="density", title="Where the point's codes fall")
    left.legend(loc="upper left")
    right.axvspan(mu, mu + sd, color=style.KL, alpha=0.35, linewidth=0)
    right.plot(z, reconstruction, color=style.RECONSTRUCTION)
    right.set(xlabel="code $z$", ylabel=r"$\log p(x|z)$, nats", title="How well each rebuilds it")
    return row


def crowding(x: ArrayLike, clouds: Mapping[str, ArrayLike]) -> list[Axes]:
    """For each titled set of points, a histogram of its first column against the data's."""
    row = row_of_axes(None, len(clouds), (10, 3.3))
    data, *columns = (np.asarray(rows)[:, 0] for rows in (x, *clouds.values()))
    edges = list(np.histogram_bin_edges(np.concatenate([data, *columns]), 30))
    for ax, title, column in zip(row, clouds, columns, strict=True):
        ax.sharey(row[0])
        ax.hist(column, edges, density=True, color=style.SAMPLE, alpha=0.7, label="decoded")
        ax.hist(data, edges, density=True, histtype="step", color=style.DATA, lw=2, label="data")
        ax.set(xlabel="$x_1$", ylabel="density", title=style.literal(title))
        ax.label_outer()
    row[0].set_ylim(top=1.2 * row[0].get_ylim()[1])  # Room for the legend.
    row[0].legend(loc="upper center", ncols=2)
    return row
