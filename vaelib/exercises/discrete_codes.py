"""Lesson 16: gradients through a choice, and the VQ-VAE's loss."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from ..distributions import bernoulli_log_density, one_hot
from ..engine import T, Tensor, stop_gradient
from . import exercise


def _choices(rng: Generator) -> tuple:
    """A stand-in score that is curved between the choices."""
    centres, point = rng.normal(size=(6, 2)), rng.normal(size=(7, 2))

    def f(z: Tensor) -> Tensor:
        return -T.sum((T.dot(z, centres) - point) ** 2, axis=1)

    return f, np.log(rng.dirichlet(np.full(6, 2), 7))


def _with_noise(rng: Generator) -> tuple:
    return *_choices(rng), rng.gumbel(size=(7, 6)), rng.uniform(0.3, 0.7)


def _cold(rng: Generator) -> tuple:
    return *_with_noise(rng)[:3], 0.002


def softmax(logits: Tensor) -> Tensor:
    """The lesson defines this too."""
    return T.exp(logits - T.logsumexp(logits, axis=1, keepdims=True))


@exercise(
    inputs=_choices,
    symbolic=True,
    trials=1,
    hints=[
        "Loop over `k` in `range(6)`. The code for choice `k` is row `k` of `np.eye(6)`.",
        "Score it with `f`, multiply by its chance `T.exp(log_q[:, k])`, and add up.",
    ],
    mistakes={
        "You weighted by `log q`. The weights are the chances, `T.exp(log_q)`.": {
            "T.exp(log_q[:, k])": "log_q[:, k]"
        },
        "Every choice counts alike. Weight each by its chance.": {"T.exp(log_q[:, k])": "(1 / 6)"},
        "The last choice is left out.": {"range(6)": "range(5)"},
        "Only the last choice is left. Add each one's share to the total.": {"+=": "="},
        "That is the score of the mean code, which is a blend. Take the mean of the scores.": (
            lambda f, log_q: f(T.exp(log_q))
        ),
    },
)
def enumeration(f: Callable, log_q: Tensor) -> Tensor:
    total = 0
    for k in range(6):
        z = T.zeros_like(log_q) + np.eye(6)[k]
        total += T.exp(log_q[:, k]) * f(z)
    return total


_SOFT_MISTAKES = {
    "The noise is missing. Add `gumbel` to `log_q`.": {"(log_q + gumbel) /": "log_q /"},
    "Gumbel noise is lopsided, so its sign matters. Add it.": {"+ gumbel) /": "- gumbel) /"},
    "Divide by the temperature. A low one should sharpen the choice.": {"/ tau": "* tau"},
    "The temperature is not used.": {" / tau": ""},
    "The temperature divides only the noise. Put `log_q + gumbel` in brackets.": {
        "(log_q + gumbel) /": "log_q + gumbel /"
    },
    "The temperature divides only `log_q`. It must divide the noise too.": {
        "(log_q + gumbel) / tau": "log_q / tau + gumbel"
    },
    "The noise belongs on the logarithms of the chances, and you added it to the chances.": {
        "(log_q + gumbel) /": "(T.exp(log_q) + gumbel) /"
    },
}


@exercise(
    inputs=[_with_noise, _cold],
    gradients=True,
    trials=1,
    hints=[
        "The hard code is the `argmax` of `log_q + gumbel`. Put `softmax` in its place.",
        "Divide the whole of `log_q + gumbel` by `tau` first, and pass the result to `f`.",
    ],
    mistakes={
        **_SOFT_MISTAKES,
        "That is the soft code itself. Return its score, `f(soft)`.": {"f(soft)": "soft"},
    },
)
def gumbel_softmax(f: Callable, log_q: Tensor, gumbel: Tensor, tau: float) -> Tensor:
    soft = softmax((log_q + gumbel) / tau)
    return f(soft)


@exercise(
    inputs=_with_noise,
    gradients=True,
    trials=1,
    hints=[
        "Make both codes. The hard one is `one_hot(T.argmax(soft, axis=1), 6)`.",
        "`a + stop_gradient(b - a)` has the value of `b` and the gradient of `a`.",
    ],
    mistakes={
        "The value is right, but no gradient passes through `argmax`. Borrow the soft code's.": {
            "soft + stop_gradient(hard - soft)": "hard"
        },
        "That has the soft code's value. The decoder must see the hard one.": {
            "soft + stop_gradient(hard - soft)": "hard + stop_gradient(soft - hard)"
        },
        "The swap belongs inside `f`, so that the decoder's slope is taken at the hard code.": {
            "return f(z)": "return f(soft) + stop_gradient(f(hard) - f(soft))"
        },
        **_SOFT_MISTAKES,
    },
)
def straight_through(f: Callable, log_q: Tensor, gumbel: Tensor, tau: float) -> Tensor:
    soft = softmax((log_q + gumbel) / tau)
    hard = one_hot(T.argmax(soft, axis=1), 6)
    z = soft + stop_gradient(hard - soft)
    return f(z)


def _quantiser(rng: Generator) -> tuple:
    """Five rows of six pixels, with the lesson's 16 slots and eight letters."""
    into, out = rng.normal(size=(6, 32)), rng.normal(0, 0.3, (32, 6))

    def encoder(x: Tensor) -> Tensor:
        return T.dot(x - 0.5, into).reshape((-1, 16, 2))

    def decoder(z: Tensor) -> Tensor:
        return T.dot(z.reshape((-1, 32)), out)

    return rng.integers(2, size=(5, 6)) * 1.0, rng.normal(size=(8, 2)), encoder, decoder


