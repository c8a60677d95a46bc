"""The key to problem set 2."""

import numpy as np
from numpy.random import Generator
from scipy import special, stats

from . import Key, World


def _numbers(rng: Generator) -> dict[str, float]:
    v, x, s, t = rng.integers(2, 9) / 10, rng.integers(2, 6), *rng.integers(15, 30, size=2) / 10
    gain, rho = v / (v + s**2), t**2 / np.sqrt(2 * t**2 - 1) - 1
    answers = {"mean": gain * x, "variance": (1 - gain) * v, "rho": rho}
    return {"v": v, "x": x, "s": s, "t": t, "samples": round(500 * rho)} | answers


def _world(rng: Generator) -> World:
    """Three tight families, about two apart."""
    m = np.array([-2.0, 0, 2]) + rng.uniform(-0.2, 0.2, 3) + rng.uniform(-0.5, 0.5)
    sd, shares = rng.uniform(0.12, 0.2, 3), rng.dirichlet([20] * 3)

    def draw(rng: Generator, n: int) -> np.ndarray:
        family = rng.choice(3, size=(n, 1), p=shares)
        return rng.normal(m[family], sd[family]) + 0.8 * rng.standard_t(3, (n, 2))

    def truth(rows: np.ndarray) -> float:
        nodes, weights = special.roots_hermitenorm(12)
        z, mass = (m + sd * nodes[:, None]).ravel(), np.outer(weights / weights.sum(), shares)
        return np.log(stats.t.pdf(rows[:, :, None], 3, z, 0.8).prod(axis=1) @ mass.ravel()).mean()

    return draw, truth


def _stars(rng: Generator) -> tuple:
    families = rng.dirichlet([3] * 3), rng.normal(size=3), rng.uniform(0.3, 2, 3)
    return rng.normal(0, 2, 20), rng.uniform(0.3, 2, 20), *families


def _carving(rng: Generator) -> tuple:
    shift = rng.normal()

    def accept(z: np.ndarray) -> np.ndarray:
        return special.expit(2 * np.sin(3 * z + shift) - 1)

    return rng.normal(size=7), accept, rng.normal(size=50), int(rng.integers(3, 6))


def _model(rng: Generator) -> tuple:
    def triple(*shape: int) -> tuple:
        return rng.normal(size=shape), rng.normal(size=shape), rng.normal(0, 0.3, shape)

    return rng.normal(size=(5, 2)), rng.normal(size=(5, 3)), triple(5, 3), triple(4)


PROBLEMS: dict[str, dict] = {
    "deblurring_step": {
        "inputs": _stars,
        "mistakes": {
            "The responsibilities must allow for the noise: a reading's variance is v + s².": {
                "np.sqrt(v + noise)": "np.sqrt(v)"
            },
            "The new variance lacks each star's posterior variance, so it would shrink to zero.": {
                " + doubt": ""
            },
            "The new variance is measured about the new mean.": {"guess - new_m": "guess - m"},
            "`s` is a standard deviation, so square it.": {"s[:, None] ** 2": "s[:, None]"},
            "The responsibilities lack the families' shares, `pi`.": {"np.log(pi) + ": ""},
        },
    },
    "jackknife": {
        "inputs": [
            lambda rng: (rng.normal(size=(3, 5)),),
            lambda rng: (rng.normal(-1000, 2, (4, 3)),),
            lambda rng: (rng.normal(size=(3, 4)) + 100 * np.eye(3, 4),),
        ],
        # Rounding in float64 is far smaller than this, and a slip is large beside it.
        "same": lambda got, want: np.allclose(got, want, rtol=1e-6, atol=1e-4),
        "mistakes": {
            "With one left out, the mean is of K − 1 weights.": {"np.log(K - 1)": "np.log(K)"},
            "That is the plain estimate, with no correction.": {
                "K * whole - (K - 1) * parts.mean(axis=1)": "whole"
            },
            "Taking a weight from the total leaves nothing when that weight dwarfs the rest. "
            "Add up the others.": {
                "special.logsumexp(others, axis=2)": "whole[:, None] + np.log(K)"
                " + np.log(1 - special.softmax(log_w, axis=1))"
            },
        },
    },
    "carved_log_density": {
        "inputs": _carving,
        "mistakes": {
            "That is the density for endless tries. The last try is always kept.": {
                "(1 - Z) ** (n - 1)": "0"
            },
            "The last try is reached after n − 1 refusals.": {"(n - 1)": "n"},
            "Z is a mean over `draws`, and not over `z`.": {"accept(draws)": "accept(z)"},
            "The Gaussian's own density is missing.": {"stats.norm.logpdf(z) + ": ""},
        },
    },
    "either_or_bound": {
        "inputs": _model,
        "gradients": True,
        "mistakes": {
            "Each sample is scored under its own component alone. Use the whole mixture.": {
                "log_density(z, *[part[:, None, :] for part in q])": "-0.5 * eps**2 - q[2]"
                " - 0.5 * np.log(2 * np.pi)"
            },
            "The components count equally in your sum. Weight each by its α.": {
                "T.sum(T.exp(shares(q[0])) * log_w": "T.mean(log_w"
            },
            "That is B. The question asks for A.": {
                "T.sum(T.exp(shares(q[0])) * log_w": "T.logsumexp(shares(q[0]) + log_w"
            },
            "Inside the densities, the logits must be normalised.": {
                "shares(logits) + each": "logits + each"
            },
            "Each Gaussian's density lacks its factor 1 / sd.": {"** 2 - log_sd": "** 2"},
        },
    },
}

KEY = Key("set2", PROBLEMS, _numbers, _world, rows=(4000, 2000), allowances=(0.04, 0.2))
