"""A VAE that is probabilistic PCA plus corrections. `fit` falls back on it to keep up with PCA.

Where columns are nearly sums of others, a small step in any weight moves the decoder's mean by
many times the noise, and gradient descent never settles. Here a fixed linear path does the large
part of the work, and the networks add to it in units of what it leaves unexplained.
"""

from dataclasses import dataclass
from typing import Any

from .distributions import Normal
from .engine import T, Tensor
from .objectives import Parts, repeated
from .parts import Weights


def shapes(n_features: int, n_latent: int) -> dict[str, tuple[int, ...]]:
    """The path's constants, which are never trained."""
    return {
        "path:whiten": (n_features, n_features),  # Gives the encoder uncorrelated inputs.
        "path:encode": (n_features, n_latent),
        "path:code_log_var": (n_latent,),
        "path:decode": (n_latent, n_features),
        "path:noise_log_var": (n_features,),
    }


@dataclass(frozen=True)
class AroundPCA(Parts):
    """With both networks' outputs at zero, this is probabilistic PCA and its exact posterior."""

    def q(
        self, w: Weights, x: Tensor, given: Tensor = None, noise: Any = None, copies: int = 1
    ) -> Normal:
        extra = super().q(w, T.dot(x, w["path:whiten"]), given, noise, copies)
        mu = repeated(T.dot(x, w["path:encode"]), copies)
        return _around(mu, w["path:code_log_var"], extra)

    def p_x(self, w: Weights, z: Tensor, given: Tensor = None, noise: Any = None) -> Normal:
        log_var = w["path:noise_log_var"]
        extra = super().p_x(w | {"log_floor": w["log_floor"] - log_var}, z, given, noise)
        return _around(T.dot(z, w["path:decode"]), log_var, extra)


def _around(mu: Tensor, log_var: Tensor, extra: Any) -> Normal:
    """`extra`, measured from `mu` in standard deviations of N(mu, exp(log_var))."""
    return Normal(mu + T.exp(0.5 * log_var) * extra.mu, log_var + extra.log_var)
