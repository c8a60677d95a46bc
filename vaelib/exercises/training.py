"""Lesson 3: a gradient step, Adagrad and the bound."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..distributions import gaussian_log_density, kl_from_prior, reparameterise
from ..engine import T, Tensor
from . import exercise

UPHILL = "That step goes uphill. The gradient points towards a higher cost, so subtract it."


@exercise(
    inputs=lambda rng: (*rng.normal(size=(2, 5, 3)), rng.uniform(0.1, 0.5)),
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
def gradient_step(param: Tensor, gradient: Tensor, learning_rate: float) -> Tensor:
    return param - learning_rate * gradient


def _adagrad_inputs(rng: np.random.Generator) -> tuple:
    param, gradient = rng.normal(size=(2, 5, 3))
    total = rng.uniform(0.5, 3, (5, 3))
    gradient[0, 0] = total[0, 0] = 0  # A weight that has never had a gradient.
    return param, gradient, total, rng.uniform(0.1, 0.5)


def _adagrad_with(
    grow: Callable = lambda total, g: total + g**2,
    size: Callable = lambda old, new: np.sqrt(new + 1e-10),
) -> Callable:
    """Adagrad with another way to grow the total, or to size the step from it."""

    def update(param: np.ndarray, g: np.ndarray, total: np.ndarray, rate: float) -> tuple:
        return param - rate * g / size(total, grow(total, g)), grow(total, g)

    return update


@exercise(
    inputs=_adagrad_inputs,
    symbolic=True,
    hints=[
        "Work out the new total first, because the step uses it.",
        "Everything is entry by entry: there is no `sum` here.",
        "The step is `learning_rate * gradient / T.sqrt(new_total + 1e-10)`.",
    ],
    mistakes={
        UPHILL: _adagrad_with(size=lambda old, new: -np.sqrt(new + 1e-10)),
        "You divided by the total. Divide by its square root.": (
            _adagrad_with(size=lambda old, new: new + 1e-10)
        ),
        "You divided by the old total. Add this gradient's square to it first.": (
            _adagrad_with(size=lambda old, new: np.sqrt(old + 1e-10))
        ),
        "A weight that has had no gradient yet gets 0 / 0. Add `1e-10` under the root.": (
            _adagrad_with(size=lambda old, new: np.sqrt(new))
        ),
        "Square the gradient before adding it, so that the total only grows.": (
            _adagrad_with(grow=lambda total, g: total + g)
        ),
        "Your total forgets the past. Add the new square to the old `total`.": (
            _adagrad_with(grow=lambda total, g: g**2)
        ),
        "Each entry keeps its own total, so do not sum the squares across entries.": (
            _adagrad_with(grow=lambda total, g: total + np.sum(g**2))
        ),
        "The step is right, but you returned the old total. Return the new one.": (
            lambda param, g, total, rate: (_adagrad_with()(param, g, total, rate)[0], total)
        ),
        "Both values are right. Return the parameter first and the total second.": (
            lambda *args: _adagrad_with()(*args)[::-1]
        ),
    },
)
def adagrad(param: Tensor, gradient: Tensor, total: Tensor, learning_rate: float) -> tuple:
    total = total + gradient**2
    return param - learning_rate * gradient / T.sqrt(total + 1e-10), total


def _bound_inputs(rng: np.random.Generator) -> tuple:
    def network(n_in: int, n_out: int) -> Callable:
        to_mu, to_log_var = rng.normal(0, 0.4, (2, n_in, n_out))

        def apply(x: Any) -> tuple:
            dot = np.dot if isinstance(x, np.ndarray) else T.dot
            return dot(x, to_mu), dot(x, to_log_var)

        return apply

    return rng.normal(size=(7, 4)), rng.normal(size=(7, 2)), network(4, 2), network(2, 4)


def _bound_with(
    combine: Callable = lambda reconstruction, kl: reconstruction - kl,
    draw: Callable = reparameterise,
) -> Callable:
    """The bound with another way to combine its terms, or to draw the code."""

    def wrong(x: Tensor, eps: Tensor, encoder: Callable, decoder: Callable) -> Tensor:
        mu, log_var = encoder(x)
        reconstruction = gaussian_log_density(x, *decoder(draw(mu, log_var, eps)))
        return combine(reconstruction, kl_from_prior(mu, log_var))

    return wrong


def _kl_of_the_decoder(x: Tensor, eps: Tensor, encoder: Callable, decoder: Callable) -> Tensor:
    mu, log_var = encoder(x)
    mu, log_var = decoder(reparameterise(mu, log_var, eps))
    return gaussian_log_density(x, mu, log_var) - kl_from_prior(mu, log_var)


def _bound_with_drawn_kl(x: Tensor, eps: Tensor, encoder: Callable, decoder: Callable) -> Tensor:
    """Step 2 of the lesson's derivation: log p(x|z) + log p(z) - log q(z|x) at the drawn code."""
    mu, log_var = encoder(x)
    z = reparameterise(mu, log_var, eps)
    kl = gaussian_log_density(z, mu, log_var) - gaussian_log_density(z, 0 * mu, 0 * log_var)
    return gaussian_log_density(x, *decoder(z)) - kl


@exercise(
    inputs=_bound_inputs,
    symbolic=True,
    also_right=[
        _bound_with(draw=lambda mu, log_var, eps: reparameterise(mu, log_var, -eps)),
        _bound_with_drawn_kl,
        lambda x, eps, *networks: _bound_with_drawn_kl(x, -eps, *networks),
    ],
    hints=[
        "Follow a point through the model: encode `x`, draw `z`, decode `z`, then score.",
        "There are two Gaussians, so give them different names. The encoder's goes into "
        "`reparameterise` and `kl_from_prior`. The decoder's goes into `gaussian_log_density`.",
    ],
    mistakes={
        "The sign is flipped. That is the cost; the bound is reconstruction minus KL.": (
            _bound_with(lambda reconstruction, kl: kl - reconstruction)
        ),
        "You added the KL term. It is a price, so subtract it.": (
            _bound_with(lambda reconstruction, kl: reconstruction + kl)
        ),
        "The log-density is a reward already. It needs no minus sign.": (
            _bound_with(lambda reconstruction, kl: -reconstruction - kl)
        ),
        "The KL term is missing.": _bound_with(lambda reconstruction, kl: reconstruction),
        "Return one value for each row. We take the mean later.": (
            _bound_with(lambda reconstruction, kl: T.mean(reconstruction - kl))
        ),
        "Return one value for each row, not their sum.": (
            _bound_with(lambda reconstruction, kl: T.sum(reconstruction - kl))
        ),
        "You decoded `mu`. Decode a draw, made with `eps`, or this is not a bound.": (
            _bound_with(draw=lambda mu, log_var, eps: mu)
        ),
        "You decoded `eps`, which knows nothing about `x`. Turn it into `z` first.": (
            _bound_with(draw=lambda mu, log_var, eps: eps)
        ),
        "You scaled the noise by the variance. Use the standard deviation.": (
            _bound_with(draw=lambda mu, log_var, eps: reparameterise(mu, 2 * log_var, eps))
        ),
        "The KL term got the decoder's Gaussian. Did it overwrite `mu` and `log_var`?": (
            _kl_of_the_decoder
        ),
    },
)
def bound(x: Tensor, eps: Tensor, encoder: Callable, decoder: Callable) -> Tensor:
    mu, log_var = encoder(x)
    z = reparameterise(mu, log_var, eps)
    x_mu, x_log_var = decoder(z)
    return gaussian_log_density(x, x_mu, x_log_var) - kl_from_prior(mu, log_var)
