"""Lesson 2: the reparameterisation and the two terms of the loss."""

from collections.abc import Callable

import numpy as np

from ..engine import T, Tensor
from . import exercise

LOG_2PI = np.log(2 * np.pi)
MEAN_FOR_SUM = "You took a mean where a sum belongs: independent dimensions' terms add up."
WRONG_AXIS = "You summed down the columns. Each row is one example, so sum with `axis=1`."
NO_AXIS = "You summed over everything. Keep one value for each row, with `axis=1`."
NO_SUM = "The terms are right. Now add them up along each row, with `axis=1`."


def _matrices(count: int) -> list[Callable]:
    """Matrices of any shape, and the single row and column that the lesson's sliders pass."""
    return [
        lambda rng: tuple(rng.normal(size=(count, rng.integers(6, 10), rng.integers(3, 6)))),
        lambda rng: tuple(rng.normal(size=(count, 1, 1))),
    ]


@exercise(
    inputs=_matrices(3),
    gradients=True,
    also_right=[lambda mu, log_var, eps: mu - np.exp(log_var / 2) * eps],  # The noise is symmetric.
    hints=[
        "`eps` has mean 0 and standard deviation 1. Stretch it, then shift it.",
        "The variance is `exp(log_var)`, and the standard deviation is its square root.",
    ],
    mistakes={
        "You scaled by the variance. Use the standard deviation, `exp(log_var / 2)`.": (
            lambda mu, log_var, eps: mu + np.exp(log_var) * eps
        ),
        "You scaled by `log_var`, which is a logarithm. Undo it with `exp` first.": (
            lambda mu, log_var, eps: mu + log_var * eps
        ),
        "You halved the variance. A square root halves the logarithm, inside the `exp`.": (
            lambda mu, log_var, eps: mu + np.exp(log_var) / 2 * eps
        ),
        "The spread is right, but the codes are centred on zero. Add `mu`.": (
            lambda mu, log_var, eps: np.exp(log_var / 2) * eps
        ),
        "You stretched `mu` as well as the noise. Stretch first, then shift.": (
            lambda mu, log_var, eps: (mu + eps) * np.exp(log_var / 2)
        ),
        "The noise is missing. Multiply the standard deviation by `eps`.": (
            lambda mu, log_var, eps: mu + np.exp(log_var / 2)
        ),
        "Your noise always has spread 1. Scale it by the standard deviation.": (
            lambda mu, log_var, eps: mu + eps
        ),
    },
)
def reparameterise(mu: Tensor, log_var: Tensor, eps: Tensor) -> Tensor:
    return mu + T.exp(log_var / 2) * eps


def _kl_terms(mu: np.ndarray, log_var: np.ndarray) -> np.ndarray:
    return (mu**2 + np.exp(log_var) - 1 - log_var) / 2


@exercise(
    inputs=_matrices(2),
    gradients=True,
    hints=[
        "Work out the term for every entry at once, then add along each row.",
        "The variance is `exp(log_var)`. With `mu = 0` and `log_var = 0` the answer must be 0.",
        "Each entry is half of `mu**2 + T.exp(log_var) - 1 - log_var`.",
    ],
    mistakes={
        "The sign is flipped: a KL divergence is never negative.": (
            lambda mu, log_var: -_kl_terms(mu, log_var).sum(1)
        ),
        MEAN_FOR_SUM: lambda mu, log_var: _kl_terms(mu, log_var).mean(1),
        WRONG_AXIS: lambda mu, log_var: _kl_terms(mu, log_var).sum(0),
        NO_AXIS: lambda mu, log_var: _kl_terms(mu, log_var).sum(),
        NO_SUM: _kl_terms,
        "The factor of a half is missing.": lambda mu, log_var: 2 * _kl_terms(mu, log_var).sum(1),
        "The constant `- 1` is missing. Without it the prior differs from itself.": (
            lambda mu, log_var: (_kl_terms(mu, log_var) + 0.5).sum(1)
        ),
        "You used the standard deviation where the variance, `exp(log_var)`, belongs.": (
            lambda mu, log_var: (mu**2 + np.exp(log_var / 2) - 1 - log_var).sum(1) / 2
        ),
        "You squared `exp(log_var)`, but it is the variance already.": (
            lambda mu, log_var: (mu**2 + np.exp(2 * log_var) - 1 - log_var).sum(1) / 2
        ),
        "The sign of `log_var` is flipped. A very narrow Gaussian should cost a lot.": (
            lambda mu, log_var: (_kl_terms(mu, log_var) + log_var).sum(1)
        ),
        "`mu` must be squared: a step left costs as much as a step right.": (
            lambda mu, log_var: (mu + np.exp(log_var) - 1 - log_var).sum(1) / 2
        ),
    },
)
def kl(mu: Tensor, log_var: Tensor) -> Tensor:
    return 0.5 * T.sum(mu**2 + T.exp(log_var) - 1 - log_var, axis=1)


