"""The probability in a VAE, as Theano expressions. Rows are examples, and densities are in nats."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, Protocol

import numpy as np

from .engine import T, Tensor
from .layers import sigmoid, softplus
from .noise import Noise

LOG_2PI = math.log(2 * math.pi)


def reparameterise(mu: Tensor, log_var: Tensor, eps: Tensor) -> Tensor:
    """Turn standard normal noise into a draw from N(mu, exp(log_var)) that has a gradient."""
    return mu + T.exp(0.5 * log_var) * eps


def kl_from_prior(mu: Tensor, log_var: Tensor) -> Tensor:
    """KL(N(mu, exp(log_var)) || N(0, I)), in closed form."""
    return 0.5 * T.sum(T.square(mu) + T.exp(log_var) - 1 - log_var, axis=1)


def gaussian_log_density(x: Tensor, mu: Tensor, log_var: Tensor) -> Tensor:
    """log N(x; mu, exp(log_var)), with independent columns."""
    return T.sum(Normal(mu, log_var).log_prob(x), axis=1)


def bernoulli_log_density(x: Tensor, logits: Tensor) -> Tensor:
    """log p(x) for independent columns that are each 1 with probability sigmoid(logits)."""
    return per_row(Bernoulli(logits).log_prob(x))


def per_row(log_prob: Tensor) -> Tensor:
    """Add up each row's cells, unless the density is joint and has one value a row already."""
    return T.sum(log_prob, axis=1) if log_prob.ndim > 1 else log_prob


class Distribution(Protocol):
    """One distribution for each row. It may also have `mean()` and `sd()`, which are otherwise
    estimated from samples. A posterior may have `draw(noise)` in place of both of these."""

    def log_prob(self, x: Tensor) -> Tensor:
        """One value a cell, so that a mask can leave cells out; or one a row, if it is joint."""

    def sample(self, noise: Noise) -> Tensor: ...


@dataclass(eq=False)
class Normal:
    mu: Tensor
    log_var: Tensor

    def log_prob(self, x: Tensor) -> Tensor:
        return -0.5 * (LOG_2PI + self.log_var + T.square(x - self.mu) * T.exp(-self.log_var))

    def sample(self, noise: Noise) -> Tensor:
        return reparameterise(self.mu, self.log_var, noise.standard_normal())

    def mean(self) -> Tensor:
        return self.mu

    def sd(self) -> Tensor:
        return T.exp(0.5 * self.log_var)


class StandardNormal:
    def log_prob(self, x: Tensor) -> Tensor:
        return -0.5 * (LOG_2PI + T.square(x))

    def sample(self, noise: Noise) -> Tensor:
        return noise.standard_normal()


@dataclass(eq=False)
class Bernoulli:
    logits: Tensor

    def log_prob(self, x: Tensor) -> Tensor:
        """x log p + (1 - x) log(1 - p) for p = sigmoid(logits), without ever forming p."""
        return x * self.logits - softplus(self.logits)

    def sample(self, noise: Noise) -> Tensor:
        return noise.random() < self.mean()

    def mean(self) -> Tensor:
        return sigmoid(self.logits)

    def sd(self) -> Tensor:
        return T.sqrt(self.mean() * (1 - self.mean()))


def one_hot(x: Tensor, classes: int) -> Tensor:
    """Class numbers as zeros and ones, along a new last axis."""
    return T.eq(T.shape_padright(x), np.arange(classes, dtype=np.float32)).astype("float32")


