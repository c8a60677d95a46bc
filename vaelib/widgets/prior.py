"""A model's prior as a line to draw, worked out from its own density."""

from typing import Any

import numpy as np
from contourpy import contour_generator

from .. import queries
from ..distributions import per_row
from ..model import VAE
from ..plots.dashboard import REACH

# The shares of a standard prior that lie within one and two standard deviations, in the plane.
SHARES = 1 - np.exp(-0.5 * np.array([1, 4]))


def reach_of(vae: VAE) -> float:
    """How far from zero to draw. A learned prior can spread, and this follows in a few steps."""
    far = np.quantile(abs(vae.sample_prior(1000, seed=0)), 0.99)
    return float(REACH * 1.5 ** np.ceil(np.log(max(far / REACH, 1)) / np.log(1.5)))


def outline(vae: VAE, reach: float) -> np.ndarray:
    """The density of one latent, or for two the contours that hold `SHARES` of the prior."""
    if vae.n_latent == 1:
        z = np.linspace(-reach, reach, 300)[:, None]
        return np.column_stack([z, _density(vae, z)])
    side = np.linspace(-reach, reach, 90)
    density = _density(vae, np.stack(np.meshgrid(side, side), axis=-1).reshape(-1, 2))
    falling = np.sort(density)[::-1]
    levels = np.interp(SHARES, falling.cumsum() * (side[1] - side[0]) ** 2, falling)
    contours: Any = contour_generator(side, side, density.reshape(len(side), -1))
    gap = np.full((1, 2), np.nan)
    loops = [np.vstack([loop, gap]) for level in levels for loop in contours.lines(level)]
    return np.vstack([gap, *loops])


def _density(vae: VAE, z: np.ndarray) -> np.ndarray:
    return np.exp(queries.ask(vae, _log_prior(vae.form), {"z": z})[0])


@queries.once_a_form
def _log_prior(form: queries.Form) -> queries.Answer:
    (w, _, noise), z = form.symbols(), form.rows("z")
    return queries.Answer([per_row(form.parts.p_z(w).log_prob(z))], [z, *w.values()], noise)
