"""Lesson 10: approximations beside the exact answers that one latent dimension allows."""

from collections.abc import Callable, Mapping

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from .. import style
from ..canvas import one_axes, row_of_axes
from ..distribution import codes, density
from ..scatter import backdrop


def strips(z: np.ndarray, joint: np.ndarray) -> Axes:
    """The joint density of one point at the evenly spaced codes `z`, as strips under a curve."""
    ax, shown = one_axes(None, (7.5, 3.6)), _bulk(joint)
    coarse = slice(shown.start, shown.stop, max(1, (shown.stop - shown.start) // 40))
    width = np.diff(z[coarse])[0]
    ax.bar(z[coarse], joint[coarse], width, color=style.LIGHT, edgecolor="white")
    ax.plot(z[shown], joint[shown], color=style.TRUTH)
    ax.set(xlabel="code $z$", ylabel="$p(x|z)\\,p(z)$", title="The area is $p(x)$")
    return ax


def densities(log_densities: Mapping[str, Callable], around: ArrayLike, vmax: float) -> list[Axes]:
    """Titled heat maps in a row, on one colour scale. The arguments are as in `density`."""
    row = row_of_axes(None, len(log_densities), (11, 3.9))
    for ax, (title, log_density) in zip(row, log_densities.items(), strict=True):
        density(log_density, around, vmax=vmax, title=title, colour_bar=ax is row[-1], ax=ax)
        ax.label_outer()
    return row


def posteriors(
    x: ArrayLike, curve: ArrayLike, point: ArrayLike, z: np.ndarray, p: np.ndarray, q: np.ndarray
) -> list[Axes]:
    """A point among the data, beside its true posterior `p` and the encoder's `q` on a grid."""
    left, right = row = row_of_axes(None, 2, (11, 3.8))
    backdrop(left, x, curve, "The point")
    left.plot(*np.ravel(point), "o", color=style.DATA, markersize=11, markeredgecolor="white")
    shown = _bulk(np.maximum(p / p.max(), q / q.max()))
    right.fill_between(z[shown], q[shown], color=style.CODE, alpha=0.7, label="encoder $q(z|x)$")
    right.plot(z[shown], p[shown], color=style.TRUTH, label="true $p(z|x)$")
    right.set(xlabel="code $z$", ylabel="density", title="Which code made it?")
    right.set_ylim(0, 1.25 * max(p.max(), q.max()))
    right.legend(loc="upper center", ncols=2)
    return row


def tightening(
    estimates: Mapping[int, np.ndarray], k: int, elbo: float, exact: float
) -> list[Axes]:
    """Repeated estimates of log p(x) by number of samples: those for `k`, and all their means."""
    left, right = row = row_of_axes(None, 2, (11, 4))
    low, high = exact - 6, exact + 2
    mean = estimates[k].mean()
    counts, edges = np.histogram(estimates[k].clip(low, high), 50, (low, high))
    left.stairs(counts / counts.sum(), edges, fill=True, color=style.LIGHT, alpha=0.7)
    left.axvline(mean, color=style.BOUND)
    left.set(xlabel="nats (the end bars include all beyond)", ylabel="share")
    left.set_title(f"Repeated estimates with K = {k}")

    means = [values.mean() for values in estimates.values()]
    right.plot(list(estimates), means, color=style.BOUND, label="mean estimate")
    right.plot(k, mean, "o", color=style.BOUND, markersize=12, markeredgecolor="white")
    right.set(xscale="log", xlabel="samples $K$", ylabel="nats")
    right.set_title(f"{elbo:.2f} (ELBO), {mean:.2f} (mean), {exact:.2f} (exact)")
    for value, colour, label in (exact, style.TRUTH, r"$\log p(x)$"), (elbo, style.CODE, "ELBO"):
        left.axvline(value, color=colour, linestyle="--", linewidth=1.5)
        right.axhline(value, color=colour, linestyle="--", linewidth=1.5, label=label)
    right.xaxis.set_major_formatter("{x:g}")
    right.legend(loc="lower right", bbox_to_anchor=(1, 0.08))
    return row


def gradient_estimates(estimates: Mapping[str, np.ndarray], exact: float) -> Axes:
    """A histogram of each labelled estimator's values, around the exact gradient."""
    ax = one_axes(None, (8.5, 4))
    low, high = np.percentile(np.concatenate([*estimates.values()]), [0.2, 99.95])
    edges = np.linspace(low, high, 70)
    for (label, values), colour in zip(estimates.items(), style.CYCLE, strict=False):
        heights = np.histogram(values, edges)[0] / np.diff(edges) / len(values)
        name = f"{style.literal(label)}\nvariance {values.var():,.0f}"
        ax.stairs(heights, edges, fill=True, color=colour, alpha=0.55, label=name)
    ax.axvline(exact, color=style.TRUTH, linestyle="--", linewidth=1.5, label="exact gradient")
    ax.set(xlabel="gradient estimated from one code", ylabel="density")
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1), labelspacing=1)
    return ax


def gradient_variances(sizes: ArrayLike, variances: Mapping[str, ArrayLike]) -> Axes:
    """Each labelled estimator's variance against the number of latents, on logarithmic axes."""
    ax = one_axes(None, (7.5, 4))
    for (label, values), marker in zip(variances.items(), "osv^D", strict=False):
        ax.loglog(sizes, values, marker=marker, label=style.literal(label))
    ax.xaxis.set_major_formatter("{x:g}")
    ax.set(xlabel="dimensions of the code", ylabel="variance of the gradient")
    ax.legend(loc="upper left")
    return ax


def code_rows(all_codes: Mapping[str, ArrayLike]) -> list[Axes]:
    """Each titled set of one-dimensional codes under the prior."""
    row = row_of_axes(None, len(all_codes), (12, 3.2))
    for ax, (title, z) in zip(row, all_codes.items(), strict=True):
        ax.sharey(row[0])
        codes(z, title=title, ax=ax).set_xlim(-7, 7)
        ax.label_outer()
    for ax in row[:-1]:
        ax.legend().remove()
    return row


def _bulk(heights: np.ndarray) -> slice:
    """The stretch of a curve outside which it is too low to see."""
    visible = np.flatnonzero(heights > 2e-4 * heights.max())
    return slice(visible[0], visible[-1] + 1)
