"""Lesson 14: stray samples and their codes, bounds by K, and posteriors in two dimensions.

A density over codes is a square array, with z1 across and z2 up, both at the values of `axis`.
"""

from collections.abc import Mapping

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes

from .. import style
from ..canvas import footnote, row_of_axes
from ..scatter import backdrop


def strays(
    x: np.ndarray, samples: Mapping[str, tuple[np.ndarray, np.ndarray]], axes: list | None = None
) -> list[Axes]:
    """Each titled pair, of samples and which of them are strays, in the frame of the data `x`."""
    row = row_of_axes(axes, len(samples), (min(2 + 4.5 * len(samples), 12), 3.6))
    for ax, (title, (points, stray)) in zip(row, samples.items(), strict=True):
        backdrop(ax, x, None, f"{title}: {stray.mean():.1%} strays")
        ax.collections[-1].remove()  # The samples would hide the data, which only set the frame.
        ax.scatter(points[~stray, 0], points[~stray, 1], 7, color=style.SAMPLE, linewidths=0)
        _crosses(ax, points[stray])
        ax.label_outer()
    return row


def bounds_by_k(
    x: np.ndarray, samples: np.ndarray, stray: np.ndarray, k: int, scores: Mapping[str, float]
) -> list[Axes]:
    """A model's samples, beside its labelled scores on an axis that stays still."""
    left, right = row = row_of_axes(None, 2, (11.5, 3.8))
    strays(x, {f"K = {k}": (samples, stray)}, [left])
    floor = -0.3
    for height, (value, colour) in enumerate(
        zip(scores.values(), (style.CODE, style.BOUND, style.SAMPLE, style.TRUTH), strict=True)
    ):
        place = max(value, floor), height
        right.plot(*place, "o" if value > floor else "<", color=colour, markersize=12)
        right.annotate(f"{value:.2f}", place, (10, 0), textcoords="offset points", va="center")
    right.set_yticks(range(len(scores)), map(style.literal, scores))
    right.set(xlim=(floor - 0.03, 0.5), ylim=(-0.5, len(scores) - 0.5), xlabel="nats")
    right.set_title("On fresh points")
    return row


def holes(axis: np.ndarray, prior: np.ndarray, aggregate: np.ndarray, z: np.ndarray) -> list[Axes]:
    """The prior, on which the codes `z` of strays are crossed, beside the aggregate posterior."""
    row = row_of_axes(None, 2, (8.6, 4.6))
    top = np.sqrt(prior.max() * aggregate.max())
    _shade(row[0], axis, prior, top, "Prior $p(z)$")
    _shade(row[1], axis, aggregate, top, "Aggregate posterior $q(z)$")
    _crosses(row[0], z)
    footnote(row[0], "crosses: codes that made strays", "crosses")
    seen = axis[(prior.max(axis=0) + prior.max(axis=1)) > 0.004 * prior.max()]
    for ax in row:
        ax.set(xlim=seen[[0, -1]], ylim=seen[[0, -1]])
        ax.label_outer()
    return row


def posterior_draws(
    axis: np.ndarray, posteriors: Mapping[str, tuple[np.ndarray, np.ndarray]]
) -> list[Axes]:
    """Each titled pair: a true posterior as contours, over codes drawn from q(z|x)."""
    row = row_of_axes(None, len(posteriors), (3.7 * len(posteriors), 4))
    for ax, (title, (density, z)) in zip(row, posteriors.items(), strict=True):
        ax.scatter(z[:, 0], z[:, 1], 12, color=style.CODE, linewidths=0)
        ranked = np.sort(density, axis=None)
        levels = ranked[np.searchsorted(ranked.cumsum(), np.array([0.05, 0.5]) * ranked.sum())]
        ax.contour(axis, axis, density, np.unique(levels), colors=style.TRUTH, linewidths=1.2)
        up, across = np.nonzero(density >= levels[0])
        both = np.vstack([z, np.column_stack([axis[across], axis[up]])])
        low, high = both.min(axis=0) - 0.1, both.max(axis=0) + 0.1
        ax.set(xlabel="$z_1$", ylabel="$z_2$", xlim=(low[0], high[0]), ylim=(low[1], high[1]))
        ax.set_title(style.literal(title))
    footnote(row[-1], "dots: from q(z|x). Lines: 50% and 95% of p(z|x)", "key")
    return row


def bent_grid(before: np.ndarray, after: np.ndarray, log_det: np.ndarray) -> list[Axes]:
    """A square grid of codes, one a row, and where a flow sends it, coloured by `log_det`."""
    row, side = row_of_axes(None, 2, (8.5, 3.8)), round(len(before) ** 0.5)
    corners = log_det.reshape(side, side)
    middles = (corners[1:, 1:] + corners[:-1, :-1]) / 2
    for ax, z, title in zip(row, (before, after), ("Before", "After"), strict=True):
        lines = z.reshape(side, side, 2)
        drawn = ax.pcolormesh(*lines.T, middles.T, cmap=style.VALUE_MAP, edgecolors="white", lw=0.3)
        ax.set(xlabel="$z_1$", ylabel="$z_2$", title=title, aspect="equal")
    ax.figure.colorbar(drawn, ax=row, label="log_det")
    return row


def _crosses(ax: Axes, xy: np.ndarray) -> None:
    ax.scatter(xy[:, 0], xy[:, 1], 22, color=style.RECONSTRUCTION, marker="x", linewidths=1.2)


def _shade(ax: Axes, axis: np.ndarray, density: np.ndarray, top: float, title: str) -> None:
    shades = mpl.colormaps[style.DENSITY_MAP].resampled(14)
    extent = (axis[0], axis[-1], axis[0], axis[-1])
    ax.imshow(
        density, shades, vmin=0, vmax=top, origin="lower", extent=extent, interpolation="nearest"
    )
    ax.set(xlabel="$z_1$", ylabel="$z_2$", title=title)
