"""Lesson 16: codes that are choices, and estimates of the gradient through them."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Ellipse
from numpy.typing import ArrayLike

from .. import style
from ..canvas import footnote, one_axes, row_of_axes
from ..scatter import backdrop


def beads(x: ArrayLike, centres: np.ndarray, sd: np.ndarray, chosen: np.ndarray) -> Axes:
    """Numbered Gaussians over the points `x`, which are coloured by the one `chosen` for each."""
    ax = one_axes(None, (7, 4.4))
    colours = np.take(style.CYCLE, chosen, mode="wrap")
    x1, x2 = np.transpose(x)
    ax.scatter(x1, x2, 14, color=colours, alpha=0.6, linewidths=0)
    ax.set(xlabel="$x_1$", ylabel="$x_2$", aspect="equal")
    for across, up in centres:
        ax.add_patch(Ellipse((across, up), 4 * sd[0], 4 * sd[1], fill=False, color=style.INK))
    _number(ax, centres)
    footnote(ax, "The ellipses reach two standard deviations", "ellipses")
    return ax


def soft_codes(
    x: ArrayLike,
    centres: np.ndarray,
    soft: np.ndarray,
    estimates: Mapping[str, np.ndarray],
    exact: float,
) -> list[Axes]:
    """Where the `soft` codes decode to, beside each estimator's mean and standard deviation."""
    left, right = row = row_of_axes(None, 2, (12, 3.8))
    backdrop(left, x, None, "Where the soft codes decode to")
    _number(left, centres)
    x1, x2 = (soft @ centres).T
    left.scatter(x1, x2, 14, color=style.CODE, alpha=0.6, linewidths=0)
    for line, (values, colour) in enumerate(zip(estimates.values(), style.CYCLE, strict=False)):
        right.errorbar(values.mean(), line, xerr=values.std(), fmt="o", color=colour, markersize=9)
    right.axvline(exact, color=style.TRUTH, linestyle="--", linewidth=1.5)
    right.set_yticks(range(len(estimates)), map(style.literal, estimates))
    right.set(ylim=(len(estimates) - 0.5, -0.5), xlabel="gradient (the dashed line is exact)")
    right.set_title("Mean ± standard deviation")
    return row


def bias_and_variance(
    temperatures: ArrayLike, biases: Mapping[str, ArrayLike], variances: Mapping[str, ArrayLike]
) -> list[Axes]:
    """Each labelled estimator's bias and variance against the temperature."""
    left, right = row = row_of_axes(None, 2, (12, 3.9))
    for ax, curves, title in (left, biases, "Size of the bias"), (right, variances, "Variance"):
        for (label, values), dashes in zip(curves.items(), ("-", "--", "-.", ":"), strict=False):
            ax.semilogx(temperatures, values, linestyle=dashes, label=style.literal(label))
        ax.xaxis.set_major_formatter("{x:g}")
        ax.set(xlabel=r"temperature $\tau$", title=title)
    right.set_yscale("log")
    right.legend(loc="upper left", bbox_to_anchor=(1, 1))
    return row


def _number(ax: Axes, centres: np.ndarray) -> None:
    disc = {"boxstyle": "circle,pad=0.2", "facecolor": "white", "edgecolor": style.INK}
    ax.update_datalim(centres)
    for k, centre in enumerate(centres):
        ax.annotate(str(k), centre, ha="center", va="center", size=12, bbox=disc)
