"""The bound against what can be computed exactly: closed forms, and quadrature in SciPy."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import logsumexp
from scipy.stats import multivariate_normal, norm

from vaelib import VAE, baselines, datasets, elbo, fit, log_likelihood
from vaelib.evaluation import exact_log_likelihood

Z, DZ = np.linspace(-8, 8, 8001, retstep=True)
FRESH = datasets.semicircle(200, seed=1)


@pytest.fixture(scope="module")
def trained():
    vae = VAE(2, 1, seed=0)
    fit(vae, datasets.semicircle(1000, seed=0), epochs=200, seed=0, progress=False)
    return vae


def spoil(vae, shift, widen):
    """The same decoder, behind an encoder whose Gaussian is moved and scaled."""
    spoilt = vae.copy()
    spoilt.params["encoder.mu.b"] += shift
    spoilt.params["encoder.log_var.b"] += 2 * np.log(widen)
    return spoilt


def log_joint(vae, point):
    return norm.logpdf(point, *vae.observation(Z[:, None])).sum(axis=1) + norm.logpdf(Z)


@settings(max_examples=12, derandomize=True, deadline=None)
@given(row=st.integers(0, len(FRESH) - 1), shift=st.floats(-0.2, 0.2), widen=st.floats(0.3, 2))
def test_the_gap_is_the_kl_between_the_posteriors(trained, row, shift, widen):
    vae, x, samples = spoil(trained, shift, widen), FRESH[[row]], 100_000
    mu, sd = vae.encode(x)
    log_q, joint = norm.logpdf(Z, mu[0], sd[0]), log_joint(vae, x)
    mass = np.exp(log_q) * DZ
    kl = mass @ (log_q - joint + logsumexp(joint, b=DZ))

    gap = exact_log_likelihood(vae, x) - elbo(vae, x, samples=samples)
    reconstruction = joint - norm.logpdf(Z)  # The one term that `elbo` has to sample.
    standard_error = np.sqrt(mass @ (reconstruction - mass @ reconstruction) ** 2 / samples)
    assert gap[0] == pytest.approx(kl, abs=5 * standard_error + 1e-3)


@pytest.mark.parametrize(("shift", "widen"), [(0, 3), (0, 1 / 3), (0.15, 1)])
def test_more_samples_climb_from_the_elbo_towards_the_exact_answer(trained, shift, widen):
    vae, x = spoil(trained, shift, widen), FRESH
    bound, exact = elbo(vae, x, samples=800).mean(), exact_log_likelihood(vae, x).mean()
    one, *more = (
        np.mean([log_likelihood(vae, x, samples=k, seed=seed) for seed in range(25)])
        for k in (1, 3, 10, 100)
    )
    assert abs(one - bound) < 0.1 * (exact - bound)
    assert bound < more[0] < more[1] < more[2] < exact + 0.005
    assert exact - more[2] < 0.5 * (exact - bound)


def test_the_encoder_has_no_say_in_the_exact_answer(trained):
    by_scipy = [logsumexp(log_joint(trained, point), b=DZ) for point in FRESH[:10]]
    exact = exact_log_likelihood(spoil(trained, 1, 5), FRESH[:10])
    np.testing.assert_allclose(exact, by_scipy, atol=1e-4)


def correlated(n_features, n_latent):
    """Off-centre rows in unequal units, whose noise is not quite the same in every direction."""
    rng = np.random.default_rng(0)
    signal = rng.normal(size=(1000, n_latent)) @ rng.normal(size=(n_latent, n_features))
    return 5 + 3 * signal + rng.normal(size=signal.shape) * np.linspace(0.8, 1.5, n_features)


@pytest.mark.parametrize(
    ("x", "n_latent"),
    [(datasets.semicircle(1000, seed=0), 1), (correlated(4, 1), 1), (correlated(6, 3), 3)],
    ids=["semicircle", "4 columns", "6 columns"],
)
def test_a_linear_vae_recovers_probabilistic_pca(x, n_latent):
    vae = VAE(x.shape[1], n_latent, hidden=(), variance="shared", seed=0)
    fit(vae, x, epochs=3000, weight_decay=0, seed=0, progress=False)

    # A linear decoder's p(x) is one Gaussian, which can be read off the decoder.
    (centre,), (sd,) = vae.observation(np.zeros((1, n_latent)))
    W = vae.decode(np.eye(n_latent)) - centre
    learnt = multivariate_normal(centre, W.T @ W + np.diag(sd**2)).logpdf(x).mean()
    best = baselines.ppca(x, x, n_latent).mean()
    assert best - 0.002 < learnt <= best + 1e-6
    # Its posterior is Gaussian too, so the encoder leaves no gap.
    assert elbo(vae, x, samples=1000).mean() == pytest.approx(best, abs=0.008)


def test_without_the_kl_term_a_linear_vae_is_plain_pca():
    x = correlated(4, 1)
    vae = VAE(4, 1, hidden=(), variance="shared", seed=0)
    fit(vae, x, beta=0, weight_decay=0, seed=0, progress=False)

    centre = x.mean(axis=0)
    line = np.linalg.svd(x - centre, full_matrices=False)[2][:1]
    np.testing.assert_allclose(vae.reconstruct(x), centre + (x - centre) @ line.T @ line, atol=0.05)
    mu, sd = vae.encode(x)
    assert np.median(sd) < 0.01 * mu.std()
