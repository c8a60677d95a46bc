"""The plain loop on Theano 1.0.5: shared weights, its C back end, and one call a step."""

import os
from collections.abc import Callable

os.environ["THEANO_FLAGS"] = "blas.ldflags=,floatX=float32"

import numpy as np
import theano
import theano.tensor as T
from cases import Case, late_mean

from .formulas import Model


def prepare(case: Case, x: np.ndarray, z: np.ndarray, params: dict) -> Callable:
    model = Model(case, T.exp, T.nnet.softplus, T.tanh, lambda h, W, b: T.dot(h, W) + b)
    w = {name: theano.shared(param) for name, param in params.items()}
    batch, eps, t = T.matrix(), T.matrix(), theano.shared(np.float32(1))
    loss, updates = model.loss(w, batch, eps), {t: t + 1}
    for param, gradient in zip(w.values(), T.grad(loss, list(w.values())), strict=True):
        m, v = (theano.shared(0 * param.get_value()) for _ in range(2))
        if case.optimizer == "adagrad":
            updates[v] = v + gradient**2
            updates[param] = param - case.rate * gradient / T.sqrt(updates[v] + 1e-10)
        else:
            updates[m], updates[v] = 0.9 * m + 0.1 * gradient, 0.999 * v + 0.001 * gradient**2
            rate = case.rate * T.sqrt(1 - 0.999**t) / (1 - 0.9**t)
            updates[param] = param - rate * updates[m] / (T.sqrt(updates[v]) + 1e-8)
    step = theano.function([batch, eps], loss, updates=list(updates.items()))
    step.trust_input = True
    start = {variable: variable.get_value() for variable in updates}

    def fit() -> float:
        for variable, value in start.items():
            variable.set_value(value)
        rng, losses = np.random.default_rng(0), []
        for _ in range(case.epochs):
            data = x[rng.permutation(len(x))] if case.batch < len(x) else x
            for rows in np.split(data, len(x) // case.batch):
                losses.append(step(rows, rng.standard_normal((len(rows), case.latent), "float32")))
        return late_mean(np.reshape(losses, (case.epochs, -1)).mean(1))

    return fit
