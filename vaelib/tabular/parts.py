"""The parts of a table's VAE, and the objective that teaches it to cope with gaps."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..distributions import StandardNormal
from ..engine import T, Tensor, stop_gradient
from ..layers import softplus
from ..noise import Noise
from ..objectives import Parts, importance_bound, repeated, view
from ..parts import Dense, Weights, layer, new_layers

LEAST_SCALE = 1e-3
HIDDEN_NUMBERS, HIDDEN_CATEGORIES = 0.3, 0.6  # Training hides up to these shares of a row's cells,
HIDDEN_WEIGHT = 0.5  # and spends this much of its effort on predicting them too.
PRACTICE_WEIGHT = 0.03  # What the decoder learns from a row with hidden numbers, in a full table.
ENCODER_WEIGHT = 5.0  # On the encoder's gradient, which thus feels a fifth of the weight decay.
GUESSER = Dense((64, 64), "silu")  # A change to it, or to its bins, needs a new file format.


@dataclass(frozen=True)
class Shortcut(Dense):
    """Dense layers with their input beside their output, so what is linear needs no layer."""

    def n_outputs(self, n_in: int) -> int:
        return n_in + sum(self.hidden[-1:])

    def __call__(self, w: Weights, h: Tensor) -> Tensor:
        return T.concatenate([h, super().__call__(w, h)], axis=1) if self.hidden else h


@dataclass(eq=False)
class Leaning:
    """A Gaussian in which the noise of the first few latents also moves the later ones."""

    mu: Tensor
    log_sd: Tensor
    lean: Tensor  # (rows, latents * few): a strictly lower triangle's first columns.
    shape: tuple[int, int]

    def draw(self, noise: Any) -> tuple[Tensor, Tensor]:
        eps = noise.standard_normal()
        moved = T.sum(self.triangle() * eps[:, None, : self.shape[1]], axis=2)
        z = self.mu + T.exp(self.log_sd) * (eps + moved)
        return z, StandardNormal().log_prob(eps) - self.log_sd

    def triangle(self) -> Tensor:
        return self.lean.reshape((-1, *self.shape))

    def mean(self) -> Tensor:
        return self.mu

    def sd(self) -> Tensor:
        return T.exp(self.log_sd) * T.sqrt(1 + T.sum(T.square(self.triangle()), axis=2))

    def pulled(self, factor: Tensor) -> "Leaning":
        """The same distribution, through which each row's gradient grows by a factor."""
        pairs = ((v, stop_gradient(v)) for v in (self.mu, self.log_sd, self.lean))
        return Leaning(*(still + factor * (v - still) for v, still in pairs), self.shape)  # type: ignore[call-arg]

    def repeated(self, copies: int) -> "Leaning":
        tiled = (repeated(v, copies) for v in (self.mu, self.log_sd, self.lean))
        return Leaning(*tiled, self.shape)  # type: ignore[call-arg]


@dataclass(frozen=True)
class LeaningPosterior:
    """A gap leaves the code unsure along some slanted line, which independent latents miss."""

    latents: int
    few: int

    def init(self, n_in: int, n_out: int, rng: Any) -> Weights:
        w = new_layers(rng, mu=(n_in, n_out), log_var=(n_in, n_out), lean=(n_in, n_out * self.few))
        w["log_var.W"] *= 0
        w["lean.W"] *= 0
        w["log_var.b"] -= 3
        return w

    def __call__(self, w: Weights, h: Tensor) -> Leaning:
        below = np.tri(self.latents, self.few, -1, np.float32).ravel()
        log_sd = -0.5 * softplus(1 - layer(w, "log_var", h)) + 0.5
        lean = layer(w, "lean", h) * below
        return Leaning(layer(w, "mu", h), log_sd, lean, (self.latents, self.few))


