"""Lesson 18: the bound of a chain of codes, a mixture's exact denoiser, and the denoising loss."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from scipy import special

from ..distributions import gaussian_log_density, reparameterise
from ..engine import T, Tensor
from . import exercise


def _link(rng: Generator) -> Callable:
    first, second = rng.normal(size=(2, 2, 2))
    return lambda h: (T.tanh(T.dot(h, first)), 0.5 * T.tanh(T.dot(h, second)) - 0.3)


def _chain(rng: Generator, length: int) -> tuple:
    eps = [rng.normal(size=(5, 2)) for _ in range(length)]
    ups, downs = ([_link(rng) for _ in range(length)] for _ in range(2))
    return rng.normal(size=(5, 2)), eps, ups, downs, rng.uniform(0.5, 2)


@exercise(
    inputs=[lambda rng: _chain(rng, 3), lambda rng: _chain(rng, 1)],
    gradients=True,
    hints=[
        "Loop over `zip(eps, ups, downs)`. Keep the layer `below`, which starts as `x`.",
        "In each turn draw `z` from `up(below)`. Add the log-density of `below` under `down(z)`, "
        "and subtract that of `z` under `up(below)`. Then `z` becomes `below`.",
        "After the loop, add `gaussian_log_density(below, 0, top_log_var)`.",
    ],
    also_right=[{"log_var, noise": "log_var, -noise"}],
    mistakes={
        "Each `log q` is missing. Subtract each code's log-density under the step that drew it.": {
            "total + log_p - log_q": "total + log_p"
        },
        "You added each `log q`. Subtract it.": {"- log_q": "+ log_q"},
        "Only the last step counts in your total. Add up all of them.": {"total + log_p": "log_p"},
        "Every step up starts from `x`. It should start from the code just below.": {
            "up(below)": "up(x)"
        },
        "Every step down is scored on `x`. It should explain the code just below.": {
            "density(below, *": "density(x, *"
        },
        "The chain never climbs. At the end of each turn, `z` becomes the layer below.": {
            "        below = z\n": ""
        },
        "The prior on the top code is missing.": {" + gaussian_log_density(z, 0, top_log_var)": ""},
        "The top code's prior has the log-variance `top_log_var`, not 0.": {
            "0, top_log_var": "0, 0"
        },
    },
)
def chain_bound(x: Tensor, eps: list, ups: list, downs: list, top_log_var: float) -> Tensor:
    total, below = 0, x
    for noise, up, down in zip(eps, ups, downs, strict=True):
        mu, log_var = up(below)
        z = reparameterise(mu, log_var, noise)
        log_q = gaussian_log_density(z, mu, log_var)
        log_p = gaussian_log_density(below, *down(z))
        total = total + log_p - log_q
        below = z
    return total + gaussian_log_density(z, 0, top_log_var)


def _noisy_points(rng: Generator) -> tuple:
    z, sigma = rng.normal(size=(7, 2)), rng.uniform(0.3, 2, (7, 1))
    return z, sigma, rng.normal(size=(4, 2)), rng.uniform(0.2, 0.6)


@exercise(
    inputs=_noisy_points,
    hints=[
        "`z[:, None] - centres` has the shape (rows, clusters, 2). `special.softmax(..., axis=1)` "
        "turns log-chances into chances.",
        "The chances add up to 1, so you can average the centres first: `centre = r @ centres`.",
    ],
    mistakes={
        "The chances leave out the clusters' own spread. A noisy cluster has the variance `v`.": {
            "(2 * v)": "(2 * sigma**2)"
        },
        "The chances leave out the noise. A noisy cluster has the variance `v`.": {
            "(2 * v)": "(2 * sd**2)"
        },
        "The squared distance should be divided by `2 * v`.": {"(2 * v)": "v"},
        "The chances add up to 1 down the columns. Use `axis=1`.": {"axis=1": "axis=0"},
        "You added standard deviations. It is variances that add.": {
            "sd**2 + sigma**2": "(sd + sigma) ** 2"
        },
        "That is the average centre alone. Keep the share `sd**2 / v` of the way out to `z`.": {
            " + sd**2 / v * (z - centre)": ""
        },
        "You kept the noise's share of the way out to `z`. Keep the cluster's, `sd**2 / v`.": {
            "sd**2 / v": "sigma**2 / v"
        },
    },
)
def mixture_denoiser(
    z: np.ndarray, sigma: np.ndarray, centres: np.ndarray, sd: float
) -> np.ndarray:
    v = sd**2 + sigma**2
    distance = np.sum((z[:, None] - centres) ** 2, axis=2)
    r = special.softmax(-distance / (2 * v), axis=1)
    centre = r @ centres
    return centre + sd**2 / v * (z - centre)


def _batch(rng: Generator) -> tuple:
    W = rng.normal(size=(3, 3))

    def denoise(z: Tensor, sigma: Tensor) -> Tensor:
        return T.tanh(T.dot(z, W)) / (1 + sigma)

    sigma = T.constant(rng.uniform(0.3, 2, (6, 1)))  # So that it broadcasts, as under `minimise`.
    return *rng.normal(size=(2, 6, 3)), sigma, denoise


@exercise(
    inputs=_batch,
    gradients=True,
    hints=[
        "The noisy point is `x + sigma * eps`.",
        "Divide the error by `sigma` before you square it and sum along each row.",
    ],
    also_right=[{"x + sigma": "x - sigma"}],
    mistakes={
        "The denoiser was shown the clean point. Add `sigma * eps` first.": {" + sigma * eps": ""},
        "The noise should be scaled by `sigma`.": {"sigma * eps": "eps"},
        "The noise is scaled by the variance. Use `sigma` itself.": {
            "sigma * eps": "sigma**2 * eps"
        },
        "The weight is missing. Divide the squared error by `sigma**2`.": {" / sigma": ""},
        "You divided the squared error by `sigma`. Divide by `sigma**2`.": {
            "/ sigma": "/ sigma**0.5"
        },
        "You compared the guess with the noisy point. Compare it with `x`.": {"(x - ": "(z - "},
        "You took the mean of the columns. Take their sum.": {"T.sum": "T.mean"},
    },
)
def denoising_loss(x: Tensor, eps: Tensor, sigma: Tensor, denoise: Callable) -> Tensor:
    z = x + sigma * eps
    error = (x - denoise(z, sigma)) / sigma
    return T.sum(error**2, axis=1)
