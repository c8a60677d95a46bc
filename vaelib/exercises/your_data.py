"""Lesson 8: honest intervals, scaling without peeking, odd rows, and comparing two models."""

import numpy as np
from numpy.random import Generator

from . import exercise


def _draws_and_truth(rng: Generator) -> tuple:
    centre, spread = rng.normal(0, 5, 300), rng.uniform(1, 3, 300)
    # Skewed, so that a mean and a standard deviation give other intervals than quantiles do.
    draws = centre + spread * rng.gamma(2, size=(201, 300))
    return draws, centre + spread * rng.normal(2.6, 2, 300)


@exercise(
    inputs=_draws_and_truth,
    hints=[
        "`np.quantile(draws, 0.05, axis=0)` has the lower end of each cell's interval.",
        "The mean of an array of `True` and `False` is the share that is `True`.",
    ],
    mistakes={
        "That is one interval for all the cells. Each needs its own: use `axis=0`.": (
            {", axis=0": ""}
        ),
        "That is a count. Divide by the number of cells.": {"np.mean": "np.sum"},
        "That is the share outside the intervals.": {"return": "return 1 -"},
        "A value is inside if it is above the lower end *and* below the upper one.": {"&": "|"},
        "You tested only the upper end.": {"(low <= truth) & ": ""},
        "You tested only the lower end.": {" & (truth <= high)": ""},
        "That is an 80% interval. Leave 5% of the draws on each side.": {"0.05, 0.95": "0.1, 0.9"},
        "That is a 95% interval. Leave 5% of the draws on each side.": (
            {"0.05, 0.95": "0.025, 0.975"}
        ),
        "`np.percentile` counts from 0 to 100, and `np.quantile` from 0 to 1.": (
            {"quantile": "percentile"}
        ),
    },
)
def interval_coverage(draws: np.ndarray, truth: np.ndarray) -> float:
    low, high = np.quantile(draws, [0.05, 0.95], axis=0)
    return np.mean((low <= truth) & (truth <= high))


def _split(rng: Generator) -> tuple:
    mean, sd = rng.normal(0, 5, 3), rng.uniform(2, 9, 3)
    return rng.normal(mean, sd, (400, 3)), rng.normal(mean + 2 * sd, 2 * sd, (60, 3))


@exercise(
    inputs=_split,
    also_right=[{"std(axis=0)": "std(axis=0, ddof=1)"}],
    hints=[
        "Measure the mean and the spread on `train`, and apply them to `test`.",
        "`train.mean(axis=0)` has one mean a column, and `train.std(axis=0)` one spread.",
    ],
    mistakes={
        "You measured the held-out rows. Take the mean and the spread from `train`.": (
            {"train.mean": "test.mean", "train.std": "test.std"}
        ),
        "The mean comes from the held-out rows. Take it from `train`.": {"train.mean": "test.mean"},
        "The spread comes from the held-out rows. Take it from `train`.": {"train.std": "test.std"},
        "You measured all the rows together, so `test` leaks into the scale. Use `train` alone.": (
            {"return": "train = np.vstack([train, test]); return"}
        ),
        "You divided by the variance. Use the standard deviation.": {".std": ".var"},
        "That is one mean and one spread for the whole table. Each column needs its own.": (
            {"mean(axis=0)": "mean()", "std(axis=0": "std(axis=None"}
        ),
        "You centred the columns. Now divide each by its standard deviation.": (
            {"/ train.std(axis=0)": ""}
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
    return shared + rng.normal(2, 3, 400), shared


@exercise(
    inputs=[_two_models, lambda rng: _two_models(rng)[::-1]],  # Either may be the better one.
    also_right=[{"ddof=1": ""}, {"len(gain)": "len(gain) - 1"}],
    hints=[
        "Both models scored the same rows, so subtract row by row first.",
        "The standard error of a mean of n values is their standard deviation over √n.",
    ],
    mistakes={
        "That is the spread of single rows. The mean's standard error is √n times smaller.": (
            {"/ np.sqrt(len(gain))": ""}
        ),
        "Divide by the square root of the number of rows, not by the number itself.": (
            {"/ np.sqrt": "/ "}
        ),
        "You treated the scores as independent, but a hard row is hard for both. Subtract first.": (
            {"gain.std(": "(lambda **k: np.hypot(a.std(**k), b.std(**k)))("}
        ),
        "You used the variance. Take the standard deviation.": {".std": ".var"},
        "The sign is flipped: the gain is positive when `a` scores higher.": {"a - b": "b - a"},
        "Keep the sign of the mean: the gain is negative when `b` scores higher.": (
            {"gain.mean()": "abs(gain.mean())"}
        ),
        "Keep each row's sign: a row that `b` scores higher counts against `a`.": (
            {"a - b": "abs(a - b)"}
        ),
    },
)
def paired_gain(a: np.ndarray, b: np.ndarray) -> tuple[float, float]:
    gain = a - b
    return gain.mean(), gain.std(ddof=1) / np.sqrt(len(gain))
