"""Lesson 9: pixels as coins, their score, and filling in the ones that are missing."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from . import DRAWS, exercise, same_distribution


def _greys(rng: Generator) -> tuple:
    """Many copies of one small image, so that each column shows one pixel's chance."""
    return np.tile(rng.uniform([0.15, 0.35, 0.75], [0.25, 0.42, 0.85]), (DRAWS, 1)), rng


def _tosses_of(attempt: Callable, grey: np.ndarray, rng: Generator) -> object:
    """The attempt's tosses or, if every copy came out alike, the reason why."""
    tosses = np.asarray(attempt(grey, rng))
    if tosses.shape != grey.shape or not np.isin(tosses, (0, 1)).all():
        return tosses
    if (tosses != tosses[0]).any():
        return tosses
    ramp = np.tile(np.linspace(0, 1, 200), (2, 1))
    ramps = np.array([attempt(ramp, rng)[0] for _ in range(8)], float)
    if np.count_nonzero(np.diff(ramps), axis=1).max() > 1:
        return "one draw a column"
    return "no draw" if (ramps == ramps[0]).all() else "one draw"


@exercise(
    inputs=_greys,
    call=_tosses_of,
    subject="For many copies of a three-pixel image, your answer",
    same=same_distribution,
    trials=1,
    hints=[
        "A uniform number between 0 and 1 falls below 0.8 with chance 0.8.",
        "Compare `rng.random(grey.shape)` with `grey`.",
    ],
    mistakes={
        "That is a threshold: the same grey always gives the same pixel. Toss a coin with `rng`.": (
            lambda grey, rng: grey > 0.5
        ),
        "One random number decides every pixel. Ask `rng` for an array of shape `grey.shape`.": (
            lambda grey, rng: rng.random() < grey
        ),
        "The images share their random numbers. Ask `rng` for an array of shape `grey.shape`.": (
            lambda grey, rng: rng.random(grey.shape[1]) < grey
        ),
        "Ink and paper are swapped. A pixel is 1 when its random number falls *below* its grey.": (
            lambda grey, rng: rng.random(grey.shape) > grey
        ),
        "That is Gaussian noise. A coin needs a uniform number, from `rng.random`.": (
            lambda grey, rng: rng.standard_normal(grey.shape) < grey
        ),
        "Every coin is fair. Each should come up 1 with the chance that `grey` gives it.": (
            lambda grey, rng: rng.random(grey.shape) < 0.5
        ),
        "The pixels of an image share one random number. Draw one for each pixel.": (
            lambda grey, rng: rng.random((len(grey), 1)) < grey
        ),
        "Those are still grey. Every pixel must become 0 or 1.": lambda grey, rng: grey,
    },
)
def toss_coins(grey: np.ndarray, rng: Generator) -> np.ndarray:
    return (rng.random(grey.shape) < grey).astype(float)


def _pixel_scores(x: np.ndarray, p: np.ndarray) -> np.ndarray:
    return x * np.log(p) + (1 - x) * np.log(1 - p)


@exercise(
    inputs=[
        lambda rng: (rng.integers(2, size=(5, 9)) * 1.0, rng.uniform(0.05, 0.95, (5, 9))),
        lambda rng: (rng.integers(2, size=(3, 784)) * 1.0, rng.choice([0.05, 0.95], (3, 784))),
    ],
    hints=[
        "An inked pixel scores `log(p)` and a blank one `log(1 - p)`.",
        "Multiply the first by `x` and the second by `1 - x`, then sum with `axis=1`.",
    ],
    mistakes={
        "The sign is flipped: that is the cross-entropy loss. A log-probability is at most 0.": (
            lambda x, p: -_pixel_scores(x, p).sum(axis=1)
        ),
        "You took the mean over pixels. Chances multiply, so their logarithms add: use a sum.": (
            lambda x, p: _pixel_scores(x, p).mean(axis=1)
        ),
        "You scored only the ink. A blank pixel counts too, with `log(1 - p)`.": (
            lambda x, p: (x * np.log(p)).sum(axis=1)
        ),
        "`p` and `1 - p` are swapped: `p` is the chance of a 1.": (
            lambda x, p: _pixel_scores(x, 1 - p).sum(axis=1)
        ),
        "You added down the columns. Each image is a row, so use `axis=1`.": (
            lambda x, p: _pixel_scores(x, p).sum(axis=0)
        ),
        "The product of 784 chances can be too small for a float. Add their logarithms instead.": (
            lambda x, p: np.log(np.exp(_pixel_scores(x, p)).prod(axis=1))
        ),
        "That is one score a pixel. Add them up along each row.": _pixel_scores,
        "That is one score for all the images together. Keep one a row, with `axis=1`.": (
            lambda x, p: _pixel_scores(x, p).sum()
        ),
        "Those are bits. Nats use the natural logarithm, `np.log`.": (
            lambda x, p: _pixel_scores(x, p).sum(axis=1) / np.log(2)
        ),
    },
)
def coin_score(x: np.ndarray, p: np.ndarray) -> np.ndarray:
    return np.sum(x * np.log(p) + (1 - x) * np.log(1 - p), axis=1)


def _damaged(rng: Generator) -> tuple:
    """The stand-in model mixes the pixels strongly, so that every round changes its answer."""
    known = rng.permuted(np.tile(np.arange(8) < 4, (5, 1)), axis=1)
    weights = rng.normal(size=(8, 8))
    x = rng.uniform(0.2, 1, known.shape) * known
    return x, known, lambda x: 0.5 + 0.5 * np.sin(x @ weights), int(rng.integers(3, 6))


def _repeat(step: Callable, x: np.ndarray, rounds: int) -> np.ndarray:
    for _ in range(rounds):
        x = step(x)
    return x


@exercise(
    inputs=_damaged,
    hints=[
        "Each round reconstructs the latest guess, and then puts the known pixels back.",
        "`np.where(known, a, b)` takes `a` where `known` is true, and `b` elsewhere.",
    ],
    mistakes={
        "That is what one round gives. Feed each guess back in, `rounds` times in all.": (
            lambda x, known, f, rounds: np.where(known, x, f(x))
        ),
        "That is one round too few.": {"range(rounds)": "range(rounds - 1)"},
        "That is one round too many.": {"range(rounds)": "range(rounds + 1)"},
        "The known pixels drift away. Put them back after every reconstruction.": (
            lambda x, known, f, rounds: _repeat(f, x, rounds)
        ),
        "You put the known pixels back only at the end. The model needs them in every round.": (
            lambda x, known, f, rounds: np.where(known, x, _repeat(f, x, rounds))
        ),
        "The mask is the wrong way round: you replace what is known, and keep the gaps.": (
            lambda x, known, f, rounds: _repeat(lambda y: np.where(known, f(y), x), x, rounds)
        ),
        "You return the last reconstruction. Put the known pixels back into it first.": (
            lambda x, known, f, rounds: _repeat(lambda y: f(np.where(known, x, y)), x, rounds)
        ),
    },
)
def fill_in(x: np.ndarray, known: np.ndarray, reconstruct: Callable, rounds: int) -> np.ndarray:
    guess = x
    for _ in range(rounds):
        guess = np.where(known, x, reconstruct(guess))
    return guess
