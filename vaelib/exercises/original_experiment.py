"""Lesson 6: counting what a figure hides, merging layers, and the price of uniform noise."""

import numpy as np
from numpy.random import Generator

from . import exercise


def _box_inputs(rng: Generator) -> tuple:
    return rng.normal(size=(200, 2)), rng.uniform(-1.5, -0.5, 2), rng.uniform(0.5, 1.5, 2)


@exercise(
    inputs=_box_inputs,
    hints=[
        "`x < low` compares each column with its own limit. So does `x > high`.",
        "Join the two with `|`. A row is hidden if `.any(axis=1)` of its columns is outside.",
    ],
    mistakes={
        "You counted the rows that are shown. Count the others.": (
            lambda x, low, high: ((x >= low) & (x <= high)).all(axis=1).sum()
        ),
        "A row that is outside in both columns counts twice. Use `.any(axis=1)` before the sum.": (
            lambda x, low, high: ((x < low) | (x > high)).sum()
        ),
        "One column outside is enough to hide a row. Use `any`, not `all`.": (
            lambda x, low, high: ((x < low) | (x > high)).all(axis=1).sum()
        ),
        "You found the rows below `low`. Rows above `high` are hidden too.": (
            lambda x, low, high: (x < low).any(axis=1).sum()
        ),
        "You found the rows above `high`. Rows below `low` are hidden too.": (
            lambda x, low, high: (x > high).any(axis=1).sum()
        ),
        "That is the share of the rows. Count them with `sum`.": (
            lambda x, low, high: ((x < low) | (x > high)).any(axis=1).mean()
        ),
    },
)
def count_hidden(x: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.integer:
    return ((x < low) | (x > high)).any(axis=1).sum()


@exercise(
    # At first W2 is square, so that the mistakes below get as far as an answer.
    inputs=[
        lambda rng: tuple(rng.normal(size=shape) for shape in [(3, 4), 4, (4, 4), 4]),
        lambda rng: tuple(rng.normal(size=shape) for shape in [(5, 5), 5, (5, 1), 1]),
        lambda rng: tuple(rng.normal(size=shape) for shape in [(1, 5), 5, (5, 5), 5]),
    ],
    hints=[
        "Multiply out `(h @ W1 + b1) @ W2 + b2`.",
        "Whatever multiplies `h` is the new `W`. Everything else is the new `b`.",
    ],
    mistakes={
        "The first bias passes through the second layer, so `W2` multiplies it too.": (
            lambda W1, b1, W2, b2: (W1 @ W2, b1 + b2)
        ),
        "The first bias is lost. It reaches the output as `b1 @ W2`.": (
            lambda W1, b1, W2, b2: (W1 @ W2, b2)
        ),
        "The second bias is lost. Add `b2` at the end.": lambda W1, b1, W2, b2: (W1 @ W2, b1 @ W2),
        "Rows are examples, so the bias goes on the left of the matrix: `b1 @ W2`.": (
            lambda W1, b1, W2, b2: (W1 @ W2, W2 @ b1 + b2)
        ),
    },
)
def merge_layers(W1: np.ndarray, b1: np.ndarray, W2: np.ndarray, b2: np.ndarray) -> tuple:
    return W1 @ W2, b1 @ W2 + b2


_HALF_LOG_2PI = 0.5 * np.log(2 * np.pi)


@exercise(
    inputs=[
        lambda rng: (rng.normal(size=7), rng.uniform(0.1, 2, 7)),
        lambda rng: (rng.normal(size=(7, 1)), rng.uniform(0.1, 2, (7, 1))),
    ],
    hints=[
        "The KL term is the mean of `log q(z|x) - log p(z)`. Here `q` is flat, at height `1 / sd`.",
        "`-log p(z)` is `0.5 * log(2 * pi) + 0.5 * z**2`, so you need the mean of `z**2`.",
        "The mean of a square is the squared mean plus the variance. The codes have mean "
        "`mu + sd / 2` and variance `sd**2 / 12`.",
    ],
    mistakes={
        "That is the formula for Gaussian noise: the very one that the original used.": (
            lambda mu, sd: 0.5 * (mu**2 + sd**2 - 1) - np.log(sd)
        ),
        "The codes run from `mu` to `mu + sd`, so their mean is `mu + sd / 2`, not `mu`.": (
            lambda mu, sd: _HALF_LOG_2PI - np.log(sd) + 0.5 * (mu**2 + sd**2 / 12)
        ),
        "The mean of `z**2` is more than the squared mean. Add the variance, `sd**2 / 12`.": (
            lambda mu, sd: _HALF_LOG_2PI - np.log(sd) + 0.5 * (mu + sd / 2) ** 2
        ),
        "Here `sd` is the width of the box, and the variance is only `sd**2 / 12`.": (
            lambda mu, sd: _HALF_LOG_2PI - np.log(sd) + 0.5 * ((mu + sd / 2) ** 2 + sd**2)
        ),
        "The prior's constant, `0.5 * log(2 * pi)`, is missing. A box has none to cancel it.": (
            lambda mu, sd: -np.log(sd) + 0.5 * ((mu + sd / 2) ** 2 + sd**2 / 12)
        ),
        "A box of width `sd` has height `1 / sd`, so `log q` is minus `log(sd)`.": (
            lambda mu, sd: _HALF_LOG_2PI + np.log(sd) + 0.5 * ((mu + sd / 2) ** 2 + sd**2 / 12)
        ),
    },
)
def uniform_kl(mu: np.ndarray, sd: np.ndarray) -> np.ndarray:
    mean_square = (mu + sd / 2) ** 2 + sd**2 / 12
    return -np.log(sd) + 0.5 * np.log(2 * np.pi) + 0.5 * mean_square