@dataclass(eq=False)
class Cells:
    """A logistic for each number, whose share of a cell's interval is that cell's probability,
    and chances for each category's classes. A gap has the probability 1."""

    layout: "TableLikelihood"
    mu: Tensor
    scale: Tensor
    logits: Tensor  # All the columns' classes, side by side.

    def log_prob(self, x: Tensor) -> Tensor:
        return T.concatenate([self.cells(x), x[:, -1:]], axis=1)

    def cells(self, x: Tensor) -> Tensor:
        n, pieces = self.layout.numbers, []
        if n:
            seen = x[:, n : 2 * n] > 0
            centre, width = (x[:, :n] - self.mu) / self.scale, x[:, n : 2 * n] / self.scale
            # sigmoid(b) - sigmoid(a), in a form that is exact for an interval of any width.
            ends = softplus(centre - width / 2) + softplus(-centre - width / 2)
            pieces.append(seen * (T.log(-T.expm1(-width - T.eq(seen, 0))) - ends))
        if self.layout.classes:
            pieces.append(self.layout.chosen(x, self.logits))
        return T.concatenate(pieces, axis=1)


@dataclass(frozen=True)
class TableLikelihood:
    numbers: int
    classes: tuple[int, ...]  # How many each categorical column has.
    name = "table"

    @property
    def members(self) -> np.ndarray:
        """For each class and categorical column, whether they belong together."""
        return np.repeat(np.eye(len(self.classes), dtype=np.float32), self.classes, axis=0)

    def one_hot(self, x: Tensor) -> Tensor:
        numbers = np.concatenate([np.arange(1, k + 1, dtype=np.float32) for k in self.classes])
        columns = 2 * self.numbers + np.repeat(np.arange(len(self.classes)), self.classes)
        return T.eq(x[:, columns], numbers).astype(x.dtype)

    def n_inputs(self, n_features: int) -> int:
        return 2 * self.numbers + sum(self.classes)

    def inputs(self, x: Tensor) -> Tensor:
        n = self.numbers
        gaps = T.eq(x[:, n : 2 * n], 0).astype(x.dtype)
        pieces = [T.clip(x[:, :n], -6, 6), gaps] if n else []
        return T.concatenate(pieces + ([self.one_hot(x)] if self.classes else []), axis=1)

    def without(self, x: Tensor, kept: Tensor) -> Tensor:
        """`x` with gaps in the cells that are not kept."""
        return T.concatenate([x[:, :-1] * kept[:, self.owners], x[:, -1:]], axis=1)

    @property
    def owners(self) -> np.ndarray:
        """The table's column for each of the matrix's but the last."""
        return np.r_[: self.numbers, : self.numbers + len(self.classes)]

    def init(self, n_in: int, n_out: int, rng: Any) -> Weights:
        w = {}
        if n := self.numbers:
            w = new_layers(rng, mu=(n_in, n), log_var=(n_in, n))
            w["log_var.W"] *= 0
            w["log_var.b"] -= 3
        if classes := sum(self.classes):
            guesser = GUESSER.init(self.n_inputs(0) + self.numbers * self.bins, 0, rng)
            w |= {f"guess.{name}": value for name, value in guesser.items()}
            w |= new_layers(rng, logits=(n_in, classes), guess=(GUESSER.hidden[-1], classes))
        return w

    @property
    def bins(self) -> int:
        return min(16, 256 // max(self.numbers, 1))

    def guess(self, w: Weights, x: Tensor) -> Tensor:
        """Logits for the categories straight from the other cells, with no code in between.

        Each number is also spread over bins, so that a narrow range of it can mark a category.
        """
        h, n = self.inputs(x), self.numbers
        if n and self.bins:
            columns = np.repeat(np.arange(n), self.bins)
            centres = np.tile(np.arange(self.bins, dtype=np.float32) - (self.bins - 1) / 2, n)
            near = T.maximum(1 - abs(x[:, columns] * (self.bins / 5) - centres), 0)
            h = T.concatenate([h, near * (x[:, n + columns] > 0)], axis=1)
        own = {name.removeprefix("guess."): w[name] for name in w if name.startswith("guess.")}
        return _logits(w, "guess", GUESSER(own, h))

    def chosen(self, x: Tensor, logits: Tensor) -> Tensor:
        """The log-probability of each category that `x` has."""
        total = T.log(T.dot(T.exp(logits), self.members))
        seen = x[:, 2 * self.numbers : -1] > 0
        return T.dot(self.one_hot(x) * logits, self.members) - seen * total

    def __call__(self, w: Weights, h: Tensor) -> Cells:
        mu = scale = None
        if self.numbers:
            mu = layer(w, "mu", h)
            scale = LEAST_SCALE + softplus(0.5 * (layer(w, "log_var", h) + w["widening"]))
        return Cells(self, mu, scale, _logits(w, "logits", h) if self.classes else None)


def _logits(w: Weights, name: str, h: Tensor) -> Tensor:
    """Weight decay leads to the table's own shares. The clip keeps exp finite."""
    return T.clip(layer(w, name, h) + w["log_shares"], -40, 40)


@dataclass(frozen=True)
class TableParts(Parts):
    """Outside training, the prior's and the numbers' log-variances grow by `w["widening"]`."""

    def q(
        self, w: Weights, x: Tensor, given: Tensor = None, noise: Any = None, copies: int = 1
    ) -> Any:
        q: Any = super().q(w, x, given, noise)
        return q.repeated(copies)  # The posterior's layers are wide, so they too run only once.

    def p_z(self, w: Weights, given: Tensor = None) -> Any:
        return super().p_z(w | {"prior.log_var": w["prior.log_var"] + w["widening"]})

    def objective(
        self, w: Weights, x: Tensor, noise: Noise, samples: int, beta: Tensor
    ) -> tuple[Tensor, dict[str, Tensor]]:
        """The cost, and the history's terms. In half of the rows, the encoder misses some cells.

        Its codes then give two bounds: on the likelihood of the cells it saw, and of all of them.
        """
        layout, n, w = self.likelihood, self.likelihood.numbers, w | {"widening": 0}
        is_number = np.repeat(np.array([1, 0], np.float32), [n, len(layout.classes)])
        most = HIDDEN_NUMBERS * is_number + HIDDEN_CATEGORIES * (1 - is_number)
        luck = noise.of("features").random()
        kept = (luck >= most * (2 * noise.random(size=1) - 1)).astype(x.dtype)
        # Codes for rows with gaps are rough, and a decoder that allows for them blurs tight links.
        # So such rows are practice for the encoder, unless the table's own gaps blur as much.
        practice = (T.sum((1 - kept) * is_number, axis=1) > 0).astype(x.dtype)
        gaps = T.eq(x[:, n : 2 * n], 0).astype(x.dtype).mean() if n else 0
        weight = 1 - practice * T.maximum(1 - PRACTICE_WEIGHT - 5 * gaps, 0)
        q: Any = super().q(w, layout.without(x, kept))
        q = q.pulled(ENCODER_WEIGHT / weight[:, None]).repeated(samples)
        z, log_q = q.draw(noise.of("latent", samples))
        kl = (T.sum(log_q, axis=1) - self.p_z(w).log_prob(z)).reshape((samples, -1))
        p: Any = self.p_x(w, z)
        cells = p.cells(repeated(x, samples))
        shown = T.sum(cells * repeated(kept, samples), axis=1).reshape((samples, -1))
        whole = T.sum(cells, axis=1).reshape((samples, -1))
        bounds = [importance_bound(part - beta * kl, samples) for part in (shown, whole)]
        cost = -(weight * ((1 - HIDDEN_WEIGHT) * bounds[0] + HIDDEN_WEIGHT * bounds[1])).mean()
        if layout.classes:
            kept = (luck >= most / 2).astype(x.dtype)
            logits = layout.guess(view(w, "likelihood"), layout.without(x, kept))
            cost -= T.sum(layout.chosen(x, logits) * (1 - kept[:, n:]), axis=1).mean()
        rest = x[:, -1].mean()
        terms = {"reconstruction": whole.mean() + rest, "kl": kl.mean()}
        return cost, terms | {"iwae": importance_bound(whole - kl, samples).mean() + rest}
