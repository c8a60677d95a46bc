"""Five parts joined into a VAE, and the bounds on log p(x) that train and score it.

x -> encoder -> posterior -> z -> decoder -> likelihood -> x,   with a prior on z

A conditional model passes rows of `given` to the encoder, the prior and the decoder too.
"""

import inspect
import math
from dataclasses import dataclass
from typing import Any

from .distributions import Distribution, draw, exact_kl, per_row
from .engine import T, Tensor
from .noise import Drawn, Noise
from .parts import Weights

# Each part's weights have this prefix in `vae.params`, and none in the part's own view of them.
PREFIXES = {
    "encoder": "encoder.", "posterior": "encoder.", "decoder": "decoder.", "likelihood": "decoder.",
    "prior": "prior.",
}  # fmt: skip


@dataclass(frozen=True)
class Parts:
    """The whole VAE as Theano expressions. It holds no weights: each method is given them."""

    encoder: Any
    posterior: Any
    decoder: Any
    likelihood: Any
    prior: Any

    def q(
        self, w: Weights, x: Tensor, given: Tensor = None, noise: Any = None, copies: int = 1
    ) -> Distribution:
        """q(z|x), for the batch repeated `copies` times. The encoder runs only once."""
        if hasattr(self.likelihood, "inputs"):
            x = self.likelihood.inputs(x)
        h = self._network("encoder", w, x, given, noise)
        return self.posterior(view(w, "posterior"), repeated(h, copies))

    def p_z(self, w: Weights, given: Tensor = None) -> Distribution:
        """p(z)"""
        return self.prior(view(w, "prior"), given)

    def p_x(self, w: Weights, z: Tensor, given: Tensor = None, noise: Any = None) -> Distribution:
        """p(x|z)"""
        return self.likelihood(view(w, "likelihood"), self._network("decoder", w, z, given, noise))

    def log_density(
        self, w: Weights, x: Tensor, z: Tensor, given: Tensor = None, noise: Any = None
    ) -> Tensor:
        """log p(x|z) for each row."""
        return counted(w, self.p_x(w, z, given, noise).log_prob(x))

    def terms(
        self, w: Weights, x: Tensor, q: Distribution, noise: Any, given: Tensor, *, exact: bool
    ) -> tuple[Tensor, Tensor]:
        """log p(x|z) and log q(z|x) - log p(z), at one draw of z for each row.

        The mean of the second is the KL divergence. With `exact`, a closed form takes its place.
        """
        z, log_q = draw(q, noise)
        prior = self.p_z(w, given)
        kl = exact_kl(q, prior) if exact else None
        if kl is None:
            kl = log_q - per_row(prior.log_prob(z))
        return self.log_density(w, x, z, given, noise), kl

    def bound(self, w: Weights, x: Tensor, eps: Any, given: Tensor = None) -> tuple[Tensor, Tensor]:
        """The two terms of the bound for each row: log p(x) >= E[reconstruction - kl].

        `eps` is standard normal noise, or a `Noise` for the parts to draw from.
        """
        noise = eps if isinstance(eps, Noise) else Drawn(eps)
        return self.terms(w, x, self.q(w, x, given, noise), noise, given, exact=True)

    def draws(
        self, w: Weights, x: Tensor, noise: Noise, samples: int, given: Tensor = None
    ) -> list[Tensor]:
        """Both terms at several draws for each row, with the shape (samples, rows)."""
        q = self.q(w, x, given, noise, samples)
        x, given = repeated(x, samples), repeated(given, samples)
        terms = self.terms(w, x, q, noise.of("latent", samples), given, exact=False)
        return [term.reshape((samples, -1)) for term in terms]

    def _network(self, role: str, w: Weights, h: Tensor, given: Tensor, noise: Any) -> Tensor:
        """The encoder's or the decoder's output. One that takes `noise` gets it in training."""
        network = getattr(self, role)
        if given is not None:
            h = T.concatenate([h, given], axis=1)
        if "noise" in inspect.signature(network).parameters:
            training = noise is not None and noise.training
            return network(view(w, role), h, noise=noise.of(role) if training else None)
        return network(view(w, role), h)


def importance_bound(log_weights: Tensor, samples: int) -> Tensor:
    """The log of the mean of p(x, z) / q(z|x) (Burda, Grosse and Salakhutdinov, 2015)."""
    return T.logsumexp(log_weights, axis=0) - math.log(samples)


def counted(w: Weights, log_prob: Tensor) -> Tensor:
    """Add up each row's cells, but for columns that were constant in training."""
    return per_row(log_prob * w["varies"] if "varies" in w and log_prob.ndim > 1 else log_prob)


def view(w: Weights, role: str) -> Weights:
    """A part's weights under its own names, and the model's constants, such as "log_floor"."""
    prefix = PREFIXES[role]
    own = {name.removeprefix(prefix): v for name, v in w.items() if name.startswith(prefix)}
    return {name: value for name, value in w.items() if "." not in name} | own


def repeated(rows: Tensor, copies: int) -> Tensor:
    """The whole batch, one copy after another."""
    return rows if copies == 1 or rows is None else T.tile(rows, (copies, 1))
