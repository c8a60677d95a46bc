"""Lesson 4: there and back, how far a point moved, and the best that it could have done."""

from collections.abc import Callable

import numpy as np

from . import exercise
from ._toy import toy_model


def _round_trip_inputs(rng: np.random.Generator) -> tuple:
    model = toy_model(rng)
    return rng.normal(size=(7, 2)), model.encode, model.decode


@exercise(
    inputs=_round_trip_inputs,
    hints=[
        "`encode` returns two arrays. Which one is the best guess at the code?",
        "Start with `mu, sd = encode(x)`. You will not need `sd`.",
    ],
    mistakes={
        "Those are the codes. Decode them to get back to points.": (
            lambda x, encode, decode: encode(x)[0]
        ),
        "You decoded the standard deviation. The best guess is the mean, which comes first.": (
            lambda x, encode, decode: decode(encode(x)[1])
        ),
        "Those are the points that you were given. Encode them, then decode.": (
            lambda x, encode, decode: x
        ),
        "`mu + sd` is one standard deviation away from the best guess. Decode `mu` alone.": (
            lambda x, encode, decode: decode(sum(encode(x)))
        ),
    },
)
def round_trip(x: np.ndarray, encode: Callable, decode: Callable) -> np.ndarray:
    mu = encode(x)[0]  # The means; [1] holds the standard deviations.
    return decode(mu)


@exercise(
    inputs=lambda rng: tuple(rng.normal(size=(2, 7, rng.integers(3, 6)))),
    hints=[
        "Pythagoras: square the differences, add them up, take the root.",
        "One distance for each row means adding along `axis=1`.",
    ],
    mistakes={
        "That is the squared distance. Take its square root.": (lambda a, b: ((a - b) ** 2).sum(1)),
        "You took a mean where a sum belongs. Pythagoras adds the squares.": (
            lambda a, b: np.sqrt(((a - b) ** 2).mean(1))
        ),
        "You added down the columns. Each row is one point, so use `axis=1`.": (
            lambda a, b: np.linalg.norm(a - b, axis=0)
        ),
        "That is one distance for the whole table. Keep one for each row, with `axis=1`.": (
            lambda a, b: np.linalg.norm(a - b)
        ),
        "That is the distance along the axes, as a taxi drives. Add the squares, then root.": (
            lambda a, b: abs(a - b).sum(1)
        ),
    },
)
def distance(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.sqrt(np.sum((a - b) ** 2, axis=1))


def _gaps(x: np.ndarray, curve: np.ndarray, order: int = 2) -> np.ndarray:
    return np.linalg.norm(x[:, None] - curve, ord=order, axis=2)


@exercise(
    inputs=lambda rng: (rng.normal(size=(30, 2)), rng.normal(size=(50, 2))),
    hints=[
        "Make a table of distances, with a row for each point and a column for each curve point.",
        "`x[:, None] - curve` has shape (points, curve points, 2). A loop over `x` is fine too.",
        "`argmin` says where the smallest distance is, and `curve[those]` picks them out.",
    ],
    mistakes={
        "Those are the right row numbers. Use them to pick rows of `curve`.": (
            lambda x, curve: _gaps(x, curve).argmin(1)
        ),
        "Those are the distances. Return the curve points that achieve them.": (
            lambda x, curve: _gaps(x, curve).min(1)
        ),
        "You found the farthest points. Use `argmin`.": (
            lambda x, curve: curve[_gaps(x, curve).argmax(1)]
        ),
        "You searched along the wrong axis, and found the nearest point to each curve point.": (
            lambda x, curve: curve[_gaps(x, curve).argmin(0)]
        ),
        "You added absolute differences. For straight-line distance, add their squares.": (
            lambda x, curve: curve[_gaps(x, curve, order=1).argmin(1)]
        ),
    },
)
def nearest_on_curve(x: np.ndarray, curve: np.ndarray) -> np.ndarray:
    # One row for each point, one column for each curve point.
    squared_distance = np.sum((x[:, None] - curve) ** 2, axis=2)
    return curve[squared_distance.argmin(axis=1)]
