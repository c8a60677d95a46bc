"""Pictures, from digits to photographs, and the plane of their codes."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib import patheffects
from matplotlib.axes import Axes
from matplotlib.patches import Circle
from numpy.typing import ArrayLike
from scipy.spatial import KDTree

from ..datasets import checks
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
    shape: Sequence[int] | None = None,
    across: int = 10,
    title: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The pictures in `x`, `across` to a line. A dictionary gets a labelled line for each entry.

    A picture of shape (height, width, 3) or (height, width, 1) is light: 0 is black and 1 white.
    One of shape (height, width) is ink on paper: 0 is white and 1 black. Flat rows are folded to
    `shape`, or without it into squares of ink.
    """
    if isinstance(x, Mapping):
        lines = [_pictures(rows, str(name), shape) for name, rows in x.items()]
    else:
        pictures, across = _pictures(x, "x", shape), checks.whole("across", across)
        lines = [pictures[start : start + across] for start in range(0, len(pictures), across)]
    mosaic = _mosaic(lines)
    tall, wide = lines[0].shape[1:3]
    inches = min(0.95 / math.sqrt(tall * wide), 10 / max(mosaic.shape[:2]))  # of one pixel
    height, width = inches * np.array(mosaic.shape[:2])
    margin = 1.8 * isinstance(x, Mapping)
    ax = one_axes(ax, (width + margin + 0.2, height + (0.5 if title else 0.2)))
    _paint(ax, mosaic, (0, mosaic.shape[1] // wide, len(lines), 0), (tall, wide))
    ax.set(xticks=[], yticks=[], title=style.literal(title or ""))
    if isinstance(x, Mapping):
        ax.set_yticks(np.arange(len(lines)) + 0.5, map(style.literal, x))
        ax.set_anchor("W")  # Centred, it would leave the layout too little room for the labels.
    return ax


def decoded_grid(
    x: ArrayLike, steps: ArrayLike, *, shape: Sequence[int] | None = None, ax: Axes | None = None
) -> Axes:
    """Images decoded from the codes `[(a, b) for b in steps for a in steps]`, each in its place."""
    pictures, steps = _pictures(x, "x", shape), np.ravel(steps)
    n = len(steps)
    if len(pictures) != n * n:
        raise ValueError(f"{n} steps make a grid of {n * n} images, but x has {len(pictures)}.")
    mosaic = _mosaic(np.split(pictures, n)[::-1])
    ax = one_axes(ax, (6.8, 6.6))
    _paint(ax, mosaic, (0, n, 0, n), pictures.shape[1:3])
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


def _pictures(x: ArrayLike, name: str, shape: Sequence[int] | None) -> np.ndarray:
    """`x` as (pictures, height, width) or (pictures, height, width, channels). It may be one."""
    values = np.atleast_2d(x)
    if values.dtype == np.uint8 and values.max(initial=0) > 1:
        values = values / 255
    if shape is not None:
        shape = tuple(checks.whole("shape", side) for side in shape)
    elif values.ndim > 2:
        single = values.ndim == 3 and values.shape[2] in (1, 3)
        shape = values.shape if single else values.shape[1:]
    else:
        shape = (math.isqrt(values.shape[1]),) * 2
        if math.prod(shape) != values.shape[1]:
            raise ValueError(
                f"A row of {name} has {values.shape[1]} pixels, which make no square. "
                "Give shape=(height, width), or shape=(height, width, 3) for colour."
            )
    if len(shape) < 2 or shape[2:] not in [(), (1,), (3,)] or 0 in shape:
        raise ValueError(
            f"A picture's shape must be (height, width), or end in 1 or 3 channels, not {shape}."
        )
    if shape not in (values.shape, values.shape[1:]) and values.shape[1:] != (math.prod(shape),):
        raise ValueError(f"{name} has shape {values.shape}, so its pictures are not {shape}.")
    return values.reshape(-1, *shape)


def _mosaic(lines: Sequence[np.ndarray]) -> np.ndarray:
    """Lines of images as one picture. Short lines end in blank paper."""
    count = sum(map(len, lines))
    if not 0 < count <= MAX_IMAGES:
        raise ValueError(f"A figure shows 1 to {MAX_IMAGES:,} images, not {count:,}. Try x[:100].")
    if len({line.shape[1:] for line in lines}) > 1:
        raise ValueError("The images in one figure must all be the same size.")
    longest, paper = max(map(len, lines)), float(lines[0].ndim == 4)
    blank = np.full(lines[0].shape[1:], paper)
    return np.vstack(
        [np.hstack([*line, *[blank] * (longest - len(line))]) for line in lines]
    ).astype(float)


def _paint(
    ax: Axes, mosaic: np.ndarray, extent: tuple[int, int, int, int], pixels: Sequence[int]
) -> None:
    """Show a mosaic with one unit of each axis to a picture of `pixels`, and square pixels."""
    light = mosaic.ndim == 3
    ax.imshow(
        mosaic.clip(0, 1) if light else mosaic, cmap="gray" if light else "gray_r", vmin=0, vmax=1,
        extent=extent, aspect=pixels[0] / pixels[1], interpolation="nearest",
    )  # fmt: skip
    if light:  # Photographs bring no margin of their own.
        across, down = extent[1], max(extent[2:])
        ax.vlines(range(1, across), 0, down, color="white", linewidth=2)
        ax.hlines(range(1, down), 0, across, color="white", linewidth=2)
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0)
