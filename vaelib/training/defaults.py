"""The settings that `fit` chooses when it is given none. benchmarks/quality.py measures them."""

import math
from typing import Any

from ..model import VAE
from ..optimizers import OPTIMIZERS


def settings(vae: VAE, n_rows: int, **passed: Any) -> dict[str, Any]:
    """Fill in those that are None: by the model's own wishes, or else as usual."""
    usual = {"batch_size": 100, "samples": 1, "weight_decay": weight_decay(vae, n_rows)}
    usual |= vae.fit_settings(n_rows)
    return {name: usual.get(name) if value is None else value for name, value in passed.items()}


def epochs(steps_per_epoch: int) -> int:
    """About 10,000 steps, in 5 to 2,000 epochs."""
    return min(max(math.ceil(10_000 / steps_per_epoch), 5), 2000)


def learning_rate(width: int, optimizer: str) -> float:
    """A unit adds up the changes to all its weights, so wide layers need smaller steps."""
    return OPTIMIZERS[optimizer].rate * min(max(32 / width, 0.1), 1)


def weight_decay(vae: VAE, n_rows: int) -> float:
    """A Gaussian prior on the weights, which matters only when they far outnumber the rows.

    Without it, a decoder learns a small table by heart and shrinks its variance around each row.
    """
    if not vae.hidden:
        return 0.0
    precision = min(vae.n_features, 30) if vae.continuous else 1
    return precision * min(vae.n_weights / (10 * n_rows), 1) / n_rows


def warmup(vae: VAE, epochs: int) -> float:
    """A model may wish for a share of its first fit."""
    return 0 if vae.progress.epochs else epochs * vae.fit_settings(1).get("warmup", 0)


def starts(vae: VAE, batch_size: int) -> int:
    """Several starts where a poor optimum is likely (few latents) and a trial is cheap."""
    if not vae.untouched:
        return 1  # Someone has chosen the start.
    likely = vae.continuous and vae.hidden and vae.n_latent <= 2
    return 8 if likely and batch_size * vae.n_weights <= 2_000_000 else 1
