"""The one training step. `fit`, the panels, the replay and the GPU all repeat this graph."""

import functools
from collections.abc import Callable

import numpy as np

from ..engine import Step, Tensor, grad, symbol
from ..networks import Networks, Weights
from ..optimizers import OPTIMIZERS

Terms = Callable[[Networks, Weights, Tensor, Tensor], tuple[Tensor, Tensor]]


@functools.cache
def training_step(
    networks: Networks, optimizer: str, dtype: str, terms: Terms = Networks.bound
) -> Step:
    """Its outputs are the batch's mean reconstruction term and KL, from before the update."""
    w = networks.symbols(dtype)
    x, eps = symbol("x", 2, dtype), symbol("eps", 2, dtype)
    rate, beta, decay, t = (symbol(name, 0, dtype) for name in ("rate", "beta", "decay", "t"))

    reconstruction, kl = (term.mean() for term in terms(networks, w, x, eps))
    cost = beta * kl - reconstruction

    rule = OPTIMIZERS[optimizer]
    held, updates = dict(w), {}
    trained = [name for name in w if name != "log_floor"]
    for name, gradient in zip(trained, grad(cost, [w[name] for name in trained]), strict=True):
        memory = {f"{slot}:{name}": symbol(slot, w[name].ndim, dtype) for slot in rule.memory}
        gradient = gradient + decay * w[name]
        updates[name], remembered = rule.update(w[name], gradient, [*memory.values()], rate, t)
        held |= memory
        updates |= dict(zip(memory, remembered, strict=True))
    fed = {variable.name: variable for variable in (x, eps, rate, beta, decay, t)}
    return Step(dtype, held, fed, updates, [reconstruction, kl])


def empty_memory(params: dict[str, np.ndarray], optimizer: str) -> dict[str, np.ndarray]:
    """What the optimiser remembers before its first step."""
    slots = OPTIMIZERS[optimizer].memory
    return {f"{slot}:{name}": np.zeros_like(p) for slot in slots for name, p in params.items()}


def steady_feeds(
    t: np.ndarray, rate: float | np.ndarray, decay: float = 0
) -> dict[str, np.ndarray]:
    """The numbers that the steps `t` take, with beta = 1."""
    ones = np.ones(len(t))
    return {"rate": rate * ones, "beta": ones, "decay": decay * ones, "t": t}
