"""Lesson 10: the true posterior, the importance-sampled estimate and the score function."""

import numpy as np
from numpy.random import Generator

from . import close, exercise


def _log_total(log_values: np.ndarray) -> np.ndarray:
    """log(sum(exp(...))) along the last axis."""
    return np.logaddexp.reduce(log_values, axis=-1)


def _two_bumps(rng: Generator, reach: int = 7) -> tuple:
    """Smooth, and nearly 0 at both ends of the grid, so that every rule for an area agrees."""
    z, dz = np.linspace(-reach, reach, 2 * reach * rng.integers(15, 30) + 1, retstep=True)
    centres, widths = rng.uniform(-1.5, 1.5, 2), rng.uniform(0.5, 0.9, 2)
    return _log_total(rng.uniform(-5, -2, 2) - ((z[:, None] - centres) / widths) ** 2 / 2), dz


def _same_logs(got: np.ndarray, want: np.ndarray) -> bool:
    """Two answers that both underflow round differently on the way down."""
    if np.isneginf(got).any() and np.isneginf(want).any():
        got, want = got.clip(min=-700), want.clip(min=-700)
    return close(got, want)


@exercise(
    same=_same_logs,
    inputs=[_two_bumps, lambda rng: _two_bumps(rng, 60)],  # The lesson's tails reach -10,000.
    hints=[
        "Dividing by `p(x)` is subtracting `log p(x)`.",
        "`p(x)` is the area under the joint density: `np.sum(np.exp(log_joint) * dz)`.",
    ],
    mistakes={
        "The strips' width is missing. The heights times `dz` should add up to 1.": (
            lambda log_joint, dz: log_joint - _log_total(log_joint)
        ),
        "The formula is right, but `exp` gives 0 in the tails. Subtract `log p(x)` instead.": (
            lambda log_joint, dz: np.log(np.exp(log_joint) / np.sum(np.exp(log_joint) * dz))
        ),
        "That is the posterior itself. Return its logarithm.": (
            lambda log_joint, dz: np.exp(log_joint - _log_total(log_joint)) / dz
        ),
        "You divided one logarithm by the other. To divide the densities, subtract.": (
            lambda log_joint, dz: log_joint / (_log_total(log_joint) + np.log(dz))
        ),
        "You added up logarithms. The area is under `np.exp(log_joint)`.": (
            lambda log_joint, dz: log_joint - np.sum(log_joint * dz)
        ),
        "You subtracted `p(x)`. Subtract its logarithm.": (
            lambda log_joint, dz: log_joint - np.sum(np.exp(log_joint) * dz)
        ),
    },
)
def log_posterior(log_joint: np.ndarray, dz: float) -> np.ndarray:
    return log_joint - np.log(np.sum(np.exp(log_joint) * dz))


def _log_weights(rng: Generator) -> tuple:
    """Ordinary rows, and rows whose weights are too small and too large for a float."""
    return (rng.normal(0, 2, (5, 8)) + np.array([[0], [-3], [-900], [2], [800]]),)


@exercise(
    inputs=[_log_weights, lambda rng: (rng.normal(size=(6, 1)),)],  # The lesson starts at K = 1.
    hints=[
        "Start from `np.log(np.mean(np.exp(log_w), axis=1))`. It is right until `exp` gives 0.",
        "Taking a number off every `log_w` in a row takes the same number off that row's answer.",
        "Subtract each row's largest value before `exp`, and add it back after `log`.",
    ],
    mistakes={
        "The formula is right, but `exp` gave 0 or infinity. Take out each row's largest first.": (
            lambda log_w: np.log(np.mean(np.exp(log_w), axis=1))
        ),
        "That is the mean of the logs, which is the ELBO again. Take the log of the mean.": (
            lambda log_w: log_w.mean(axis=1)
        ),
        "You summed the weights, so the answer is too high by `log K`. Take their mean.": (
            _log_total
        ),
        "You took out each row's largest value. Add it back at the end.": (
            lambda log_w: np.log(np.exp(log_w - log_w.max(axis=1, keepdims=True)).mean(axis=1))
        ),
        "One maximum for the whole array leaves the low rows at 0. Take each row's own.": (
            lambda log_w: log_w.max() + np.log(np.exp(log_w - log_w.max()).mean(axis=1))
        ),
        "That is the best draw alone. Every draw's weight counts towards the mean.": (
            lambda log_w: log_w.max(axis=1)
        ),
        "You averaged down the columns. Each row holds one estimate's draws: use `axis=1`.": (
            lambda log_w: _log_total(log_w.T) - np.log(len(log_w))
        ),
    },
)
def importance_estimate(log_w: np.ndarray) -> np.ndarray:
    top = log_w.max(axis=1)
    return top + np.log(np.mean(np.exp(log_w - top[:, None]), axis=1))


@exercise(
    inputs=lambda rng: (*rng.normal(size=(2, 7)), rng.uniform(-2, 2), rng.uniform(0.2, 0.6)),
    hints=[
        "`log q(z|x)` is `-0.5 * ((z - mu) / sd) ** 2`, plus terms that have no `mu` in them.",
        "Its slope with respect to `mu` is `(z - mu) / sd**2`. Multiply by `f`.",
    ],
    mistakes={
        "That is the slope with respect to `z`. With respect to `mu` it has the other sign.": (
            lambda f, z, mu, sd: f * (mu - z) / sd**2
        ),
        "You divided by the standard deviation. The slope of `log q` has the variance below.": (
            lambda f, z, mu, sd: f * (z - mu) / sd
        ),
        "That is the slope of `log q` alone, whose mean is 0. Weight each draw by its `f`.": (
            lambda f, z, mu, sd: (z - mu) / sd**2
        ),
        "You multiplied by `log q`. Multiply by its slope with respect to `mu`.": (
            lambda f, z, mu, sd: f * (-0.5 * ((z - mu) / sd) ** 2 - np.log(sd * np.sqrt(2 * np.pi)))
        ),
        "You subtracted the mean of `f`. Such a baseline helps, but here use `f` as it is.": (
            lambda f, z, mu, sd: (f - f.mean()) * (z - mu) / sd**2
        ),
        "That is the mean of the estimates. Return one for each draw, to see how they scatter.": (
            lambda f, z, mu, sd: np.mean(f * (z - mu) / sd**2)
        ),
    },
)
def score_function(f: np.ndarray, z: np.ndarray, mu: float, sd: float) -> np.ndarray:
    return f * (z - mu) / sd**2
