"""The JAX linker, run on the processor, against the default path."""

import numpy as np
import pytest

from vaelib import VAE, DivergenceError, datasets, fit, images, minimise
from vaelib.engine import NAME, T, gpu, shared

X = datasets.semicircle(250, seed=0).clip(0, 1)


@pytest.fixture
def jax(monkeypatch):
    if NAME != "pytensor":
        pytest.skip("Theano has no JAX linker.")
    jax = pytest.importorskip("jax", reason="JAX, which device='gpu' uses, is not installed.")
    monkeypatch.setattr(gpu, "find_gpu", lambda: jax.devices("cpu")[0])
    return jax


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("options", "optimizer"),
    [
        ({}, "adam"),
        ({"likelihood": "bernoulli", "hidden": (5,)}, "adagrad"),
        ({"hidden": (), "variance": "shared"}, "adam"),
        ({"prior": "mixture", "samples": 3}, "adam"),
    ],
)
def test_the_jax_linker_trains_as_the_default_does(jax, options, optimizer):
    results, options = [], dict(options)
    settings = {"optimizer": optimizer, "samples": options.pop("samples", 1), "seed": 0}
    for device in ("cpu", "gpu"):
        vae = VAE(2, 2, seed=0, **options)
        fit(vae, X, epochs=2, starts=1, device=device, **settings)
        history = fit(vae, X, epochs=3, device=device, **settings)
        assert all(type(p) is np.ndarray and p.dtype == "float32" for p in vae.params.values())
        results.append(np.r_[history.elbo, history.kl, vae.reconstruct(X).ravel()])
    np.testing.assert_allclose(*results, rtol=1e-3, atol=1e-4)
    assert not jax.config.jax_enable_x64


def test_minimise_takes_labels_and_convolutions_on_the_device(jax):
    rng = np.random.default_rng(0)
    data = {"x": rng.random((10, 6, 4, 2)), "y": rng.integers(3, size=10)}
    start, offsets, results = rng.normal(size=(4, 4, 2, 2)), shared(rng.normal(size=(3, 48))), []
    for device in ("cpu", "gpu"):
        W = shared(start.astype("float32"))

        def loss(x, y, W=W):
            back = images.convolve_transposed(T.tanh(images.convolve(x, W, 2, 1)), W, 2, 1)
            return T.mean((back.flatten(2) - offsets[y]) ** 2, axis=1)

        history = minimise(loss, [W], data=data, epochs=3, batch_size=4, seed=0, device=device)
        results.append(np.r_[history.loss, W.get_value().ravel()])
    np.testing.assert_allclose(*results, rtol=1e-3, atol=1e-4)


def test_divergence_is_caught_on_the_device(jax):
    with pytest.raises(DivergenceError):
        fit(VAE(2, 2, seed=0), X, epochs=1, learning_rate=1e6, starts=1, seed=0, device="gpu")


def test_without_a_gpu_the_error_says_what_is_missing():
    try:
        gpu.find_gpu()
    except RuntimeError:
        with pytest.raises(RuntimeError, match=r"needs PyTensor|needs JAX|finds no GPU"):
            fit(VAE(2, 1), X, device="gpu")
    else:
        pytest.skip("This machine has a GPU.")
