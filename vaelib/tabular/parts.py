"""The parts of a table's VAE, and the objective that teaches it to cope with gaps."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..distributions import StandardNormal
from ..engine import T, Tensor
from ..layers import softplus
from ..noise import Noise
from ..objectives import Parts, importance_bound
from ..parts import Dense, Weights, layer, new_layers

LEAST_SCALE = 1e-3
MOST_HIDDEN = 0.35  # Training hides up to this share of a row's cells from the encoder,
HIDDEN_WEIGHT = 0.2  # and spends this much of its effort on predicting them too.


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

    def repeated(self, copies: int) -> "Leaning":
        tiled = (T.tile(v, (copies, 1)) for v in (self.mu, self.log_sd, self.lean))
        return Leaning(*tiled, self.shape) if copies > 1 else self  # type: ignore[call-arg]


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
            chosen = T.dot(self.layout.one_hot(x) * self.logits, self.layout.members)
            total = T.dot(T.exp(self.logits), self.layout.members)
            pieces.append(chosen - (x[:, 2 * n : -1] > 0) * T.log(total))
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
        return w | (new_layers(rng, logits=(n_in, sum(self.classes))) if self.classes else {})

    def __call__(self, w: Weights, h: Tensor) -> Cells:
        mu = scale = logits = None
        if self.numbers:
            mu = layer(w, "mu", h)
            scale = LEAST_SCALE + softplus(0.5 * layer(w, "log_var", h))
        if self.classes:
            # Weight decay then leads to the table's own shares. The clip keeps exp finite.
            logits = T.clip(layer(w, "logits", h) + w["log_shares"], -40, 40)
        return Cells(self, mu, scale, logits)


@dataclass(frozen=True)
class TableParts(Parts):
    def q(
        self, w: Weights, x: Tensor, given: Tensor = None, noise: Any = None, copies: int = 1
    ) -> Any:
        q: Any = super().q(w, x, given, noise)
        return q.repeated(copies)  # The posterior's layers are wide, so they too run only once.

    def objective(
        self, w: Weights, x: Tensor, noise: Noise, samples: int, beta: Tensor
    ) -> tuple[Tensor, dict[str, Tensor]]:
        """The cost, and the history's terms. The encoder sees only some of a row's cells.

        Its codes then give two bounds: on the likelihood of those cells, and of all of them.
        """
        share = MOST_HIDDEN * T.maximum(1.25 * noise.random(size=1) - 0.25, 0)
        kept = (noise.of("features").random() >= share).astype(x.dtype)
        q = self.q(w, self.likelihood.without(x, kept), copies=samples)
        z, log_q = q.draw(noise.of("latent", samples))
        kl = (T.sum(log_q, axis=1) - self.p_z(w).log_prob(z)).reshape((samples, -1))
        p: Any = self.p_x(w, z)
        cells = p.cells(T.tile(x, (samples, 1)))
        shown = T.sum(cells * T.tile(kept, (samples, 1)), axis=1).reshape((samples, -1))
        whole = T.sum(cells, axis=1).reshape((samples, -1))
        bounds = [importance_bound(part - beta * kl, samples).mean() for part in (shown, whole)]
        cost = -(1 - HIDDEN_WEIGHT) * bounds[0] - HIDDEN_WEIGHT * bounds[1]
        rest = x[:, -1].mean()
        terms = {"reconstruction": whole.mean() + rest, "kl": kl.mean()}
        return cost, terms | {"iwae": importance_bound(whole - kl, samples).mean() + rest}
