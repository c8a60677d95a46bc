"""This library, through its public functions, with its extras off so that the work is equal."""

import functools
import os
from collections.abc import Callable

import numpy as np
from cases import Case, late_mean

import vaelib
from vaelib.engine import T, shared
from vaelib.images import ConvDecoder, ConvEncoder

from . import learners


def build(case: Case) -> vaelib.VAE:
    kinds = {"encoder": ConvEncoder, "decoder": ConvDecoder} if case.channels else {}
    return vaelib.VAE(
        case.features, case.latent, case.hidden, activation=case.activation,
        likelihood=case.likelihood, scale=False, variance_floor=False, initial_log_var=-2, seed=0,
        **{role: kind((28, 28), case.channels) for role, kind in kinds.items()},
    )  # fmt: skip


def prepare(case: Case, x: np.ndarray, z: np.ndarray, params: dict) -> Callable:
    vae = build(case)
    vae.params = params

    settings = {
        "epochs": case.epochs, "learning_rate": case.rate, "batch_size": case.batch,
        "optimizer": case.optimizer, "schedule": "constant", "weight_decay": 0, "seed": 0,
        "progress": False, "device": os.environ["BENCHMARK_DEVICE"],
    }  # fmt: skip

    def fit() -> float:
        return late_mean(-vaelib.fit(vae.copy(), x, starts=1, **settings).elbo)

    def minimise() -> float:
        w = {name: shared(value) for name, value in params.items()}
        shape, uniform = learners.NOISE[case.learner]
        eps = (lambda rng, rows: rng.random((rows, *shape), np.float32)) if uniform else shape
        loss = functools.partial(getattr(learners, case.learner), T, w)
        return late_mean(vaelib.minimise(loss, w, {"x": x}, {"eps": eps}, **settings).loss)

    return {
        "fit": minimise if case.learner else fit,
        "log_likelihood": lambda: vaelib.log_likelihood(vae, x, samples=case.samples),
        "elbo": lambda: vaelib.elbo(vae, x, samples=case.samples),
        "encode": lambda: vae.encode(x)[0],
        "decode": lambda: vae.decode(z),
        "sample": lambda: vae.sample(len(x), seed=0),
    }[case.task]
