"""Rows as points: alone, beside a model's, or joined to their reconstructions."""

from collections.abc import Hashable, Mapping, Sequence

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from numpy.typing import ArrayLike

from . import style
from .canvas import bars, dots, one_axes, row_of_axes, say_shown, thin
from .plane import Plane

MAX_JOINED = 300


def points(
    x: ArrayLike,
    *,
    colour: str = style.DATA,
    colour_by: ArrayLike | None = None,
    label: str | None = None,
    title: str | None = None,
    columns: Sequence[Hashable] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Scatter the rows of `x`. A single column is drawn as a histogram.

    More than two columns are shown along their first two principal components, unless `columns`
    picks two. `colour_by` has one number or name a row. `label` heads its key, or without
    `colour_by` names the points in a legend.
    """
    plane = Plane(x, columns)
    ax = one_axes(ax)
    _cloud(ax, plane.x, colour, label, colour_by)
    plane.dress(ax, title)
    if label is not None and colour_by is None:
        ax.legend(markerscale=2)
    return ax


def compare(
    x: ArrayLike,
    reconstruction: ArrayLike,
    samples: ArrayLike,
    *,
    titles: Sequence[str] = ("Data", "Reconstructions", "Samples"),
    columns: Sequence[Hashable] | None = None,
    axes: Sequence[Axes] | None = None,
) -> list[Axes]:
    """Data, reconstructions and samples side by side, in one view and on the same scales.

    Columns are chosen as in `points`.
    """
    plane = Plane(x, columns)
    clouds = plane.x, plane(reconstruction, "reconstruction"), plane(samples, "samples")
    colours = style.DATA, style.RECONSTRUCTION, style.SAMPLE
    row = row_of_axes(axes, 3)
    for ax, cloud, colour, title in zip(row, clouds, colours, titles, strict=True):
        _cloud(ax, cloud, colour)
        plane.dress(ax, title)

    corners = np.concatenate([ax.dataLim.get_points() for ax in row])
    for ax in row:
        ax.update_datalim(corners)
        ax.autoscale_view()
    for ax in row[1:]:
        ax.set_ylabel("")
        ax.tick_params(labelleft=False)
    if axes is None and row[0].get_aspect() == 1:
        # Fit the figure to the panels, whose shape the data have fixed.
        margins = 1.25 if any(ax.texts for ax in row) else 1
        plt.gcf().set_figheight(margins + 3.7 * min(row[0].get_data_ratio(), 1))
    return row


def projection(
    x: ArrayLike,
    reconstruction: ArrayLike,
    curve: ArrayLike | None = None,
    *,
    title: str | None = None,
    columns: Sequence[Hashable] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Each row of `x` joined to its reconstruction. `curve` holds decoded codes, in order."""
    plane = Plane(x, columns)
    ends = plane(reconstruction, "reconstruction")
    if plane.x.shape[1] != 2:
        raise ValueError("A projection needs two columns to draw, but x has one.")
    if len(ends) != len(plane.x):
        raise ValueError(f"reconstruction has {len(ends):,} rows, but x has {len(plane.x):,}.")
    ax = one_axes(ax, (8, 4.8))
    pairs = np.stack([plane.x, ends], axis=1)[thin(len(ends), MAX_JOINED)]
    pairs = pairs[np.isfinite(pairs).all(axis=(1, 2))]
    ax.add_collection(LineCollection(list(pairs), colors=style.PRIOR, linewidths=0.8, zorder=0))
    dots(ax, pairs[:, 0], style.DATA, "data")
    dots(ax, pairs[:, 1], style.RECONSTRUCTION, "reconstruction")
    if curve is not None:
        line = plane(curve, "curve")
        ax.plot(*line.T, color=style.INK, linewidth=1.2, zorder=0, label="decoder's curve")
    say_shown(ax, len(pairs), len(ends))
    plane.dress(ax, title)
    ax.legend(markerscale=1.5)
    return ax


def side_by_side(
    x: ArrayLike, clouds: Mapping[str, ArrayLike], *, colour: str = style.SAMPLE
) -> list[Axes]:
    """Each titled set of points over the pale data, in its frame, with a note of any left out."""
    row = row_of_axes(
        None, len(clouds), (min(1 + 3.5 * len(clouds), 12), 3 if len(clouds) < 4 else 2.7)
    )
    for ax, (title, cloud) in zip(row, clouds.items(), strict=True):
        backdrop(ax, x, None, title)
        dots(ax, np.asarray(cloud), colour)
        drawn = ax.collections[-1].get_offsets()
        say_shown(ax, ax.viewLim.count_contains(drawn), len(np.asarray(cloud)))
        ax.label_outer()
    return row


def backdrop(ax: Axes, x: ArrayLike, curve: ArrayLike | None, title: str | None = None) -> None:
    """Pale data and the decoder's curve, in a frame that stays still whatever is added."""
    points(x, colour=style.FAINT, title=title, ax=ax)
    ax.collections[-1].set_label("data")
    ax.margins(0.08)
    ax.set(xlim=ax.get_xlim(), ylim=ax.get_ylim())
    if curve is not None:
        ax.plot(*np.transpose(curve), color=style.INK, linewidth=1.2, label="decoder's curve")


def _cloud(
    ax: Axes,
    rows: np.ndarray,
    colour: str,
    label: str | None = None,
    colour_by: ArrayLike | None = None,
) -> None:
    if rows.shape[1] == 2:
        dots(ax, rows, colour, label, colour_by)
    else:
        bars(ax, rows[:, 0], colour, label, colour_by)
