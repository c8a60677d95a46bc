"""Lesson 19. Without PyTorch, these answers are listed and never called."""

import contextlib

import numpy as np

with contextlib.suppress(ImportError):
    import torch
    from torch.distributions import Bernoulli, Normal, kl_divergence
    from torch.nn import functional as F


def by_state(layer, W, b):
    layer.load_state_dict({"weight": torch.from_numpy(W).T, "bias": torch.from_numpy(b)})
    return layer


def by_data(layer, W, b):
    layer.weight.data, layer.bias.data = torch.as_tensor(W).t(), torch.as_tensor(b)
    return layer


def by_numpy(layer, W, b):
    layer.weight.detach().numpy()[:], layer.bias.detach().numpy()[:] = W.T, b
    return layer


def with_new_parameters(layer, W, b):
    layer.weight, layer.bias = (torch.nn.Parameter(torch.tensor(a)) for a in (W.T, b))
    return layer


def while_recording(layer, W, b):
    layer.weight.copy_(torch.tensor(W.T))
    return layer


def scored_by(score, code=lambda q, eps: q.mean + q.stddev * eps):
    def loss(net, x, eps):
        h = net.encoder(x).clamp(min=0)
        q = Normal(net.mu(h), net.log_var(h).exp().sqrt())
        logits = net.logits(torch.relu(net.decoder(code(q, eps))))
        return kl_divergence(q, Normal(0, 1)).sum(-1) - score(logits, x)

    return loss


def coins(logits, x):
    return Bernoulli(logits=logits).log_prob(x).sum(1)


def epoch(*order, summary=np.mean):
    def train(loss, optimiser, batches):
        seen = []
        for batch in batches:
            cost = torch.mean(loss(batch))
            seen.append(float(cost.detach()))
            for action in order:
                getattr(cost if action == "backward" else optimiser, action)()
        return summary(seen)

    return train


def with_a_closure(loss, optimiser, batches):
    def closure():
        optimiser.zero_grad()
        (cost := loss(rows).mean()).backward()
        return cost

    total = 0
    for rows in batches:  # noqa: B007
        total += optimiser.step(closure).item() / len(batches)
    return total


RIGHT = {
    "copy_layer": [by_state, by_data, by_numpy],
    "torch_loss": [
        scored_by(coins),
        scored_by(lambda logits, x: (x * logits - F.softplus(logits)).sum(axis=1)),
        scored_by(lambda z, x: -F.binary_cross_entropy(z.sigmoid(), x, reduction="none").sum(1)),
    ],
    "train_epoch": [
        epoch("zero_grad", "backward", "step"),
        epoch("backward", "step", "zero_grad"),
        with_a_closure,
    ],
}
WRONG = {
    "copy_layer": [
        (lambda layer, W, b: by_state(layer, W.T, b), "needs transposing"),
        (with_new_parameters, "new parameter"),
        (while_recording, "in-place"),
    ],
    "torch_loss": [
        (scored_by(lambda z, x: -F.binary_cross_entropy_with_logits(z, x)), "default"),
        (scored_by(lambda z, x: coins(z.sigmoid(), x)), "applied twice"),
        (scored_by(coins, lambda q, eps: (q.mean + q.stddev * eps).data), "no gradient passes"),
        (scored_by(coins, lambda q, eps: q.rsample()), "Use only what is passed in"),
    ],
    "train_epoch": [
        (epoch("backward", "step"), "pile up"),
        (epoch("backward", "zero_grad", "step"), "never move"),
        (epoch("zero_grad", "backward", "step", summary=sum), "total of the batches"),
    ],
}
