"""Lesson 5: drawing codes, drawing points, and walking between two points."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from . import DRAWS, exercise, same_distribution
from ._toy import toy_model


@exercise(
    inputs=[lambda rng: (DRAWS + 7, 3, rng), lambda rng: (DRAWS, 1, rng)],
    same=same_distribution,
    trials=1,
    hints=[
        "The prior is the standard normal: mean 0, standard deviation 1.",
        "`rng.standard_normal` takes the shape that you want, as a tuple.",
    ],
    mistakes={
        "That is uniform noise on [0, 1). The prior is a bell curve centred on 0.": (
            lambda n, n_latent, rng: rng.random((n, n_latent))
        ),
        "That is uniform on [-3, 3]. It covers the prior's range, but visits the ends too often.": (
            lambda n, n_latent, rng: rng.uniform(-3, 3, (n, n_latent))
        ),
        "That is uniform on [-1, 1]. The prior is a bell curve, and a third of it lies outside.": (
            lambda n, n_latent, rng: rng.uniform(-1, 1, (n, n_latent))
        ),
        "Each code needs `n_latent` numbers, so the shape is `(n, n_latent)`.": (
            lambda n, n_latent, rng: rng.standard_normal(n)
        ),
    },
)
def draw_codes(n: int, n_latent: int, rng: Generator) -> np.ndarray:
    return rng.standard_normal((n, n_latent))


def _noise_of(attempt: Callable, mean: np.ndarray, sd: np.ndarray, rng: Generator) -> object:
    """The attempt's draws in standard deviations from the mean, if they have the mean's shape."""
    draws = attempt(mean, sd, rng)
    if np.shape(draws) != mean.shape:
        return draws
    noise = (draws - mean) / sd
    if noise.any() and np.allclose(noise, noise[0]):  # The same mistake, whatever was drawn.
        return "one draw" if np.allclose(noise, noise[0, 0]) else "one draw a column"
    return noise


@exercise(
    inputs=lambda rng: (rng.normal(3, 1, (DRAWS, 2)), rng.uniform(0.05, 0.5, (DRAWS, 2)), rng),
    call=_noise_of,
    subject="Your noise, in units of `sd`,",
    same=same_distribution,
    trials=1,
    hints=[
        "This is the reparameterisation again, on the decoder's side: stretch noise, then shift.",
        "Every entry needs noise of its own: `rng.standard_normal(mean.shape)`.",
    ],
    mistakes={
        "Those are the means, with no noise on them.": lambda mean, sd, rng: mean,
        "Every entry gets the same noise. Ask `rng` for an array of shape `mean.shape`.": (
            lambda mean, sd, rng: mean + sd * rng.standard_normal()
        ),
        "Every row gets the same noise. Ask `rng` for an array of shape `mean.shape`.": (
            lambda mean, sd, rng: mean + sd * rng.standard_normal(mean.shape[1])
        ),
        "Your noise is uniform on [0, 1), so it only ever pushes one way. Use Gaussian noise.": (
            lambda mean, sd, rng: mean + sd * rng.random(mean.shape)
        ),
        "Your noise is uniform. The decoder promised a bell curve, which has tails.": (
            lambda mean, sd, rng: mean + sd * rng.uniform(-1, 1, mean.shape)
        ),
        "You scaled by the variance. Use the standard deviation, `sd`, as it is.": (
            lambda mean, sd, rng: rng.normal(mean, sd**2)
        ),
        "You took the root of `sd`, but it is the standard deviation already.": (
            lambda mean, sd, rng: rng.normal(mean, np.sqrt(sd))
        ),
        "Your noise always has spread 1. Scale it by `sd`.": lambda mean, sd, rng: rng.normal(mean),
        "That is the noise alone. Add it to `mean`.": lambda mean, sd, rng: rng.normal(0, sd),
        "The columns share one draw, so points move only diagonally. Draw one for each entry.": (
            lambda mean, sd, rng: mean + sd * rng.standard_normal((len(mean), 1))
        ),
    },
)
def draw_points(mean: np.ndarray, sd: np.ndarray, rng: Generator) -> np.ndarray:
    return mean + sd * rng.standard_normal(mean.shape)


def _walk_inputs(rng: Generator) -> tuple:
    model = toy_model(rng)
    return rng.normal(size=(2, 2)), int(rng.integers(5, 9)), model.encode, model.decode


def _line(ends: np.ndarray, steps: int) -> np.ndarray:
    return np.linspace(ends[0], ends[1], steps)


@exercise(
    inputs=_walk_inputs,
    hints=[
        "Encode both ends, take even steps between their mean codes, and decode every step.",
        "`np.linspace(a, b, steps)` also works when `a` and `b` are rows: it gives one row a step.",
    ],
    mistakes={
        "That is a straight line between the points. Draw the line between their codes.": (
            lambda ends, steps, encode, decode: _line(ends, steps)
        ),
        "You stepped between the points and then encoded. Encode first, then step.": (
            lambda ends, steps, encode, decode: decode(encode(_line(ends, steps))[0])
        ),
        "You decoded the ends and then stepped. Step first, then decode.": (
            lambda ends, steps, encode, decode: _line(decode(encode(ends)[0]), steps)
        ),
        "Those are the codes along the way. Decode them.": (
            lambda ends, steps, encode, decode: _line(encode(ends)[0], steps)
        ),
        "You are walking backwards. Start from the first row of `ends`.": (
            lambda ends, steps, encode, decode: decode(_line(encode(ends)[0], steps))[::-1]
        ),
        "You stop one step short. The last step should land on the second code.": (
            lambda ends, n, encode, decode: decode(_line(encode(ends)[0], n + 1))[:-1]
        ),
    },
)
def walk(ends: np.ndarray, steps: int, encode: Callable, decode: Callable) -> np.ndarray:
    first, last = encode(ends)[0]
    return decode(np.linspace(first, last, steps))
