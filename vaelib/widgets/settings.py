"""A playground's settings, and the data, model and training that they stand for."""

from dataclasses import dataclass
from typing import Any

import numpy as np

DRAWN = "drawn"
N_POINTS = 1000
LIVE = ("learning_rate", "epochs", "beta")  # These act during a run. The rest start a new one.


@dataclass(frozen=True)
class Settings:
    dataset: str = "semicircle"
    noise: float = 0.05
    width: int = 16
    n_latent: int = 1
    prior: str = "standard"
    samples: int = 1
    optimizer: str = "adam"
    seed: int = 0
    learning_rate: float = 0.005
    epochs: int = 400
    beta: float = 1.0

    @property
    def data(self) -> dict[str, Any]:
        """The keywords for the data set's function."""
        return {"n": N_POINTS, "noise": self.noise, "seed": self.seed}

    @property
    def model(self) -> dict[str, Any]:
        """The keywords for `VAE`."""
        sizes = {"n_features": 2, "n_latent": self.n_latent, "hidden": (self.width, self.width)}
        return sizes | {"prior": self.prior, "seed": self.seed}

    @property
    def training(self) -> dict[str, Any]:
        """The keywords for `fit` or `Run`.

        On a constant schedule the slider's rate is in use. A sketch would leave little to watch.
        """
        live = {name: getattr(self, name) for name in LIVE}
        fixed = {"schedule": "constant", "sketch": False, "seed": self.seed}
        return live | {"optimizer": self.optimizer, "samples": self.samples} | fixed


def drawn_points(ink: np.ndarray, settings: Settings) -> np.ndarray:
    """Random places on the strokes, plus noise. `script.py` writes these lines out."""
    rng = np.random.default_rng(settings.seed)
    return rng.normal(rng.choice(ink, N_POINTS), settings.noise)
