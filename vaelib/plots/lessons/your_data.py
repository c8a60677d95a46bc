"""Lesson 8's figures: filled gaps, a map, conditional samples, models' scores and unusual rows."""

from collections.abc import Hashable, Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from .. import style
from ..canvas import MAX_GROUPS, as_rows, dots, footnote, one_axes, row_of_axes
from ..tables import marginals, names_of, short

MAX_COMPARED = 12
MAX_PROFILED = 30


def fill_errors(errors: pd.DataFrame, categories: Sequence[Hashable]) -> list[Axes]:
    """Bars of error, for `errors` with a row for each of a table's columns and two methods."""
    is_category = errors.index.isin(categories)
    kinds = {
        "mean miss, in standard deviations": errors[~is_category].dropna(),
        "share of wrong categories": errors[is_category].dropna(),
    }
    kinds = {label: part for label, part in kinds.items() if len(part)} or {"error": errors[:0]}
    most = min(max(map(len, kinds.values())), MAX_COMPARED)
    row = row_of_axes(None, len(kinds), (2 + 4.5 * len(kinds), 1.5 + 0.45 * most))
    for ax, (label, part) in zip(row, kinds.items(), strict=True):
        shown = part.iloc[:most]
        places = np.arange(len(shown))
        for name, shift, colour in zip(shown, (-0.2, 0.2), (style.FAINT, style.DATA), strict=True):
            ax.barh(places + shift, shown[name], 0.4, color=colour, label=style.literal(name))
        ax.set_yticks(places, [short(name) for name in shown.index])
        ax.set(xlabel=label, ylim=(most - 0.4, -0.6))
        if len(part) > most:
            footnote(ax, f"the first {most} of {len(part)} columns", "columns")
    row[0].figure.legend(*row[0].get_legend_handles_labels(), loc="outside upper right", ncols=2)
    return row


def code_map(places: np.ndarray, column: pd.Series) -> Axes:
    """A dot for each row, coloured by its value in `column`. Rare categories share a colour."""
    values = column.astype(object)
    if column.dtype.kind not in "iuf":
        common = values.value_counts().index
        if len(common) > MAX_GROUPS:
            values = values.where(values.isin(common[: MAX_GROUPS - 1]), "(others)")
        values = values.map(lambda value: str(value)[:30])
    ax = one_axes(None, (7.5, 4.5))
    dots(ax, places, style.CODE, str(column.name), values)
    ax.set(xlabel="first direction", ylabel="second direction")
    return ax


def real_and_drawn(
    table: pd.DataFrame, real: pd.DataFrame, drawn: pd.DataFrame, numbers: Sequence[Hashable]
) -> list[Axes]:
    """Some real rows and some samples, each over the pale table, in the first two of `numbers`.

    With fewer than two, it draws the columns one by one.
    """
    if len(numbers) < 2:
        return marginals(real, drawn)
    pair, row = list(numbers[:2]), row_of_axes(None, 2, (10, 3.8))
    clouds = {"Real rows": (real, style.DATA), "Samples": (drawn, style.SAMPLE)}
    for ax, (title, (rows, colour)) in zip(row, clouds.items(), strict=True):
        for some, shade in (table, style.FAINT), (rows, colour):
            dots(ax, some[pair].dropna().to_numpy(float), shade)
        ax.set(title=title, xlabel=short(pair[0]), ylabel=short(pair[1]))
    row[1].set(xlim=row[0].get_xlim(), ylim=row[0].get_ylim())
    row[1].label_outer()
    return row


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
    names = np.array(names_of(x, table))[shown]
    ax.set_xticks(range(len(shown)), names, rotation=35, ha="right", rotation_mode="anchor")
    ax.set_yticks(range(len(chosen)), [short(name) for name in rows.index])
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
