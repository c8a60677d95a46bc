"""Convolutions against SciPy, and the pixel likelihood against its own sums and samples."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import signal, stats

from vaelib import VAE, datasets, diagnose, elbo, fit, load, save
from vaelib.engine import Step, T, function, grad, make_loop, symbol
from vaelib.evaluation import exact_log_likelihood
from vaelib.images import ConvDecoder, ConvEncoder, RoundedLogistic, convolve, convolve_transposed
from vaelib.parts import CategoricalLikelihood


def compiled(formula, **arrays):
    inputs = {name: symbol(name, array.ndim, "float64") for name, array in arrays.items()}
    step = Step("float64", inputs, {}, {}, formula(**inputs))
    return make_loop(step, {}).run(arrays, {}, np.ones(1, int)).outputs


def correlate(x, W, stride, padding):
    x = np.pad(x, [(0, 0), (padding, padding), (padding, padding), (0, 0)])
    each = [signal.correlate(x, W[None, ..., k], "valid", "direct") for k in range(W.shape[3])]
    return np.concatenate(each, axis=3)[:, ::stride, ::stride]


small = st.integers(1, 4)


@settings(derandomize=True, deadline=None, max_examples=15)
@given(
    st.sampled_from([1, 3, 20]),
    st.tuples(*[small] * 4),
    st.integers(1, 3),
    st.integers(0, 2),
    small,
)
def test_both_layers_and_their_gradients_match_scipy(rows, kernel, stride, padding, steps):
    rng = np.random.default_rng(0)
    sides = [k + stride * n - 2 * padding for k, n in zip(kernel, (steps + 3, 4), strict=False)]
    x, W = rng.normal(size=(rows, *sides, kernel[2])), rng.normal(size=kernel)
    expected = correlate(x, W, stride, padding)
    g, dx, dW = (rng.normal(size=a.shape) for a in (expected, x, W))

    def formulas(x, W, g):
        y = convolve(x, W, stride, padding)
        back = convolve_transposed(g, W.dimshuffle(0, 1, 3, 2), stride, padding)
        return [y, back, *grad(T.sum(y * g), [x, W]), *grad(T.sum(back * x), [g, W])]

    y, back, by_x, by_W, by_g, by_W_again = compiled(formulas, x=x, W=W, g=g)
    np.testing.assert_allclose([y, by_g], [expected, expected], atol=1e-10)
    # The layer is linear in each argument, so these are exact.
    assert (by_x * dx).sum() == pytest.approx((correlate(dx, W, stride, padding) * g).sum())
    assert (by_W * dW).sum() == pytest.approx((correlate(x, dW, stride, padding) * g).sum())
    np.testing.assert_allclose(back, by_x, atol=1e-10)
    np.testing.assert_allclose(by_W_again, by_W, atol=1e-9)


def test_the_layer_takes_arrays_too():
    x, W = np.arange(20.0).reshape(1, 4, 5, 1), np.ones((2, 3, 1, 2))
    assert np.array_equal(function([], convolve(x, W))(), correlate(x, W, 1, 0))


@pytest.mark.parametrize(("centre", "scale"), [(0.4, 0.1), (-0.3, 0.5), (1.02, 0.01), (0.5, 4e-4)])
def test_the_levels_of_a_pixel_have_logistic_shares_that_add_to_one(centre, scale):
    levels, x = np.arange(256) / 255, symbol("x", 1, "float32")
    d = RoundedLogistic(T.constant(np.float32(centre)), T.constant(np.log(np.float32(scale))))
    log_p, mean = function([x], [d.log_prob(x), d.mean()])(levels)
    edges = np.r_[-np.inf, levels[1:] - 0.5 / 255, np.inf]
    assert np.isfinite(log_p).all()
    shares = np.diff(stats.logistic(centre, scale).cdf(edges))
    np.testing.assert_allclose(np.exp(log_p), shares, atol=2e-5)
    assert np.exp(log_p).sum() == pytest.approx(1, abs=1e-4)
    assert mean == pytest.approx(shares @ levels, abs=1e-3)


def test_pixel_samples_follow_the_likelihood():
    vae = VAE(1, 1, (), likelihood="pixels", seed=0)
    vae.params["decoder.centre.W"] *= 0.2
    levels = np.arange(256) / 255
    shares, x = np.exp(exact_log_likelihood(vae, levels)), vae.sample(50_000, seed=0)
    assert np.isin(x, levels.astype("float32")).all()
    seen = np.bincount(np.rint(255 * x[:, 0]).astype(int), minlength=256) / len(x)
    np.testing.assert_allclose(seen.cumsum(), shares.cumsum(), atol=0.02)


def test_a_pixel_model_is_judged_against_pixels_with_no_code():
    rng = np.random.default_rng(0)
    x = np.rint(255 * (rng.uniform(size=(400, 1)) + rng.normal(0, 0.05, (400, 6))).clip(0, 1)) / 255
    vae = VAE(6, 1, likelihood="pixels", seed=0)
    fit(vae, x, epochs=300, seed=0)
    report = diagnose(vae, x)
    cdf = stats.logistic(x.mean(axis=0), x.std(axis=0) * np.sqrt(3) / np.pi).cdf
    shares = np.where(x < 1, cdf(x + 0.5 / 255), 1) - np.where(x > 0, cdf(x - 0.5 / 255), 0)
    assert report.symptoms.baseline == pytest.approx(np.log(shares).sum(axis=1).mean())
    assert "poor fit" not in report


@pytest.mark.parametrize("likelihood", ["bernoulli", "pixels"])
def test_a_convolutional_vae_trains_and_is_saved_whole(likelihood, tmp_path):
    digits = datasets.digits().x[:300].reshape(-1, 28, 28)[:, 2:26:2, 6:22:2]
    x = np.stack([digits, 1 - digits, digits], axis=3).reshape(300, -1)
    x, shape, given = (x > 0.5) if likelihood == "bernoulli" else x, (12, 8, 3), x[:, 150]
    parts = {"encoder": ConvEncoder(shape, (8, 8)), "decoder": ConvDecoder(shape, (8, 8))}
    vae = VAE(288, 4, likelihood=likelihood, n_given=1, seed=0, **parts)
    history = fit(vae, x, given=given, epochs=40, learning_rate=0.01, seed=0)
    assert history.elbo[-1] > history.elbo[0] + 20
    error = np.mean((vae.reconstruct(x, given=given) - x) ** 2)
    assert error < 0.95 * x.var(axis=0).mean()
    assert "divergence" not in diagnose(vae, x, given=given)
    save(vae, tmp_path / "conv.vae")
    again = load(tmp_path / "conv.vae")
    assert np.array_equal(elbo(again, x, given=given), elbo(vae, x, given=given))
    assert again.sample(2, given=given[:2], seed=0).shape == (2, 288)


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: ConvEncoder((28, 28), (8, 8, 8)), "multiples of 8"),
        (lambda: ConvEncoder(28), r"like \(28, 28\)"),
        (lambda: ConvDecoder((28, 28), ()), "channels"),
        (lambda: VAE(100, 2, encoder=ConvEncoder((28, 28))), "784 values"),
        (lambda: VAE(784 * 3, 2, encoder=ConvEncoder((28, 28))), "784 values"),
        (lambda: VAE(100, 2, decoder=ConvDecoder((28, 28))), "784 values"),
        (lambda: convolve(np.ones((5, 5)), np.ones((2, 2, 1, 1))), "2 and 4 axes"),
        (lambda: fit(VAE(2, 1, likelihood="pixels"), [[0, 255]]), "divide by 255"),
    ],
)
def test_mistakes_are_named(make, words):
    with pytest.raises(ValueError, match=words):
        make()


def test_one_hot_classes_are_not_taken_for_pixels():
    classes = {"likelihood": CategoricalLikelihood(3)}
    with pytest.raises(ValueError, match="64 values, not 192"):
        VAE(64, 2, encoder=ConvEncoder((8, 8)), **classes)
    with pytest.raises(ValueError, match="needs a dense decoder"):
        VAE(64, 2, decoder=ConvDecoder((8, 8)), **classes)
    vae = VAE(64, 2, encoder=ConvEncoder((8, 8, 3)), **classes)  # The classes as colours.
    assert vae.encode(np.arange(64) % 3)[0].shape == (1, 2)


def test_what_is_given_passes_by_the_convolutions():
    vae = VAE(16, 2, encoder=ConvEncoder((4, 4), (3,)), n_given=1, seed=0)
    plain, told = (vae.encode(np.ones(16), given=[value])[0][0] for value in (0, 1))
    np.testing.assert_allclose(told - plain, vae.params["encoder.mu.W"][-1], atol=1e-5)


def test_a_kernels_gradient_needs_no_room_for_each_rows_own(monkeypatch):
    # Each of 20 rows has 16 * 32 * 16 numbers of that gradient, which are summed as they arise.
    monkeypatch.setattr("vaelib.engine.compiler.values.MAX_SIZE", 100_000)
    parts = {"encoder": ConvEncoder((8, 8), (16, 32)), "decoder": ConvDecoder((8, 8), (16, 32))}
    vae, x = VAE(64, 2, likelihood="bernoulli", **parts, seed=0), np.eye(20, 64)
    bound = fit(vae, x, epochs=5, seed=0).elbo
    assert bound[-1] > bound[0]
