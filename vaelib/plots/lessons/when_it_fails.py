"""Lesson 11: idle latents, the price of the code, and wild runs."""

from collections.abc import Mapping
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from .. import style
from ..canvas import bars, one_axes, row_of_axes
from ..distribution import bell
from ..pictures import images
from ..scatter import points


def misses(x: ArrayLike, mu: ArrayLike, in_sds: ArrayLike) -> list[Axes]:
    """Points coloured by their code, beside the decoder's misses and the bell that it promised."""
    left, right = row = row_of_axes(None, 2, (11.5, 3.6))
    points(x, colour_by=mu, label="code", title="What the code knows", ax=left)
    line = np.linspace(-3, 3, 121)
    bars(right, np.ravel(in_sds), style.RECONSTRUCTION, "delivered")
    right.plot(line, bell(line), color=style.INK, label="promised")
    right.set(title="The decoder's misses", xlabel="miss, in standard deviations", ylabel="density")
    right.legend(loc="upper left", bbox_to_anchor=(0.72, 1))
    return row


def latent_use(kl: ArrayLike, *, ax: Axes | None = None) -> Axes:
    """One bar for each latent's share of the KL term."""
    kl, ax = np.ravel(kl), one_axes(ax, (7, 3.2))
    ax.bar_label(ax.bar(range(len(kl)), kl, color=style.KL), fmt="%.2f")
    ax.set(xlabel="latent", ylabel="KL, nats a row", xticks=range(len(kl)))
    ax.margins(y=0.15)
    return ax


def rate_distortion(
    curve: Mapping[float, tuple[float, float]], beta: float, pictures: Mapping[str, ArrayLike]
) -> list[Axes]:
    """The (rate, distortion) of each beta so far, with a ring on this one, beside its images."""
    _, (left, right) = plt.subplots(
        1, 2, figsize=(11.5, 4), width_ratios=(1, 1.1), layout="constrained"
    )
    betas = sorted(curve)
    rates, distortions = np.transpose([curve[each] for each in betas])
    left.plot(rates, distortions, "o-", color=style.PRIOR, linewidth=1.2)
    left.plot(*curve[beta], "o", color=style.CODE, markersize=17, fillstyle="none", mew=3)
    for each in {betas[0], betas[-1], beta}:
        left.annotate(f"β = {each:.2g}", curve[each], (8, 11), textcoords="offset points")
    left.set(xlabel="rate: the KL term, nats", ylabel="distortion, nats")
    left.update_datalim([(1.2 * rates.max(), 1.08 * distortions.max())])
    left.autoscale_view()
    images(pictures, ax=right)
    return [left, right]


def wild_runs(runs: Mapping[str, Any], *, ax: Axes | None = None) -> Axes:
    """The bound by epoch for each labelled history, on an axis that has room for disasters."""
    ax = one_axes(ax, (9, 4))
    for label, run in runs.items():
        ax.plot(run.epoch, run.elbo, label=style.literal(label))
    ax.set_yscale("symlog", linthresh=1, linscale=2)
    ax.set(xlabel="epoch", ylabel="the bound, nats a row", ylim=(-1e6, 10))
    ax.set_yticks([-1e6, -1e4, -100, -1, 0, 1], ["−1,000,000", "−10,000", "−100", "−1", "0", "1"])
    ax.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    return ax
