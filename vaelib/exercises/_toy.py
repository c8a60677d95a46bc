"""A made-up model for checks that hand the learner an encoder and a decoder."""

import numpy as np

from ..model import VAE


def toy_model(rng: np.random.Generator) -> VAE:
    """Two columns and one latent, like the lessons' model, with weights that make it bend.

    It is a real `VAE`, so that it accepts and refuses just what the lesson's will.
    """
    vae = VAE(2, 1, hidden=(4,), dtype="float64", seed=0)
    for name, value in list(vae.params.items()):
        if name.endswith((".W", ".b")):
            vae.params[name] = rng.normal(0, 0.8, value.shape)
    return vae
