"""Lesson 1: the curve behind the data, a recipe of your own, and the true density."""

import numpy as np
from numpy.random import Generator

from . import DRAWS, exercise, same_distribution


@exercise(
    inputs=lambda rng: (rng.uniform(size=9),),
    hints=[
        "Solve the circle's equation for the height. There are two roots: which is the lower?",
        "The point lies `np.sqrt(0.25 - (u - 0.5)**2)` below the centre, whose height is 0.5.",
    ],
    mistakes={
        "That is the upper half of the circle. Take the other root.": (
            lambda u: 0.5 + np.sqrt(0.25 - (u - 0.5) ** 2)
        ),
        "That is the depth below the centre. Subtract it from the centre's height, 0.5.": (
            lambda u: np.sqrt(0.25 - (u - 0.5) ** 2)
        ),
        "The shape is right, but it hangs too low: the centre's height is 0.5.": (
            lambda u: -np.sqrt(0.25 - (u - 0.5) ** 2)
        ),
        "The radius is 0.5, and the equation needs its square, 0.25.": (
            lambda u: 0.5 - np.sqrt(0.5 - (u - 0.5) ** 2)
        ),
        "The square root is missing, which makes a parabola.": (
            lambda u: 0.5 - (0.25 - (u - 0.5) ** 2)
        ),
    },
)
def height(u: np.ndarray) -> np.ndarray:
    return 0.5 - np.sqrt(0.25 - (u - 0.5) ** 2)


def _circle(angle: np.ndarray) -> np.ndarray:
    return np.column_stack([np.cos(angle), np.sin(angle)])


def _clean_ring(n: int, rng: Generator) -> np.ndarray:
    return _circle(rng.uniform(0, 2 * np.pi, n))


def _same_ring(got: np.ndarray, want: np.ndarray) -> bool:
    """Compare distances from the origin too, in which faults of the noise stand out."""
    return same_distribution(got, want) and same_distribution(np.hypot(*got.T), np.hypot(*want.T))


@exercise(
    # Noise on the radius alone differs plainly from noise on both columns only when it is large.
    inputs=[
        lambda rng: (DRAWS + 7, rng.uniform(0.5, 0.6), rng),
        lambda rng: (DRAWS, rng.uniform(0.05, 0.1), rng),
    ],
    same=_same_ring,
    subject="Your ring",
    trials=1,
    hints=[
        "The latent variable is an angle: `rng.uniform(0, 2 * np.pi, n)`.",
        "`np.column_stack([np.cos(angle), np.sin(angle)])` puts the angles on the circle.",
        "Add `noise * rng.standard_normal((n, 2))`.",
    ],
    mistakes={
        "The points lie exactly on the circle. Add noise to the two columns.": (
            lambda n, noise, rng: _clean_ring(n, rng)
        ),
        "That is half a ring. A whole turn is `2 * np.pi`.": (
            lambda n, noise, rng: _circle(rng.uniform(0, np.pi, n)) + rng.normal(0, noise, (n, 2))
        ),
        "The angles run only from 0 to 1. A whole turn is `2 * np.pi`.": (
            lambda n, noise, rng: _circle(rng.random(n)) + rng.normal(0, noise, (n, 2))
        ),
        "That noise is uniform on [0, 1). Gaussian noise comes from `rng.standard_normal`.": (
            lambda n, noise, rng: _clean_ring(n, rng) + noise * rng.random((n, 2))
        ),
        "The noise has a standard deviation of 1. Multiply it by `noise`.": (
            lambda n, noise, rng: _clean_ring(n, rng) + rng.standard_normal((n, 2))
        ),
        "You scaled by the variance. `noise` is the standard deviation, so do not square it.": (
            lambda n, noise, rng: _clean_ring(n, rng) + rng.normal(0, noise**2, (n, 2))
        ),
        "Your noise changes only the radius. Add separate noise to each of the two columns.": (
            lambda n, noise, rng: _clean_ring(n, rng) * rng.normal(1, noise, (n, 1))
        ),
        "Only the second column got noise. This time both need it.": (
            lambda n, noise, rng: _clean_ring(n, rng) + rng.normal(0, [0, noise], (n, 2))
        ),
        "The angles are evenly spaced. The latent variable is random: draw it with `rng`.": (
            lambda n, noise, rng: rng.normal(_circle(np.linspace(0, 2 * np.pi, n)), noise)
        ),
        "Both columns got the same noise. Draw it with shape `(n, 2)`.": (
            lambda n, noise, rng: _clean_ring(n, rng) + rng.normal(0, noise, (n, 1))
        ),
    },
)
def noisy_ring(n: int, noise: float, rng: Generator) -> np.ndarray:
    angle = rng.uniform(0, 2 * np.pi, n)
    on_curve = np.column_stack([np.cos(angle), np.sin(angle)])
    return on_curve + noise * rng.standard_normal((n, 2))


def _bell(miss: np.ndarray, sd: float) -> np.ndarray:
    return np.exp(-0.5 * (miss / sd) ** 2) / (sd * np.sqrt(2 * np.pi))


def _miss(x: np.ndarray) -> np.ndarray:
    return x[:, 1] - height(x[:, 0])


@exercise(
    inputs=lambda rng: (rng.uniform(0, [1, 0.5], (7, 2)), rng.uniform(0.1, 0.3)),
    hints=[
        "Each point reveals its own `u`: it is `x[:, 0]`. How far is `x[:, 1]` from the curve?",
        "The two steps' densities multiply, and a uniform draw on [0, 1] has density 1.",
        "Take `np.log` of the bell curve at each miss, then the mean over the points.",
    ],
    mistakes={
        "You added the log-densities up. The score is their mean, in nats a point.": (
            lambda x, noise: np.log(_bell(_miss(x), noise)).sum()
        ),
        "Those are the log-densities of the points. The score is their mean.": (
            lambda x, noise: np.log(_bell(_miss(x), noise))
        ),
        "You took the log of the mean. Take each point's log first, then the mean.": (
            lambda x, noise: np.log(_bell(_miss(x), noise).mean())
        ),
        "That is the mean density. Take each point's log first.": (
            lambda x, noise: _bell(_miss(x), noise).mean()
        ),
        "The bell is centred on the curve, so subtract the curve's height from `x[:, 1]`.": (
            lambda x, noise: np.log(_bell(x[:, 1], noise)).mean()
        ),
        "The bell's constant is missing. Without it the area under the bell is not 1.": (
            lambda x, noise: np.mean(-0.5 * (_miss(x) / noise) ** 2)
        ),
        "`noise` is the standard deviation, and you used it as the variance.": (
            lambda x, noise: np.log(_bell(_miss(x), np.sqrt(noise))).mean()
        ),
        "Nats need the natural logarithm, `np.log`.": (
            lambda x, noise: np.log10(_bell(_miss(x), noise)).mean()
        ),
    },
)
def true_score(x: np.ndarray, noise: float) -> float:
    miss = x[:, 1] - (0.5 - np.sqrt(0.25 - (x[:, 0] - 0.5) ** 2))
    log_density = -0.5 * (miss / noise) ** 2 - np.log(noise * np.sqrt(2 * np.pi))
    return log_density.mean()
