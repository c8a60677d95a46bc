"""Lesson 17: a convolution, a convolutional VAE, and a score for disentanglement."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from ..engine import T, Tensor
from ..images import convolve, convolve_transposed
from ..parts import layer, new_layers
from . import exercise


@exercise(
    inputs=[
        lambda rng: (rng.normal(size=(6, 8)), rng.normal(size=(3, 3))),
        lambda rng: (rng.normal(size=(7, 6)), rng.normal(size=(2, 3))),
    ],
    hints=[
        "A kernel of height `a` fits into a picture of height `h` in `h - a + 1` places.",
        "The patch under the kernel at place `i, j` is `picture[i : i + a, j : j + b]`.",
    ],
    mistakes={
        "The kernel is flipped, as in mathematics. A neural network lays it down as it is.": {
            "* kernel)": "* kernel[::-1, ::-1])"
        },
        "You took the mean of the products. A convolution adds them up.": {"np.sum": "np.mean"},
        "The last row and column are missing. The kernel fits in `height - a + 1` places.": {
            "height - a + 1, width - b + 1": "height - a, width - b"
        },
    },
)
def slide(picture: np.ndarray, kernel: np.ndarray) -> np.ndarray:
    (height, width), (a, b) = picture.shape, kernel.shape
    answer = np.zeros((height - a + 1, width - b + 1))
    for i, j in np.ndindex(answer.shape):
        answer[i, j] = np.sum(picture[i : i + a, j : j + b] * kernel)
    return answer


def _weights(rng: Generator) -> dict:
    """The lesson's layers, with biases that are not zero, so that a missing one shows."""
    kernels = {"down1": (3, 8), "down2": (8, 16), "up1": (16, 8), "up2": (8, 3)}
    w = new_layers(
        rng,
        gather=(256, 64), mu=(64, 6), log_var=(64, 6), hidden=(6, 64), spread=(64, 256),
        **{name: ((4, 4, a, b), b) for name, (a, b) in kernels.items()},
    )  # fmt: skip
    return {name: v if v.ndim > 1 else rng.normal(0, 0.3, v.shape) for name, v in w.items()}


@exercise(
    inputs=lambda rng: (_weights(rng), rng.normal(size=(5, 6))),
    gradients=True,
    trials=1,
    hints=[
        "`h.reshape((-1, 4, 4, 16))` folds rows of 256 numbers into small pictures.",
        '`convolve_transposed(h, w["up1.W"], stride=2, padding=1) + w["up1.b"]` doubles the sides. '
        "Put `T.maximum(..., 0)` around the first such layer, and `T.sigmoid` around the second.",
    ],
    mistakes={
        "The sigmoid is missing, so nothing keeps a brightness between 0 and 1.": {"T.sigmoid": ""},
        "The last layer has a ReLU before its sigmoid, so no pixel can be darker than 0.5.": {
            "T.sigmoid(h)": "T.sigmoid(T.maximum(h, 0))"
        },
        "`up1` has no ReLU. Without one, two convolutions are no better than a single one.": {
            "T.maximum(h, 0)": "h"
        },
        "`up1` has lost its bias.": {' + w["up1.b"]': ""},
        "`up2` has lost its bias.": {' + w["up2.b"]': ""},
        'The dense layers have no ReLU. Pass `"relu"` to `layer`.': {
            'z, "relu"': "z",
            'h, "relu"': "h",
        },
    },
)
def conv_decode(w: dict, z: Tensor) -> Tensor:
    h = layer(w, "hidden", z, "relu")
    h = layer(w, "spread", h, "relu").reshape((-1, 4, 4, 16))
    h = convolve_transposed(h, w["up1.W"], stride=2, padding=1) + w["up1.b"]
    h = T.maximum(h, 0)
    h = convolve_transposed(h, w["up2.W"], stride=2, padding=1) + w["up2.b"]
    return T.sigmoid(h)


def _batch(rng: Generator) -> tuple:
    x, eps = rng.uniform(0.2, 0.8, (5, 16, 16, 3)), rng.normal(size=(5, 6))
    return _weights(rng), conv_decode, x, eps, 7.0


@exercise(
    inputs=_batch,
    gradients=True,
    trials=1,
    hints=[
        'A halving layer is `T.maximum(convolve(h, w["down1.W"], 2, 1) + w["down1.b"], 0)`. '
        "After two of them, `h.flatten(2)` makes one row of each picture.",
        "The code is `mu + T.exp(log_var / 2) * eps`. A picture has three axes to add over: "
        "`axis=(1, 2, 3)`.",
        "The KL term is `0.5 * T.sum(mu**2 + T.exp(log_var) - 1 - log_var, axis=1)`.",
    ],
    mistakes={
        "The convolutions have no ReLU.": {"T.maximum(h, 0)": "h"},
        "The convolutions have lost their biases.": {' + w[name + ".b"]': ""},
        '`gather` has no ReLU. Pass `"relu"` to `layer`.': {', "relu"': ""},
        "You decode `mu` itself. Add the noise first.": {"decode(w, z)": "decode(w, mu)"},
        "The noise is scaled by the variance. The standard deviation is `T.exp(log_var / 2)`.": {
            "log_var / 2": "log_var"
        },
        "You took the mean over a picture's 768 values, which multiplies β by 768. Use a sum.": {
            "T.sum((x": "T.mean((x"
        },
        "The squared error must be divided by `2 * 0.1**2`.": {" / (2 * 0.1**2)": ""},
        "You took the mean over the latents, which divides β by 6. Use a sum.": {
            "T.sum(mu": "T.mean(mu"
        },
        "`beta` is not used. It multiplies the KL term.": {"beta * kl": "kl"},
        "The KL term is a cost, so a loss adds it.": {"error + ": "error - "},
    },
)
def beta_vae(w: dict, decode: Callable, x: Tensor, eps: Tensor, beta: float) -> tuple:
    h = x
    for name in "down1", "down2":
        h = convolve(h, w[name + ".W"], stride=2, padding=1) + w[name + ".b"]
        h = T.maximum(h, 0)
    h = layer(w, "gather", h.flatten(2), "relu")
    mu, log_var = layer(w, "mu", h), layer(w, "log_var", h)

    z = mu + T.exp(log_var / 2) * eps
    error = T.sum((x - decode(w, z)) ** 2, axis=(1, 2, 3)) / (2 * 0.1**2)
    kl = 0.5 * T.sum(mu**2 + T.exp(log_var) - 1 - log_var, axis=1)
    return error + beta * kl, mu


@exercise(
    inputs=lambda rng: (rng.random((5, 6)),),
    hints=[
        "`np.sort(links, axis=1)` puts each factor's strongest link last.",
        "Subtract column `-2` from column `-1`, and take the mean.",
    ],
    mistakes={
        "That compares the factors for each latent. A factor is a row, so use `axis=1`.": (
            lambda links: np.diff(np.sort(links, axis=0), axis=0)[-1].mean()
        ),
        "That is the strongest link alone. Subtract the second strongest.": {
            " - ranked[:, -2]": ""
        },
        "You subtracted the weakest link, and not the second strongest.": {"-2]": "0]"},
        "Those are the two weakest links. `np.sort` puts the largest last.": {
            "ranked[:, -1] - ranked[:, -2]": "ranked[:, 1] - ranked[:, 0]"
        },
        "That is one gap a factor. Return their mean.": {"np.mean": ""},
    },
)
def link_gap(links: np.ndarray) -> np.floating:
    ranked = np.sort(links, axis=1)
    return np.mean(ranked[:, -1] - ranked[:, -2])
