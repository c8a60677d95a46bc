"""The VAE that users hold: its weights, its units, and what can be asked of it."""

import copy
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from . import queries
from .datasets import checks
from .datasets.scaling import Scaling
from .layers import ACTIVATIONS, glorot
from .networks import Networks

Seed = int | np.random.Generator | None
MAX_LAYERS, MAX_WEIGHTS = 32, 100_000_000


@dataclass
class Progress:
    """How far training has come, which is all that a later `fit` needs to continue."""

    epochs: int = 0
    optimizer: str = "adam"
    steps: int = 0  # Taken with this optimiser.
    memory: dict[str, np.ndarray] = field(default_factory=dict)


class VAE:
    """A variational autoencoder. Rows are examples, and all values are in the data's own units.

    `hidden` has the encoder's widths and `activation` one name, or one a layer; the decoder
    mirrors both. A Gaussian decoder's `variance` is "learned" as a function of the code, or is
    one number a "column", or one "shared" by all. The first `fit` measures the columns, to
    `scale` them and to set a `variance_floor` that matches how finely they were recorded.
    """

    def __init__(
        self,
        n_features: int,
        n_latent: int,
        hidden: Sequence[int] | None = None,
        *,
        activation: str | Sequence[str] = "tanh",
        likelihood: str = "gaussian",
        variance: str = "learned",
        scale: bool = True,
        variance_floor: bool = True,
        initial_log_var: float = -4.0,
        dtype: str = "float32",
        seed: Seed = None,
    ) -> None:
        self.n_features = checks.whole("n_features", n_features)
        self.n_latent = checks.whole("n_latent", n_latent)
        if hidden is None:
            hidden = (min(max(16, 2 * n_features), 256),) * 2
        if np.ndim(hidden) != 1 or len(hidden) > MAX_LAYERS:
            raise ValueError(f"hidden must be a tuple of up to {MAX_LAYERS} widths, like (16, 16).")
        self.hidden = tuple(checks.whole("Each hidden width", width) for width in hidden)
        names: list = list(activation) if np.ndim(activation) else [activation] * len(hidden)
        if len(names) != len(hidden):
            raise ValueError(f"There are {len(hidden)} hidden layers but {len(names)} activations.")
        self.networks = Networks(
            tuple(checks.choice("activation", name, ACTIVATIONS) for name in names),
            checks.choice("likelihood", likelihood, ("gaussian", "bernoulli")),
            checks.choice("variance", variance, ("learned", "column", "shared")),
        )
        self.shapes = self.networks.shapes(self.n_features, self.n_latent, self.hidden)
        self.n_weights = sum(map(math.prod, self.shapes.values()))
        if self.n_weights > MAX_WEIGHTS:
            raise ValueError(f"That is {self.n_weights:,} weights; the limit is {MAX_WEIGHTS:,}.")
        self.scale, self.variance_floor = bool(scale), bool(variance_floor)
        self.initial_log_var = float(initial_log_var)
        if not abs(self.initial_log_var) <= 20:
            raise ValueError(f"initial_log_var must be from -20 to 20, not {initial_log_var}.")
        self.dtype = checks.choice("dtype", dtype, ("float32", "float64"))
        self.params = self.new_params(checks.generator(seed))
        self.scaling = Scaling.none(self.n_features)
        self.columns: tuple[str, ...] | None = None
        self.progress = Progress()

    def new_params(self, rng: Any) -> dict[str, np.ndarray]:
        """Starting weights. Small variances at the start make the decoder rely on the code."""
        params = {}
        for name, shape in self.shapes.items():
            bias = self.initial_log_var if "log_var" in name else 0.0
            values = glorot(shape[0], shape[1], rng) if len(shape) == 2 else np.full(shape, bias)
            params[name] = values.astype(self.dtype)
        if self.likelihood == "gaussian" and not {"tanh", "sigmoid"} & {*self.networks.activations}:
            params["encoder.log_var.W"] /= 100  # Nothing else keeps an outlier's variance finite.
        return params

    @property
    def likelihood(self) -> str:
        return self.networks.likelihood

    @property
    def weights(self) -> dict[str, np.ndarray]:
        """Everything that the graph takes from this model: `params` and the variance floor."""
        return self.params | {"log_floor": self.scaling.log_floor.astype(self.dtype)}

    def check(self, x: Any) -> np.ndarray:
        """`x` as a matrix, or a ValueError that says why this model cannot take it."""
        bernoulli = self.likelihood == "bernoulli"
        return checks.rows("x", x, self.n_features, self.columns, bernoulli=bernoulli)

    def prepare(self, x: Any) -> np.ndarray:
        """`x`, checked and in the model's units."""
        return self.scaling.to_model(self.check(x), self.dtype)

    def encode(self, x: Any) -> tuple[np.ndarray, np.ndarray]:
        """The mean and standard deviation of q(z|x)."""
        mu, sd = self._ask("posterior", self.prepare(x))
        return mu, sd

    def decode(self, z: Any) -> np.ndarray:
        """The mean of p(x|z)."""
        return self._ask("mean", checks.rows("z", z, self.n_latent))[0]

    def observation(self, z: Any) -> tuple[np.ndarray, np.ndarray]:
        """The mean and standard deviation of p(x|z)."""
        mean, sd = self._ask("observation", checks.rows("z", z, self.n_latent))
        return mean, sd

    def reconstruct(self, x: Any) -> np.ndarray:
        """The decoder's mean at the posterior's mean."""
        return self.decode(self.encode(x)[0])

    def sample(self, n: int, *, seed: Seed = None) -> np.ndarray:
        """New rows: a code from the prior, then a draw from p(x|z), noise and all."""
        rng = checks.generator(seed)
        z = rng.standard_normal((checks.whole("n", n), self.n_latent))
        return self._ask("sample", z, rng)[0]

    def copy(self) -> "VAE":
        return copy.deepcopy(self)

    def _ask(self, question: str, rows: np.ndarray, rng: Any = None) -> list[np.ndarray]:
        return queries.ask(question, self.networks, self.weights, rows, self.scaling, rng)

    def __repr__(self) -> str:
        sizes = f"n_features={self.n_features}, n_latent={self.n_latent}, hidden={self.hidden}"
        return f"VAE({sizes}, likelihood={self.likelihood!r})"
