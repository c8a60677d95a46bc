"""A default fit keeps up with probabilistic PCA, and `diagnose` says when a model does not."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import multivariate_normal
from sklearn.datasets import load_wine

from vaelib import VAE, baselines, datasets, diagnose, elbo, fit, load, log_likelihood, save
from vaelib.evaluation.linear_rival import linear_rival
from vaelib.training import Run, fallback


def mixed(sizes, width, noise, rows=1500, seed=0):
    rng = np.random.default_rng(seed)
    signal = (rng.normal(size=(rows, len(sizes))) * sizes) @ rng.normal(size=(len(sizes), width))
    return signal + noise * rng.normal(size=signal.shape)


THIN = mixed([10, 0.3, 0.3], 5, 0.01)
CASES = {  # The rows, how many of them train, and the latents.
    "one large and three small factors": (mixed([10, 0.3, 0.3, 0.3], 20, 0.05), 1000, 8),
    "Gaussian": (mixed([1] * 8, 8, 0), 160, 8),
    "Gaussian, and few enough rows to learn by heart": (mixed([1] * 8, 8, 0), 50, 4),
    "duplicated": (np.tile(mixed([1] * 4, 4, 0), 2) + mixed([0], 8, 0.01, seed=1), 1000, 6),
}


def pca(train, test, n_latent):
    return max(baselines.ppca(train, test, n_latent, scale=s).mean() for s in (False, True))


def trained(x, n_latent=3, **options):
    vae = VAE(x.shape[1], n_latent, seed=0)
    return vae, fit(vae, x, seed=0, progress=False, **options)


@pytest.fixture(scope="module")
def thin():
    return trained(THIN[:300])


@pytest.mark.parametrize(("x", "count", "n_latent"), CASES.values(), ids=CASES)
def test_a_default_fit_keeps_up_with_pca_on_new_rows(x, count, n_latent):
    (vae, history), train, test = trained(x[:count], n_latent), x[:count], x[-500:]
    assert log_likelihood(vae, test, samples=100).mean() > pca(train, test, n_latent) - 0.3
    assert history.elbo[-50:].mean() == pytest.approx(elbo(vae, train).mean(), abs=0.15)
    assert len(history) == vae.progress.epochs
    assert diagnose(vae, train).healthy


@settings(derandomize=True, deadline=None, max_examples=8)
@given(st.integers(1, 6), st.sampled_from(["learned", "column", "shared"]), st.integers(0, 99))
def test_the_new_start_is_pca_with_its_exact_posterior(n_latent, variance, seed):
    x = mixed([3, 1], 4, 0.1, 300, seed) + 50
    with_constant = np.insert(x, 1, 7, axis=1)
    vae = VAE(5, n_latent, variance=variance, dtype="float64", seed=0)
    fit(vae, with_constant, epochs=0)
    rival = linear_rival(vae, vae.prepare(with_constant))
    start, best = fallback.around(vae, rival), pca(x, x, min(n_latent, 4)) + np.log(301 / 302)
    scores = log_likelihood(start, with_constant, samples=1)
    assert scores.mean() == pytest.approx(rival.score, abs=1e-3)
    assert rival.score <= multivariate_normal(x.mean(0), np.cov(x.T, ddof=0)).logpdf(x).mean()
    assert rival.score > (best if variance != "shared" else -np.inf) - 1e-3


def test_it_is_saved_whole_and_trains_on(thin, tmp_path):
    vae, _ = thin
    save(vae, tmp_path / "thin.vae")
    again = load(tmp_path / "thin.vae")
    assert again.linear_path and np.array_equal(elbo(again, THIN), elbo(vae, THIN))
    assert np.array_equal(again.sample(5, seed=0), vae.sample(5, seed=0))
    fit(again, THIN, epochs=50, seed=0)
    assert elbo(again, THIN).mean() > pca(THIN, THIN, 3) - 0.1
    assert baselines.gaussian(THIN, again.sample(2000, seed=0)).mean() > pca(THIN, THIN, 3) - 0.3


def test_instalments_end_as_one_fit_does(thin):
    run = Run(vae := VAE(5, 3, seed=0), THIN[:300], seed=0)
    while not run.done:
        run.advance(700)
    assert run.vae is vae and np.array_equal(run.history.elbo, thin[1].elbo)
    assert np.array_equal(vae.reconstruct(THIN), thin[0].reconstruct(THIN))


def test_validation_rows_are_the_judge_if_there_are_any():
    vae, history = trained(THIN[:100], validation=THIN[-300:])
    assert history.validation.max() > pca(THIN[:100], THIN[-300:], 3) - 0.3
    assert elbo(vae, THIN[-300:]).mean() == pytest.approx(history.validation.max(), abs=0.15)


@pytest.mark.parametrize("options", [{"starts": 1}, {"beta": 2}, {"epochs": 50}])
def test_a_fit_with_settings_of_its_own_is_left_behind_and_diagnosed(options):
    vae, _ = trained(THIN[:300], **options)
    assert not vae.linear_path and not diagnose(vae, THIN).healthy
    assert "starts" not in options or "worse than linear" in diagnose(vae, THIN)


def test_weights_set_by_hand_are_kept():
    vae = VAE(5, 3, seed=0)
    vae.params["decoder.mu.b"] += 0.1
    fit(vae, THIN[:300], seed=0)
    assert not vae.linear_path


@pytest.mark.parametrize(("x", "n_latent"), [(datasets.moons(seed=0), 1), (load_wine().data, 8)])
def test_networks_that_beat_pca_stay_as_they_are_drawn(x, n_latent):
    assert not trained(x, n_latent)[0].linear_path
