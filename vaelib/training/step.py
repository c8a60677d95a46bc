"""The one training step. `minimise`, `fit`, the replay and the GPU all repeat this graph."""

from collections.abc import Collection, Mapping

import numpy as np

from ..engine import Step, Tensor, grad, symbol
from ..optimizers import OPTIMIZERS

# These are no identifiers, so no keyword of a learner's loss can clash with them.
RATE, DECAY, COUNT = "learning rate", "weight decay", "step number"


def descent(
    cost: Tensor,
    terms: list[Tensor],
    params: Mapping[str, Tensor],
    fed: Mapping[str, Tensor],
    optimizer: str,
    dtype: str,
    *,
    fixed: Mapping[str, Tensor] | None = None,
    undecayed: Collection[str] = (),
) -> Step:
    """One step down the gradient of `cost`. Its outputs are `terms`, from before the update."""
    numbers = {name: symbol(name, 0, dtype) for name in (RATE, DECAY, COUNT)}
    rate, decay, t = numbers.values()
    rule, held, updates = OPTIMIZERS[optimizer], {**params, **(fixed or {})}, {}
    gradients = grad(cost, [*params.values()], disconnected_inputs="ignore")
    for (name, param), gradient in zip(params.items(), gradients, strict=True):
        memory = {f"{slot}:{name}": param.type(f"{slot}:{name}") for slot in rule.memory}
        if name not in undecayed:
            gradient = gradient + decay * param
        updates[name], remembered = rule.update(param, gradient, [*memory.values()], rate, t)
        held |= memory
        updates |= dict(zip(memory, remembered, strict=True))
    return Step(dtype, held, {**fed, **numbers}, updates, terms)


def empty_memory(params: Mapping[str, np.ndarray], optimizer: str) -> dict[str, np.ndarray]:
    """What the optimiser remembers before its first step."""
    slots = OPTIMIZERS[optimizer].memory
    # Column by column, as the engine holds matrices.
    return {f"{s}:{k}": np.zeros(p.shape, p.dtype, "F") for s in slots for k, p in params.items()}


def steady_feeds(
    t: np.ndarray, rate: float | np.ndarray, decay: float = 0
) -> dict[str, np.ndarray]:
    """The optimiser's numbers for the steps `t`, which count from 1."""
    ones = np.ones(len(t))
    return {RATE: rate * ones, DECAY: decay * ones, COUNT: t}
