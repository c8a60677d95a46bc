"""`log_likelihood` is steady enough to rank rows, even where the encoder is too sure."""

import numpy as np
from scipy import stats
from sklearn.datasets import load_wine

from vaelib import VAE, fit, log_likelihood


def test_held_out_wines_keep_their_ranks_from_seed_to_seed():
    held_out, train = np.split(np.random.default_rng(0).permutation(load_wine().data), [36])
    vae = VAE(13, 8, seed=0)
    fit(vae, train, seed=0)
    scores = np.array([log_likelihood(vae, held_out, seed=seed) for seed in range(4)])
    assert stats.spearmanr(scores.T).statistic.min() > 0.98
    assert np.percentile(np.ptp(scores, axis=0), 90) < 0.5


def test_a_second_look_finds_the_closed_form_that_the_first_misses():
    vae, rng = VAE(3, 2, (), variance="shared", n_given=1, seed=0), np.random.default_rng(0)
    for name in ("encoder.mu.W", "encoder.log_var.W"):
        vae.params[name][:] = 0
    vae.params["encoder.log_var.b"][:], vae.params["decoder.log_var.b"][...] = -2.2, 0
    given, (*W, shift) = rng.normal(size=(40, 1)), vae.params["decoder.mu.W"]
    x = vae.sample(40, given=given, seed=0)
    exact = stats.multivariate_normal(cov=np.transpose(W) @ W + np.eye(3)).logpdf(x - given * shift)
    scores = log_likelihood(vae, x, given=given)
    plain = log_likelihood(vae, x, given=given, samples=1000)
    assert abs(scores - exact).mean() < 0.1 < abs(plain - exact).mean() / 2
    np.testing.assert_allclose(log_likelihood(vae, x[:5], given=given[:5]), scores[:5], rtol=1e-4)
