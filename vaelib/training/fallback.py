"""What a default fit does when its networks end behind probabilistic PCA: begin again from PCA."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..evaluation.linear_rival import LinearRival, has_rival, leads, linear_rival
from ..linear_path import AroundPCA
from ..model import VAE, TrainingState
from ..parts import Dense, GaussianLikelihood, GaussianPosterior, MixturePrior, StandardPrior

_USUAL = (Dense, GaussianPosterior, GaussianLikelihood, StandardPrior, MixturePrior)
SLACK = 0.1  # Nats a row by which the networks may trail.
FLATTERY = 0.3  # Training rows favour a model by up to about this many nats a weight, in all.
FEWEST, MOST = 50, 1000  # Rows to judge by.


def can_fall_back(vae: VAE, n_rows: int) -> bool:
    """Someone who chose the weights or wrote a part wants that very model."""
    usual = all(type(part) in _USUAL for part in vars(vae.networks).values())
    return usual and has_rival(vae, n_rows) and vae.untouched


def trails(
    vae: VAE,
    pca: LinearRival,
    rows: np.ndarray,
    bound: float,
    retrained: Callable[[np.ndarray], VAE],
) -> bool:
    """Whether `vae`, with this `bound` on its training `rows`, would trail `pca` on new ones.

    In a short table, either may have learnt its rows by heart. Then both are fitted again without
    some rows, and judged on those. `retrained` does that, given the rows' numbers to train on.
    """
    order = np.random.default_rng(0).permutation(len(rows))
    doubt = FLATTERY * vae.n_weights / len(rows)
    if bound - pca.score + SLACK > doubt:
        return False
    lead = leads(vae, pca, rows[order[:MOST]]).mean() + SLACK
    if lead > doubt or (lead < -doubt and len(rows) > 3 * vae.n_features):
        return lead < 0
    size, found = min(len(rows) // 5, MOST), []
    for fold in range(min(math.ceil(FEWEST / size), 5)):
        held_out = order[fold * size : (fold + 1) * size]
        kept = np.setdiff1d(order, held_out)
        rival = linear_rival(vae, vae.prepare(rows[kept]))
        found.append(leads(retrained(kept), rival, rows[held_out]))
    return np.mean(found) < -SLACK


def around(vae: VAE, pca: LinearRival) -> VAE:
    """An untrained model of this shape and these units, which scores as `pca` does."""
    new = vae.copy()
    new.networks, new.progress = AroundPCA(**vars(vae.networks)), TrainingState()
    variance = 1 / (1 + (pca.loadings**2 / pca.noise).sum(axis=1))
    path = {
        "path:whiten": pca.whiten,
        "path:encode": (pca.loadings / pca.noise).T * variance,
        "path:code_log_var": np.log(variance),
        "path:decode": pca.loadings,
        "path:noise_log_var": np.log(pca.noise),
    }
    new.linear_path = {name: np.array(value, vae.dtype, order="C") for name, value in path.items()}
    new.params, new.first_weights = vae.new_params(np.random.default_rng(0)), None
    for name, param in new.params.items():
        if name.split(".")[1] in ("mu", "log_var") and not name.startswith("prior."):
            param[...] = 0
    # The likelihood adds its floor to the variance, so leave room for that.
    log_floor = np.minimum(vae.scaling.log_floor, np.log(pca.floor))
    new.scaling = replace(vae.scaling, log_floor=log_floor)
    room = np.log(np.maximum(1 - np.exp(log_floor) / pca.noise, 0.01))
    bias = new.params["decoder.log_var.b"]
    bias[...] = room if bias.ndim else room.mean()
    return new
