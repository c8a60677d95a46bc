"""The probability in a VAE, as Theano expressions. Each density gives one value a row, in nats."""

import math

from .engine import T, Tensor
from .layers import softplus

LOG_2PI = math.log(2 * math.pi)


def reparameterise(mu: Tensor, log_var: Tensor, eps: Tensor) -> Tensor:
    """Turn standard normal noise into a draw from N(mu, exp(log_var)) that has a gradient."""
    return mu + T.exp(0.5 * log_var) * eps


def kl_from_prior(mu: Tensor, log_var: Tensor) -> Tensor:
    """KL(N(mu, exp(log_var)) || N(0, I)), in closed form."""
    return 0.5 * T.sum(T.square(mu) + T.exp(log_var) - 1 - log_var, axis=1)


def gaussian_log_density(x: Tensor, mu: Tensor, log_var: Tensor) -> Tensor:
    """log N(x; mu, exp(log_var)), with independent columns."""
    return -0.5 * T.sum(LOG_2PI + log_var + T.square(x - mu) * T.exp(-log_var), axis=1)


def bernoulli_log_density(x: Tensor, logits: Tensor) -> Tensor:
    """x log p + (1 - x) log(1 - p) for p = sigmoid(logits), without ever forming p."""
    return T.sum(x * logits - softplus(logits), axis=1)
