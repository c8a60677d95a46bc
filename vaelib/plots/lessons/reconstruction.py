"""Lesson 4: from a point to its code, and back to the decoder's curve."""

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from .. import style
from ..canvas import one_axes, row_of_axes
from ..distribution import CODES, bell, codes, prior_curve
from ..scatter import backdrop, points


def coded(x: ArrayLike, mu: ArrayLike) -> list[Axes]:
    """The data coloured by code, beside the codes under the prior."""
    row = row_of_axes(None, 2, (11, 3.6))
    points(x, colour_by=mu, label="mean code", title="Each point's code", ax=row[0])
    codes(mu, title="All the codes", ax=row[1])
    row[1].set_ylim(0, 0.6)
    return row


def round_trip(
    x: ArrayLike, curve: ArrayLike, point: ArrayLike, mu: float, sd: float, rebuilt: ArrayLike
) -> list[Axes]:
    """One `point` joined to its reconstruction, beside its q(z|x) and the prior."""
    left, right = row = row_of_axes(None, 2, (11, 3.7))
    backdrop(left, x, curve, "The point and its reconstruction")
    ends = np.vstack([point, rebuilt])
    left.plot(*ends.T, color=style.PRIOR, linewidth=1.2)
    for end, marker, colour in zip(ends, "oD", (style.DATA, style.RECONSTRUCTION), strict=True):
        left.plot(*end, marker, color=colour, markersize=10, markeredgecolor="white")
    prior_curve(right, f"Its code: {mu:.2f} ± {sd:.3f}")
    right.fill_between(mu + sd * CODES, bell(CODES), color=style.CODE, label="$q(z|x)$")
    right.set(ylim=(0, 0.52), yticks=[], ylabel="density, scaled to fit")
    right.legend(loc="upper center", ncols=2)
    return row


def uncertainty(x: ArrayLike, mu: ArrayLike, sd: ArrayLike) -> Axes:
    """Each code, give or take two standard deviations, against its point's first column."""
    ax = one_axes(None, (8, 4))
    across, mu, sd = np.asarray(x)[:, 0], np.ravel(mu), np.ravel(sd)
    ax.errorbar(across, mu, 2 * sd, fmt="o", markersize=3, color=style.INK, ecolor=style.CODE)
    ax.set(xlabel="$x_1$", ylabel="code $z$", title=r"Codes, $\mu$ ± 2 standard deviations")
    return ax
