"""Conditioning, several samples, validation and fresh binarisation, against exact answers."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from vaelib import VAE, datasets, diagnose, elbo, fit, load, log_likelihood, save
from vaelib.evaluation import exact_log_likelihood
from vaelib.training import Run

RNG = np.random.default_rng(0)
X = datasets.semicircle(300, seed=0)
QUICK = {"starts": 1, "seed": 0}


def test_a_conditional_model_learns_a_known_density_in_any_units(tmp_path):
    given = pd.DataFrame({"year": RNG.choice([1990, 2020], 1000), "flag": RNG.random(1000) < 0.5})
    mean = np.c_[(given.year - 1990) / 3, 5 * given.flag]
    truth = stats.multivariate_normal(cov=[[1, 0.9], [0.9, 1]])
    x = mean + truth.rvs(1000, random_state=0)
    vae = VAE(2, 1, (), n_given=2, seed=0)
    fit(vae, x, given=given, validation=(x[:99], given[:99]), epochs=5, **QUICK)
    fit(vae, x, given=given, seed=0)
    save(vae, tmp_path / "model")
    vae, turned = load(tmp_path / "model"), given[["flag", "year"]]
    for score in (elbo, log_likelihood, exact_log_likelihood):
        found = score(vae, x, given=turned).mean()
        assert found == pytest.approx(truth.logpdf(x - mean).mean(), abs=0.03)
    samples = vae.sample(4000, given=[2020, 0], seed=0)
    np.testing.assert_allclose(samples.mean(axis=0), [10, 0], atol=0.15)
    assert diagnose(vae, x, given=given).healthy


@pytest.mark.parametrize(
    ("n_given", "options", "words"),
    [
        (3, {}, "conditional: pass given"),
        (0, {"given": X}, "n_given"),
        (2, {"given": X[:7]}, "300 rows, or one for all"),
        (3, {"given": np.zeros(300)}, r"np.eye\(3\)\[labels\]"),
        (2, {"given": X, "validation": X}, r"validation=\(rows, given\)"),
        (0, {"validation": X[:, :1]}, "In validation.*width"),
        (0, {"samples": 0}, "samples"),
        (0, {"binarise": True}, "bernoulli"),
    ],
)
def test_a_bad_option_is_named(n_given, options, words):
    with pytest.raises(ValueError, match=words):
        fit(VAE(2, 1, n_given=n_given), X, **options)


def test_several_samples_train_on_the_importance_weighted_bound():
    vae = VAE(2, 1, seed=0)
    fit(vae, X, epochs=200, **QUICK)
    vae.params["encoder.log_var.b"] += 2
    expected = np.mean([log_likelihood(vae, X, samples=5, seed=seed) for seed in range(30)])
    history = fit(vae, X, samples=5, learning_rate=0, epochs=30, seed=0)
    assert history.iwae.mean() == pytest.approx(expected, abs=0.06)
    assert history.elbo.mean() == pytest.approx(elbo(vae, X, samples=200).mean(), abs=0.15)
    assert history.elbo.mean() < expected - 1
    history = fit(vae, X, samples=5, validation=X, epochs=100, seed=0)
    assert history.validation.max() == pytest.approx(history.iwae[-20:].mean(), abs=0.1)
    assert history.iwae[-20:].mean() > expected + 0.1


def test_validation_keeps_the_best_weights_and_changes_nothing_else():
    few, held_out, options = X[:12], X[12:], {"epochs": 400, "weight_decay": 0} | QUICK
    vae, plain = VAE(2, 1, seed=0), Run(VAE(2, 1, seed=0), few, **options)
    history = fit(vae, few, validation=held_out, **options)
    plain.advance(history.validation.argmax() + 1)
    np.testing.assert_array_equal(vae.encode(X), plain.vae.encode(X))
    assert elbo(vae, held_out).mean() == pytest.approx(history.validation.max(), abs=0.15)
    assert len(history.validation) == 400 and history.validation[-1] < history.validation.max() - 1


def test_binarising_draws_afresh_at_each_use():
    vae, x = VAE(2, 1, (), likelihood="bernoulli", initial_log_var=0), np.full((200, 2), 0.2)
    vae.params = {name: 0 * param for name, param in vae.params.items()}
    vae.params["decoder.logits.b"] += 1
    history = fit(vae, x, binarise=True, learning_rate=0, epochs=400, seed=0)
    ones = (history.elbo + 2 * np.log1p(np.e)) * 200  # Each 1 earns its logit.
    assert (ones.mean(), ones.var()) == pytest.approx((400 * 0.2, 400 * 0.2 * 0.8), rel=0.2)


def test_weights_that_were_set_by_hand_are_kept(tmp_path):
    vae = VAE(2, 1, seed=0)
    vae.params["decoder.mu.W"][:] = 0.01
    save(vae, tmp_path / "model")
    for model in (load(tmp_path / "model"), vae.copy()):
        fit(model, X, epochs=1, learning_rate=0, seed=0)
        assert all(np.array_equal(model.params[name], vae.params[name]) for name in vae.params)


def test_weight_decay_leaves_the_variances_biases_alone():
    vae = VAE(2, 1, scale=False, seed=0)
    fit(vae, X - X.mean(axis=0), epochs=300, weight_decay=1e4, **QUICK)
    assert abs(vae.params["decoder.mu.W"]).max() < 0.01
    np.testing.assert_allclose(vae.observation([0])[1][0], X.std(axis=0), rtol=0.1)
