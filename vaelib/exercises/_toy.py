"""A made-up model for checks that hand the learner an encoder and a decoder."""

import numpy as np


class ToyModel:
    """Has a VAE's `encode` and `decode`, with three columns and two latents, and no training."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._mu, self._log_sd = rng.normal(size=(2, 3, 2))
        self._out = rng.normal(size=(2, 3))

    def encode(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return np.sin(np.atleast_2d(x) @ self._mu), np.exp(np.tanh(np.atleast_2d(x) @ self._log_sd))

    def decode(self, z: np.ndarray) -> np.ndarray:
        if np.shape(z)[-1:] != (2,):
            raise ValueError(f"decode takes codes, with 2 columns here, not shape {np.shape(z)}.")
        return np.tanh(np.atleast_2d(z) @ self._out)
