"""Lesson 2: a graph, a Gaussian and a draw."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from .. import style
from ..canvas import one_axes
from ..distribution import bell

MAX_DEPTH = 8
MAX_NODES = 30


def expression(output: Any, *, ax: Axes | None = None) -> Axes:
    """The graph of a small Theano expression, from its inputs on the left to `output`."""
    labels: dict[Any, str] = {}
    places: dict[Any, tuple[float, float]] = {}

    def place(variable: Any, depth: int) -> float:
        """Each input gets a row of its own, and each operation sits level with its inputs."""
        if variable not in places:
            if depth > MAX_DEPTH or len(places) > MAX_NODES:
                raise ValueError("This graph is too large to draw. Try a small part of it.")
            if variable.owner is None:
                labels[variable] = str(variable)
                height = -float(sum(known.owner is None for known in places))
            else:
                op = variable.owner.op
                labels[variable] = type(getattr(op, "scalar_op", op)).__name__.lower()
                height = float(np.mean([place(each, depth + 1) for each in variable.owner.inputs]))
            places[variable] = -depth, height
        return places[variable][1]

    place(output, 0)
    ax = one_axes(ax, (7, 2.4))
    boxes = {}
    for variable, (x, y) in places.items():
        colour = style.LIGHT if variable.owner is None else "white"
        box = {"boxstyle": "round,pad=0.5", "facecolor": colour, "edgecolor": style.INK}
        text = style.literal(labels[variable])
        boxes[variable] = ax.text(x, y, text, ha="center", va="center", size=15, bbox=box)
    for variable, end in places.items():
        for source in variable.owner.inputs if variable.owner else ():
            ends = {
                "patchA": boxes[source].get_bbox_patch(),
                "patchB": boxes[variable].get_bbox_patch(),
            }
            arrow = {"arrowstyle": "-|>", "color": style.INK, "linewidth": 1.5} | ends
            ax.annotate("", end, places[source], arrowprops=arrow)
    low, high = np.min([*places.values()], axis=0), np.max([*places.values()], axis=0)
    ax.set(xlim=(low[0] - 0.4, high[0] + 0.4), ylim=(low[1] - 0.5, high[1] + 0.5))
    ax.set_axis_off()
    return ax


def noise_to_code(eps: ArrayLike, z: ArrayLike, *, ax: Axes | None = None) -> Axes:
    """Draws of noise on one line, each joined to the code that it becomes on another."""
    ax = one_axes(ax, (8, 2.8))
    eps, z = np.ravel(eps), np.ravel(z)
    ax.plot([eps, z], [1, 0], color=style.FAINT, linewidth=0.8, zorder=0)
    ax.scatter(eps, np.ones_like(eps), 50, color=style.PRIOR, alpha=0.7, linewidths=0)
    ax.scatter(z, np.zeros_like(z), 50, color=style.CODE, alpha=0.7, linewidths=0)
    ax.set(xlim=(-5, 5), ylim=(-0.2, 1.2), xlabel="value")
    ax.set_yticks([0, 1], ["code $z$", r"noise $\varepsilon$"], size=14)
    ax.tick_params(left=False)
    ax.spines["left"].set_visible(False)
    return ax


def bell_curve(
    mu: float,
    sd: float,
    *,
    point: float | None = None,
    title: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The encoder's Gaussian beside the prior, or with `point`, the decoder's at that point.

    The axes are fixed, so that the curve moves when a slider does.
    """
    ax = one_axes(ax, (8, 3.4))
    line = np.linspace(-4, 4, 801)
    colour, name = (style.CODE, "encoder") if point is None else (style.RECONSTRUCTION, "decoder")
    ax.plot(line, bell(line, mu, sd), color=colour, label=f"{name}'s Gaussian")
    ax.fill_between(line, bell(line, mu, sd), color=colour, alpha=0.2, linewidth=0)
    if point is None:
        ax.plot(line, bell(line), color=style.PRIOR, label="prior $p(z)$")
    else:
        ax.vlines(point, 0, bell(point, mu, sd), color=style.DATA)
        ax.plot(point, bell(point, mu, sd), "o", color=style.DATA, clip_on=False, label="the point")
    ax.set(xlim=(-4, 4), ylim=(0, 1.15), ylabel="density")
    ax.set_xlabel("code $z$" if point is None else "one column of $x$")
    if title is not None:
        ax.set_title(style.literal(title))
    ax.legend(loc="upper left")
    return ax
