"""The encoder, the decoder and the bound: the whole VAE as Theano expressions."""

from dataclasses import dataclass
from itertools import pairwise

from .distributions import (
    bernoulli_log_density,
    gaussian_log_density,
    kl_from_prior,
    reparameterise,
)
from .engine import Tensor, symbol
from .layers import dense, softplus

Weights = dict[str, Tensor]


@dataclass(frozen=True)
class Networks:
    """The form of a VAE. It holds no weights and no widths, so one graph serves every size."""

    activations: tuple[str, ...]  # One for each hidden layer; the decoder mirrors the encoder.
    likelihood: str
    variance: str

    def posterior(self, w: Weights, x: Tensor) -> tuple[Tensor, Tensor]:
        """The mean and log-variance of q(z|x)."""
        h = _hidden(w, "encoder", x, self.activations)
        return _layer(w, "encoder.mu", h), _layer(w, "encoder.log_var", h)

    def observation(self, w: Weights, z: Tensor) -> tuple[Tensor, ...]:
        """The parameters of p(x|z): a mean and log-variance, or the logits alone."""
        h = _hidden(w, "decoder", z, self.activations[::-1])
        if self.likelihood == "bernoulli":
            return (_layer(w, "decoder.logits", h),)
        if self.variance == "learned":
            log_var = _layer(w, "decoder.log_var", h)
        else:
            log_var = w["decoder.log_var.b"]
        # Add the floor to the variance: this is log(exp(log_var) + exp(log_floor)).
        return _layer(w, "decoder.mu", h), log_var + softplus(w["log_floor"] - log_var)

    def log_density(self, w: Weights, x: Tensor, z: Tensor) -> Tensor:
        """log p(x|z) for each row."""
        if self.likelihood == "bernoulli":
            return bernoulli_log_density(x, *self.observation(w, z))
        return gaussian_log_density(x, *self.observation(w, z))

    def bound(self, w: Weights, x: Tensor, eps: Tensor) -> tuple[Tensor, Tensor]:
        """The two terms of the bound for each row: log p(x) >= E[reconstruction] - kl."""
        mu, log_var = self.posterior(w, x)
        z = reparameterise(mu, log_var, eps)
        return self.log_density(w, x, z), kl_from_prior(mu, log_var)

    def shapes(self, n_features: int, n_latent: int, hidden: tuple[int, ...]) -> dict[str, tuple]:
        """The name and shape of every trained weight."""
        if self.likelihood == "bernoulli":
            heads = ["logits"]
        else:
            heads = ["mu", "log_var"] if self.variance == "learned" else ["mu"]
        shapes = _shapes("encoder", (n_features, *hidden), ["mu", "log_var"], n_latent)
        shapes |= _shapes("decoder", (n_latent, *hidden[::-1]), heads, n_features)
        if heads == ["mu"]:
            shapes["decoder.log_var.b"] = (n_features,) if self.variance == "column" else ()
        return shapes

    def symbols(self, dtype: str) -> Weights:
        """A graph input for every trained weight, and for the variance floor."""
        shapes = self.shapes(1, 1, (1,) * len(self.activations)) | {"log_floor": (1,)}
        return {name: symbol(name, len(shape), dtype) for name, shape in shapes.items()}


def _layer(w: Weights, name: str, h: Tensor, activation: str = "linear") -> Tensor:
    return dense(h, w[f"{name}.W"], w[f"{name}.b"], activation)


def _hidden(w: Weights, network: str, h: Tensor, activations: tuple[str, ...]) -> Tensor:
    for i, activation in enumerate(activations):
        h = _layer(w, f"{network}.{i}", h, activation)
    return h


def _shapes(
    network: str, widths: tuple[int, ...], heads: list[str], n_out: int
) -> dict[str, tuple]:
    layers = [*enumerate(pairwise(widths)), *((head, (widths[-1], n_out)) for head in heads)]
    shapes: dict[str, tuple] = {}
    for name, shape in layers:
        shapes |= {f"{network}.{name}.W": shape, f"{network}.{name}.b": shape[1:]}
    return shapes
