"""Lesson 8: scaling without peeking, finding unusual rows, and comparing two models."""

import numpy as np
from numpy.random import Generator

from . import exercise


def _split(rng: Generator) -> tuple:
    mean, sd = rng.normal(0, 5, 3), rng.uniform(2, 9, 3)
    return rng.normal(mean, sd, (400, 3)), rng.normal(mean + 2 * sd, 2 * sd, (60, 3))


def _scale_by(x: np.ndarray, like: np.ndarray) -> np.ndarray:
    return (x - like.mean(axis=0)) / like.std(axis=0)


def _roughly(answer: np.ndarray, wanted: np.ndarray) -> bool:
    """Dividing by n and by n - 1 are both right."""
    return bool(np.allclose(answer, wanted, rtol=0.005, atol=1e-9))


@exercise(
    inputs=_split,
    same=_roughly,
    hints=[
        "Measure the mean and the spread on `train`, and apply them to `test`.",
        "`train.mean(axis=0)` has one mean a column, and `train.std(axis=0)` one spread.",
    ],
    mistakes={
        "You measured the held-out rows. Take the mean and the spread from `train`.": (
            lambda train, test: _scale_by(test, test)
        ),
        "You measured all the rows together, so `test` leaks into the scale. Use `train` alone.": (
            lambda train, test: _scale_by(test, np.vstack([train, test]))
        ),
        "You divided by the variance. Use the standard deviation.": (
            lambda train, test: (test - train.mean(axis=0)) / train.var(axis=0)
        ),
        "That is one mean and one spread for the whole table. Each column needs its own.": (
            lambda train, test: (test - train.mean()) / train.std()
        ),
        "You centred the columns. Now divide each by its standard deviation.": (
            lambda train, test: test - train.mean(axis=0)
        ),
    },
)
def scale_held_out(train: np.ndarray, test: np.ndarray) -> np.ndarray:
    return (test - train.mean(axis=0)) / train.std(axis=0)


@exercise(
    inputs=lambda rng: (rng.normal(2, 9, 40), int(rng.integers(4, 8))),
    hints=[
        "An unusual row has a low density, so its log-likelihood is among the smallest.",
        "`np.argsort` lists positions from the smallest value to the largest.",
    ],
    mistakes={
        "Those are the most ordinary rows. Unusual rows have the lowest log-likelihood.": (
            lambda log_p, k: np.argsort(-log_p)[:k]
        ),
        "You took the wrong end: `np.argsort` puts the lowest values first.": (
            lambda log_p, k: np.argsort(log_p)[-k:]
        ),
        "Those are the scores. Return their positions, with `np.argsort`.": (
            lambda log_p, k: np.sort(log_p)[:k]
        ),
        "The right rows, but put the most unusual one first.": (
            lambda log_p, k: np.argsort(log_p)[:k][::-1]
        ),
        "Keep the sign: a log-density can be positive, and a large one is very ordinary.": (
            lambda log_p, k: np.argsort(-np.abs(log_p))[:k]
        ),
    },
)
def most_unusual(log_p: np.ndarray, k: int) -> np.ndarray:
    return np.argsort(log_p)[:k]


def _two_models(rng: Generator) -> tuple:
    shared = rng.normal(-15, 8, 400)
    return shared + rng.normal(1, 3, 400), shared


@exercise(
    inputs=_two_models,
    same=_roughly,
    hints=[
        "Both models scored the same rows, so subtract row by row first.",
        "The standard error of a mean of n values is their standard deviation over √n.",
    ],
    mistakes={
        "That is the spread of single rows. The mean's standard error is √n times smaller.": (
            lambda a, b: ((a - b).mean(), (a - b).std())
        ),
        "Divide by the square root of the number of rows, not by the number itself.": (
            lambda a, b: ((a - b).mean(), (a - b).std() / len(a))
        ),
        "You treated the scores as independent, but a hard row is hard for both. Subtract first.": (
            lambda a, b: ((a - b).mean(), np.sqrt((a.var() + b.var()) / len(a)))
        ),
        "You used the variance. Take the standard deviation.": (
            lambda a, b: ((a - b).mean(), (a - b).var() / np.sqrt(len(a)))
        ),
        "The sign is flipped: the gain is positive when `a` scores higher.": (
            lambda a, b: ((b - a).mean(), (a - b).std() / np.sqrt(len(a)))
        ),
    },
)
def paired_gain(a: np.ndarray, b: np.ndarray) -> tuple[float, float]:
    gain = a - b
    return gain.mean(), gain.std(ddof=1) / np.sqrt(len(gain))
