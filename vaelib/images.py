"""Layers and parts for pictures. A batch of them has the shape (rows, height, width, channels).

A convolution is a pick of each pixel's neighbours, then a dense layer that all pixels share.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, ClassVar

import numpy as np

from .datasets import checks
from .engine import T, Tensor
from .layers import ACTIVATIONS, sigmoid, softplus
from .noise import Noise
from .parts import Weights, layer, new_layers, settle

LEVELS = 255  # The steps from black to white.


def convolve(x: Tensor, W: Tensor, stride: int = 1, padding: int = 0) -> Tensor:
    """Slide W, of shape (height, width, channels in, channels out), over pictures.

    As in every neural network, W is not flipped. `padding` adds zeros on all four sides.
    """
    x, W = _checked(x, W, stride, padding)
    rows, height, width, channels = (x.shape[k] for k in range(4))
    height, width = height + 2 * padding, width + 2 * padding
    blank = T.zeros((rows, height, width, channels), x.dtype)
    padded = T.set_subtensor(_inside(blank, padding), x) if padding else x
    down, across = (height - W.shape[0]) // stride + 1, (width - W.shape[1]) // stride + 1
    patches = padded.reshape((rows, -1, channels))[:, _patches(down, across, width, W, stride)]
    y = patches.reshape((rows, down * across, -1)) @ W.reshape((-1, W.shape[3]))
    return y.reshape((rows, down, across, -1))


def convolve_transposed(x: Tensor, W: Tensor, stride: int = 1, padding: int = 0) -> Tensor:
    """The other way: each pixel stamps W on a larger picture, and `padding` is then cut off."""
    x, W = _checked(x, W, stride, padding)
    rows, down, across, channels = *(x.shape[k] for k in range(3)), W.shape[3]
    height, width = (down - 1) * stride + W.shape[0], (across - 1) * stride + W.shape[1]
    stamp = W.dimshuffle(2, 0, 1, 3).reshape((W.shape[2], -1))
    stamps = (x.reshape((rows, down * across, -1)) @ stamp).reshape((rows, -1, channels))
    blank = T.zeros((rows, height * width, channels), stamps.dtype)
    y = T.inc_subtensor(blank[:, _patches(down, across, width, W, stride)], stamps)
    return _inside(y.reshape((rows, height, width, channels)), padding)


def _patches(down: Tensor, across: Tensor, width: Tensor, W: Tensor, stride: int) -> Tensor:
    """The pixels' numbers in each patch of a picture that is this wide, patch after patch."""

    def grid(rows: Tensor, columns: Tensor) -> Tensor:
        return (width * T.arange(rows)[:, None] + T.arange(columns)).flatten()

    return (stride * grid(down, across)[:, None] + grid(W.shape[0], W.shape[1])).flatten()


def _inside(x: Tensor, margin: int) -> Tensor:
    return x[:, margin:-margin, margin:-margin] if margin else x


def _checked(x: Tensor, W: Tensor, stride: int, padding: int) -> list[Tensor]:
    checks.whole("stride", stride), checks.whole("padding", padding, 0)
    x, W = T.as_tensor_variable(x), T.as_tensor_variable(W)
    if (x.ndim, W.ndim) != (4, 4):
        raise ValueError(
            "A convolution takes pictures as (rows, height, width, channels) and W as (height, "
            f"width, channels in, channels out), but they have {x.ndim} and {W.ndim} axes."
        )
    return [x, W]


@dataclass(frozen=True)
class _Convolutions:
    """Layers of 4 × 4 kernels. Each halves the sides, and has the next number of `channels`."""

    shape: tuple[int, ...]  # A picture's height and width, and its colours if it has several.
    channels: tuple[int, ...] = (32, 64)
    activation: str = "relu"

    def __post_init__(self) -> None:
        if np.shape(self.shape) not in ((2,), (3,)) or np.ndim(self.channels) != 1:
            raise ValueError("shape must be like (28, 28) or (32, 32, 3), channels like (32, 64).")
        settle(
            self,
            shape=tuple(checks.whole("Each length in shape", n) for n in (*self.shape, 1)[:3]),
            channels=tuple(checks.whole("Each of channels", n) for n in self.channels or [0]),
            activation=checks.choice("activation", self.activation, ACTIVATIONS),
        )
        if any(side % (unit := 2 ** len(self.channels)) for side in self.shape[:2]):
            raise ValueError(
                f"{len(self.channels)} layers halve a picture that often, so its sides must be "
                f"multiples of {unit}, but they are {self.shape[0]} and {self.shape[1]}."
            )

    @property
    def smallest(self) -> tuple[int, ...]:
        return *(side >> len(self.channels) for side in self.shape[:2]), self.channels[-1]

    def check_width(self, n_features: int) -> None:
        if n_features != (size := math.prod(self.shape)):
            raise ValueError(
                f"Pictures of shape {self.shape} have {size} values, not {n_features}."
            )

    def kernels(self, channels: tuple[int, ...], rng: Any) -> Weights:
        pairs = enumerate(pairwise(channels))
        return new_layers(rng, **{str(i): ((4, 4, a, b), b) for i, (a, b) in pairs})

    def layers(self, w: Weights, h: Tensor, count: int, apply: Callable) -> Tensor:
        for i in range(count):
            h = ACTIVATIONS[self.activation](apply(h, w[f"{i}.W"], 2, 1) + w[f"{i}.b"])
        return h


