"""Figures for a table: its columns beside samples, unusual rows, and models' scores."""

from collections.abc import Hashable, Mapping

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from . import style
from .canvas import as_rows, one_axes

MAX_HISTOGRAMS = 15
MAX_PROFILED = 30


def marginals(x: ArrayLike, samples: ArrayLike) -> list[Axes]:
    """A histogram of each column of `x`, under the outline of the same column of `samples`."""
    rows, drawn = as_rows(x, "x"), as_rows(samples, "samples")
    if drawn.shape[1] != rows.shape[1]:
        raise ValueError(f"samples has {drawn.shape[1]} columns, but x has {rows.shape[1]}.")
    names = _names(x, rows)[:MAX_HISTOGRAMS]
    across = min(len(names), 5)
    down = -(-len(names) // across)
    figure = plt.figure(figsize=(max(2.4 * across, 6), 0.5 + 1.7 * down), layout="constrained")
    for index, name in enumerate(names):
        ax = figure.add_subplot(down, across, index + 1)
        real, made = (v[np.isfinite(v)] for v in (rows[:, index], drawn[:, index]))
        edges = np.histogram_bin_edges(np.r_[real, np.quantile(made, [0.005, 0.995])], 18)
        shares = [np.histogram(values, edges)[0] / len(values) for values in (real, made)]
        ax.stairs(shares[0], edges, fill=True, color=style.DATA, alpha=0.45, label="data")
        ax.stairs(shares[1], edges, color=style.SAMPLE, linewidth=2, label="samples")
        ax.set(xlabel=name, yticks=[])
        ax.xaxis.set_major_locator(MaxNLocator(3))
        ax.spines["left"].set_visible(False)
    part = (
        f"the first {len(names)} of {rows.shape[1]} columns" if rows.shape[1] > len(names) else ""
    )
    handles = figure.axes[0].get_legend_handles_labels()
    figure.legend(*handles, loc="outside upper right", ncols=2, title=part)
    return figure.axes


def profiles(x: ArrayLike, rows: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """How far each of a few `rows` lies from the mean of `x`, column by column.

    Of a wide table, the columns in which those rows stand out most are shown.
    """
    table, chosen = as_rows(x, "x"), as_rows(rows, "rows")
    if chosen.shape[1] != table.shape[1]:
        raise ValueError(f"rows has {chosen.shape[1]} columns, but x has {table.shape[1]}.")
    spread = np.nanstd(table, axis=0)
    distance = (chosen - np.nanmean(table, axis=0)) / np.where(spread > 0, spread, 1)
    shown = np.sort(np.argsort(-np.abs(distance).max(axis=0))[:MAX_PROFILED])
    ax = one_axes(ax, (10, 2.4 + 0.35 * min(len(chosen), 20)))
    image = ax.imshow(distance[:, shown], cmap="RdBu_r", vmin=-4, vmax=4, aspect="auto")
    names = np.array(_names(x, table))[shown]
    ax.set_xticks(range(len(shown)), names, rotation=35, ha="right", rotation_mode="anchor")
    ax.set_yticks(range(len(chosen)), [_short(name) for name in rows.index])
    ax.set_ylabel("row")
    ax.figure.colorbar(image, ax=ax, label="s.d. from the mean", extend="both", pad=0.02)
    return ax


def scores(log_densities: Mapping[str, ArrayLike], *, ax: Axes | None = None) -> Axes:
    """Each model's mean log-likelihood a row, with a bar of one standard error each way."""
    ax = one_axes(ax, (8, 1.2 + 0.5 * len(log_densities)))
    for height, values in enumerate(map(np.asarray, log_densities.values())):
        mean, error = values.mean(), values.std() / np.sqrt(max(len(values) - 1, 1))
        if not np.isfinite(mean):
            ax.text(0.02, height, "no score", transform=ax.get_yaxis_transform(), va="center")
            continue
        ax.errorbar(mean, height, xerr=error, fmt="o", color=style.DATA, capsize=4)
        label = f"{mean:.1f}".replace("-", "−")
        ax.annotate(label, (mean, height), (0, 7), textcoords="offset points", ha="center", size=11)
    ax.set_yticks(range(len(log_densities)), [style.literal(name) for name in log_densities])
    ax.set_ylim(len(log_densities) - 0.5, -0.8)
    ax.set_xlabel("log-likelihood, nats a row (higher is better)")
    return ax


def _names(x: ArrayLike, rows: np.ndarray) -> list[str]:
    if isinstance(x, pd.DataFrame):
        return [_short(name) for name in x.select_dtypes(["number", "bool"])]
    return [f"$x_{{{index + 1}}}$" for index in range(rows.shape[1])]


def _short(name: Hashable) -> str:
    text = " ".join(str(name).split())
    return style.literal(text if len(text) <= 20 else text[:19] + "…")
