"""A table's columns beside samples of them."""

from collections.abc import Hashable

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from . import style
from .canvas import as_rows

MAX_HISTOGRAMS = 15
MAX_BARS = 6


def marginals(x: ArrayLike, samples: ArrayLike) -> list[Axes]:
    """A histogram of each column of `x`, under the outline of the same column of `samples`.

    Two DataFrames are matched by name, and their columns of text get a bar for each category.
    """
    if (
        isinstance(x, pd.DataFrame)
        and isinstance(samples, pd.DataFrame)
        and x.columns.is_unique
        and x.size
        and set(x) <= set(samples)
    ):
        pairs = [(short(name), x[name], samples[name]) for name in x]
    else:
        rows, drawn = as_rows(x, "x"), as_rows(samples, "samples")
        if drawn.shape[1] != rows.shape[1]:
            raise ValueError(f"samples has {drawn.shape[1]} columns, but x has {rows.shape[1]}.")
        pairs = [
            *zip(names_of(x, rows), map(pd.Series, rows.T), map(pd.Series, drawn.T), strict=True)
        ]
    count = min(len(pairs), MAX_HISTOGRAMS)
    down = -(-count // 5)
    across = -(-count // down)
    figure = plt.figure(figsize=(max(2.4 * across, 6), 0.5 + 1.7 * down), layout="constrained")
    for index, (name, real, made) in enumerate(pairs[:count]):
        ax = figure.add_subplot(down, across, index + 1)
        (_histograms if real.dtype.kind in "iuf" else _bars)(ax, real.dropna(), made.dropna())
        ax.set_xlabel(name)
    part = f"the first {count} of {len(pairs)} columns" if len(pairs) > count else ""
    handles = figure.axes[0].get_legend_handles_labels()
    figure.legend(*handles, loc="outside upper right", ncols=2, title=part)
    return figure.axes


def _histograms(ax: Axes, *columns: pd.Series) -> None:
    real, made = (v[np.isfinite(v)] for v in (c.to_numpy(float) for c in columns))
    ends = np.quantile(made, [0.005, 0.995]) if len(made) else np.empty(0)
    edges = np.histogram_bin_edges(np.r_[real, ends], 18)
    shares = [np.histogram(values, edges)[0] / max(len(values), 1) for values in (real, made)]
    ax.stairs(shares[0], edges, fill=True, color=style.DATA, alpha=0.45, label="data")
    ax.stairs(shares[1], edges, color=style.SAMPLE, linewidth=2, label="samples")
    ax.set_yticks([])
    ax.xaxis.set_major_locator(MaxNLocator(3, integer=bool((real % 1 == 0).all())))
    ax.spines["left"].set_visible(False)


def _bars(ax: Axes, *columns: pd.Series) -> None:
    """The shares of the commonest categories."""
    real, made = (column.astype(object).value_counts(normalize=True) for column in columns)
    labels = real.index[:MAX_BARS]
    places, drawn = range(len(labels)), made.reindex(labels, fill_value=0)
    ax.barh(places, real.iloc[:MAX_BARS], color=style.DATA, alpha=0.45, label="data")
    ax.barh(places, drawn, fill=False, edgecolor=style.SAMPLE, linewidth=2, label="samples")
    for place, label in enumerate(labels):
        ax.text(0.03, place, short(label), transform=ax.get_yaxis_transform(), va="center", size=10)
    ax.set(xticks=[], yticks=[])
    ax.invert_yaxis()
    ax.spines["bottom"].set_visible(False)


def names_of(x: ArrayLike, rows: np.ndarray) -> list[str]:
    if isinstance(x, pd.DataFrame):
        return [short(name) for name in x.select_dtypes(["number", "bool"])]
    return [f"$x_{{{index + 1}}}$" for index in range(rows.shape[1])]


def short(name: Hashable) -> str:
    text = " ".join(str(name).split())
    return style.literal(text if len(text) <= 20 else text[:19] + "…")
