"""The compiled loop against the library's own evaluation, finite differences and NumPy."""

import threading

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from threadpoolctl import threadpool_info

from vaelib import VAE, elbo, fit
from vaelib.engine import Step, T, cache, crew, function, grad, make_loop, plan, symbol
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
@settings(derandomize=True, deadline=None, max_examples=12)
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
    loop = make_loop(fit_step(vae.form, Recipe(optimizer)).step, {"x": x})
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
    loop = make_loop(fit_step(vae.form, Recipe()).step, {"x": x})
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


@pytest.mark.parametrize("name", ["exp", "tanh", "log1p"])
def test_vectorised_functions_match_numpy_on_all_of_float32(name):
    spread = np.arange(0, 2**32, 2053, dtype=np.int64).astype(np.uint32).view(np.float32)
    edges = np.float32([0, 1, 9, 87.33, 87.34, 88.7228, 88.7229, 3.4e38, 1e-45, np.inf, np.nan])
    near = [np.nextafter(edges, np.float32(side)) for side in (0, 3e38)]
    x = np.concatenate([spread, edges, -edges, *near, *np.negative(near)])
    rows = symbol("x", 2, "float32")
    step = Step("float32", {}, {"x": rows}, {}, [getattr(T, name)(rows).sum(axis=1)])
    [found] = make_loop(step, {}).run({}, {"x": x[:, None]}, np.array([len(x)])).outputs
    with np.errstate(all="ignore"):
        expected = getattr(np, name)(x.astype(np.float64)).astype(np.float32)
    np.testing.assert_allclose(found, expected, rtol=5e-7, atol=1.2e-38)


def test_sizes_and_settings_never_compile_again(monkeypatch):
    rng = np.random.default_rng(0)
    first = VAE(2, 1, (10, 10))
    fit(first, rng.random((100, 2)), epochs=1)
    elbo(first, rng.random((100, 2)))
    monkeypatch.setattr(cache, "load", lambda kernels: pytest.fail("It compiled again."))
    for features, latent, hidden, batch in [(1, 1, (1, 1), 1), (9, 3, (64, 5), 7)]:
        vae, x = VAE(features, latent, hidden, seed=0), rng.random((30, features))
        fit(vae, x, epochs=3, batch_size=batch, learning_rate=0.002, beta=2, warmup=2, seed=0)
        assert np.isfinite(elbo(vae, x)).all()


def test_encoding_and_sampling_need_no_compiler(monkeypatch):
    monkeypatch.setattr(cache, "load", lambda kernels: pytest.fail("It compiled."))
    vae = VAE(3, 2, (4, 4, 4), activation="softplus", seed=0)
    assert vae.reconstruct(vae.sample(5, seed=0)).shape == (5, 3)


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


CHANGES = {
    "free bits": lambda x: T.maximum(x.mean(axis=0), 0.1).sum(),
    "leaky": lambda x: T.switch(x > 0, x, 0.1 * x).mean(),
    "capped": lambda x: T.log(1 + T.minimum(x**2, 1)).mean(axis=1).sum(),
    "gated": lambda x: ((x <= 0.5) * (x >= -0.5) * x + (x < 0)).sum(),
}


@pytest.mark.parametrize("name", CHANGES)
def test_likely_changes_to_the_model_compile_with_their_gradients(name):
    x = symbol("x", 2, "float32")
    cost = CHANGES[name](x)
    step = Step("float32", {}, {"x": x}, {}, [cost, (x * grad(cost, x)).sum(axis=1)])
    arguments = {}, {"x": np.random.default_rng(0).normal(size=(9, 6))}, np.array([5, 4])
    found, expected = (kind(step, {}).run(*arguments).outputs for kind in (CpuLoop, PlainLoop))
    np.testing.assert_allclose(np.concatenate(found), np.concatenate(expected), atol=1e-5)


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        (lambda x: T.cos(0 * x).sum(), 4),
        (lambda x: x.astype("int32").sum(), 8),
        (lambda x: (x * x.T).sum(), 25),
        (lambda x: (2 * x.shape).sum(), 8),
        (lambda x: (x * np.array([1.0, 0])).sum(), 5),
    ],
)
def test_a_graph_that_cannot_be_compiled_runs_plainly_and_says_so(formula, expected):
    x = symbol("x", 2, "float32")
    with pytest.warns(UserWarning, match="compiled loop.*slowly"):
        loop = make_loop(Step("float32", {}, {"x": x}, {}, [formula(x)]), {})
    assert (
        loop.run({}, {"x": np.array([[1.5, 1.5], [3.5, 3.5]])}, np.array([2])).outputs[0]
        == expected
    )


@pytest.mark.parametrize("threads", [2, 3])
@pytest.mark.parametrize(("kind", "batch"), [("default", 37), ("bernoulli", 700), ("column", 1)])
def test_a_step_shared_between_threads_gives_the_same_result(monkeypatch, threads, kind, batch):
    def train():
        vae = model(kind, 21, 3, 45, "float32")
        x = np.random.default_rng(0).random((2 * batch + 5, 21))
        fit(vae, x, epochs=2, batch_size=batch, learning_rate=1e-3, starts=1, seed=0)
        return np.r_[vae.reconstruct(x).ravel(), elbo(vae, x, samples=2)]

    expected, before = train(), (threading.active_count(), threadpool_info())
    monkeypatch.setattr(crew, "size", lambda: threads)
    monkeypatch.setattr(plan, "SMALL_STEP", 0)
    monkeypatch.setattr(plan, "SHARE", 1)
    np.testing.assert_allclose(train(), expected, rtol=1e-4, atol=1e-4)
    assert threading.active_count() <= before[0]
    assert threadpool_info() == before[1]
