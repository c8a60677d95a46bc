"""Lesson 15: how well each way of using a few labels does."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter
from numpy.typing import ArrayLike

from .. import style
from ..canvas import one_axes


def accuracies(runs: Mapping[str, ArrayLike]) -> Axes:
    """A line for each method, with a dot for each run's share of right answers, and their mean."""
    ax = one_axes(None, (9.5, 1.2 + 0.5 * len(runs)))
    for line, shares in enumerate(map(np.ravel, runs.values())):
        ax.plot(shares, np.full(len(shares), line), "o", color=style.LIGHT, markersize=9)
        ax.plot(shares.mean(), line, "|", color=style.INK, markersize=22, markeredgewidth=2.5)
    ax.set_yticks(range(len(runs)), map(style.literal, runs))
    ax.set(ylim=(len(runs) - 0.5, -0.5), xlabel="held-out digits named rightly")
    means = ax.secondary_yaxis("right")
    means.set_ticks(
        range(len(runs)), [f"{np.ravel(shares).mean():.1%}" for shares in runs.values()]
    )
    means.set_ylabel("mean")
    ax.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    ax.grid(axis="y", color=style.FAINT, linewidth=0.6)
    return ax
