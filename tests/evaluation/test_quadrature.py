"""`exact_log_likelihood` is right to 0.01 nats on every row, or says that it cannot be."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special, stats

from vaelib import VAE, datasets, elbo, fit
from vaelib.engine import T
from vaelib.evaluation import exact_log_likelihood
from vaelib.parts import MixturePrior


def linear(W, noise, prior="standard"):
    vae = VAE(W.shape[1], len(W), (), variance="shared", prior=prior, dtype="float64", seed=0)
    vae.params["decoder.mu.W"][:], vae.params["decoder.log_var.b"][...] = W, 2 * np.log(noise)
    return vae


def gaussian(x, W, noise, mu=0, sd=1):
    W = np.broadcast_to(sd, len(W))[:, None] * W, W
    covariance = W[0].T @ W[0] + noise**2 * np.eye(x.shape[1])
    return stats.multivariate_normal(np.broadcast_to(mu, len(W[1])) @ W[1], covariance).logpdf(x)


@settings(derandomize=True, deadline=None, max_examples=8)
@given(st.integers(1, 2), st.integers(2, 10), st.floats(-3.5, 0), st.integers(0, 99))
def test_a_thin_line_or_plane_has_its_closed_form(n_latent, width, power, seed):
    W = np.random.default_rng(seed).normal(size=(n_latent, width))
    vae = linear(W, 10**power)
    x = np.r_[vae.sample(8, seed=seed), np.full((1, n_latent), 15) @ W]
    np.testing.assert_allclose(exact_log_likelihood(vae, x), gaussian(x, W, 10**power), atol=0.01)


@pytest.mark.parametrize("W", [[[1.0, 1], [0, 0]], [[1.0, 1], [1, 1]], [[1.0, 1], [0.3, 0.3]]])
def test_a_ridge_in_any_direction(W):
    vae = linear(W := np.array(W), 0.02)
    x = vae.sample(30, seed=0)
    np.testing.assert_allclose(exact_log_likelihood(vae, x), gaussian(x, W, 0.02), atol=0.01)


@pytest.mark.parametrize(("n_latent", "narrow"), [(1, 0.001), (2, 0.04)])
def test_a_prior_with_narrow_and_far_components(n_latent, narrow):
    W, parts = np.eye(2)[:n_latent] + 0.2, [(0.0, 1.0), (0.37, narrow), (12.0, 0.5)]
    vae = linear(W, 0.3, MixturePrior(3))
    vae.params["prior.mu"][:], sd = np.transpose(parts)
    vae.params["prior.log_var"][:], vae.params["prior.logits"][:] = 2 * np.log(sd), [2, 1, 0]
    x = vae.sample(30, seed=0)
    each = np.transpose([gaussian(x, W, 0.3, *part) for part in parts])
    expected = special.logsumexp(each + special.log_softmax([2, 1, 0]), axis=1)
    np.testing.assert_allclose(exact_log_likelihood(vae, x), expected, atol=0.01)


class Cauchy:
    def __init__(self, log_mass=0.0):
        self.log_mass = log_mass

    def init(self, n_in, n_out, rng):
        return {}

    def __call__(self, w, h):
        return self

    def log_prob(self, z):
        return self.log_mass - T.log(np.pi * (1 + z**2))

    def sample(self, noise):
        return noise.standard_cauchy()


def test_a_heavy_tailed_prior():
    x = np.array([[0.0, 0], [3, -40], [500, 1]])
    expected = np.log(special.voigt_profile(x, 0.05, 1)).sum(axis=1)
    found = exact_log_likelihood(linear(np.eye(2), 0.05, Cauchy()), x)
    np.testing.assert_allclose(found, expected, atol=0.01)


@pytest.mark.parametrize(
    ("vae", "row", "words"),
    [
        (linear(np.eye(2), 0.1), [1000, 0], "first row 1. .* outside the prior"),
        (linear(np.ones((2, 2)), 1e-5), [1, 1], "too thin"),
        (linear(np.ones((1, 2)), 0.1, Cauchy(-0.1)), [1, 1], "does not add up to 1"),
    ],
)
def test_what_cannot_be_settled_is_an_error(vae, row, words):
    with pytest.raises(ValueError, match=words):
        exact_log_likelihood(vae, [[0, 0], row])


def test_a_trained_model_with_two_latents_against_a_very_fine_grid():
    x = datasets.spiral(500, noise=0.02, seed=0)
    vae = VAE(2, 2, seed=0)
    fit(vae, x, epochs=500, starts=1, seed=0)
    axis, step = np.linspace(-5, 5, 900, retstep=True)
    z = np.stack(np.meshgrid(axis, axis), axis=-1).reshape(-1, 2)
    (mean, sd), found = vae.observation(z), exact_log_likelihood(vae, x)
    rest = (stats.norm.logpdf(z) - np.log(sd) - np.log(2 * np.pi) / 2).sum(axis=1)
    joints = (rest - (((row - mean) / sd) ** 2).sum(axis=1) / 2 for row in x[:6])
    np.testing.assert_allclose(
        found[:6], [special.logsumexp(j, b=step**2) for j in joints], atol=0.01
    )
    assert found.mean() > elbo(vae, x).mean()


def test_each_row_is_integrated_under_its_own_condition():
    vae, rng = VAE(2, 1, n_given=1, initial_log_var=0, seed=0), np.random.default_rng(0)
    x, labels = rng.normal(size=(7, 2)), np.array([2, 0, 1, 0, 2, 2, 0])
    alone = [exact_log_likelihood(vae, row, given=k)[0] for row, k in zip(x, labels, strict=True)]
    np.testing.assert_allclose(exact_log_likelihood(vae, x, given=labels), alone, atol=1e-6)
