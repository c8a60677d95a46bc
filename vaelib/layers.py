"""Layers: Theano expressions in, Theano expressions out. Rows are examples."""

from collections.abc import Callable

import numpy as np

from .engine import T, Tensor

# log(1 + exp(x)) and 1 / (1 + exp(-x)), in forms that never overflow.
softplus, sigmoid = T.softplus, T.sigmoid

ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "tanh": T.tanh,
    "relu": lambda x: 0.5 * (x + abs(x)),
    "sigmoid": sigmoid,
    "softplus": softplus,
    "silu": lambda x: x * sigmoid(x),
    "linear": lambda x: x,
}


def dense(x: Tensor, W: Tensor, b: Tensor, activation: str = "linear") -> Tensor:
    """One layer: (rows, inputs) to (rows, outputs)."""
    return ACTIVATIONS[activation](T.dot(x, W) + b)


def glorot(n_in: int, n_out: int, rng: np.random.Generator | np.random.RandomState) -> np.ndarray:
    """Starting weights that keep a signal's size from layer to layer (Glorot and Bengio, 2010)."""
    limit = np.sqrt(6 / (n_in + n_out))
    return rng.uniform(-limit, limit, (n_in, n_out))
