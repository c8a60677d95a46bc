"""Draw a fully connected neural network from left to right.

    network = NeuralNetwork()
    for width in (2, 10, 10, 1, 10, 10, 2):
        network.add_layer(width)
    network.draw()

The idea, circles in centred layers, is from Milo Harper's visualise-neural-network. This file
needs only NumPy and Matplotlib, so it can be copied anywhere.
"""

import math
from dataclasses import dataclass
from itertools import pairwise
from numbers import Integral
from typing import Any, Literal

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.patches import Circle, FancyArrowPatch, FancyBboxPatch
from numpy.typing import ArrayLike

__all__ = ["NeuralNetwork"]

# Okabe and Ito's colours, which colour-blind readers can tell apart.
_BLUE, _VERMILION, _ORANGE, _SKY = "#0072B2", "#D55E00", "#E69F00", "#56B4E9"
_INK, _GREY, _PALE = "#333333", "#999999", "#EDEDED"
_WEIGHT_COLOURS = LinearSegmentedColormap.from_list("weights", [_BLUE, "#DDDDDD", _VERMILION])

# Lengths are in units of the distance between neighbouring circles.
_RADIUS = 0.36
_BOX = 0.62  # half the width of the box round a head
_MAX_LAYERS = 50
_MAX_DRAWN = 100


@dataclass
class _Layer:
    kind: Literal["plain", "heads", "sample"]
    width: int
    label: str
    weights: list[np.ndarray] | None  # one matrix for each column of circles in the layer


@dataclass
class _Column:
    """The circles that stand for a layer, or for one of its two heads."""

    x: float
    y: np.ndarray
    units: np.ndarray  # which of the layer's units they are
    gap: float | None  # where the dots of an abbreviated layer go


