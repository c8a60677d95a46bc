"""Square grey images, such as digits, and the plane of their codes."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib import patheffects
from matplotlib.axes import Axes
from matplotlib.patches import Circle
from numpy.typing import ArrayLike
from scipy.spatial import KDTree

from .. import checks
from . import style
from .canvas import MAX_GROUPS, as_rows, one_axes, say_shown, thin

MAX_IMAGES = 2500
MAX_NUMERALS = 2000
# Ten digits share eight colours. This order gives look-alikes, such as 4, 7 and 9, different ones.
_COLOURS = (
    style.DATA, style.PRIOR, style.SAMPLE, style.CODE, style.RECONSTRUCTION,
    style.LIGHT, style.KL, style.DATA, style.TRUTH, style.SAMPLE,
)  # fmt: skip


def images(
    x: ArrayLike | Mapping[str, ArrayLike],
    *,
    across: int = 10,
    title: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Each row of `x` as a square image, `across` to a line, with 0 white and 1 black.

    A dictionary gets one labelled line for each entry.
    """
    if isinstance(x, Mapping):
        lines = [_squares(rows, str(name)) for name, rows in x.items()]
    else:
        squares, across = _squares(x, "x"), checks.whole("across", across)
        lines = [squares[start : start + across] for start in range(0, len(squares), across)]
    mosaic = _mosaic(lines)
    height, width = np.array(mosaic.shape) / lines[0].shape[1]
    inches = min(0.95, 10 / max(height, width))
    margin = 1.8 * isinstance(x, Mapping)
    ax = one_axes(ax, (inches * width + margin + 0.2, inches * height + (0.5 if title else 0.2)))
    _paint(ax, mosaic, (0, width, height, 0))
    ax.set(xticks=[], yticks=[], title=style.literal(title or ""))
    if isinstance(x, Mapping):
        ax.set_yticks(np.arange(len(lines)) + 0.5, map(style.literal, x))
        ax.set_anchor("W")  # Centred, it would leave the layout too little room for the labels.
    return ax


def decoded_grid(x: ArrayLike, steps: ArrayLike, *, ax: Axes | None = None) -> Axes:
    """Images decoded from the codes `[(a, b) for b in steps for a in steps]`, each in its place."""
    squares, steps = _squares(x, "x"), np.ravel(steps)
    n = len(steps)
    if len(squares) != n * n:
        raise ValueError(f"{n} steps make a grid of {n * n} images, but x has {len(squares)}.")
    mosaic = _mosaic(np.split(squares, n)[::-1])
    ax = one_axes(ax, (6.8, 6.6))
    _paint(ax, mosaic, (0, n, 0, n))
    ticks = np.arange(0, n, 1 + n // 10)
    labels = [f"{steps[i]:z.1f}".replace("-", "−") for i in ticks]
    ax.set_xticks(ticks + 0.5, labels)
    ax.set_yticks(ticks + 0.5, labels)
    ax.set(xlabel="$z_1$", ylabel="$z_2$")
    return ax


def latent_map(z: ArrayLike, labels: ArrayLike, *, ax: Axes | None = None) -> Axes:
    """Two-number codes, each drawn as its label, with a large one where each label is most at home.

    The dashed circle holds 95% of the prior.
    """
    z, labels = as_rows(z, "z"), np.ravel(labels)
    if z.shape != (len(labels), 2):
        raise ValueError(
            f"z must have two columns and a row for each of the {len(labels):,} labels, "
            f"but its shape is {z.shape}."
        )
    if labels.dtype.kind not in "iu" or not 0 <= labels.min() <= labels.max() < MAX_GROUPS:
        raise ValueError(f"labels must be whole numbers from 0 to {MAX_GROUPS - 1}.")
    ax = one_axes(ax, (7, 6.6))
    shown = thin(len(z), MAX_NUMERALS)
    say_shown(ax, len(shown), len(z))
    z, labels = z[shown], labels[shown]
    # How many of each code's nearest neighbours share its label; the closest count for most.
    count = 1 + len(z) // 15
    nearest = KDTree(z).query(z, range(1, count + 1))[1]
    friends = (labels[nearest] == labels[:, None]) @ np.linspace(2, 1, count)
    halo = [patheffects.withStroke(linewidth=5, foreground="white")]
    for label in np.unique(labels):
        colour, some = _COLOURS[label % len(_COLOURS)], z[labels == label]
        ax.scatter(
            some[:, 0], some[:, 1], 45, color=colour, marker=f"${label}$", alpha=0.7, linewidths=0
        )
        across, up = some[np.argmax(friends[labels == label])]
        ax.text(
            across, up, str(label), color=colour, size=24, weight="bold",
            ha="center", va="center", path_effects=halo, clip_on=True,
        )  # fmt: skip
    radius = math.sqrt(-2 * math.log(0.05))
    ax.add_patch(Circle((0, 0), radius, fill=False, color=style.PRIOR, linestyle="--"))
    ax.set(xlabel="$z_1$", ylabel="$z_2$", aspect="equal")
    return ax


def _squares(x: ArrayLike, name: str) -> np.ndarray:
    rows = as_rows(np.atleast_2d(x), name)
    side = math.isqrt(rows.shape[1])
    if side**2 != rows.shape[1]:
        raise ValueError(f"A row of {name} has {rows.shape[1]} pixels, which make no square.")
    return rows.reshape(-1, side, side)


def _mosaic(lines: Sequence[np.ndarray]) -> np.ndarray:
    """Lines of images as one picture. Short lines end in blank paper."""
    count = sum(map(len, lines))
    if not 0 < count <= MAX_IMAGES:
        raise ValueError(f"A figure shows 1 to {MAX_IMAGES:,} images, not {count:,}. Try x[:100].")
    if len({line.shape[1:] for line in lines}) > 1:
        raise ValueError("The images in one figure must all be the same size.")
    longest = max(map(len, lines))
    return np.block([[*line, *[np.zeros_like(line[0])] * (longest - len(line))] for line in lines])


def _paint(ax: Axes, mosaic: np.ndarray, extent: tuple[float, float, float, float]) -> None:
    ax.imshow(mosaic, cmap="gray_r", vmin=0, vmax=1, extent=extent, interpolation="nearest")
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0)
