"""The JAX linker, run on the processor, against the default path."""

import numpy as np
import pytest

from vaelib import VAE, DivergenceError, datasets, fit
from vaelib.engine import NAME, gpu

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
    ],
)
def test_the_jax_linker_trains_as_the_default_does(jax, options, optimizer):
    results = []
    for device in ("cpu", "gpu"):
        vae = VAE(2, 2, seed=0, **options)
        fit(vae, X, epochs=2, optimizer=optimizer, starts=1, seed=0, device=device)
        history = fit(vae, X, epochs=3, optimizer=optimizer, seed=0, device=device)
        assert all(type(p) is np.ndarray and p.dtype == "float32" for p in vae.params.values())
        results.append(np.r_[history.elbo, history.kl, vae.reconstruct(X).ravel()])
    np.testing.assert_allclose(*results, rtol=1e-3, atol=1e-4)
    assert not jax.config.jax_enable_x64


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
