"""The line that the panels draw for a prior, against densities from SciPy."""

import numpy as np
import pytest
from matplotlib.path import Path
from scipy import stats

from vaelib import VAE
from vaelib.widgets.prior import outline, reach_of


def two_bumps(n_latent):
    """A prior with 0.3 of its mass around -5 and 0.7 around 2, each with a spread of 1."""
    vae = VAE(2, n_latent, prior="mixture", seed=0)
    vae.params["prior.logits"][:] = 0
    vae.params["prior.mu"][:] = [-5] * 3 + [2] * 7
    vae.params["prior.log_var"][:] = 0
    return vae


def test_one_latent_is_drawn_as_its_density_however_far_it_has_spread():
    vae = two_bumps(1)
    z, density = outline(vae, reach_of(vae)).T
    assert z[0] < -7
    exact = 0.3 * stats.norm.pdf(z, -5) + 0.7 * stats.norm.pdf(z, 2)
    assert density == pytest.approx(exact, abs=1e-4)


def test_a_standard_prior_is_drawn_as_circles_at_one_and_two_spreads():
    vae = VAE(2, 2, seed=0)
    radii = np.hypot(*outline(vae, reach_of(vae)).T)
    assert set(radii[np.isfinite(radii)].round(1)) == {1, 2}


def test_a_mixtures_contours_hold_the_same_shares():
    vae, rng = two_bumps(2), np.random.default_rng(0)
    z = rng.normal(np.where(rng.random((5000, 1)) < 0.3, -5, 2), 1, (5000, 2))
    line = outline(vae, reach_of(vae))
    loops = np.split(line, np.flatnonzero(np.isnan(line[:, 0])))
    depth = sum(Path(loop[1:]).contains_points(z) for loop in loops if len(loop) > 3)
    assert [np.mean(depth == 2), np.mean(depth >= 1)] == pytest.approx([0.39, 0.86], abs=0.03)