@exercise(
    inputs=_quantiser,
    gradients=True,
    trials=1,
    hints=[
        "`e[:, :, None, :] - codebook` has shape (rows, slots, letters, 2). Square it and sum.",
        "`codebook[T.argmin(distances, axis=2)]` has the shape of `e`.",
        "The decoder gets `e + stop_gradient(z - e)`. Each penalty is summed with `axis=(1, 2)`.",
    ],
    mistakes={
        "The decoder sees `e`, which has not been snapped to the codebook.": {
            "e + stop_gradient(z - e)": "e"
        },
        "The value is right, but the decoder's gradient goes to the codebook and never reaches "
        "the encoder. Pass it straight through to `e`.": {"e + stop_gradient(z - e)": "z"},
        "You chose the furthest entry. Use `T.argmin`.": {"argmin": "argmax"},
        "You chose the entry by the sum of absolute differences. Square them.": {
            "offsets**2": "abs(offsets)"
        },
        "The pull on the codebook moves the encoder too. Hold `e` still with `stop_gradient`.": {
            "stop_gradient(e)": "e"
        },
        "The commitment moves the codebook too. Hold `z` still with `stop_gradient`.": {
            "stop_gradient(z))": "z)"
        },
        "The pull uses `e + stop_gradient(z - e)`, so its gradient never reaches the codebook. "
        "Give that to the decoder alone, and keep the plain `z` for the pull.": {
            "(z - stop_gradient(e))": "(e + stop_gradient(z - e) - stop_gradient(e))"
        },
        "The two weights are swapped. The codebook's pull has 1, and the commitment 1.5.": {
            "pull + 1.5 * commitment": "1.5 * pull + commitment"
        },
        "Nothing moves the codebook. Add the pull.": {"+ pull ": ""},
        "The commitment is missing.": {" + 1.5 * commitment": ""},
        "The commitment needs its weight of 1.5.": {"1.5 * commitment": "commitment"},
        "The reconstruction term is a score, so a loss needs its negative.": {
            "-reconstruction": "reconstruction"
        },
    },
)
def vq_loss(x: Tensor, codebook: Tensor, encoder: Callable, decoder: Callable) -> Tensor:
    e = encoder(x)
    offsets = e[:, :, None, :] - codebook
    distances = T.sum(offsets**2, axis=3)
    z = codebook[T.argmin(distances, axis=2)]

    logits = decoder(e + stop_gradient(z - e))
    reconstruction = bernoulli_log_density(x, logits)

    pull = T.sum((z - stop_gradient(e)) ** 2, axis=(1, 2))
    commitment = T.sum((e - stop_gradient(z)) ** 2, axis=(1, 2))
    return -reconstruction + pull + 1.5 * commitment
