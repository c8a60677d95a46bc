"""Lesson 13: a mixture of eight round Gaussians, the rounds of EM, and the two gaps."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.patches import Circle
from numpy.typing import ArrayLike

from .. import style
from ..canvas import footnote, row_of_axes, say_shown, thin

Mixture = Sequence[np.ndarray]  # The components' chances, means and variances.


def components(x: np.ndarray, mixtures: Mapping[str, tuple[Mixture, np.ndarray]]) -> list[Axes]:
    """Each titled mixture, over points that are coloured by their chances of each component."""
    row = row_of_axes(None, len(mixtures), (0.6 + 3.3 * len(mixtures), 4.1))
    for ax, (title, (mixture, q)) in zip(row, mixtures.items(), strict=True):
        _shared_out(ax, x, mixture, q, title)
        ax.label_outer()
    footnote(row[-1], "circles: 2 s.d.", "circles")
    return row


def em_round(
    x: np.ndarray, mixture: Mixture, q: np.ndarray, done: int, exact: ArrayLike, bounds: ArrayLike
) -> list[Axes]:
    """The mixture after `done` rounds, beside log p(x) after each round and the bound under it.

    `exact` begins before the first round, so it is one longer than `bounds`.
    """
    left, right = row = row_of_axes(None, 2, (11, 4.4))
    _shared_out(left, x, mixture, q, f"After round {done}" if done else "The start")
    exact, bounds = np.asarray(exact), np.asarray(bounds)
    rounds = np.arange(len(exact))
    right.plot(rounds, exact, "o", color=style.TRUTH, zorder=3, label=r"$\log p(x)$")
    right.vlines(rounds[1:], bounds, exact[1:], style.CODE, linewidth=4, label="bound in an E step")
    slopes = right.plot([rounds[:-1], rounds[1:]], [exact[:-1], bounds], color=style.BOUND)
    slopes[0].set_label("bound in an M step")
    right.axvline(done, color=style.FAINT, zorder=0)
    right.set(xlabel="round", ylabel="nats a point", title=f"log p(x) = {exact[done]:.2f}")
    right.set_xticks(rounds[::5])
    right.set_ylim(bounds[0] - 0.1, exact.max() + 0.05)
    right.legend(loc="lower right")
    return row


def code_chances(
    x: np.ndarray, mu: np.ndarray, point: ArrayLike, exact: np.ndarray, q: np.ndarray, gap: float
) -> list[Axes]:
    """A point among components named by their coins, beside its posterior and the coins' best."""
    left, right = row = row_of_axes(None, 2, (11, 4.2))
    names = [f"{k:03b}" for k in range(len(mu))]
    _context(left, x)
    for name, centre in zip(names, mu, strict=True):
        left.text(centre[0], centre[1], name, ha="center", va="center", weight="bold")
    left.plot(*np.ravel(point), "o", color=style.DATA, markersize=11, markeredgecolor="white")
    _square(left, x, "The point")
    places = np.arange(len(names))
    right.bar(places - 0.2, exact, 0.4, color=style.TRUTH, label="true $p(z|x)$")
    right.bar(places + 0.2, q, 0.4, color=style.CODE, label="best three coins")
    right.set_xticks(places, names)
    right.set(xlabel="code $z$", ylabel="chance", ylim=(0, 1.2), title=f"Gap: {gap:z.2f} nats")
    right.legend(loc="upper center", ncols=2)
    return row


def gap_maps(x: np.ndarray, gaps: Mapping[str, np.ndarray]) -> list[Axes]:
    """Each titled gap, point by point, on one colour scale, with its mean in the title."""
    row = row_of_axes(None, len(gaps), (1.8 + 4 * len(gaps), 4.4))
    for ax, (title, gap) in zip(row, gaps.items(), strict=True):
        _context(ax, x)
        order = np.argsort(gap)[np.sort(gap) > 0.03]
        drawn = ax.scatter(
            x[order, 0], x[order, 1], 26, gap[order], cmap=style.DENSITY_MAP, vmin=-0.2, vmax=0.7
        )
        _square(ax, x, f"{title}: {gap.mean():z.3f} nats")
        ax.label_outer()
    key = ax.inset_axes((1.03, 0, 0.04, 1))
    ax.figure.colorbar(drawn, cax=key, label="nats (grey: under 0.03)", extend="max")
    key.set_ylim(bottom=0)
    return row


def _shared_out(ax: Axes, x: np.ndarray, mixture: Mixture, q: np.ndarray, title: str) -> None:
    colours = to_rgba_array(np.resize(style.CYCLE, q.shape[1]))
    shown = thin(len(x), 300)
    ax.scatter(x[shown, 0], x[shown, 1], 12, (q[shown] @ colours).clip(0, 1), linewidths=0)
    say_shown(ax, len(shown), len(x))
    for share, centre, var, colour in zip(q.mean(axis=0), *mixture[1:], colours, strict=True):
        if share > 0.005:
            ax.add_patch(Circle(centre, 2 * np.sqrt(var), fill=False, color=colour, linewidth=2))
    _square(ax, x, title)


def _context(ax: Axes, x: np.ndarray) -> None:
    ax.scatter(x[:, 0], x[:, 1], 8, color=style.FAINT, linewidths=0)


def _square(ax: Axes, x: np.ndarray, title: str) -> None:
    limits = x.min() - 0.1, x.max() + 0.1
    ax.set(xlabel="$x_1$", ylabel="$x_2$", xlim=limits, ylim=limits, aspect="equal")
    ax.set_title(style.literal(title))