def _density_terms(x: np.ndarray, mu: np.ndarray, log_var: np.ndarray) -> np.ndarray:
    return -(LOG_2PI + log_var + (x - mu) ** 2 / np.exp(log_var)) / 2


@exercise(
    inputs=_matrices(3),
    gradients=True,
    hints=[
        "Take the logarithm of the bell curve on paper: a constant, a width and a squared error.",
        "The columns are independent, so their log-densities add along each row.",
        "Each entry is minus half of `log(2 pi) + log_var + (x - mu)**2 / exp(log_var)`.",
    ],
    mistakes={
        "The sign is flipped: the log-density should fall as `x` moves away from `mu`.": (
            lambda *args: -_density_terms(*args).sum(1)
        ),
        MEAN_FOR_SUM: lambda *args: _density_terms(*args).mean(1),
        WRONG_AXIS: lambda *args: _density_terms(*args).sum(0),
        NO_AXIS: lambda *args: _density_terms(*args).sum(),
        NO_SUM: _density_terms,
        "The factor of a half is missing.": lambda *args: 2 * _density_terms(*args).sum(1),
        "The constant `log(2 pi)` is missing. It makes the density integrate to 1.": (
            lambda *args: (_density_terms(*args) + LOG_2PI / 2).sum(1)
        ),
        "You counted the constant `log(2 pi)` once a row. Each column needs its own.": (
            lambda *args: (_density_terms(*args) + LOG_2PI / 2).sum(1) - LOG_2PI / 2
        ),
        "That is only the exponent. Add the logarithm of the factor in front of it.": (
            lambda x, mu, v: -((x - mu) ** 2 / np.exp(v)).sum(1) / 2
        ),
        "The `log_var` term is missing. Without it a wider Gaussian would always score better.": (
            lambda x, mu, log_var: (_density_terms(x, mu, log_var) + log_var / 2).sum(1)
        ),
        "You divided the squared error by the standard deviation. It needs the variance.": (
            lambda x, mu, v: -(LOG_2PI + v + (x - mu) ** 2 / np.exp(v / 2)).sum(1) / 2
        ),
        "You used `exp(log_var)` as the standard deviation, but it is the variance.": (
            lambda x, mu, log_var: _density_terms(x, mu, 2 * log_var).sum(1)
        ),
        "You multiplied the squared error by the variance. Divide by it.": (
            lambda x, mu, v: -(LOG_2PI + v + (x - mu) ** 2 * np.exp(v)).sum(1) / 2
        ),
        "That is the density itself. Return its logarithm.": (
            lambda *args: np.exp(_density_terms(*args).sum(1))
        ),
    },
)
def gaussian_log_density(x: Tensor, mu: Tensor, log_var: Tensor) -> Tensor:
    squared_error = (x - mu) ** 2 / T.exp(log_var)
    return -0.5 * T.sum(np.log(2 * np.pi) + log_var + squared_error, axis=1)
