"""The key to problem set 1."""

import numpy as np
from numpy.random import Generator

from vaelib.engine import T

from . import Key, World


def _numbers(rng: Generator) -> dict[str, float]:
    a, b, m, r = *rng.integers(2, 7, size=2), rng.integers(8, 30), rng.integers(2, 7)
    sd = rng.choice([0.25, 0.5, 0.8])
    gap = KEY.solutions.diagonal_gap(np.array([[a], [b]]), sd)
    asked = {"a": a, "b": b, "sd": sd, "m": m, "r": r}
    return asked | {"gap": gap, "length": np.hypot(a, b), "variance": m + m**2 / r}


def _world(rng: Generator) -> World:
    """Each molecule switches on across a line of its own in the plane of codes."""
    angle = np.pi * (np.arange(12) + rng.random(12)) / 6
    across, where = 1.5 * np.stack([np.cos(angle), np.sin(angle)]), rng.uniform(-1.5, 1.5, 12)
    level, r = rng.uniform(1.5, 2.5, 12), rng.uniform(4, 12, 12)

    def decode(z: np.ndarray) -> tuple:
        return level + 1.3 * np.tanh(z @ across + where), np.log(r)

    def draw(rng: Generator, n: int) -> np.ndarray:
        m = np.exp(decode(rng.normal(size=(n, 2)))[0])
        return rng.negative_binomial(r, r / (r + m)).astype(float)

    return draw, lambda rows: KEY.solutions.score(decode, rows)


def _counts(rng: Generator) -> tuple:
    return rng.poisson(4, (5, 3)), rng.normal(1, 1, (5, 3)), rng.normal(size=3)


def _posterior(rng: Generator) -> tuple:
    return rng.normal(size=(5, 2)), rng.normal(0, 0.6, (5, 2)), rng.normal(size=5)


def _model(rng: Generator) -> tuple:
    (x, _, log_r), eps = _counts(rng), rng.normal(size=(5, 2))
    A, B, c, D = (rng.normal(0, 0.3, shape) for shape in [(3, 2), (3, 2), (3,), (2, 3)])
    return (
        x,
        eps,
        lambda h: (T.dot(h, A), T.dot(h, B), T.dot(h, c)),
        lambda z: (T.tanh(T.dot(z, D)) + 1, log_r),
    )


PROBLEMS: dict[str, dict] = {
    "diagonal_gap": {
        "inputs": [
            lambda rng: (rng.normal(size=(2, 5)), rng.uniform(0.3, 0.8)),
            lambda rng: (rng.normal(size=(4, 3)), rng.uniform(1.2, 2)),
        ],
        "mistakes": {
            "`sd` is a standard deviation. The precision needs its square.": {"sd**2": "sd"},
            "The prior's precision, I, is missing.": {"np.eye(len(W)) + ": ""},
            "The half in the Gaussian KL is missing.": {"0.5 * ": ""},
            "That is the KL from the posterior to its marginals. The bound has the other KL, "
            "whose best variances come from the precision's diagonal.": {
                "    return": "    precision = np.linalg.inv(precision)\n    return"
            },
        },
    },
    "count_log_pmf": {
        "inputs": _counts,
        "gradients": True,
        "mistakes": {
            "The term log x! is missing. It has no gradient for the weights, but a score needs "
            "it.": {" - T.gammaln(x + 1)": ""},
            "The two chances are swapped: x goes with m / (m + r).": {
                "r * (log_r -": "r * (log_m -",
                "x * (log_m -": "x * (log_r -",
            },
            "You took a mean over the columns, where a sum belongs.": {"T.sum": "T.mean"},
            "The term log Γ(r) is missing. It matters, since r is learned.": {
                " - T.gammaln(r)": ""
            },
        },
    },
    "tilted_sample": {
        "inputs": lambda rng: (*_posterior(rng), rng.normal(size=(5, 2))),
        "gradients": True,
        "mistakes": {
            "`log_d` is the log of a standard deviation, so it is not halved.": {
                "T.exp(log_d)": "T.exp(log_d / 2)"
            },
            "You multiplied by the transpose of L, which gives the covariance LᵀL.": {
                "z[:, 0], z[:, 1] + c * eps[:, 0]": "z[:, 0] + c * eps[:, 1], z[:, 1]"
            },
            "`c` must multiply the first noise, or the latents stay independent.": {
                "c * eps[:, 0]": "c * eps[:, 1]"
            },
            "`c` multiplies the first noise, and not the first latent.": {
                "c * eps[:, 0]": "c * z[:, 0]"
            },
        },
    },
    "tilted_kl": {
        "inputs": _posterior,
        "gradients": True,
        "mistakes": {
            "That is the diagonal KL. `c` adds to the second latent's variance.": {
                " + 0.5 * c**2": ""
            },
            "The half applies to c² too.": {"0.5 * c**2": "c**2"},
            "The variance is exp(2 log_d).": {"2 * log_d": "log_d"},
            "Half the log-determinant of LLᵀ is the whole sum of `log_d`.": {
                ") - log_d": ") - 0.5 * log_d"
            },
        },
    },
    "count_bound": {
        "inputs": _model,
        "gradients": True,
        "mistakes": {
            "The encoder should see log(1 + x).": {"T.log1p(x)": "x"},
            "The likelihood is of the counts themselves, and not of their logs.": {
                "count_log_pmf(x,": "count_log_pmf(T.log1p(x),"
            },
            "You decode the mean. The bound needs a sample.": {
                "tilted_sample(mu, log_d, c, eps)": "mu"
            },
            "The KL term is subtracted.": {"- tilted_kl": "+ tilted_kl"},
        },
    },
}

KEY = Key("set1", PROBLEMS, _numbers, _world, rows=(3000, 2000), allowances=(0.2, 0.6))
