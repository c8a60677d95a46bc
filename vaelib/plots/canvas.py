"""What the figures share: making axes, thinning rows, and drawing dots."""

from collections.abc import Sequence

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from . import style

MAX_DOTS = 5000
MAX_GROUPS = 12
_MARKERS = "os^DvP<X>*ph"


def one_axes(ax: Axes | None, size: tuple[float, float] = (7, 4)) -> Axes:
    """The caller's axes, or those of a new figure of `size` inches."""
    return plt.subplots(figsize=size, layout="constrained")[1] if ax is None else ax


def row_of_axes(
    axes: Sequence[Axes] | None, count: int, size: tuple[float, float] = (12, 3.6)
) -> list[Axes]:
    """The caller's `count` axes, or a row of them in a new figure of `size` inches."""
    if axes is None:
        return list(plt.subplots(1, count, figsize=size, layout="constrained", squeeze=False)[1][0])
    row = list(np.ravel(np.asarray(axes, dtype=object)))
    if len(row) != count:
        raise ValueError(f"This figure needs {count} axes, but was given {len(row)}.")
    return row


def as_rows(values: ArrayLike, name: str) -> np.ndarray:
    """`values` as floats of shape (rows, columns). A flat array is one column."""
    if isinstance(values, pd.DataFrame):
        values = values.select_dtypes(["number", "bool"]).to_numpy(float, na_value=np.nan)
    rows = np.asarray(values, dtype=float)
    if rows.ndim not in (1, 2) or rows.size == 0:
        raise ValueError(
            f"{name} must be numbers of shape (rows, columns), with at least one of each, "
            f"but its shape is {rows.shape}."
        )
    return rows.reshape(len(rows), -1)


def thin(n_rows: int, limit: int = MAX_DOTS) -> np.ndarray:
    """Indices of at most `limit` rows, chosen at random but always the same."""
    if n_rows <= limit:
        return np.arange(n_rows)
    return np.sort(np.random.default_rng(0).choice(n_rows, limit, replace=False))


def spreads(rows: np.ndarray) -> np.ndarray:
    """Roughly each column's standard deviation, ignoring missing values."""
    return np.ma.masked_invalid(rows[thin(len(rows))]).std(axis=0).filled(0)


def footnote(ax: Axes, note: str, topic: str) -> None:
    """A line of small print below the x label, where it covers nothing. A topic has one line."""
    lines = {text.get_gid(): text for text in ax.texts if text.get_gid()}
    if topic in lines:
        lines[topic].set_text(note)
        return
    ax.annotate(
        note, (1, 0), (0, -2 - 13 * len(lines)), xycoords=("axes fraction", ax.xaxis.label),
        textcoords="offset points", ha="right", va="top", size=10, gid=topic, annotation_clip=False,
    )  # fmt: skip


def say_shown(ax: Axes, shown: int, total: int) -> None:
    """Note below the axes when some rows are not drawn."""
    if shown < total:
        footnote(ax, f"{shown:,} of {total:,} rows shown", "rows")


def dots(
    ax: Axes,
    xy: np.ndarray,
    colour: str,
    label: str | None = None,
    colour_by: ArrayLike | None = None,
) -> None:
    """Scatter the rows of `xy`, thinned if they are many.

    With `colour_by`, one value a row, a few whole numbers or names get a legend and other
    numbers get a colour bar. Either is headed by `label`.
    """
    shown = thin(len(xy))
    shown = shown[np.isfinite(xy[shown]).all(axis=1)]
    say_shown(ax, len(shown), len(xy))
    x, y = xy[shown].T
    size = float(np.clip(500 / np.sqrt(len(shown) + 1), 7, 40))
    label = None if label is None else style.literal(label)
    if colour_by is None:
        ax.scatter(x, y, size, color=colour, alpha=0.6, linewidths=0, label=label)
        return

    values = pd.Series(np.ravel(colour_by))
    if len(values) != len(xy):
        raise ValueError(f"colour_by has {len(values):,} values for {len(xy):,} rows.")
    values = values.iloc[shown].infer_objects()
    few = values.nunique() <= MAX_GROUPS
    if pd.api.types.is_float_dtype(values) or (pd.api.types.is_numeric_dtype(values) and not few):
        drawn = ax.scatter(x, y, size, c=values, cmap=style.VALUE_MAP, linewidths=0)
        ax.figure.colorbar(drawn, cax=ax.inset_axes((1.03, 0, 0.03, 1)), label=label)
        return
    if not few:
        raise ValueError(
            f"colour_by has {values.nunique():,} different names, and at most {MAX_GROUPS} can "
            "be told apart."
        )
    for i, (name, group) in enumerate(values.groupby(values, dropna=False)):
        ax.scatter(
            xy[group.index, 0],
            xy[group.index, 1],
            size,
            color=style.CYCLE[i % len(style.CYCLE)],
            marker=_MARKERS[i % len(_MARKERS)],
            alpha=0.7,
            linewidths=0,
            label=style.literal(name),
        )
    ax.legend(title=label, loc="center left", bbox_to_anchor=(1, 0.5), markerscale=2)


def bars(
    ax: Axes,
    values: np.ndarray,
    colour: str,
    label: str | None = None,
    colour_by: ArrayLike | None = None,
) -> None:
    """A histogram of `values` with unit area: what `dots` is for a single column."""
    if colour_by is not None:
        raise ValueError("colour_by needs two columns: a single one is drawn as a histogram.")
    finite = values[np.isfinite(values)]
    say_shown(ax, len(finite), len(values))
    counts, edges = np.histogram(finite, bins=min(10 + len(finite) // 40, 60))
    heights = counts / np.diff(edges) / max(len(finite), 1)
    label = None if label is None else style.literal(label)
    ax.stairs(heights, edges, fill=True, color=colour, alpha=0.7, label=label)
