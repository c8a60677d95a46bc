"""This library, through its public functions, with its extras off so that the work is equal."""

import os
from collections.abc import Callable

import numpy as np
from cases import Case, late_mean

import vaelib


def build(case: Case) -> vaelib.VAE:
    return vaelib.VAE(
        case.features, case.latent, case.hidden, activation=case.activation,
        likelihood=case.likelihood, scale=False, variance_floor=False, initial_log_var=-2, seed=0,
    )  # fmt: skip


def prepare(case: Case, x: np.ndarray, z: np.ndarray, params: dict) -> Callable:
    vae = build(case)
    vae.params = params

    def fit() -> float:
        history = vaelib.fit(
            vae.copy(), x, epochs=case.epochs, learning_rate=case.rate, batch_size=case.batch,
            optimizer=case.optimizer, schedule="constant", weight_decay=0, starts=1, seed=0,
            progress=False, device=os.environ["BENCHMARK_DEVICE"],
        )  # fmt: skip
        return late_mean(-history.elbo)

    return {
        "fit": fit,
        "log_likelihood": lambda: vaelib.log_likelihood(vae, x, samples=case.samples),
        "elbo": lambda: vaelib.elbo(vae, x, samples=case.samples),
        "encode": lambda: vae.encode(x)[0],
        "decode": lambda: vae.decode(z),
        "sample": lambda: vae.sample(len(x), seed=0),
    }[case.task]
