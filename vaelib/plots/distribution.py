"""Distributions: codes against the prior, and a density over the plane."""

from collections.abc import Callable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle
from numpy.typing import ArrayLike

from ..datasets.densities import log_normal
from . import style
from .canvas import as_rows, bars, dots, footnote, one_axes, spreads
from .plane import Plane

MAX_RESOLUTION = 1000
CODES = np.linspace(-3.5, 3.5, 1401)  # Where a curve over one latent is drawn.


def bell(x: ArrayLike, mu: float = 0, sd: float = 1) -> np.ndarray:
    """A Gaussian's density, which spares a figure the slow import of scipy.stats."""
    return np.exp(log_normal(np.subtract(x, mu) / sd)) / sd


def prior_curve(ax: Axes, title: str) -> None:
    """The standard normal prior, in a frame that stays still whatever is added."""
    ax.plot(CODES, bell(CODES), color=style.PRIOR, label="prior $p(z)$")
    ax.set(xlabel="code $z$", ylabel="density", title=title, xlim=(-3.5, 3.5), ylim=(0, 0.46))


def codes(
    z: ArrayLike,
    *,
    colour_by: ArrayLike | None = None,
    label: str | None = None,
    title: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Codes against the prior: a histogram under its bell curve, or dots among its circles.

    The circles have radii of one and two standard deviations. Of more than two dimensions, the
    two that vary most are shown. `colour_by` and `label` are as in `points`.
    """
    z = as_rows(z, "z")
    if z.shape[1] == 1:
        ax = one_axes(ax)
        bars(ax, z[:, 0], style.CODE, label or "codes", colour_by)
        ax.plot(CODES, bell(CODES), color=style.PRIOR, label="prior $p(z)$")
        ax.set(xlabel="code $z$", ylabel="density")
        ax.legend(loc="upper right")
    else:
        ax = one_axes(ax, (6.5, 5))
        first, second = sorted(np.argsort(-spreads(z), kind="stable")[:2])
        dots(ax, z[:, [first, second]], style.CODE, label, colour_by)
        for radius in 1, 2:
            ax.add_patch(Circle((0, 0), radius, fill=False, color=style.INK, linestyle="--"))
        footnote(ax, "circles: prior, 1 and 2 s.d.", "prior")
        ax.set(xlabel=f"$z_{{{first + 1}}}$", ylabel=f"$z_{{{second + 1}}}$", aspect="equal")
        ax.update_datalim([(-3, -3), (3, 3)])
        ax.autoscale_view()
    if title is not None:
        ax.set_title(style.literal(title))
    return ax


def density(
    log_density: Callable[[np.ndarray], ArrayLike],
    around: ArrayLike,
    *,
    vmax: float | None = None,
    resolution: int = 150,
    title: str | None = None,
    colour_bar: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """A heat map of a density, over the region that holds the points `around` with a margin.

    `log_density` takes rows of shape (n, 2) and returns one value a row. `around` can be the data
    or just two opposite corners. Give two maps the same `vmax` to put them on one colour scale.
    """
    plane = Plane(around)
    if plane.width != 2:
        raise ValueError(f"A heat map needs two columns, but `around` has {plane.width}.")
    if not 2 <= resolution <= MAX_RESOLUTION:
        raise ValueError(f"resolution must be from 2 to {MAX_RESOLUTION}, not {resolution}.")
    low, high = np.nanmin(plane.x, axis=0), np.nanmax(plane.x, axis=0)
    if not (np.isfinite(high - low) & (high > low)).all():
        raise ValueError("The points `around` must span a finite width and height.")
    low, high = low - 0.08 * (high - low), high + 0.08 * (high - low)
    middles = low + (high - low) * (np.arange(resolution)[:, None] + 0.5) / resolution
    grid = np.stack(np.meshgrid(*middles.T), axis=-1).reshape(-1, 2)
    values = np.exp(np.asarray(log_density(grid), dtype=float))
    if values.size != len(grid):
        raise ValueError(f"log_density gave {values.size:,} values for {len(grid):,} rows.")

    ax = one_axes(ax)
    image = ax.imshow(
        values.reshape(resolution, resolution),
        extent=(low[0], high[0], low[1], high[1]),
        origin="lower",
        aspect="auto",
        interpolation="nearest",
        cmap=style.DENSITY_MAP,
        vmin=0,
        vmax=vmax,
    )
    plane.dress(ax, title)
    if colour_bar:
        ax.figure.colorbar(image, cax=ax.inset_axes((1.03, 0, 0.03, 1)), label="density")
    return ax
