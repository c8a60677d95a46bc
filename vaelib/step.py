"""The one training step. `fit`, the panels, the replay and the GPU all repeat this graph."""

import functools

from .engine import Step, grad, symbol
from .networks import Networks
from .optimizers import OPTIMIZERS


@functools.cache
def training_step(networks: Networks, optimizer: str, dtype: str) -> Step:
    """Its outputs are the batch's mean reconstruction term and KL, from before the update."""
    w = networks.symbols(dtype)
    x, eps = symbol("x", 2, dtype), symbol("eps", 2, dtype)
    rate, beta, decay, t = (symbol(name, 0, dtype) for name in ("rate", "beta", "decay", "t"))

    reconstruction, kl = (term.mean() for term in networks.bound(w, x, eps))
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
