"""Update rules. Each takes one parameter and its memory, and returns both one step later."""

from collections.abc import Callable
from typing import NamedTuple

from .engine import T, Tensor

Update = tuple[Tensor, list[Tensor]]


def adagrad(
    param: Tensor, gradient: Tensor, memory: list[Tensor], rate: Tensor, t: Tensor
) -> Update:
    """Divide each step by the size of all the gradients so far (Duchi, Hazan and Singer, 2011)."""
    total = memory[0] + T.square(gradient)
    return param - rate * gradient / T.sqrt(total + 1e-10), [total]


def adam(param: Tensor, gradient: Tensor, memory: list[Tensor], rate: Tensor, t: Tensor) -> Update:
    """Follow the recent mean gradient, divided by its recent size (Kingma and Ba, 2015)."""
    mean = 0.9 * memory[0] + 0.1 * gradient
    square = 0.999 * memory[1] + 0.001 * T.square(gradient)
    # Both averages start from zero, so at step t = 1, 2, ... they are too small by a known factor.
    rate = rate * T.sqrt(1 - 0.999**t) / (1 - 0.9**t)
    return param - rate * mean / (T.sqrt(square) + 1e-8), [mean, square]


class Optimizer(NamedTuple):
    update: Callable[[Tensor, Tensor, list[Tensor], Tensor, Tensor], Update]
    memory: tuple[str, ...]  # What it remembers about each parameter; all start at zero.
    rate: float  # A learning rate that suits small networks.


OPTIMIZERS = {
    "adagrad": Optimizer(adagrad, ("total",), 0.1),
    "adam": Optimizer(adam, ("mean", "square"), 0.01),
}
