"""Eager PyTorch with its fused optimisers, and with denormal numbers flushed."""

import os
from collections.abc import Callable

import numpy as np
import torch
from cases import Case, late_mean

from .formulas import Model

DEVICE = {"cpu": "cpu", "gpu": "cuda"}[os.environ["BENCHMARK_DEVICE"]]
torch.set_flush_denormal(True)


def prepare(case: Case, x: np.ndarray, z: np.ndarray, params: dict) -> Callable:
    softplus = torch.nn.functional.softplus
    model = Model(case, torch.exp, softplus, torch.tanh, lambda h, W, b: torch.addmm(b, h, W))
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
