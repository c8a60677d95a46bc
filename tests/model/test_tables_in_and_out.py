"""A table's own index, column order and constants are respected."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from vaelib import VAE, datasets, diagnose, elbo, fit, load, log_likelihood, save
from vaelib.evaluation import exact_log_likelihood

X = datasets.semicircle(300, seed=0)
SCORES = [elbo, log_likelihood, exact_log_likelihood]


def trained(x, **options):
    vae = VAE(x.shape[1], 1, seed=0, **options)
    fit(vae, x, epochs=150, starts=1, seed=0)
    return vae


@pytest.mark.parametrize("names", [["u", "v", "w"], [2, 0, 1]])
def test_answers_come_in_the_order_asked(names):
    table = pd.DataFrame(np.c_[X, X.sum(axis=1) + 100], columns=names)
    vae, turned = trained(table), table.iloc[:, [1, 2, 0]]
    np.testing.assert_array_equal(vae.reconstruct(turned), vae.reconstruct(table)[:, [1, 2, 0]])
    np.testing.assert_array_equal(vae.reconstruct(turned.iloc[5]), vae.reconstruct(turned[5:6]))


def test_messages_name_rows_by_the_tables_index():
    table = pd.DataFrame(X.copy(), index=np.arange(300)[::-1] + 1000, columns=["u", "v"])
    vae = trained(table)
    for value, words in [(np.nan, "row 1292, column v"), (1e30, "row 1292, column 1")]:
        table.loc[1292, "v"] = value
        with pytest.raises(ValueError, match=words):
            elbo(vae, table)
    table.loc[1292, "v"] = -9999
    with pytest.raises(ValueError, match="-9999 in row 1292, column v"):
        trained(table)


@pytest.mark.parametrize("score", [elbo, log_likelihood])
def test_a_rows_score_does_not_depend_on_the_others(score):
    vae = VAE(2, 3, seed=0)  # Untrained, so that other noise would move a score by many nats.
    together = score(vae, np.tile(X, (8, 1)), samples=37)[-300:]
    np.testing.assert_allclose(score(vae, X[::-7], samples=37), together[::-7], rtol=1e-4)
    np.testing.assert_allclose(score(vae, X[5], samples=37), together[5], rtol=1e-4)
    assert not np.allclose(score(vae, X, samples=37, seed=1), together, rtol=1e-3)


def test_the_mean_bound_of_many_rows_is_as_exact_as_their_own_noise_would_make_it():
    vae = VAE(2, 2, (), variance="shared", initial_log_var=0, seed=0)
    x = np.random.default_rng(0).normal(0, 0.1, (50_000, 2))
    (mu, sd), W = vae.encode(x), vae.params["decoder.mu.W"]
    misses = np.sum((x - mu @ W) ** 2 + sd**2 @ W**2, axis=1)
    kl = np.sum((mu**2 + sd**2 - 1) / 2 - np.log(sd), axis=1)
    expected = np.mean(-misses / 2 - np.log(2 * np.pi) - kl)
    for seed in range(4):
        assert elbo(vae, x, samples=64, seed=seed).mean() == pytest.approx(expected, abs=0.002)


@pytest.mark.parametrize("options", [{}, {"variance": "shared"}, {"scale": False}])
def test_a_constant_column_adds_nothing_and_a_change_costs_the_log_of_the_rows(options, tmp_path):
    x = np.c_[X, np.full(300, 2024)]
    save(trained(x, **options), tmp_path / "model")
    vae = load(tmp_path / "model")
    axis, step = np.linspace(-0.7, 1.7, 150, retstep=True)
    grid = np.stack(np.meshgrid(axis, axis, [2024]), axis=-1).reshape(-1, 3)
    mass = np.exp(exact_log_likelihood(vae, grid)).sum() * step**2
    assert mass == pytest.approx(301 / 302, abs=0.002)
    for score in SCORES:
        lost = score(vae, x[:5]) - score(vae, x[:5] + np.array([0, 0, 1]))
        np.testing.assert_allclose(lost, np.log(301))
    assert elbo(vae, x).mean() == pytest.approx(diagnose(vae, x).symptoms.bound, abs=0.05)
    assert 0 < exact_log_likelihood(vae, x).mean() - elbo(vae, x).mean() < 0.3
    assert (vae.sample(9)[:, 2] == 2024).all()
    with pytest.raises(ValueError, match=r"Column 2 .* new model"):
        fit(vae, np.c_[X, X[:, 0]])


@pytest.mark.parametrize("score", SCORES[1:])
def test_grey_values_have_no_bernoulli_likelihood(score):
    with pytest.raises(ValueError, match="grey"):
        score(VAE(2, 1, likelihood="bernoulli"), [[0, 0.5]])


def test_a_sparse_matrix_trains_as_a_full_one_does_or_is_named():
    x = (X > 0.3) * 1.0
    full, thin = (trained(rows, likelihood="bernoulli") for rows in (x, sparse.csr_matrix(x)))
    np.testing.assert_array_equal(thin.reconstruct(sparse.coo_array(x)), full.reconstruct(x))
    with pytest.raises(ValueError, match="sparse"):
        full.encode(sparse.coo_array((10**9, 2)))