@dataclass(frozen=True)
class ConvEncoder(_Convolutions):
    """Its rows are pictures of this `shape`, flattened."""

    def n_outputs(self, n_in: int) -> int:
        return math.prod(self.smallest) + n_in - math.prod(self.shape)

    def init(self, n_in: int, n_out: int, rng: Any) -> Weights:
        return self.kernels((self.shape[2], *self.channels), rng)

    def __call__(self, w: Weights, h: Tensor) -> Tensor:
        size = math.prod(self.shape)  # Any columns that are given come after, and pass by.
        pictures = h[:, :size].reshape((-1, *self.shape))
        features = self.layers(w, pictures, len(self.channels), convolve)
        return T.concatenate([features.flatten(2), h[:, size:]], axis=1)


@dataclass(frozen=True)
class ConvDecoder(_Convolutions):
    """The mirror of a `ConvEncoder` with the same settings. The likelihood has its last layer."""

    def n_outputs(self, n_in: int) -> tuple[int, ...]:
        return 4, 4, self.channels[0], self.shape[2]

    def init(self, n_in: int, n_out: int, rng: Any) -> Weights:
        dense = new_layers(rng, dense=(n_in, math.prod(self.smallest)))
        return dense | self.kernels(self.channels[::-1], rng)

    def __call__(self, w: Weights, h: Tensor) -> Callable[[Tensor], Tensor]:
        h = layer(w, "dense", h, self.activation).reshape((-1, *self.smallest))
        h = self.layers(w, h, len(self.channels) - 1, convolve_transposed)
        return lambda W: convolve_transposed(h, W, 2, 1).flatten(2)


@dataclass(eq=False)
class RoundedLogistic:
    """A logistic distribution, rounded to the 256 levels from 0 to 1. The ends take its tails."""

    centre: Tensor
    log_scale: Tensor

    def log_prob(self, x: Tensor) -> Tensor:
        """log(sigmoid(high) - sigmoid(low)), as three terms that cannot round to log(0)."""
        level, step = T.floor(x * LEVELS + 0.5), T.exp(-self.log_scale) / LEVELS
        middle = (level - LEVELS * self.centre) * step
        above, below = level > 0, level < LEVELS
        return (
            above * below * T.log(-T.expm1(-step))
            - above * softplus(middle - step / 2)
            - below * softplus(-middle - step / 2)
        )

    def sample(self, noise: Noise) -> Tensor:
        x = self.centre + T.exp(self.log_scale) * noise.logistic()
        return T.floor(T.clip(x, 0, 1) * LEVELS + 0.5) / LEVELS

    def mean(self) -> Tensor:
        """That of the value between 0 and 1, before it is rounded."""
        scale = T.exp(self.log_scale)
        return scale * (softplus(self.centre / scale) - softplus((self.centre - 1) / scale))


@dataclass(frozen=True)
class PixelLikelihood:
    """A true probability for 8-bit grey or colour values in [0, 1] (Salimans and others, 2017)."""

    name: ClassVar = "pixels"

    def init(self, n_in: int, n_out: int, rng: Any) -> Weights:
        w = new_layers(rng, centre=(n_in, n_out), log_scale=(n_in, n_out))
        return w | {"centre.b": w["centre.b"] + 0.5, "log_scale.W": 0.1 * w["log_scale.W"]}

    def __call__(self, w: Weights, h: Tensor) -> RoundedLogistic:
        # A scale stays between a tenth of a level and the whole range, and begins at a sixth of it.
        log_scale = -math.log(10 * LEVELS) * sigmoid(-1.2 - layer(w, "log_scale", h))
        return RoundedLogistic(layer(w, "centre", h), log_scale)

    def start(self, w: Weights, x: np.ndarray) -> Weights:
        """Begin at each pixel's mean, unless someone has set these biases already."""
        return {"centre.b": x.mean(axis=0)} if (w["centre.b"] == 0.5).all() else {}

    def baseline(self, x: np.ndarray) -> float:
        """The mean score with no code, from logistics with each pixel's own mean and spread."""
        level = np.floor(x.astype(float) * LEVELS + 0.5)
        scale = np.maximum(level.std(axis=0) * math.sqrt(3) / math.pi, 0.1)
        low = np.where(level > 0, level - 0.5, -np.inf) - level.mean(axis=0)
        high = np.where(level < LEVELS, level + 0.5, np.inf) - level.mean(axis=0)
        tails = np.logaddexp(0, low / scale) + np.logaddexp(0, -high / scale)
        return (np.log(-np.expm1((low - high) / scale)) - tails).sum(axis=1).mean()

    def check(self, x: np.ndarray, strict: bool) -> None:
        checks.brightness("Pixels", x)
