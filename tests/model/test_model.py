"""A model's answers and scores against NumPy and quadrature."""

import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import integrate, special, stats

from vaelib import VAE, datasets, elbo, fit, log_likelihood
from vaelib.evaluation import exact_log_likelihood

UNITS, OFFSET = np.array([100, 0.1]), np.array([5, -3])
X = datasets.semicircle(1000, seed=0) * UNITS + OFFSET
Z = np.linspace(-8, 8, 8001)


@pytest.fixture(scope="module")
def vae():
    vae = VAE(2, 1, seed=0)
    fit(vae, X, epochs=200, seed=0)
    return vae


def log_density(vae, row):
    """log p(row|z) on the grid Z."""
    return stats.norm.logpdf(row, *vae.observation(Z)).sum(axis=1)


def test_encode_and_decode_are_the_networks_in_the_users_units(vae):
    def network(name, h, head):
        for i in range(2):
            h = np.tanh(h @ vae.params[f"{name}.{i}.W"] + vae.params[f"{name}.{i}.b"])
        return h @ vae.params[f"{name}.{head}.W"] + vae.params[f"{name}.{head}.b"]

    x = np.tile(X, (10, 1))  # Enough rows for several blocks.
    scaled, (mu, sd) = (x - X.mean(axis=0)) / X.std(axis=0), vae.encode(x)
    np.testing.assert_allclose(mu, network("encoder", scaled, "mu"), atol=1e-5)
    np.testing.assert_allclose(sd**2, np.exp(network("encoder", scaled, "log_var")), rtol=1e-4)
    decoded = (vae.reconstruct(x) - X.mean(axis=0)) / X.std(axis=0)
    np.testing.assert_allclose(decoded, network("decoder", mu, "mu"), atol=1e-5)


def test_likelihoods_match_quadrature(vae):
    joint = [np.exp(log_density(vae, row)) * stats.norm.pdf(Z) for row in X[:20]]
    expected = np.log(integrate.simpson(joint, x=Z))
    np.testing.assert_allclose(exact_log_likelihood(vae, X[:20]), expected, atol=1e-4)
    np.testing.assert_allclose(log_likelihood(vae, X[:20], samples=50_000), expected, atol=0.02)


def test_elbo_matches_quadrature(vae):
    q = stats.norm(*vae.encode(X[:20]))
    inside = [log_density(vae, row) for row in X[:20]] + stats.norm.logpdf(Z) - q.logpdf(Z)
    expected = integrate.simpson(q.pdf(Z) * inside, x=Z)
    np.testing.assert_allclose(elbo(vae, X[:20], samples=50_000), expected, atol=0.02)


@pytest.mark.parametrize(("rows", "samples"), [(1, 1001), (7, 100), (513, 33), (1000, 2500)])
def test_any_number_of_rows_and_samples_is_averaged_rightly(rows, samples):
    # This decoder ignores the code and this encoder is the prior: every draw scores the same.
    vae = VAE(2, 3, initial_log_var=0)
    vae.params = {name: 0 * param for name, param in vae.params.items()}
    x = np.random.default_rng(0).normal(size=(rows, 2))
    for score in (elbo, log_likelihood):
        expected = stats.norm.logpdf(x).sum(axis=1)
        np.testing.assert_allclose(score(vae, x, samples=samples), expected, atol=1e-5)


def test_bernoulli_probabilities_sum_to_one_and_match_the_samples():
    vae = VAE(3, 2, (5,), likelihood="bernoulli", initial_log_var=0.5, seed=0)
    patterns = (np.arange(8)[:, None] >> np.arange(3)) % 2
    exact = exact_log_likelihood(vae, patterns)
    assert special.logsumexp(exact) == pytest.approx(0, abs=1e-6)
    np.testing.assert_allclose(log_likelihood(vae, patterns, samples=100_000), exact, atol=0.03)
    counts = np.bincount((vae.sample(40_000, seed=0) @ [1, 2, 4]).astype(int))
    np.testing.assert_allclose(counts / 40_000, np.exp(exact), atol=0.01)


