"""The VAE that users hold: its parts, its weights, its units, and what can be asked of it."""

import copy
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from . import images, parts, queries
from .datasets import checks
from .datasets.scaling import Scaling
from .objectives import PREFIXES, Parts
from .parts import Part

if TYPE_CHECKING:
    from .tabular import TableVAE

Seed = int | np.random.Generator | None
Rows = dict[str, np.ndarray]  # Arrays with equally many rows, in the model's units.


@dataclass
class TrainingState:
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

    `likelihood` is "gaussian", "bernoulli" or "pixels", and `prior` is "standard" or "mixture".
    They, the `posterior`, the `encoder` and the `decoder` also take a part: see docs/changing.md.
    With `n_given` columns the model is conditional, and is passed `given=` with every question.
    """

    def __init__(
        self,
        n_features: int,
        n_latent: int,
        hidden: Sequence[int] | None = None,
        *,
        activation: str | Sequence[str] = "tanh",
        likelihood: str | Part = "gaussian",
        variance: str = "learned",
        prior: str | Part = "standard",
        posterior: Part | None = None,
        encoder: Part | None = None,
        decoder: Part | None = None,
        n_given: int = 0,
        scale: bool = True,
        variance_floor: bool = True,
        initial_log_var: float = -4.0,
        dtype: str = "float32",
        seed: Seed = None,
    ) -> None:
        self.n_features = checks.whole("n_features", n_features)
        self.n_latent = checks.whole("n_latent", n_latent)
        self.n_given = checks.whole("n_given", n_given, 0)
        self.scale, self.variance_floor = bool(scale), bool(variance_floor)
        self.dtype = checks.choice("dtype", dtype, ("float32", "float64"))
        if not abs(log_var := float(initial_log_var)) <= 20:
            raise ValueError(f"initial_log_var must be from -20 to 20, not {initial_log_var}.")

        widths: Any = (min(max(16, 2 * n_features), 256),) * 2 if hidden is None else hidden
        dense = parts.Dense(widths, activation)
        self.hidden = dense.hidden
        likelihood = _part(
            "likelihood",
            likelihood,
            gaussian=parts.GaussianLikelihood(variance, log_var),
            bernoulli=parts.BernoulliLikelihood(),
            pixels=images.PixelLikelihood(),
        )
        self.continuous = bool(getattr(likelihood, "continuous", False))
        # Without a bounded layer, nothing else keeps an outlier's variance finite.
        gain = 0.01 if self.continuous and not {"tanh", "sigmoid"} & {*dense.activation} else 1.0
        self.networks = Parts(
            _part("encoder", encoder or dense),
            _part("posterior", posterior or parts.GaussianPosterior(log_var, gain)),
            _part("decoder", decoder or parts.Dense(dense.hidden[::-1], dense.activation[::-1])),
            likelihood,
            _part("prior", prior, standard=parts.StandardPrior(), mixture=parts.MixturePrior()),
        )
        self._ends = self._join()
        # The widths by which a graph's noise is drawn.
        self.sizes = {"features": self.n_features, "latent": self.n_latent}
        self.sizes |= {role: self._ends[role][1] for role in ("encoder", "decoder")}

        self.params = self.new_params(checks.generator(seed))
        self.shapes = {name: param.shape for name, param in self.params.items()}
        self.n_weights = parts.count_weights(self.shapes)
        self.widest = max(self.n_features, *(max(s, default=1) for s in self.shapes.values()), 1)
        self.first_weights: int | None = self.fingerprint()

        # What `fit` will learn of the data, besides the weights.
        self.scaling, self.given_scaling = Scaling.none(n_features), Scaling.none(n_given)
        self.columns: tuple[str, ...] | None = None
        self.given_columns: tuple[str, ...] | None = None
        self.linear_path: dict[str, np.ndarray] = {}  # Unless `fit` has had to add one.
        self.progress = TrainingState()

    @staticmethod
    def for_table(
        table: Any,
        *,
        kinds: Mapping[Any, str] | None = None,
        n_latent: int | None = None,
        hidden: Sequence[int] | None = None,
        seed: Seed = None,
    ) -> "TableVAE":
        """A model that suits a DataFrame's columns, gaps and all. See docs/tables.md.

        `kinds` overrules what it makes of a column: {"name": "number", "category" or "ignore"}.
        """
        from .tabular import Schema, TableVAE

        return TableVAE(Schema.measure(table, kinds or {}), n_latent, hidden, seed)

    def fit_settings(self, n_rows: int) -> dict[str, Any]:
        """Those of `fit`'s defaults that this kind of model sets for itself."""
        return {}

    # Weights

    def _join(self) -> dict[str, tuple[int, int]]:
        """The width of each part's input and output."""
        nets, seen = self.networks, self.n_features
        if hasattr(nets.likelihood, "n_inputs"):
            seen = nets.likelihood.n_inputs(seen)
        for network, width in (nets.encoder, seen), (nets.decoder, self.n_features):
            if hasattr(network, "check_width"):
                network.check_width(width)
        x, z = seen + self.n_given, self.n_latent + self.n_given
        encoded = _n_outputs(nets.encoder, x, self.hidden)
        decoded = _n_outputs(nets.decoder, z, self.hidden[::-1])
        return {
            "encoder": (x, encoded),
            "posterior": (encoded, self.n_latent),
            "decoder": (z, decoded),
            "likelihood": (decoded, self.n_features),
            "prior": (self.n_given, self.n_latent),
        }

    def new_params(self, rng: Any) -> dict[str, np.ndarray]:
        """Starting weights for all the parts."""
        params = {}
        for role, (n_in, n_out) in self._ends.items():
            weights = getattr(self.networks, role).init(n_in, n_out, rng)
            if not isinstance(weights, Mapping):
                raise ValueError(f"The {role}'s init must return a dict of weights, even if empty.")
            for name, value in weights.items():
                if (full := PREFIXES[role] + name) in params:
                    raise ValueError(f"The {role} and its network both have a weight {name!r}.")
                params[full] = np.array(value, self.dtype)
        return params

    def fingerprint(self) -> int:
        return sum(zlib.crc32(np.ascontiguousarray(param)) for param in self.params.values())

    @property
    def untouched(self) -> bool:
        """Whether nobody has trained or set a weight, so that `fit` may choose a better start."""
        return not self.progress.epochs and self.fingerprint() == self.first_weights

    @property
    def weights(self) -> dict[str, np.ndarray]:
        """Everything that the graph takes from this model: `params`, and constants."""
        return self.params | self.scaling.constants(self.dtype) | self.linear_path

    @property
    def form(self) -> queries.Form:
        ranks = [(name, len(shape)) for name, shape in self.shapes.items()]
        ranks += [(name, 1) for name in self.scaling.constants(self.dtype)]
        ranks += [(name, value.ndim) for name, value in self.linear_path.items()]
        return queries.Form(self.networks, tuple(ranks), self.n_given > 0, self.dtype)

    @property
    def likelihood(self) -> str:
        """Its name. A subclass has its own, so it is never taken for one of the library's."""
        part = self.networks.likelihood
        return vars(type(part)).get("name", type(part).__name__)

    # Data

    def check(self, x: Any, *, strict: bool = False) -> np.ndarray:
        """`x` as a matrix, or a ValueError. With `strict`, it must have a true likelihood."""
        rows = checks.rows("x", x, self.n_features, self.columns)
        if hasattr(self.networks.likelihood, "check"):
            self.networks.likelihood.check(rows, strict)
        return rows

    def prepare(self, x: Any) -> np.ndarray:
        """`x`, checked and in the model's units."""
        return self.scaling.to_model(self.check(x), self.dtype, x)

    def with_given(self, given: Any, **rows: np.ndarray) -> Rows:
        """The named rows and, for a conditional model, as many rows of "given"."""
        count = len(next(iter(rows.values())))
        given = checks.given(given, self.n_given, count, self.given_columns)
        if given is None:
            return rows
        given = self.given_scaling.to_model(given, self.dtype)
        return rows | {"given": np.broadcast_to(given, (count, self.n_given))}

    # Questions

    def encode(self, x: Any, *, given: Any = None) -> tuple[np.ndarray, np.ndarray]:
        """The mean and standard deviation of q(z|x)."""
        rows = self.with_given(given, x=self.prepare(x))
        mu, sd = queries.moments(self, rows, 2, width=self.n_latent, dtype=float)
        return mu, sd

    def decode(self, z: Any, *, given: Any = None) -> np.ndarray:
        """The mean of p(x|z)."""
        return queries.moments(self, self._codes(z, given), 1, **self._as_data)[0]

    def observation(self, z: Any, *, given: Any = None) -> tuple[np.ndarray, np.ndarray]:
        """The mean and standard deviation of p(x|z)."""
        mean, sd = queries.moments(self, self._codes(z, given), 2, **self._as_data)
        return mean, sd

    def reconstruct(self, x: Any, *, given: Any = None) -> np.ndarray:
        """The decoder's mean at the posterior's mean, with the columns in the order of `x`."""
        rebuilt = self.decode(self.encode(x, given=given)[0], given=given)
        order = checks.column_order("x", x, self.n_features, self.columns)
        return rebuilt if order is None else rebuilt[:, np.argsort(order)]

    def sample_prior(self, n: int, *, given: Any = None, seed: Seed = None) -> np.ndarray:
        """Codes from p(z)."""
        rows = self.with_given(given, prior=np.empty((checks.whole("n", n), 0)))
        answer = queries.statistics(self.form._replace(dtype="float64"), "prior", ("sample",))
        return queries.ask(self, answer, rows, rng=checks.generator(seed))[0]

    def sample(self, n: int, *, given: Any = None, seed: Seed = None) -> np.ndarray:
        """New rows: a code from the prior, then a draw from p(x|z), noise and all."""
        rng = checks.generator(seed)
        rows = self.with_given(given, z=self.sample_prior(n, given=given, seed=rng))
        answer = queries.statistics(self.form, "z", ("sample",))
        return queries.ask(self, answer, rows, rng=rng, **self._as_data)[0]

    def _codes(self, z: Any, given: Any) -> Rows:
        return self.with_given(given, z=checks.rows("z", z, self.n_latent))

    @property
    def _as_data(self) -> dict[str, Any]:
        # An offset or a unit may need float64. Other data have neither, and images are large.
        units = {"dtype": float, "units": self.scaling} if self.continuous else {}
        return {"width": self.n_features, **units}

    def copy(self) -> "VAE":
        return copy.deepcopy(self)

    def __repr__(self) -> str:
        said = [f"n_features={self.n_features}, n_latent={self.n_latent}, hidden={self.hidden}"]
        said.append(f"likelihood={self.likelihood!r}")
        if self.n_given:
            said.append(f"n_given={self.n_given}")
        for role, part in vars(self.networks).items():
            usual = type(part) in (parts.Dense, parts.GaussianPosterior, parts.StandardPrior)
            if role != "likelihood" and not usual:
                said.append(f"{role}={type(part).__name__}")
        return f"VAE({', '.join(said)})"


def _n_outputs(network: Any, n_in: int, hidden: tuple[int, ...]) -> int:
    """A network that does not state its width ends as wide as the usual one would."""
    return network.n_outputs(n_in) if hasattr(network, "n_outputs") else (n_in, *hidden)[-1]


def require_model(vae: Any, call: str) -> None:
    if not isinstance(vae, VAE):
        raise TypeError(f"Call {call}: the first argument is a {type(vae).__name__}.")


def _part(role: str, part: Any, **named: Any) -> Any:
    """The part that was passed, or the one of these that it names."""
    if named and isinstance(part, str):
        return named[checks.choice(role, part, named)]
    if isinstance(part, type):
        raise ValueError(f"{role} needs a part, not its class: write {role}={part.__name__}().")
    if not callable(part) or not hasattr(part, "init"):
        raise ValueError(
            f"{role} must be a part, with the methods init(n_in, n_out, rng) and __call__(w, h), "
            f"but it is {part!r}."
        )
    return part
