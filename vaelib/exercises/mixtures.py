"""Lesson 13: the two steps of EM, and a VAE whose code is three coins."""

import itertools

import numpy as np
from numpy.random import Generator

from ..engine import T, Tensor
from ..parts import layer
from . import exercise

BITS = np.array(list(itertools.product([0.0, 1.0], repeat=3)))


def _log_joints(rng: Generator) -> tuple:
    """Ordinary rows, and one for a point so far away that `exp` gives 0."""
    return (rng.normal(-3, 2, (5, 8)) + np.array([[0], [-2], [-900], [1], [0]]),)


def _shares(values: np.ndarray, axis: int | None) -> np.ndarray:
    return values / values.sum(axis=axis, keepdims=True)


@exercise(
    inputs=_log_joints,
    hints=[
        "Undo the logarithm, and divide each row by its own sum. `keepdims=True` helps.",
        "Taking a number off a whole row leaves its answer as it was. Take off the row's largest.",
    ],
    mistakes={
        "The formula is right, but `exp` gave 0 for a far point. Take out each row's largest.": (
            lambda log_joint: _shares(np.exp(log_joint), 1)
        ),
        "Your columns add up to 1. It is each point's row that should: use `axis=1`.": (
            lambda log_joint: _shares(np.exp(log_joint), 0)
        ),
        "Your whole table adds up to 1. Each point's row should: use `axis=1`.": (
            lambda log_joint: _shares(np.exp(log_joint), None)
        ),
        "You divided the logarithms by their sum. Apply `exp` first.": (
            lambda log_joint: _shares(log_joint, 1)
        ),
        "Those are the logarithms of the chances. Return the chances themselves.": (
            lambda log_joint: log_joint - np.logaddexp.reduce(log_joint, axis=1, keepdims=True)
        ),
        "You gave each point wholly to its best component, as k-means does. Share it out.": (
            lambda log_joint: 1.0 * (log_joint == log_joint.max(axis=1, keepdims=True))
        ),
    },
)
def e_step(log_joint: np.ndarray) -> np.ndarray:
    joint = np.exp(log_joint - log_joint.max(axis=1, keepdims=True))
    return joint / joint.sum(axis=1, keepdims=True)


@exercise(
    inputs=lambda rng: (rng.normal(1, 2, (11, 2)), rng.dirichlet(np.ones(8), 11)),
    hints=[
        "`n = q.sum(axis=0)` counts each component's points, and `q.T @ x` adds them up.",
        "`x[:, None] - mu` has the shape (rows, 8, 2). Square it, and sum over the last axis.",
    ],
    mistakes={
        "`pi` holds counts. Divide them by the number of points, so that they add up to 1.": {
            "n / len(x)": "n"
        },
        "Divide each mean by its own component's count, not by the number of all the points.": {
            "/ n[:, None]": "/ len(x)"
        },
        "The variances are twice too large. A squared distance covers two columns.": {
            "(2 * n)": "n"
        },
        "Those are standard deviations. Return the variances.": {"mu, var": "mu, var**0.5"},
        "Each variance counts every point in full. Weight the squared distances by `q`.": {
            "q * distance": "distance"
        },
    },
)
def m_step(x: np.ndarray, q: np.ndarray) -> tuple:
    n = q.sum(axis=0)
    mu = q.T @ x / n[:, None]
    distance = np.sum((x[:, None] - mu) ** 2, axis=2)
    var = np.sum(q * distance, axis=0) / (2 * n)
    return n / len(x), mu, var


def _weights_and_points(rng: Generator) -> tuple:
    shapes = {
        "hidden.W": (2, 4), "hidden.b": (4,), "coins.W": (4, 3), "coins.b": (3,),
        "logits": (8,), "mu": (8, 2), "log_var": (8,),
    }  # fmt: skip
    w = {name: rng.normal(0, 0.7, shape) for name, shape in shapes.items()}
    return w, rng.uniform(size=(5, 2))


@exercise(
    inputs=_weights_and_points,
    gradients=True,
    hints=[
        "Make three tables: `log_q` and `log_p_x` of shape (rows, 8), and `log_prior` of 8 values.",
        "`log_q` is `T.dot(a, BITS.T)` minus the sum of `T.softplus(a)` along each row.",
        "Both terms are sums over the codes, weighted by `q = T.exp(log_q)`. The reconstruction "
        "term weights `log_p_x`, and the KL term weights `log_q - log_prior`.",
    ],
    mistakes={
        "The encoder should see `4 * x - 2`, which is centred on 0.": {"4 * x - 2": "x"},
        "The hidden layer needs its `tanh`.": {', "tanh"': ""},
        "Your q does not add up to 1. Subtract the sum of `T.softplus(a)` from each row.": {
            " - T.sum(T.softplus(a), axis=1, keepdims=True)": ""
        },
        "The prior's chances do not add up to 1. Put its logits through `T.log_softmax`.": {
            'T.log_softmax(w["logits"])': 'w["logits"]'
        },
        "You took the prior to be even. Its chances are learned, from the `logits` in `w`.": {
            'T.log_softmax(w["logits"])': "-np.log(8)"
        },
        "That Gaussian is normalised for one column. Two need all of `log(2 pi var)`.": {
            "- T.log(2 * np.pi * var)": "- T.log(2 * np.pi * var) / 2"
        },
        "The squared distance should be divided by twice the variance.": {"(2 * var)": "var"},
        "The reconstruction term counts all codes alike. Weight each by its chance under q.": {
            "T.sum(q * log_p_x": "T.mean(log_p_x"
        },
        "Your reconstruction term includes the prior, which belongs in the KL term alone.": {
            "T.sum(q * log_p_x": "T.sum(q * (log_p_x + log_prior)"
        },
        "The prior is missing from the KL term.": {"(log_q - log_prior)": "log_q"},
        "The KL term is upside down. It averages `log q - log p`.": {
            "log_q - log_prior": "log_prior - log_q"
        },
    },
)
def coin_vae(w: dict, x: Tensor) -> tuple:
    a = layer(w, "coins", layer(w, "hidden", 4 * x - 2, "tanh"))
    log_q = T.dot(a, BITS.T) - T.sum(T.softplus(a), axis=1, keepdims=True)
    log_prior = T.log_softmax(w["logits"])

    var = T.exp(w["log_var"])
    distance = T.sum((x[:, None, :] - w["mu"]) ** 2, axis=2)
    log_p_x = -distance / (2 * var) - T.log(2 * np.pi * var)

    q = T.exp(log_q)
    reconstruction = T.sum(q * log_p_x, axis=1)
    kl = T.sum(q * (log_q - log_prior), axis=1)
    return reconstruction, kl
