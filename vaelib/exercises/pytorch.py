"""Lesson 19: the model of lesson 12, carried to PyTorch, which is imported only for a check."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator

from . import exercise
from ._run import evaluate
from .from_scratch import small_digit_model


def _linear(W: np.ndarray, b: np.ndarray) -> Any:
    import torch

    layer = torch.nn.Linear(len(W), len(b), dtype=torch.float64)
    layer.load_state_dict({"weight": torch.tensor(W.T), "bias": torch.tensor(b)})
    return layer


def _after_copying(attempt: Callable, W: np.ndarray, b: np.ndarray) -> object:
    layer = _linear(np.ones_like(W), np.ones_like(b))
    own = [*layer.parameters()]
    if evaluate(attempt(layer, W, b)) is not layer:
        return "not the layer that was passed in"
    if not all(new is old for new, old in zip(layer.parameters(), own, strict=True)):
        return "a layer with other parameters than its own"
    return {name: param.detach().numpy() for name, param in layer.named_parameters()}


@exercise(
    inputs=[
        lambda rng: (rng.normal(size=(3, 3)), rng.normal(size=3)),
        lambda rng: (rng.normal(size=(4, 2)), rng.normal(size=2)),
    ],
    call=_after_copying,
    needs="torch",
    trials=1,
    hints=[
        "`torch.tensor(W)` makes a tensor, and `layer.weight.copy_(...)` writes one in place.",
        "Do both copies under `with torch.no_grad():`, and transpose `W`.",
    ],
    mistakes={
        "`W` needs transposing. On a square layer, PyTorch cannot even warn you.": {"W.T": "W"},
        "The biases were not copied.": {"layer.bias.copy_(torch.tensor(b))": "pass"},
        "You gave the layer a new parameter, which an optimiser made earlier would never see. "
        "Write into the old one, with `copy_`.": {
            "layer.weight.copy_(": "layer.weight = torch.nn.Parameter("
        },
    },
)
def copy_layer(layer: Any, W: np.ndarray, b: np.ndarray) -> Any:
    import torch

    with torch.no_grad():
        layer.weight.copy_(torch.tensor(W.T))
        layer.bias.copy_(torch.tensor(b))
    return layer


def _loss_and_gradients(attempt: Callable, w: dict, x: np.ndarray, eps: np.ndarray) -> object:
    import torch

    names = {"encoder": "encoder.0", "mu": "encoder.mu", "log_var": "encoder.log_var"}
    names |= {"decoder": "decoder.0", "logits": "decoder.logits"}
    net = torch.nn.ModuleDict({k: _linear(w[f"{v}.W"], w[f"{v}.b"]) for k, v in names.items()})
    loss = evaluate(attempt(net, torch.tensor(x), torch.tensor(eps)))
    if not getattr(loss, "requires_grad", False):
        return "not a tensor that has a gradient"
    loss.sum().backward()
    return {"loss": loss.detach().numpy()} | {
        f"the gradient of {name}": "missing" if param.grad is None else param.grad.numpy()
        for name, param in net.named_parameters()
    }


@exercise(
    inputs=small_digit_model,
    call=_loss_and_gradients,
    needs="torch",
    trials=2,
    hints=[
        "A layer is called like a function: `h = F.relu(net.encoder(x))`.",
        '`F.binary_cross_entropy_with_logits(logits, x, reduction="none")` is *minus* each '
        "pixel's score. Add those up with `.sum(dim=1)`.",
    ],
    mistakes={
        "That is the bound. The loss is its negative: KL minus reconstruction.": {
            "kl - reconstruction": "reconstruction - kl"
        },
        "The KL term is missing.": {"kl - reconstruction": "-reconstruction"},
        "The reconstruction term has the wrong sign. The cross-entropy is already a loss.": {
            "-errors": "errors"
        },
        "Return one loss for each row. The mean over the batch is taken later.": {
            "kl - reconstruction": "torch.mean(kl - reconstruction)"
        },
        "You took the mean over the whole batch's pixels, which is the cross-entropy's default. "
        'Pass `reduction="none"`, and sum each row.': {"errors.sum(dim=1)": "errors.mean()"},
        'Each row is charged for the whole batch. Pass `reduction="none"`, and sum with `dim=1`.': {
            "errors.sum(dim=1)": "errors.sum()"
        },
        "You took the mean over the pixels. Their log-probabilities add up.": {
            "errors.sum(": "errors.mean("
        },
        "You took the mean over the latents. Their KL terms add up.": {"torch.sum": "torch.mean"},
        "The cross-entropy takes the logits first, and then `x`.": {"(logits, x,": "(x, logits,"},
        "A function `..._with_logits` applies the sigmoid itself, so yours is applied twice.": {
            "(logits, x,": "(logits.sigmoid(), x,"
        },
        "The encoder's hidden layer has no ReLU.": {"F.relu(net.encoder(x))": "net.encoder(x)"},
        "The decoder's hidden layer has no ReLU.": {"F.relu(net.decoder(z))": "net.decoder(z)"},
        "The code has no noise: you decode `mu` itself.": {" + torch.exp(0.5 * log_var) * eps": ""},
        "You scale `eps` by the variance. It needs the spread, `torch.exp(0.5 * log_var)`.": {
            "0.5 * log_var": "log_var"
        },
        "The values are right, but no gradient passes from the decoder back through `z`. "
        "`detach`, `.data` and `torch.tensor(...)` all cut the record.": {
            "net.decoder(z)": "net.decoder(z.detach())"
        },
    },
)
def torch_loss(net: Any, x: Any, eps: Any) -> Any:
    import torch
    from torch.nn import functional as F

    h = F.relu(net.encoder(x))
    mu, log_var = net.mu(h), net.log_var(h)
    z = mu + torch.exp(0.5 * log_var) * eps
    logits = net.logits(F.relu(net.decoder(z)))

    errors = F.binary_cross_entropy_with_logits(logits, x, reduction="none")
    reconstruction = -errors.sum(dim=1)
    kl = 0.5 * torch.sum(mu**2 + torch.exp(log_var) - 1 - log_var, dim=1)
    return kl - reconstruction


def _regression(rng: Generator) -> tuple:
    return rng.normal(size=(2, 1)), rng.normal(size=1), rng.normal(size=(3, 4, 2))


def _one_epoch(attempt: Callable, W: np.ndarray, b: np.ndarray, batches: np.ndarray) -> object:
    """Plain steps, since Adam would hide a gradient of the wrong size."""
    import torch

    layer = _linear(W, b)
    optimiser = torch.optim.SGD(layer.parameters(), lr=0.05)
    result = attempt(lambda x: (layer(x)[:, 0] - 1) ** 2, optimiser, [*torch.tensor(batches)])
    if isinstance(evaluate(result), torch.Tensor):
        return "a tensor"
    return {"mean loss": result, "weights afterwards": layer.weight.detach().numpy()}


@exercise(
    inputs=_regression,
    call=_one_epoch,
    needs="torch",
    trials=2,
    hints=[
        "For each batch: clear the gradients, take the mean loss, go backward, and step.",
        "Those are `optimiser.zero_grad()`, `cost.backward()` and `optimiser.step()`. "
        "`cost.item()` is a plain number.",
    ],
    mistakes={
        "The gradients pile up from batch to batch. Clear them with `optimiser.zero_grad()`.": {
            "optimiser.zero_grad()": "pass"
        },
        "The weights never move. Call `backward()` and then `step()`, and do not clear the "
        "gradients between the two.": {"optimiser.step()": "pass"},
        "You descend the batch's total. Take the mean over its rows.": {".mean()": ".sum()"},
        "That is the last batch's cost. Return the mean over all the batches.": {
            "sum(costs) / len(costs)": "costs[-1]"
        },
        "That is the total of the batches' costs. Return their mean.": {" / len(costs)": ""},
        "You return a tensor, which can keep its whole record alive. Use `.item()`.": {
            ".item()": ""
        },
    },
)
def train_epoch(loss: Callable, optimiser: Any, batches: list) -> float:
    costs = []
    for batch in batches:
        optimiser.zero_grad()
        cost = loss(batch).mean()
        cost.backward()
        optimiser.step()
        costs.append(cost.item())
    return sum(costs) / len(costs)
