"""Lesson 14: the bound on K codes, a mixture's density, and a coupling layer."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from ..engine import T, Tensor
from . import exercise


def log_normal(value: Tensor, mu: Tensor, log_var: Tensor) -> Tensor:
    """As the lesson defines it."""
    return -0.5 * T.sum((value - mu) ** 2 / T.exp(log_var) + log_var + np.log(2 * np.pi), axis=-1)


def _network(rng: Generator, n_in: int, n_out: int) -> Callable:
    first, second = rng.normal(size=(2, n_in, n_out))
    return lambda h: (T.tanh(T.dot(h, first)), 0.5 * T.tanh(T.dot(h, second)))


def _batch(rng: Generator, k: int = 5) -> tuple:
    x, eps = rng.normal(size=(6, 3)), rng.normal(size=(6, k, 2))
    return x, eps, _network(rng, 3, 2), _network(rng, 2, 3)


@exercise(
    inputs=[_batch, lambda rng: _batch(rng, k=2)],
    gradients=True,
    hints=[
        "Give `mu`, `log_var` and `x` a middle axis, as in `mu[:, None, :]`, so that they "
        "broadcast over the K codes.",
        "`log_w` has the shape (rows, K). It is `log p(x|z) + log p(z) - log q(z|x)`, which is "
        "three calls of `log_normal`. The prior's `mu` and `log_var` are both 0.",
        "The log of a mean is `T.logsumexp(log_w, axis=1) - T.log(K)`, with `K = eps.shape[1]`.",
    ],
    also_right=[{"mu + T.exp": "mu - T.exp"}],
    mistakes={
        "That is the mean of the logs, which is the ELBO again. Take the log of the mean.": {
            "T.logsumexp(log_w, axis=1) - T.log(eps.shape[1])": "T.mean(log_w, axis=1)"
        },
        "You summed the weights, so the answer is too high by `log K`. Take their mean.": {
            " - T.log(eps.shape[1])": ""
        },
        "You divided by the number of rows. K is `eps.shape[1]`.": {"shape[1]": "shape[0]"},
        "The noise is scaled by the variance. Use the standard deviation, `exp(0.5 * log_var)`.": {
            "0.5 * log_var": "log_var"
        },
        "The prior, `log p(z)`, is missing from the weights.": {" + log_p_z": ""},
        "The weights should be divided by `q(z|x)`. Subtract its logarithm.": {" - log_q": ""},
        "You added `log q(z|x)`. Subtract it.": {"- log_q": "+ log_q"},
        "Your prior is too wide. A variance of 1 is a `log_var` of 0.": {"z, 0, 0": "z, 0, 1"},
        "You used the closed-form KL term. Each weight needs `log p - log q` at its own code.": {
            "log_p_z - log_q": "0.5 * T.sum(1 + log_var - mu**2 - T.exp(log_var), axis=2)"
        },
    },
)
def k_sample_bound(x: Tensor, eps: Tensor, encoder: Callable, decoder: Callable) -> Tensor:
    mu, log_var = encoder(x)
    mu, log_var = mu[:, None, :], log_var[:, None, :]
    z = mu + T.exp(0.5 * log_var) * eps
    x_mu, x_log_var = decoder(z)

    log_p_x = log_normal(x[:, None, :], x_mu, x_log_var)
    log_p_z = log_normal(z, 0, 0)
    log_q = log_normal(z, mu, log_var)
    log_w = log_p_x + log_p_z - log_q
    return T.logsumexp(log_w, axis=1) - T.log(eps.shape[1])


@exercise(
    inputs=lambda rng: (rng.normal(size=(7, 2)), rng.normal(size=4), *rng.normal(size=(2, 4, 2))),
    gradients=True,
    hints=[
        "`log_normal(z[:, None, :], mu, log_var)` scores every row under every component.",
        "Add `T.log_softmax(logits)` to that, and take `T.logsumexp` along each row.",
    ],
    mistakes={
        "The components' chances do not add up to 1. Use `T.log_softmax(logits)`.": {
            "T.log_softmax(logits)": "logits"
        },
        "The components' chances are missing. Add their logarithms, `T.log_softmax(logits)`.": {
            "T.log_softmax(logits) + ": ""
        },
        "You added chances to log-densities. Add their logarithms, `T.log_softmax(logits)`.": {
            "T.log_softmax": "T.softmax"
        },
        "You added up the logarithms. A mixture adds up the densities: use `T.logsumexp`.": {
            "T.logsumexp": "T.sum"
        },
        "You averaged the log-densities. A mixture averages the densities themselves.": {
            "T.logsumexp(T.log_softmax(logits) +": "T.sum(T.softmax(logits) *"
        },
        "That is the best component alone. They all count: use `T.logsumexp`.": {
            "T.logsumexp": "T.max"
        },
    },
)
def log_mixture(z: Tensor, logits: Tensor, mu: Tensor, log_var: Tensor) -> Tensor:
    each = log_normal(z[:, None, :], mu, log_var)
    return T.logsumexp(T.log_softmax(logits) + each, axis=1)


@exercise(
    inputs=lambda rng: (rng.normal(size=(7, 2)), _network(rng, 1, 1)),
    gradients=True,
    hints=[
        "`z[:, :1]` and `z[:, 1:]` are the two columns. `T.concatenate([a, b], axis=1)` joins two.",
        "Only `z2` is stretched, by `exp(s)`. So `log_det` is `s`, as one value a row: `s[:, 0]`.",
    ],
    mistakes={
        "The columns have not changed places, so no later layer would ever move `z1`.": {
            "[moved, z1]": "[z1, moved]"
        },
        "You stretched by `s` itself. Use `T.exp(s)`, which is never 0.": {"T.exp(s)": "s"},
        "You shifted and then stretched. Stretch first.": {
            "z2 * T.exp(s) + shift": "(z2 + shift) * T.exp(s)"
        },
        "The network should see `z1`, the column that stays as it is.": {
            "network(z1)": "network(z2)"
        },
        "That is the factor by which areas grow. Return its logarithm.": {
            "s[:, 0]": "T.exp(s[:, 0])"
        },
        "`log_det` has the wrong sign. It is positive where the layer stretches.": {
            "s[:, 0]": "-s[:, 0]"
        },
    },
)
def coupling(z: Tensor, network: Callable) -> tuple:
    z1, z2 = z[:, :1], z[:, 1:]
    shift, s = network(z1)
    moved = z2 * T.exp(s) + shift
    return T.concatenate([moved, z1], axis=1), s[:, 0]
