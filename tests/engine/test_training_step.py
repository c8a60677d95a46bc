"""A VAE's compiled step against the library's own evaluation, finite differences and NumPy."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vaelib import VAE, fit
from vaelib.engine import T, function
from vaelib.engine.compiler.code import compiled
from vaelib.engine.cpu import CpuLoop
from vaelib.engine.plain import PlainLoop
from vaelib.training.fit_step import Recipe, fit_step
from vaelib.training.step import empty_memory, steady_feeds

KINDS = {
    "default": {"hidden": 2},
    "activations": {"hidden": 4, "activation": ("relu", "sigmoid", "softplus", "linear")},
    "bernoulli": {"hidden": 1, "likelihood": "bernoulli"},
    "column": {"hidden": 1, "variance": "column"},
    "linear": {"hidden": 0, "variance": "shared"},
}
sizes = st.sampled_from([1, 2, 3, 5, 16, 17, 40, 70])


def model(kind, features, latent, width, dtype, seed=0):
    options = KINDS[kind] | {"hidden": (width,) * KINDS[kind]["hidden"]}
    vae = VAE(features, latent, initial_log_var=0, dtype=dtype, seed=seed, **options)
    rng = np.random.default_rng(seed)
    for param in vae.params.values():
        param += rng.normal(0, 0.05, param.shape).astype(dtype)
    vae.scaling.log_floor[:] = -2
    return vae


@pytest.mark.parametrize(
    ("kind", "optimizer"), [*((kind, "adam") for kind in KINDS), ("default", "adagrad")]
)
@settings(derandomize=True, deadline=None, max_examples=6)
@given(features=sizes, latent=sizes, width=sizes, batch=sizes, last=sizes)
def test_tuned_float32_steps_match_plain_float64_ones(
    kind, optimizer, features, latent, width, batch, last
):
    vae, rng = model(kind, features, latent, width, "float32"), np.random.default_rng(1)
    x, batches = rng.random((50, features)), np.array([batch, batch, last, batch])
    # Some memory keeps a gradient near zero from deciding a whole step by its sign.
    held = vae.weights | {k: v + 0.01 for k, v in empty_memory(vae.params, optimizer).items()}
    feeds = steady_feeds(np.arange(4) + 5, 0.002, 0.1) | {
        "beta": np.linspace(0.5, 2, 4),
        "x": rng.integers(50, size=batches.sum()),
        "eps": rng.normal(size=(batches.sum(), latent)),
    }
    loop = CpuLoop(fit_step(vae.form, Recipe(optimizer)).step, {"x": x})
    updated, terms, finite = loop.run(held, feeds, batches)
    step = fit_step(vae.form._replace(dtype="float64"), Recipe(optimizer)).step
    expected, expected_terms, _ = PlainLoop(step, {"x": x}).run(held, feeds, batches)
    assert finite
    np.testing.assert_allclose(terms, expected_terms, rtol=1e-4, atol=1e-5)
    for name, value in updated.items():
        np.testing.assert_allclose(value, expected[name], rtol=2e-4, atol=1e-5, err_msg=name)


@pytest.mark.parametrize("kind", KINDS)
def test_compiled_gradients_match_finite_differences(kind):
    vae, rng = model(kind, 3, 2, 4, "float32"), np.random.default_rng(2)
    x, eps, beta = rng.random((7, 3)), rng.normal(size=(7, 2)), 0.7
    feeds = steady_feeds(np.ones(1), 0) | {"beta": [beta], "x": np.arange(7), "eps": eps}
    loop = CpuLoop(fit_step(vae.form, Recipe()).step, {"x": x})
    memory = loop.run(vae.weights | empty_memory(vae.params, "adam"), feeds, np.array([7])).updated

    w = vae.form._replace(dtype="float64").symbols()[0]
    terms = function([*w.values()], vae.networks.bound(w, T.constant(x), T.constant(eps)))

    def cost(name, change):
        values = {k: v.astype(float) + change if k == name else v for k, v in vae.weights.items()}
        reconstruction, kl = terms(*(values[k] for k in w))
        return np.mean(beta * kl - reconstruction)

    for name, param in vae.params.items():
        nudges = 1e-6 * np.eye(param.size).reshape(param.size, *param.shape)
        expected = [(cost(name, nudge) - cost(name, -nudge)) / 2e-6 for nudge in nudges]
        gradient = 10 * memory[f"mean:{name}"]  # Adam's first mean is a tenth of the gradient.
        np.testing.assert_allclose(gradient.ravel(), expected, rtol=1e-3, atol=1e-5, err_msg=name)


def test_settings_never_compile_again():
    x = np.random.default_rng(0).random((100, 2))
    fit(VAE(2, 1, seed=0), x, epochs=1, starts=1)
    before = compiled.cache_info().misses
    fit(VAE(2, 1, seed=1), x, epochs=3, learning_rate=0.002, beta=2, warmup=2, starts=1)
    assert compiled.cache_info().misses == before


def test_decaying_memory_becomes_zero_and_not_denormal():
    vae, x = VAE(2, 1, seed=0), np.c_[np.linspace(0, 1, 10), np.zeros(10)]
    fit(vae, x, epochs=1, weight_decay=0, seed=0)
    vae.progress.memory["mean:encoder.0.W"] = np.ones((2, 16), np.float32)
    fit(vae, x, epochs=900, weight_decay=0, seed=0)  # 0.9**900 is 7e-42.
    assert not vae.progress.memory["mean:encoder.0.W"][1].any()


def test_weights_of_the_wrong_shape_are_refused():
    for name in ("encoder.1.W", "encoder.1.b", "decoder.mu.W"):
        vae = VAE(2, 1)
        vae.params[name] = vae.params[name][:3]
        with pytest.raises(ValueError, match="do not fit together"):
            fit(vae, np.eye(2), epochs=1, starts=1)
