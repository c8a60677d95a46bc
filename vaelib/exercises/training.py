"""Lesson 3: a gradient step, Adagrad and the bound."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..distributions import gaussian_log_density, kl_from_prior, reparameterise
from ..engine import T, Tensor
from . import exercise

UPHILL = "That step goes uphill. The gradient points towards a higher cost, so subtract it."


@exercise(
    inputs=lambda rng: (*rng.normal(size=(2, 5, 3)), np.array(rng.uniform(0.1, 0.5))),
    symbolic=True,
    hints=[
        "The gradient points uphill, and we want to go down.",
        "Start from `param`, and move by `learning_rate` times the gradient.",
    ],
    mistakes={
        UPHILL: lambda param, gradient, rate: param + rate * gradient,
        "That is the step. Return where it leads, starting from `param`.": (
            lambda param, gradient, rate: -rate * gradient
        ),
        "The learning rate is missing.": lambda param, gradient, rate: param - gradient,
        "Multiply by the learning rate: a small rate should make a small step.": (
            lambda param, gradient, rate: param - gradient / rate
        ),
    },
)
def gradient_step(param: Tensor, gradient: Tensor, learning_rate: Tensor) -> Tensor:
    return param - learning_rate * gradient


def _adagrad_inputs(rng: np.random.Generator) -> tuple:
    param, gradient = rng.normal(size=(2, 5, 3))
    total = rng.uniform(0.5, 3, (5, 3))
    gradient[0, 0] = total[0, 0] = 0  # A weight that has never had a gradient.
    return param, gradient, total, rng.uniform(0.1, 0.5)


@exercise(
    inputs=_adagrad_inputs,
    symbolic=True,
    hints=[
        "Work out the new total first, because the step uses it.",
        "Everything is entry by entry: there is no `sum` here.",
        "The step is `learning_rate * gradient / T.sqrt(new_total + 1e-10)`.",
    ],
    mistakes={
        UPHILL: {"param - ": "param + "},
        "You divided by the total. Divide by its square root.": {"T.sqrt": ""},
        "You divided by the old total. Add this gradient's square to it first.": (
            {"total + 1e-10": "total - gradient * gradient + 1e-10"}
        ),
        "A weight that has had no gradient yet gets 0 / 0. Add `1e-10` under the root.": (
            {" + 1e-10": ""}
        ),
        "The learning rate is missing.": {"learning_rate * ": ""},
        "Square the gradient before adding it, so that the total only grows.": {"**2": ""},
        "Your total forgets the past. Add the new square to the old `total`.": {"= total +": "="},
        "Each entry keeps its own total, so do not sum the squares across entries.": (
            {"gradient**2": "T.sum(gradient**2)"}
        ),
        "You returned the old total. Return the new one.": {"), total": "), total - gradient**2"},
        "Return the parameter first and the total second.": (
            {"return ": "return total, ", "), total": ")"}
        ),
    },
)
def adagrad(param: Tensor, gradient: Tensor, total: Tensor, learning_rate: float) -> tuple:
    total = total + gradient**2
    return param - learning_rate * gradient / T.sqrt(total + 1e-10), total


MINUS_EPS = {"log_var, eps)": "log_var, -eps)"}  # The noise is symmetric.
# Step 2 of the lesson's derivation: log q(z|x) - log p(z) at the drawn code.
DRAWN_KL = {"kl_from_prior(mu, log_var)": "T.sum(z**2 - eps**2 - log_var, axis=1) / 2"}


def _bound_inputs(rng: np.random.Generator) -> tuple:
    def network(n_in: int, n_out: int) -> Callable:
        to_mu, to_log_var = rng.normal(0, 0.4, (2, n_in, n_out))

        def apply(x: Any) -> tuple:
            dot = np.dot if isinstance(x, np.ndarray) else T.dot
            return dot(x, to_mu), dot(x, to_log_var)

        return apply

    return rng.normal(size=(7, 4)), rng.normal(size=(7, 2)), network(4, 2), network(2, 4)


@exercise(
    inputs=_bound_inputs,
    gradients=True,
    also_right=[MINUS_EPS, DRAWN_KL, MINUS_EPS | DRAWN_KL],
    hints=[
        "Follow a point through the model: encode `x`, draw `z`, decode `z`, then score.",
        "There are two Gaussians, so give them different names. The encoder's goes into "
        "`reparameterise` and `kl_from_prior`. The decoder's goes into `gaussian_log_density`.",
    ],
    mistakes={
        "The sign is flipped. That is the cost; the bound is reconstruction minus KL.": (
            {"return ": "return -", ") - ": ") + "}
        ),
        "You added the KL term. It is a price, so subtract it.": {") - ": ") + "},
        "The log-density is a reward already. It needs no minus sign.": {"return ": "return -"},
        "The KL term is missing.": {") - ": ") - 0 * "},
        "Return one value for each row. We take the mean later.": (
            {
                "return ": "return T.mean(",
                "kl_from_prior(mu, log_var)": "kl_from_prior(mu, log_var))",
            }
        ),
        "Return one value for each row, not their sum.": (
            {
                "return ": "return T.sum(",
                "kl_from_prior(mu, log_var)": "kl_from_prior(mu, log_var))",
            }
        ),
        "You decoded `mu`. Decode a draw, made with `eps`, or this is not a bound.": (
            {"decoder(z)": "decoder(mu)"}
        ),
        "You decoded `eps`, which knows nothing about `x`. Turn it into `z` first.": (
            {"decoder(z)": "decoder(eps)"}
        ),
        "You scaled the noise by the variance. Use the standard deviation.": (
            {"reparameterise(mu, ": "reparameterise(mu, 2 * "}
        ),
        "The KL term got the decoder's Gaussian. Did it overwrite `mu` and `log_var`?": (
            {"kl_from_prior(mu, log_var)": "kl_from_prior(x_mu, x_log_var)"}
        ),
    },
)
def bound(x: Tensor, eps: Tensor, encoder: Callable, decoder: Callable) -> Tensor:
    mu, log_var = encoder(x)
    z = reparameterise(mu, log_var, eps)
    x_mu, x_log_var = decoder(z)
    return gaussian_log_density(x, x_mu, x_log_var) - kl_from_prior(mu, log_var)
