"""Eager PyTorch with its fused optimisers, and with denormal numbers flushed."""

import os
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from cases import Case, late_mean

from .formulas import Model

DEVICE = {"cpu": "cpu", "gpu": "cuda"}[os.environ["BENCHMARK_DEVICE"]]
torch.set_flush_denormal(True)


def convolve(x: Any, W: Any, b: Any, transposed: bool) -> Any:
    """The channels stay last in memory, which is PyTorch's quickest layout on a processor."""
    layer, order = (F.conv_transpose2d, (2, 3, 0, 1)) if transposed else (F.conv2d, (3, 2, 0, 1))
    W = W.permute(order).contiguous(memory_format=torch.channels_last)
    b = b if torch.is_tensor(b) else None
    return layer(x.permute(0, 3, 1, 2), W, b, 2, 1).permute(0, 2, 3, 1)


def prepare(case: Case, x: np.ndarray, z: np.ndarray, params: dict) -> Callable:
    activation = getattr(torch, case.activation)
    dense = lambda h, W, b: torch.addmm(b, h, W)  # noqa: E731
    model = Model(case, torch.exp, F.softplus, activation, dense, convolve)
    data = torch.tensor(x, device=DEVICE)

    def fit() -> float:
        torch.manual_seed(0)
        w = {k: torch.tensor(p, device=DEVICE, requires_grad=True) for k, p in params.items()}
        kind = torch.optim.Adagrad if case.optimizer == "adagrad" else torch.optim.Adam
        optimizer, losses = kind(w.values(), lr=case.rate, fused=True), []
        for _ in range(case.epochs):
            batches = torch.randperm(len(x)).split(case.batch) if case.batch < len(x) else [...]
            for rows in batches:
                batch = data[rows]
                loss = model.loss(w, batch, torch.randn(len(batch), case.latent, device=DEVICE))
                optimizer.zero_grad()
                loss.backward()
                optimizer.step()
                losses.append(loss.detach())
        return late_mean(torch.stack(losses).reshape(case.epochs, -1).mean(1).cpu())

    return fit
