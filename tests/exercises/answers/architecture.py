import math

import numpy as np
from scipy import stats

from vaelib.engine import T


def kl_in_a_loop(mu, log_var):
    return [
        sum(-math.log(s) + (s * s + m * m) / 2 - 0.5 for m, s in zip(*row, strict=True))
        for row in zip(mu, np.exp(log_var / 2), strict=True)
    ]


def density_with(pi):
    return lambda x, m, v: -(T.log(2 * pi * T.exp(v)) + (x - m) ** 2 / T.exp(v)).sum(1) / 2


RIGHT = {
    "reparameterise": [
        lambda m, v, e: m - T.exp(v / 2) * e,
        lambda m, v, e: e * T.sqrt(T.exp(v)) + m,
        lambda m, v, e: m + math.e ** (0.5 * v) * e,
    ],
    "kl": [
        lambda m, v: -0.5 * (1 + v - T.square(m) - T.exp(v)).sum(axis=-1),
        lambda m, v: ((m**2 + T.exp(v) - v).dimshuffle(1, 0).sum(0) - m.shape[1]) / 2,
        lambda m, v: (m.dimshuffle(1, 0) ** 2).sum(0) / 2 + (T.expm1(v) - v).sum(1) / 2,
    ],
    "gaussian_log_density": [
        lambda x, m, v: (-0.91894 - v / 2 - ((x - m) * T.exp(-v / 2)) ** 2 / 2).sum(1),
        lambda x, m, v: (
            -(x.shape[1] * math.log(math.tau) + (v + (x - m) ** 2 / T.exp(v)).sum(1)) / 2
        ),
        density_with(3.1416),
    ],
}
ARRAYS_ONLY = {
    "reparameterise": [
        lambda m, v, e: stats.norm(m, np.exp(v / 2)).ppf(stats.norm.cdf(e)),
    ],
    "kl": [kl_in_a_loop],
    "gaussian_log_density": [lambda x, m, v: stats.norm.logpdf(x, m, np.exp(v / 2)).sum(1)],
}
WRONG = {
    "reparameterise": [
        (lambda m, v, e: m + abs(e) * T.exp(v / 2), "was expected"),
        (lambda m, v, e: m + e * T.exp(v), "standard deviation"),
        (lambda m, v, e: m + T.sqrt(v) * e, "NaN"),
        (lambda m, v, e: np.random.default_rng().normal(m, np.exp(v / 2)), "two answers"),
        (lambda m, v, e: np.random.normal(m, np.exp(v / 2)), "two answers"),
    ],
    "kl": [
        (lambda m, v: 0.5 * T.sum(1 + v - m**2 - T.exp(v), axis=1), "sign is flipped"),
        (lambda m, v: -0.5 * T.mean(1 + v - m**2 - T.exp(v), axis=-1), "mean where a sum"),
        (lambda m, v: -0.5 * np.sum(1 + v - m**2 - np.exp(v), axis=0), "down the columns"),
        (lambda m, v: (m**2 + np.exp(v) - 1 - v).sum(1, keepdims=True) / 2, "axis of length 1"),
        (lambda m, v: (m**2 + np.exp(v) - 1 - v).sum(1).squeeze() / 2, "fails on others"),
        (lambda m, v: (m**2 + np.exp(v) - 1 - v).sum(1) / 4, "0.5 times"),
        (lambda m, v: (m**2 + np.exp(v) - 1 - v).sum(1) / 2 + 1, "off by +1"),
        (lambda m, v: (m**2).sum(1), "was expected"),
    ],
    "gaussian_log_density": [
        (density_with(3.14), "3.14 for `np.pi`"),
        (lambda x, m, v: -(v + (x - m) ** 2 / T.exp(v)).sum(1) / 2, "constant"),
        (lambda x, m, v: stats.norm.logpdf(x, m, np.exp(v)).sum(1), "variance"),
        (lambda x, m, v: stats.norm.pdf(x, m, np.exp(v / 2)).prod(1), "density itself"),
    ],
}
