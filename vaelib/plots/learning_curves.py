"""The bound and its two terms over the epochs of a fit."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from . import style
from .canvas import row_of_axes

_PANELS = (
    ("elbo", "The bound", style.BOUND),
    ("reconstruction", "Reconstruction term", style.RECONSTRUCTION),
    ("kl", "KL term", style.KL),
)


def history(
    runs: Any,
    *,
    ceiling: float | None = None,
    ceiling_label: str = "true density",
    terms: bool = True,
    axes: Sequence[Axes] | None = None,
) -> list[Axes]:
    """The bound, the reconstruction term and the KL term by epoch, in three panels.

    `runs` is what `fit` returns, or a dictionary of such histories by label. `ceiling` marks a
    score that the bound cannot pass. `terms=False` draws the bound alone, in one panel.
    """
    labelled = isinstance(runs, Mapping)
    runs = runs if labelled else {"": runs}
    if not runs:
        raise ValueError("There are no runs to draw.")
    panels = _PANELS if terms else _PANELS[:1]
    row = row_of_axes(axes, len(panels), (12, 3.6) if terms else (7, 4))
    for ax, (field, title, role) in zip(row, panels, strict=True):
        colours = cycle(style.CYCLE if labelled else [role])
        for (label, run), colour in zip(runs.items(), colours, strict=False):
            marker = "o" if len(run.epoch) <= 10 else ""
            values = getattr(run, field)
            ax.plot(run.epoch, values, color=colour, marker=marker, label=style.literal(label))
        if ceiling is not None and field == "elbo":
            label = style.literal(ceiling_label)
            ax.axhline(ceiling, color=style.TRUTH, linestyle="--", linewidth=1.2, label=label)
        _frame_the_settled_part(ax)
        ax.set(title=title, xlabel="epoch")
        ax.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
    row[0].set_ylabel("nats a row")
    if labelled or ceiling is not None:
        row[0].legend(loc="lower right")
    return row


def _frame_the_settled_part(ax: Axes) -> None:
    """Let the first few epochs run off the axes when they would flatten all the others."""
    lines = [np.asarray(line.get_ydata(), dtype=float) for line in ax.lines]
    settled = np.concatenate([line[len(line) // 10 :] for line in lines])
    settled = settled[np.isfinite(settled)]
    if not settled.size:
        return
    reach = 1.5 * max(np.ptp(settled), 1, 0.1 * np.abs(settled).min())
    low = max(ax.dataLim.y0, settled.min() - reach)
    high = min(ax.dataLim.y1, settled.max() + reach)
    if (low, high) != (ax.dataLim.y0, ax.dataLim.y1):
        ax.set_ylim(low - 0.05 * (high - low), high + 0.05 * (high - low))
