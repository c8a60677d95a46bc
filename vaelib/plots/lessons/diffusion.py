"""Lesson 18: points at rising levels of noise, denoisers as arrows, and the way back down."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes

from .. import style
from ..canvas import one_axes, row_of_axes


def noise_levels(clouds: Mapping[float, np.ndarray]) -> list[Axes]:
    """The same points at each noise level, each in a frame that widens with the noise."""
    row = row_of_axes(None, len(clouds), (12, 3))
    for ax, (sigma, z) in zip(row, clouds.items(), strict=True):
        _frame(ax, sigma, f"σ = {sigma:.2g}" if sigma else "The data")
        ax.scatter(z[:, 0], z[:, 1], 8, color=style.CODE if sigma else style.DATA, linewidths=0)
    for ax in row[1:]:
        ax.set_ylabel("")
    return row


def denoising_arrows(
    x: np.ndarray, z: np.ndarray, sigma: float, guesses: Mapping[str, np.ndarray]
) -> list[Axes]:
    """For each titled denoiser, arrows from the noisy points `z` to its guesses, over the data."""
    row = row_of_axes(None, len(guesses), (4.4 * len(guesses), 4.4))
    for ax, (title, guess) in zip(row, guesses.items(), strict=True):
        _frame(ax, sigma, style.literal(title))
        ax.scatter(x[:, 0], x[:, 1], 8, color=style.FAINT, linewidths=0)
        ax.scatter(z[:, 0], z[:, 1], 20, color=style.CODE, linewidths=0, zorder=3)
        ax.quiver(*z.T, *(guess - z).T, angles="xy", scale_units="xy", scale=1, width=0.004)
        ax.label_outer()
    return row


def denoising_stage(z: np.ndarray, guess: np.ndarray, sigma: float) -> list[Axes]:
    """Codes on their way down the chain, beside the denoiser's guesses at their clean points."""
    left, right = row = row_of_axes(None, 2, (9, 4.4))
    _frame(left, sigma, f"The codes at σ = {sigma:.2g}")
    left.scatter(z[:, 0], z[:, 1], 9, color=style.CODE, linewidths=0)
    _frame(right, 0, r"The guesses $\hat{x}$")
    right.scatter(guess[:, 0], guess[:, 1], 9, color=style.SAMPLE, linewidths=0)
    return row


def gap_by_steps(gaps: Mapping[int, float]) -> Axes:
    """How far the bound lies below the true density's score, by the length of the chain."""
    ax = one_axes(None, (7, 3.6))
    ax.semilogx(list(gaps), list(gaps.values()), "o-", color=style.BOUND)
    for place in gaps.items():
        ax.annotate(f"{place[1]:z.2f}", place, (5, 7), textcoords="offset points")
    ax.axhline(0, color=style.TRUTH, linestyle="--", linewidth=1.2)
    ax.xaxis.set_major_formatter("{x:g}")
    ax.margins(0.12)
    ax.set(xlabel="steps $N$", ylabel="nats below the truth")
    return ax


def _frame(ax: Axes, sigma: float, title: str) -> None:
    """Room for data with a spread of about 1, and this much noise."""
    reach = 2.8 * np.hypot(1, sigma)
    ax.set(xlim=(-reach, reach), ylim=(-reach, reach), aspect="equal", title=title)
    ax.set(xlabel="$x_1$", ylabel="$x_2$")
