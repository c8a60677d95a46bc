"""Lesson 9: a pixel as a coin, and a code as an image."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from .. import style
from ..canvas import row_of_axes
from ..pictures import images, latent_map


def coin_and_curve(p: float, grey: np.ndarray, curve: np.ndarray) -> list[Axes]:
    """A coin's two chances, beside its formula's `curve` over evenly spaced `grey` levels."""
    left, right = row = row_of_axes(None, 2, (10, 3.6))
    bars = left.bar([0, 1], [1 - p, p], 0.12, color=style.DATA)
    left.bar_label(bars, fmt="%.2f")
    left.set(title="Paper or ink: the total is 1", xticks=[0, 1], ylabel="$p^x (1-p)^{1-x}$")
    right.plot(grey, curve, color=style.RECONSTRUCTION)
    right.fill_between(grey, curve, color=style.RECONSTRUCTION, alpha=0.3, linewidth=0)
    right.set(title=f"Any grey: the area is {np.mean(curve):.2f}")
    for ax in row:
        ax.set(xlabel="pixel value $x$", xlim=(-0.15, 1.15), ylim=(0, 1.12))
    return row


def code_and_image(
    code: ArrayLike,
    image: ArrayLike,
    z: ArrayLike,
    labels: ArrayLike,
    *,
    axes: Sequence[Axes] | None = None,
) -> list[Axes]:
    """Cross-hairs at `code` on the latent map of `z`, beside the `image` that it decodes to."""
    left, right = row = row_of_axes(axes, 2, (9, 4.6))
    latent_map(z, labels, ax=left)
    across, up = np.ravel(code)
    left.axvline(across, color=style.INK, linewidth=1)
    left.axhline(up, color=style.INK, linewidth=1)
    left.set(title="The code", xlim=(-3.5, 3.5), ylim=(-3.5, 3.5))
    images(image, title="Each pixel's chance of ink", ax=right)
    return row