@dataclass(eq=False)
class Categorical:
    """Each cell is one of the numbers 0, 1, ..., classes - 1."""

    logits: Tensor  # (rows, columns, classes)
    classes: int

    def log_prob(self, x: Tensor) -> Tensor:
        chosen = T.sum(one_hot(x, self.classes) * self.logits, axis=-1)
        return chosen - T.logsumexp(self.logits, axis=-1)

    def sample(self, noise: Noise) -> Tensor:
        """The largest of the logits plus Gumbel noise."""
        return T.argmax(self.logits + noise.gumbel(size=(noise.cells, self.classes)), axis=-1)

    def mean(self) -> Tensor:
        return self._average(np.arange(self.classes))

    def sd(self) -> Tensor:
        return T.sqrt(self._average(T.square(np.arange(self.classes) - self.mean()[:, :, None])))

    def _average(self, values: Tensor) -> Tensor:
        log_p = self.logits - T.logsumexp(self.logits, axis=-1, keepdims=True)
        return T.sum(T.exp(log_p) * values, axis=-1)


@dataclass(eq=False)
class Mixture:
    """A weighted sum of Gaussians with independent columns, the same for every row."""

    logits: Tensor  # (components,)
    mu: Tensor  # (columns, components)
    log_var: Tensor
    components: int

    def log_prob(self, x: Tensor) -> Tensor:
        # With the square multiplied out, two products score every row under every component.
        at_zero, slope, curve = polynomial(Normal(self.mu, self.log_var))
        each = T.sum(at_zero, axis=0) + T.dot(x, slope) + T.dot(T.square(x), curve)
        return T.logsumexp(each + self.logits, axis=1) - T.logsumexp(self.logits, axis=0)

    def sample(self, noise: Noise) -> Tensor:
        chosen = T.argmax(self.logits + noise.gumbel(size=(self.components,)), axis=1)
        picks = one_hot(chosen, self.components)
        return Normal(T.dot(picks, self.mu.T), T.dot(picks, self.log_var.T)).sample(noise)


@dataclass(eq=False)
class Columns:
    """Independent distributions side by side, each with the number of columns that it takes."""

    distributions: Sequence[Any]
    widths: Sequence[int]

    def __post_init__(self) -> None:
        if not all(hasattr(d, "mean") for d in self.distributions):
            vars(self)["mean"] = None  # It is then estimated from samples.

    def log_prob(self, x: Tensor) -> Tensor:
        pieces = zip(self.distributions, self.widths, accumulate(self.widths), strict=True)
        return T.concatenate([d.log_prob(x[:, end - n : end]) for d, n, end in pieces], axis=1)

    def sample(self, noise: Noise) -> Tensor:
        pieces = zip(self.distributions, self.widths, strict=True)
        return T.concatenate([d.sample(noise.of(n)) for d, n in pieces], axis=1)

    def mean(self) -> Tensor:
        return T.concatenate([d.mean() for d in self.distributions], axis=1)


# Closed forms. They hold for these very classes, since a subclass may have changed the density.


def draw(q: Any, noise: Noise) -> tuple[Tensor, Tensor]:
    """A sample, and its log-density for each row."""
    if hasattr(q, "draw"):  # A flow knows the density of its own draws, if of no other point.
        z, log_q = q.draw(noise)
    elif type(q) is Normal:  # In terms of eps, which avoids the rounding in z - mu.
        eps = noise.standard_normal()
        z = reparameterise(q.mu, q.log_var, eps)
        log_q = StandardNormal().log_prob(eps) - 0.5 * q.log_var
    else:
        z = q.sample(noise)
        log_q = q.log_prob(z)
    return z, per_row(log_q)


def exact_kl(q: Distribution, p: Distribution) -> Tensor | None:
    """KL(q || p) for each row, where it has a closed form."""
    if type(q) is Normal and type(p) is StandardNormal:
        return kl_from_prior(q.mu, q.log_var)
    return None


def polynomial(d: Distribution) -> list[Tensor]:
    """The coefficients of 1, x and x² in each cell's log_prob, if it has that form."""
    if type(d) is Normal:
        precision = T.exp(-d.log_var)
        return [d.log_prob(0), d.mu * precision, -0.5 * precision]
    if type(d) is Bernoulli:
        return [d.log_prob(0), d.logits]
    return []
