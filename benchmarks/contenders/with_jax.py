"""JAX with Optax: the whole run is one jitted `lax.scan`."""

import os
import types
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from cases import Case, late_mean

from . import learners
from .formulas import Model

jax.config.update("jax_platforms", {"cpu": "cpu", "gpu": "cuda"}[os.environ["BENCHMARK_DEVICE"]])
jax.config.update("jax_default_matmul_precision", "float32")


def prepare(case: Case, x: np.ndarray, z: np.ndarray, params: dict) -> Callable:
    activation = getattr(jax.nn, case.activation, lambda h: h)
    model = Model(case, jnp.exp, jax.nn.softplus, activation, convolve=convolve)
    if case.learner:
        m = types.SimpleNamespace(**vars(jax.nn) | vars(jnp))
        model.loss = lambda *args: getattr(learners, case.learner)(m, *args).mean()
    task = jax.jit(lambda *args: globals()[case.task](model, *args))
    # The arguments wait on the device, so the time includes no copy of the input.
    args = jax.device_put((params, z if case.task == "decode" else x, jax.random.key(0)))
    if case.task == "fit":
        return lambda: late_mean(task(*args))
    return lambda: jax.tree.map(np.asarray, task(*args))[0]


def convolve(x: Any, W: Any, b: Any, transposed: bool) -> Any:
    layout = {"dimension_numbers": ("NHWC", "HWIO", "NHWC")}
    if transposed:
        return jax.lax.conv_transpose(x, W[::-1, ::-1], (2, 2), "SAME", **layout) + b
    return jax.lax.conv_general_dilated(x, W, (2, 2), "SAME", **layout) + b


def fit(model: Model, params: dict, x: Any, key: Any) -> Any:
    case, (batches, left) = model.case, divmod(len(x), model.case.batch)
    adagrad = optax.adagrad(case.rate, initial_accumulator_value=0, eps=1e-10)
    optimizer = adagrad if case.optimizer == "adagrad" else optax.adam(case.rate)

    def step(state: tuple, batch: tuple) -> tuple:
        (w, memory), (rows, eps) = state, batch
        loss, gradient = jax.value_and_grad(model.loss)(w, x if rows is None else x[rows], eps)
        updates, memory = optimizer.update(gradient, memory)
        return (optax.apply_updates(w, updates), memory), loss

    def epoch(state: tuple, batch: tuple) -> tuple:
        if case.batch == len(x):
            return step(state, batch)
        whole = [a[: len(x) - left].reshape(batches, case.batch, *a.shape[1:]) for a in batch]
        state, losses = jax.lax.scan(step, state, tuple(whole))
        total = losses.sum() * case.batch
        if left:
            state, loss = step(state, tuple(a[-left:] for a in batch))
            total += loss * left
        return state, total / len(x)

    # Drawing all the noise and shuffles at once is quicker than drawing them inside the loop.
    keys = jax.random.split(key, case.epochs + 1)
    shape, uniform = learners.NOISE.get(case.learner, ((case.latent,), False))
    draw = jax.random.uniform if uniform else jax.random.normal
    eps = draw(keys[0], (case.epochs, len(x), *shape))
    shuffle = jax.vmap(lambda key: jax.random.permutation(key, len(x)))
    order = None if case.batch == len(x) else shuffle(keys[1:])
    return jax.lax.scan(epoch, (params, optimizer.init(params)), (order, eps))[1]


def _draws(model: Model, w: dict, x: Any, key: Any) -> tuple:
    mu, log_var = model.encode(w, x)

    def draw(key: Any) -> tuple:
        eps = jax.random.normal(key, mu.shape)
        z = mu + jnp.exp(0.5 * log_var) * eps
        return model.log_density(w, x, z), 0.5 * (z**2 - eps**2 - log_var).sum(1)

    keys = jax.random.split(key, model.case.samples)
    return *jax.lax.map(draw, keys, batch_size=max(1, 1000 // len(x))), model.kl(mu, log_var)


def log_likelihood(model: Model, w: dict, x: Any, key: Any) -> list:
    log_density, penalty, _ = _draws(model, w, x, key)
    return [jax.nn.logsumexp(log_density - penalty, axis=0) - jnp.log(model.case.samples)]


def elbo(model: Model, w: dict, x: Any, key: Any) -> list:
    log_density, _, kl = _draws(model, w, x, key)
    return [log_density.mean(axis=0) - kl]


def encode(model: Model, w: dict, x: Any, key: Any) -> list:
    mu, log_var = model.encode(w, x)
    return [mu, jnp.exp(0.5 * log_var)]


def decode(model: Model, w: dict, z: Any, key: Any) -> list:
    mean = model.decode(w, z)[0]
    return [jax.nn.sigmoid(mean) if model.case.likelihood == "bernoulli" else mean]


def sample(model: Model, w: dict, x: Any, key: Any) -> list:
    codes, noise = jax.random.split(key)
    mean, *log_var = model.decode(w, jax.random.normal(codes, (len(x), model.case.latent)))
    if model.case.likelihood == "bernoulli":
        return [jax.random.bernoulli(noise, jax.nn.sigmoid(mean)).astype(x.dtype)]
    return [mean + jnp.exp(0.5 * log_var[0]) * jax.random.normal(noise, mean.shape)]
