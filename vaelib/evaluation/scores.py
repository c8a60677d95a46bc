"""Score a model on rows of data. Each score is one value a row, in nats, in the data's units."""

import functools
from collections.abc import Iterator
from typing import Any

import numpy as np

from .. import queries
from ..datasets import checks
from ..datasets.scaling import blocks
from ..distributions import gaussian_log_density, kl_from_prior, reparameterise
from ..engine import Step, make_loop, symbol
from ..model import VAE, Seed
from ..networks import Networks


def elbo(vae: VAE, x: Any, *, samples: int = 32, seed: Seed = 0) -> np.ndarray:
    """The bound E[log p(x|z)] - KL, with the expectation estimated from `samples` codes a row."""
    rows = vae.prepare(x)
    total = np.zeros(len(rows))
    for part, terms in _draws(vae, rows, "elbo", samples, seed):
        total[part] += terms.sum(axis=0, dtype=np.float64)
    return total / samples - vae.scaling.log_volume


def log_likelihood(vae: VAE, x: Any, *, samples: int = 1000, seed: Seed = 0) -> np.ndarray:
    """log p(x) by importance sampling from the encoder (Burda, Grosse and Salakhutdinov, 2015).

    On average it is a lower bound, which rises to log p(x) as `samples` grows.
    """
    rows = vae.prepare(x)
    total = np.full(len(rows), -np.inf)
    for part, log_weights in _draws(vae, rows, "log_weight", samples, seed):
        total[part] = np.logaddexp(total[part], _log_sum_exp(log_weights))
    return total - np.log(samples) - vae.scaling.log_volume


def exact_log_likelihood(vae: VAE, x: Any, *, points: int | None = None) -> np.ndarray:
    """log p(x) by quadrature on `points` codes an axis, from -7 to 7. For one or two latents."""
    if vae.n_latent > 2:
        raise ValueError(f"Quadrature needs 1 or 2 latents, but this model has {vae.n_latent}.")
    points = checks.whole("points", points or (4001, 301)[vae.n_latent - 1], 2)
    axis, width = np.linspace(-7, 7, points, retstep=True)
    z = np.stack(np.meshgrid(*[axis] * vae.n_latent), axis=-1).reshape(-1, vae.n_latent)
    log_prior = np.sum(np.log(width / np.sqrt(2 * np.pi)) - z**2 / 2, axis=1)
    rows = vae.scaling.to_model(vae.check(x), "float64")
    total = np.full(len(rows), -np.inf)
    for codes in blocks(len(z), vae.n_features, 2**20):
        terms = _linear_form(vae, z[codes], log_prior[codes])
        for part in blocks(len(rows), len(terms)):
            features = np.column_stack([np.ones(len(rows[part])), rows[part], rows[part] ** 2])
            log_joint = terms @ features[:, : terms.shape[1]].T
            total[part] = np.logaddexp(total[part], _log_sum_exp(log_joint))
    return total - vae.scaling.log_volume


def _linear_form(vae: VAE, z: np.ndarray, log_prior: np.ndarray) -> np.ndarray:
    """Each code's coefficients of 1, x and x² in log p(x, z), so one product scores all pairs."""
    weights = {name: value.astype(np.float64) for name, value in vae.weights.items()}
    mean, sd = queries.ask("observation", vae.networks, weights, z)
    if vae.likelihood == "bernoulli":
        on, off = np.log(np.maximum([mean, 1 - mean], 1e-17))
        return np.column_stack([log_prior + off.sum(axis=1), on - off])
    at_zero = -0.5 * np.sum(np.log(2 * np.pi * sd**2) + (mean / sd) ** 2, axis=1)
    return np.column_stack([log_prior + at_zero, mean / sd**2, -0.5 / sd**2])


def _log_sum_exp(values: np.ndarray) -> np.ndarray:
    """Down the columns, in place. The clip spares exp its slow path for tiny results."""
    top = values.max(axis=0)
    values -= np.where(np.isfinite(top), top, 0)
    np.exp(np.maximum(values, -80, out=values), out=values)
    return top + np.log(values.sum(axis=0, dtype=np.float64))


def _draws(
    vae: VAE, rows: np.ndarray, term: str, samples: int, seed: Seed
) -> Iterator[tuple[slice, np.ndarray]]:
    """Blocks of rows, each with a (draws, rows) array of `term`, until all have `samples` draws."""
    samples, rng = checks.whole("samples", samples), checks.generator(seed)
    loop = make_loop(_scoring_step(vae.networks, term, vae.dtype), {})
    weights = vae.weights
    with np.errstate(over="ignore", divide="ignore"):
        mu, sd = queries.ask("posterior", vae.networks, weights, rows)
        log_var = 2 * np.log(sd)
    # A step's values should stay in cache. A power of two would crowd them into one part of it.
    size = 2000 if max(vae.n_features, vae.n_latent, *vae.hidden) <= 32 else 400
    for part in blocks(len(rows), 1, size):
        x = rows[part]
        held = {"x": x, "mu": mu[part], "log_var": log_var[part]}
        # A few rows would leave the vector registers empty, so repeat them within each step.
        copies = min(size // len(x), samples)
        held = weights | {name: np.tile(value, (copies, 1)) for name, value in held.items()}
        steps, left = -(-samples // copies), samples
        for some in blocks(steps, size * vae.n_latent, 2**20):
            sizes = np.full(some.stop - some.start, copies * len(x))
            eps = rng.standard_normal((sizes.sum(), vae.n_latent), np.float32)
            values = loop.run(held, {"eps": eps}, sizes).outputs[0].reshape(-1, len(x))[:left]
            left -= len(values)
            # A wild row can overflow. Minus infinity is still a true lower bound for it.
            values[~(values < np.inf)] = -np.inf
            yield part, values


@functools.cache
def _scoring_step(networks: Networks, term: str, dtype: str) -> Step:
    """One draw for each row. The encoder's answer is the same for every draw: it is an input."""
    w = {name: v for name, v in networks.symbols(dtype).items() if not name.startswith("encoder")}
    x, mu, log_var, eps = (symbol(name, 2, dtype) for name in ("x", "mu", "log_var", "eps"))
    z = reparameterise(mu, log_var, eps)
    if term == "elbo":
        penalty = kl_from_prior(mu, log_var)
    else:  # log q(z|x) - log p(z). Writing q in terms of eps avoids the rounding in z - mu.
        penalty = (
            gaussian_log_density(eps, 0, 0)
            - 0.5 * log_var.sum(axis=1)
            - gaussian_log_density(z, 0, 0)
        )
    held = w | {"x": x, "mu": mu, "log_var": log_var}
    return Step(dtype, held, {"eps": eps}, {}, [networks.log_density(w, x, z) - penalty])