def test_samples_follow_the_models_own_distribution(vae):
    mean, sd = vae.observation(Z[::20])
    weights = stats.norm.pdf(Z[::20]) / stats.norm.pdf(Z[::20]).sum()
    for k, column in enumerate(vae.sample(3000, seed=0).T):
        places = stats.norm.cdf(column[:, None], mean[:, k], sd[:, k]) @ weights
        assert stats.kstest(places, "uniform").pvalue > 0.001


def test_memory_does_not_grow_with_samples(vae):
    log_likelihood(vae, X[:1])
    tracemalloc.start()
    log_likelihood(vae, X[:500], samples=20_000)  # Ten million draws.
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 30e6


def test_a_single_row_or_code_needs_no_brackets(vae):
    np.testing.assert_array_equal(vae.encode(X[0]), vae.encode(X[:1]))
    np.testing.assert_array_equal(vae.decode(0.5), vae.decode([[0.5]]))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"n_latent": 0}, "n_latent"),
        ({"hidden": 10}, "tuple"),
        ({"hidden": (10, -1)}, "width"),
        ({"hidden": (10**5, 10**5)}, "limit"),
        ({"activation": "gelu"}, "activation"),
        ({"activation": ("tanh",)}, "2 hidden layers but 1"),
        ({"likelihood": "poisson"}, "likelihood"),
    ],
)
def test_a_bad_structure_is_named(options, cause):
    with pytest.raises(ValueError, match=cause):
        VAE(**{"n_features": 2, "n_latent": 1} | options)


def test_threads_do_not_get_each_others_answers(vae):
    inputs = [np.roll(X, k, axis=0) for k in range(300)]
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(vae.encode, inputs))
    np.testing.assert_array_equal(found, [vae.encode(x) for x in inputs])


def test_a_value_too_large_to_compute_with_is_named(vae):
    with pytest.raises(ValueError, match="row 1, column 0 is too far"):
        log_likelihood(vae, [X[0], [9.97e36, 0]])


@pytest.mark.parametrize("score", [elbo, log_likelihood])
def test_a_wild_row_scores_very_low_and_never_nan(score):
    scores = score(VAE(2, 1, (), seed=0), [[0, 0], [-1e6, 0], [1e6, 0]])
    assert np.isfinite(scores[0]) and (scores[1:] < -1e9).all()


def test_the_decoder_mirrors_the_encoders_widths_and_activations():
    vae = VAE(2, 1, (5, 3), activation=("linear", "tanh"), seed=0)
    W, z = vae.params, np.array([[-3], [2.0]])  # The biases begin at zero.
    assert W["decoder.0.W"].shape == (1, 3)
    expected = np.tanh(z @ W["decoder.0.W"]) @ W["decoder.1.W"] @ W["decoder.mu.W"]
    np.testing.assert_allclose(vae.decode(z), expected, atol=1e-5)


def test_a_bernoulli_pixel_has_the_spread_of_a_coin():
    mean, sd = VAE(3, 1, likelihood="bernoulli", seed=0).observation([-2, 0, 2])
    np.testing.assert_allclose(sd, stats.bernoulli(mean).std(), rtol=1e-5)


@pytest.mark.parametrize(("likelihood", "bias"), [("bernoulli", "logits"), ("pixels", "centre")])
def test_an_image_model_starts_at_the_mean_unless_its_biases_were_set(likelihood, bias):
    x = np.random.default_rng(0).random((1000, 2)) < [0.1, 0.8]
    new, by_hand = (VAE(2, 1, likelihood=likelihood, seed=0) for _ in range(2))
    by_hand.params[f"decoder.{bias}.b"][:] = 0.25
    for vae in new, by_hand:
        fit(vae, x, epochs=0)
    expected = special.logit(x.mean(axis=0)) if bias == "logits" else x.mean(axis=0)
    np.testing.assert_allclose(new.params[f"decoder.{bias}.b"], expected, atol=0.01)
    assert by_hand.params[f"decoder.{bias}.b"].tolist() == [0.25, 0.25]
