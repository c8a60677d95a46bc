"""The parts that the library ships. docs/changing.md shows how to write another.

A part holds settings but no weights. `init` makes those, and a call builds the part's piece of the
graph from them. Fields that leave the graph as it is have `compare=False`, so one graph serves
them all.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, ClassVar, Protocol

import numpy as np

from .datasets import checks
from .distributions import Bernoulli, Categorical, Mixture, Normal, StandardNormal, one_hot
from .engine import Tensor
from .layers import ACTIVATIONS, dense, glorot, softplus

Weights = dict[str, Tensor]  # Arrays from `init`; expressions in a call.
MAX_LAYERS, MAX_WEIGHTS = 32, 100_000_000


class Part(Protocol):
    def init(self, n_in: int, n_out: int, rng: np.random.Generator) -> Weights:
        """Starting weights, by name."""

    def __call__(self, w: Weights, h: Tensor) -> Any:
        """An encoder or a decoder gives an expression. The other parts give a distribution."""


def layer(w: Weights, name: str, h: Tensor, activation: str = "linear") -> Tensor:
    """Apply the layer that `new_layers` made under this name.

    A decoder whose last layer is not dense gives that as `h`: a function of its weights.
    """
    W, b = w[f"{name}.W"], w[f"{name}.b"]
    return ACTIVATIONS[activation](h(W) + b) if callable(h) else dense(h, W, b, activation)


def new_layers(rng: Any, **sizes: tuple[Any, int]) -> Weights:
    """Starting weights for layers, each given as name=(inputs, outputs).

    For a convolution, the kernel's whole shape takes the place of the inputs.
    """
    shapes = {name: size[0] if np.ndim(size[0]) else size for name, size in sizes.items()}
    count_weights(shapes)
    weights: Weights = {}
    for name, (*window, n_in, n_out) in shapes.items():
        W = glorot(math.prod(window) * n_in, n_out, rng).reshape(shapes[name])
        weights |= {f"{name}.W": W, f"{name}.b": np.zeros(sizes[name][1])}
    return weights


def count_weights(shapes: Mapping[str, tuple]) -> int:
    if (count := sum(map(math.prod, shapes.values()))) > MAX_WEIGHTS:
        raise ValueError(f"That is at least {count:,} weights; the limit is {MAX_WEIGHTS:,}.")
    return count


def settle(part: Any, **checked: Any) -> None:
    """Put checked settings in place of those that a frozen part was made with."""
    vars(part).update(checked)


# Encoders and decoders


@dataclass(frozen=True)
class Dense:
    """Hidden layers of these widths, with one activation for all or one a layer."""

    hidden: tuple[int, ...] = field(compare=False)
    activation: Any = "tanh"

    def __post_init__(self) -> None:
        if np.ndim(self.hidden) != 1 or len(self.hidden) > MAX_LAYERS:
            raise ValueError(f"hidden must be a tuple of up to {MAX_LAYERS} widths, like (16, 16).")
        depth = len(self.hidden)
        names = self.activation if np.ndim(self.activation) else [self.activation] * depth
        if len(names) != depth:
            raise ValueError(f"There are {depth} hidden layers but {len(names)} activations.")
        settle(
            self,
            hidden=tuple(checks.whole("Each hidden width", width) for width in self.hidden),
            activation=tuple(checks.choice("activation", name, ACTIVATIONS) for name in names),
        )

    def n_outputs(self, n_in: int) -> int:
        return (n_in, *self.hidden)[-1]

    def init(self, n_in: int, n_out: int, rng: Any) -> Weights:
        return new_layers(rng, **{str(i): s for i, s in enumerate(pairwise((n_in, *self.hidden)))})

    def __call__(self, w: Weights, h: Tensor) -> Tensor:
        for i, activation in enumerate(self.activation):
            h = layer(w, str(i), h, activation)
        return h


# Posteriors


@dataclass(frozen=True)
class GaussianPosterior:
    """Small variances at the start make the decoder rely on the code."""

    initial_log_var: float = field(default=-4.0, compare=False)
    gain: float = field(default=1.0, compare=False)  # On the starting weights of the variances.

    def init(self, n_in: int, n_out: int, rng: Any) -> Weights:
        w = new_layers(rng, mu=(n_in, n_out), log_var=(n_in, n_out))
        w["log_var.W"] *= self.gain
        w["log_var.b"] += self.initial_log_var
        return w

    def __call__(self, w: Weights, h: Tensor) -> Normal:
        return Normal(layer(w, "mu", h), layer(w, "log_var", h))


# Priors. Their `h` is the rows that are given, or None.


@dataclass(frozen=True)
class StandardPrior:
    def init(self, n_in: int, n_out: int, rng: Any) -> Weights:
        return {}

    def __call__(self, w: Weights, h: Tensor) -> StandardNormal:
        return StandardNormal()


@dataclass(frozen=True)
class MixturePrior:
    """Learned Gaussians, which together begin close to the standard prior."""

    components: int = 10

    def init(self, n_in: int, n_out: int, rng: Any) -> Weights:
        shape = (n_out, checks.whole("components", self.components))
        count_weights({"mu": shape, "log_var": shape})
        mu, log_var = rng.normal(0, 0.8, shape), np.full(shape, -1.0)
        return {"logits": np.zeros(self.components), "mu": mu, "log_var": log_var}

    def __call__(self, w: Weights, h: Tensor) -> Mixture:
        return Mixture(w["logits"], w["mu"], w["log_var"], self.components)


# Likelihoods


@dataclass(frozen=True)
class GaussianLikelihood:
    """Its variance is "learned" from the code, or one a "column", or one "shared" by all."""

    variance: str = "learned"
    initial_log_var: float = field(default=-4.0, compare=False)
    name: ClassVar = "gaussian"
    continuous: ClassVar = True

    def __post_init__(self) -> None:
        kinds = "learned", "column", "shared"
        settle(self, variance=checks.choice("variance", self.variance, kinds))

    def init(self, n_in: int, n_out: int, rng: Any) -> Weights:
        if self.variance == "learned":  # The same two layers as a posterior's.
            return GaussianPosterior(self.initial_log_var).init(n_in, n_out, rng)
        w = new_layers(rng, mu=(n_in, n_out))
        shape = (n_out,) if self.variance == "column" else ()
        return w | {"log_var.b": np.full(shape, self.initial_log_var)}

    def __call__(self, w: Weights, h: Tensor) -> Normal:
        log_var = layer(w, "log_var", h) if "log_var.W" in w else w["log_var.b"]
        # Add the floor to the variance: this is log(exp(log_var) + exp(log_floor)).
        return Normal(layer(w, "mu", h), log_var + softplus(w["log_floor"] - log_var))


@dataclass(frozen=True)
class BernoulliLikelihood:
    name: ClassVar = "bernoulli"

    def init(self, n_in: int, n_out: int, rng: Any) -> Weights:
        return new_layers(rng, logits=(n_in, n_out))

    def __call__(self, w: Weights, h: Tensor) -> Bernoulli:
        return Bernoulli(layer(w, "logits", h))

    def start(self, w: Weights, x: np.ndarray) -> Weights:
        """Begin by predicting each pixel's mean, unless someone has set these biases already."""
        p = (x.sum(axis=0, dtype=np.float64) + 0.5) / (len(x) + 1)
        return {} if w["logits.b"].any() else {"logits.b": np.log(p / (1 - p))}

    def check(self, x: np.ndarray, strict: bool) -> None:
        checks.brightness("Bernoulli data", x)
        if strict and ((x > 0) & (x < 1)).any():
            raise ValueError(
                "A Bernoulli model gives a likelihood only to zeros and ones, but x has grey "
                "values in between. Score datasets.binarise(x); or use elbo for the training "
                'objective, which is no likelihood here; or fit likelihood="pixels".'
            )


@dataclass(frozen=True)
class CategoricalLikelihood:
    """Each column holds class numbers: 0, 1, ..., classes - 1. The encoder sees them one-hot."""

    classes: int
    name: ClassVar = "categorical"

    def n_inputs(self, n_features: int) -> int:
        return n_features * checks.whole("classes", self.classes, 2)

    def inputs(self, x: Tensor) -> Tensor:
        return one_hot(x, self.classes).reshape((x.shape[0], -1))

    def init(self, n_in: int, n_out: int, rng: Any) -> Weights:
        if np.ndim(n_in):
            raise ValueError("CategoricalLikelihood needs a dense decoder, and no convolution.")
        return new_layers(rng, logits=(n_in, n_out * self.classes))

    def __call__(self, w: Weights, h: Tensor) -> Categorical:
        logits = layer(w, "logits", h).reshape((h.shape[0], -1, self.classes))
        return Categorical(logits, self.classes)

    def check(self, x: np.ndarray, strict: bool) -> None:
        if (others := x[~np.isin(x, np.arange(self.classes))]).size:
            raise ValueError(f"The classes are 0 to {self.classes - 1}, but x has {others[0]:g}.")
