"""The default model and `fit` against true densities and closed-form baselines."""

import numpy as np
import pytest
from scipy import special, stats
from sklearn.datasets import load_iris, load_wine

from vaelib import VAE, baselines, datasets, fit, log_likelihood
from vaelib.evaluation import exact_log_likelihood

X, HELD_OUT = datasets.semicircle(1000, seed=0), datasets.semicircle(2000, seed=1)


def default_model(x, seed=0, n_latent=1):
    vae = VAE(n_features=x.shape[1], n_latent=n_latent, seed=seed)
    fit(vae, x, seed=seed)
    return vae


@pytest.mark.parametrize("seed", range(20))
def test_every_seed_learns_the_semicircle(seed):
    assert log_likelihood(default_model(X, seed), HELD_OUT, samples=100).mean() >= 1.50


@pytest.mark.parametrize(
    ("order", "unit", "offset"),
    [([1, 0], [1, 1], 0), ([0, 1], [1e-6, -1e4], [0, 1e12]), ([1, 0], [1e200, 1e-200], 0)],
)
def test_units_order_and_offset_do_not_matter(order, unit, offset):
    vae = default_model(X[:, order] * unit + offset)
    score = log_likelihood(vae, HELD_OUT[:, order] * unit + offset, samples=100).mean()
    assert score + np.log(np.abs(unit)).sum() >= 1.50


def test_a_mixture_prior_comes_close_to_the_true_density_of_the_moons():
    vae, held_out = VAE(2, 2, prior="mixture", seed=0), datasets.moons(2000, seed=1)
    fit(vae, datasets.moons(1000, seed=0), seed=0)
    truth = datasets.true_log_density("moons", held_out).mean()
    assert log_likelihood(vae, held_out, samples=200).mean() > truth - 0.07


CURVES = {
    "parabola": lambda u: [2 * u, (2 * u - 1) ** 2],
    "two waves": lambda u: [3 * u, 0.5 * np.sin(4 * np.pi * u)],
    "horseshoe": lambda u: [np.cos(5 * u), np.sin(5 * u)],
    "spiral": lambda u: (0.3 + u) * np.array([np.cos(8 * u), np.sin(8 * u)]),
    "helix": lambda u: [np.cos(9 * u), np.sin(9 * u), u],
}


@pytest.mark.parametrize("name", CURVES)
def test_other_curves_come_close_to_their_true_density(name):
    rng = np.random.default_rng(0)
    points = np.transpose(CURVES[name](rng.random(2000)))
    x, held_out = np.split(points + rng.normal(0, 0.05, points.shape), 2)
    grid = np.transpose(CURVES[name]((np.arange(400) + 0.5) / 400))
    pairs = stats.norm.logpdf(held_out[:, None], grid, 0.05).sum(axis=2)
    truth = special.logsumexp(pairs, axis=1, b=1 / 400).mean()
    assert exact_log_likelihood(default_model(x), held_out).mean() > truth - 0.1


def test_a_constant_column_is_kept_and_does_no_harm():
    vae = default_model(np.insert(X, 1, 2024, axis=1))
    samples = vae.sample(2000, seed=0)
    np.testing.assert_allclose(samples[:, 1], 2024, atol=0.02)
    assert (
        np.median(datasets.true_log_density("semicircle", samples[:, ::2].clip(1e-6, 0.999))) > 1.6
    )


@pytest.mark.parametrize("table", [load_wine, load_iris])
def test_a_small_table_is_not_learnt_by_heart(table):
    x = np.random.default_rng(0).permutation(table().data)
    held_out, x = np.split(x, [len(x) // 4])
    vae = default_model(x, n_latent=x.shape[1])
    assert log_likelihood(vae, held_out).mean() > baselines.gaussian(x, held_out).mean()


def test_variance_does_not_collapse_on_a_column_of_few_values():
    x = np.c_[X[:300], np.random.default_rng(0).integers(2007, 2010, 300)]
    vae = default_model(x, n_latent=3)
    assert vae.observation(vae.encode(x)[0])[1][:, 2].min() >= 0.999 / np.sqrt(12)


def test_variance_does_not_collapse_on_a_column_that_is_mostly_zero():
    x = np.c_[X[:500, 0], np.maximum(X[:500, 1] - 0.1, 0)]
    vae = default_model(x)
    assert vae.observation(vae.encode(x)[0])[1][:, 1].min() > 0.1 * x[:, 1].std()
