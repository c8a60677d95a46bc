"""Fill the compile cache with every kind of model that the lessons and panels use."""

import contextlib
import io
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from tqdm import tqdm

from .. import VAE, elbo, fit, log_likelihood
from ..engine import cache
from ..optimizers import OPTIMIZERS

# Only a graph's form decides its kernels. Widths, data and hyperparameters never do.
DECODERS = [{"variance": name} for name in ("learned", "column", "shared")]
DECODERS += [{"likelihood": "bernoulli"}]
NETWORKS: list[dict[str, Any]] = [
    {"hidden": ()},
    {"hidden": (2,)},
    {"hidden": (2, 2)},
    {"hidden": (2, 2), "activation": "relu"},
]
ORIGINAL: dict[str, Any] = {"hidden": (2, 2), "activation": ("tanh", "linear")}
KINDS = [network | decoder for network in NETWORKS for decoder in DECODERS]
KINDS += [ORIGINAL, ORIGINAL | {"dtype": "float64"}, {"hidden": (2,), "dtype": "float64"}]


def warm() -> None:
    print(f"Warming the compile cache in {cache.folder()}, so that no lesson waits.", flush=True)
    x = np.random.default_rng(0).random((8, 2))
    # The bar stands in for each compile's own notice.
    with contextlib.redirect_stdout(io.StringIO()):
        for kind in tqdm(KINDS, unit="model", leave=False, disable=None):
            for optimizer in OPTIMIZERS:
                vae = VAE(2, 1, seed=0, **kind)
                # Sketching a start has a graph of its own, and needs more than one start.
                fit(vae, x, epochs=1, optimizer=optimizer, starts=2, sketch=True, seed=0)
            elbo(vae, x, samples=1)
            log_likelihood(vae, x, samples=1)
    # Matplotlib lists the system's fonts once, before its first text.
    figure = Figure()
    figure.suptitle("Ready")
    figure.savefig(io.BytesIO())