class NeuralNetwork:
    """A diagram, built a layer at a time. Layers wider than `max_units` are abbreviated."""

    def __init__(self, max_units: int = 16) -> None:
        if not isinstance(max_units, Integral) or not 4 <= max_units <= _MAX_DRAWN:
            raise ValueError(
                f"max_units must be a whole number from 4 to {_MAX_DRAWN}, not {max_units!r}."
            )
        self._max_units: int = max_units
        self._layers: list[_Layer] = []
        self._brackets: list[tuple[str, int, int]] = []

    def add_layer(self, n: int, label: str = "", weights: ArrayLike | None = None) -> None:
        """Add `n` units. `weights`, of shape (previous width, n), colours the edges into them."""
        self._add("plain", n, label, None if weights is None else [weights])

    def add_heads(
        self, n: int, label: str = "", weights: tuple[ArrayLike, ArrayLike] | None = None
    ) -> None:
        """Add a mean head and a log-variance head of `n` units each, with a matrix for each."""
        if weights is not None and len(weights) != 2:
            raise ValueError("The heads need two weight matrices: (mean, log-variance).")
        self._add("heads", n, label, None if weights is None else list(weights))

    def add_sample(self, label: str = "z = μ + σε") -> None:
        """Add the step that turns the heads before it, and noise, into a sample."""
        if not self._layers or self._layers[-1].kind != "heads":
            raise ValueError("A sample is drawn from two heads: call add_heads() first.")
        self._add("sample", self._layers[-1].width, label, None)

    def add_bracket(self, label: str, first: int, last: int) -> None:
        """Name the layers from `first` to `last` inclusive, counted from 0, above the diagram."""
        if not 0 <= first <= last < len(self._layers):
            raise ValueError(
                f"A bracket from layer {first} to layer {last} does not fit: "
                f"there are {len(self._layers)} layers, counted from 0."
            )
        self._brackets.append((label, first, last))

    def draw(self, ax: Axes | None = None, *, font_size: float = 13) -> Axes:
        """Draw on `ax`, or on a new figure, and return the axes."""
        if not self._layers:
            raise ValueError("There is nothing to draw: call add_layer() first.")
        columns = self._lay_out()
        reach = max(
            group[0].y[0] + {"plain": 0.7, "heads": 1.8, "sample": 4}[layer.kind]
            for layer, group in zip(self._layers, columns, strict=True)
        )
        captions = [
            _caption(layer, group[0]) for layer, group in zip(self._layers, columns, strict=True)
        ]
        caption_lines = max(len(caption.splitlines()) for caption in captions)
        left, right = -1.5, columns[-1][0].x + 1.5
        bottom, top = -reach - 0.9 * caption_lines, reach + (1.6 if self._brackets else 0)
        if ax is None:
            inches = min(0.36, 13 / (right - left), 6.5 / (top - bottom))
            size = (right - left) * inches + 0.3, (top - bottom) * inches + 0.3
            ax = plt.subplots(figsize=size, layout="constrained")[1]
        ax.set(xlim=(left, right), ylim=(bottom, top), aspect="equal")
        ax.set_axis_off()

        text: dict[str, Any] = {
            "ha": "center",
            "size": font_size,
            "color": _INK,
            "parse_math": False,
        }
        self._draw_edges(ax, columns, font_size)
        for i, (layer, group) in enumerate(zip(self._layers, columns, strict=True)):
            for column in group:
                _draw_units(ax, column, self._colour(i))
            if layer.kind == "heads":
                _draw_heads(ax, group, text)
            if layer.kind == "sample":
                _draw_sampling(ax, columns[i - 1], group[0], text)
            ax.text(group[0].x, -reach - 0.1, captions[i], va="top", **text)
        for label, first, last in self._brackets:
            start, end = columns[first][0].x - 0.8, columns[last][0].x + 0.8
            ax.plot([start, start, end, end], reach + np.array([0, 0.3, 0.3, 0]), c=_INK, lw=1.2)
            ax.text((start + end) / 2, reach + 0.5, label, va="bottom", weight="bold", **text)
        return ax

    def _add(
        self,
        kind: Literal["plain", "heads", "sample"],
        n: int,
        label: str,
        weights: list[ArrayLike] | None,
    ) -> None:
        if not isinstance(n, Integral) or n < 1:
            raise ValueError(f"A layer needs a whole number of units, at least 1, not {n!r}.")
        if len(self._layers) == _MAX_LAYERS:
            raise ValueError(f"A diagram holds at most {_MAX_LAYERS} layers.")
        matrices = None
        if weights is not None:
            if not self._layers:
                raise ValueError("The first layer has no edges coming in, so it takes no weights.")
            matrices = [np.array(matrix, dtype=float) for matrix in weights]
            shape = self._layers[-1].width, n
            for matrix in matrices:
                if matrix.shape != shape:
                    raise ValueError(
                        f"weights must have shape (inputs, outputs) = {shape}, not {matrix.shape}."
                    )
                if not np.isfinite(matrix).all():
                    raise ValueError("weights holds NaN or infinite values.")
        if kind != "sample" and self._layers and self._layers[-1].kind == "heads":
            raise ValueError("Heads feed a sampling step: call add_sample() before another layer.")
        self._layers.append(_Layer(kind, int(n), str(label), matrices))

    def _colour(self, i: int) -> str:
        if i in (0, len(self._layers) - 1):
            return _SKY
        return _PALE if self._layers[i].kind == "plain" else _ORANGE

    def _lay_out(self) -> list[list[_Column]]:
        """Each layer's columns of circles: one, or two for heads, centred on y = 0."""
        columns = []
        step = max(3.6, 0.3 * min(max(layer.width for layer in self._layers), self._max_units))
        for i, layer in enumerate(self._layers):
            # Two heads share the height, and a sample is drawn like the heads that it comes from.
            room = self._max_units if layer.kind == "plain" else max(self._max_units // 3, 2)
            units, y = _spread(layer.width, room)
            centres = [y[0] + 0.9, -y[0] - 0.9] if layer.kind == "heads" else [0.0]
            whole = len(units) == layer.width
            columns.append([_Column(i * step, y + c, units, None if whole else c) for c in centres])
        return columns

    def _draw_edges(self, ax: Axes, columns: list[list[_Column]], font_size: float) -> None:
        plain, weighted, values = [], [], []
        for layer, (before, after) in zip(self._layers[1:], pairwise(columns), strict=True):
            if layer.kind == "sample":
                continue
            source = before[0]
            for head, target in enumerate(after):
                edges = [((source.x, a), (target.x, b)) for a in source.y for b in target.y]
                if layer.weights is None:
                    plain += edges
                else:
                    weighted += edges
                    values += list(layer.weights[head][np.ix_(source.units, target.units)].flat)
        ax.add_collection(LineCollection(plain, colors=_GREY, linewidths=0.6, alpha=0.7, zorder=1))
        if not weighted:
            return
        order = np.argsort(np.abs(values))  # the strongest edges go on top
        strengths = np.array(values)[order]
        largest = abs(strengths[-1]) or 1.0
        lines = LineCollection(
            [weighted[i] for i in order],
            array=strengths,
            cmap=_WEIGHT_COLOURS,
            norm=Normalize(-largest, largest),
            linewidths=0.4 + 2.4 * np.abs(strengths) / largest,
            zorder=1,
        )
        ax.add_collection(lines)
        bar = ax.figure.colorbar(lines, cax=ax.inset_axes((1.01, 0.3, 0.012, 0.45)))
        bar.set_label("weight", size=font_size)
        bar.ax.tick_params(labelsize=0.85 * font_size)


def _spread(width: int, room: int) -> tuple[np.ndarray, np.ndarray]:
    """The units to draw and their heights: all of them, or the first and last few with a gap."""
    if width <= room:
        return np.arange(width), (width - 1) / 2 - np.arange(width)
    # Wider layers keep more circles, so that a bottleneck still looks like one.
    half = min(room // 2, round(0.7 * math.log2(width)))
    upper = np.arange(half, 0, -1) + 0.1
    return np.r_[:half, width - half : width], np.r_[upper, -upper[::-1]]


def _caption(layer: _Layer, column: _Column) -> str:
    width = "" if column.gap is None else f"{layer.width:,} units"
    return "\n".join(filter(None, [layer.label, width]))


def _draw_units(ax: Axes, column: _Column, colour: str) -> None:
    for y in column.y:
        ax.add_patch(Circle((column.x, y), _RADIUS, fc=colour, ec=_INK, lw=1.2, zorder=3))
    if column.gap is not None:
        dots = column.gap + np.array([-0.33, 0, 0.33])
        ax.plot([column.x] * 3, dots, "o", markersize=2.5, color=_INK, zorder=3)


def _draw_box(ax: Axes, column: _Column) -> None:
    corner, height = (column.x, column.y[-1]), column.y[0] - column.y[-1]
    shape = f"round,pad={_BOX},rounding_size=0.35"
    ax.add_patch(FancyBboxPatch(corner, 0, height, shape, fc="white", ec=_GREY, zorder=0))


def _draw_heads(ax: Axes, heads: list[_Column], text: dict[str, Any]) -> None:
    mean, log_var = heads
    for head in heads:
        _draw_box(ax, head)
    backing = {"facecolor": "white", "edgecolor": "none", "alpha": 0.85, "pad": 1}
    ax.text(mean.x, mean.y[0] + _BOX + 0.2, "μ", va="bottom", bbox=backing, **text)
    ax.text(mean.x, log_var.y[-1] - _BOX - 0.2, "log σ²", va="top", bbox=backing, **text)


def _draw_sampling(ax: Axes, heads: list[_Column], sample: _Column, text: dict[str, Any]) -> None:
    _draw_box(ax, sample)
    noise = sample.x, sample.y[0] + 2.5
    ax.add_patch(Circle(noise, _RADIUS, fc="white", ec=_INK, lw=1.2, ls=(0, (2, 1)), zorder=3))
    ax.text(noise[0], noise[1] + 0.55, "ε ~ N(0, I)", va="bottom", **text)
    arrows = [((noise[0], noise[1] - _RADIUS), (sample.x, sample.y[0] + _BOX))]
    for head in heads:
        middle = head.y.mean()
        arrows.append(((head.x + _BOX, middle), (sample.x - _BOX, 0.25 * middle)))
    for start, end in arrows:
        ax.add_patch(FancyArrowPatch(start, end, arrowstyle="-|>", mutation_scale=14, color=_INK))
