"""The VAE of a table: DataFrames in, DataFrames out."""

import math
from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logsumexp

from ..datasets import checks
from ..datasets.scaling import blocks
from ..model import VAE, Seed
from ..parts import MixturePrior
from ..queries import Form
from .inference import Decoded, decoded, even_marks, guessed, resampled, weighted_codes
from .parts import LeaningPosterior, Shortcut, TableLikelihood, TableParts
from .schema import Schema, frame

CODES = 128  # Of a row's weighted codes, this many stand for them all in an average.
GUESS_SHARE = 0.4  # Of a category's chances in `impute`, this much is the direct guess's.
MAX_DRAWS, MAX_SAMPLES = 1000, 100_000
# A saved model is built again from its schema, so a change to the last three needs a new format.
HIDDEN, MOST_LATENTS = (64, 64, 64), 24
LEANING, MOST_COMPONENTS = 200, 48  # The first is the entries in a posterior's triangle.
ROWS_A_COMPONENT = 32  # With fewer, the prior's Gaussians settle on single rows.


class TableVAE(VAE):
    """What `VAE.for_table` makes. Printing it says what it made of each column."""

    def __init__(
        self, schema: Schema, n_latent: int | None = None, hidden: Any = None, seed: Seed = None
    ) -> None:
        self.schema, count = schema, len(schema.names)
        if n_latent is None:
            n_latent = min(count + 1, MOST_LATENTS)
        n_latent = checks.whole("n_latent", n_latent)
        encoder = Shortcut(HIDDEN if hidden is None else hidden, "silu")
        super().__init__(
            count,
            n_latent,
            encoder.hidden,
            encoder=encoder,
            posterior=LeaningPosterior(n_latent, min(n_latent, max(LEANING // n_latent, 1))),
            prior=MixturePrior(min(1 + schema.n_rows // ROWS_A_COMPONENT, MOST_COMPONENTS)),
            decoder=Shortcut(encoder.hidden[::-1], "silu"),
            likelihood=TableLikelihood(len(schema.numbers), schema.classes),
            seed=seed,
        )
        self.networks = TableParts(**vars(self.networks))
        self.columns = tuple(str(name) for name in schema.dtypes if name not in schema.set_aside)

    @property
    def set_aside(self) -> dict[Hashable, str]:
        """The columns that are not modelled, each with its reason."""
        return dict(self.schema.set_aside)

    @property
    def weights(self) -> dict[str, np.ndarray]:
        shares = np.concatenate([[], *(c.shares for c in self.schema.categories.values())])
        # New rows spread further than a fit to a short table expects, by about this factor.
        spread = min(1.02 + 1.5 * self.n_features / self.schema.n_rows, 1.25)
        constants = {"log_shares": np.log(shares), "widening": np.log(spread**2)}
        return self.params | {name: np.array(v, self.dtype) for name, v in constants.items()}

    @property
    def form(self) -> Form:
        form = super().form
        return form._replace(ranks=(*form.ranks, ("log_shares", 1), ("widening", 0)))

    def fit_settings(self, n_rows: int) -> dict[str, Any]:
        """The warm-up, a share of the epochs, makes the codes carry weak links between columns.

        More columns and classes offer more chance links to learn, so they get more weight decay.
        With more epochs, a short table's odd rows would be learnt by heart.
        """
        batch = min(max(round(3.5 * n_rows**0.5), 32), 128)
        width = self.networks.likelihood.n_inputs(0)
        steps = min(6000 * (n_rows / 1000) ** 0.35, 16_000)
        return {
            "batch_size": batch,
            "epochs": min(max(round(steps / math.ceil(n_rows / batch)), 3), 500),
            "samples": 5,
            "learning_rate": 0.5 / max((*self.hidden, 64)),
            "warmup": 0.25,
            "weight_decay": min(max(width / 17, 1) ** 1.25, 10) / n_rows,
        }

    def check(self, x: Any, *, strict: bool = False) -> np.ndarray:
        return self.schema.encode(self.schema.match(x))

    # Questions

    def scores(self, x: np.ndarray, samples: int, seed: Seed) -> np.ndarray:
        """What `log_likelihood` gives for checked rows."""
        found = weighted_codes(self, x, _count(samples), checks.generator(seed))
        totals = [logsumexp(log_w.astype(float), axis=1) for _, _, log_w in found]
        return np.concatenate(totals) - np.log(samples)

    def sample(self, n: int, *, given: Any = None, seed: Seed = None) -> pd.DataFrame:
        """New rows. With `given={"column": value}`, rows that have those values."""
        n, rng = checks.whole("n", n), checks.generator(seed)
        self._require_fit()
        known = self.schema.known(given)
        if known:
            x, samples = self.schema.encode(frame(known)), min(max(50 * n, 20_000), 500_000)
            [(_, z, log_w)] = weighted_codes(self, x, samples, rng)
            z = resampled(z, log_w, even_marks(n, rng))[0]
        else:
            z = self.sample_prior(n, seed=rng)
        pieces = [self._drawn(decoded(self, z[part]), rng) for part in self._blocks(n, 1)]
        values = {name: np.concatenate([p[name] for p in pieces]) for name in self.schema.names}
        values |= {name: np.full(n, value, object) for name, value in known.items()}
        return self.schema.table(values, n)

    def impute(
        self, table: Any, *, draws: int | None = None, samples: int = 256, seed: Seed = 0
    ) -> Any:
        """A copy of `table` with its gaps filled: by a number's mean, and the likeliest category.

        With `draws`, a list of that many copies, each filled at random with possible values.
        """
        table, rng = self.schema.match(table), checks.generator(seed)
        if draws is not None and checks.whole("draws", draws) > MAX_DRAWS:
            raise ValueError(f"impute makes at most {MAX_DRAWS:,} draws, not {draws:,}.")
        gaps = np.column_stack([table[name].isna() for name in self.schema.names])
        rows = gaps.any(axis=1)
        x = self.schema.encode(table)[rows]
        found: list[list[np.ndarray]] = [[] for _ in self.schema.names]
        for part, p in self._explained(x, samples, draws or CODES, rng, bool(draws)):
            for j, wanted in enumerate(gaps[rows][part].T):
                if draws:
                    found[j].append(self._draws(p, j, wanted, rng))
                else:
                    found[j].append(self._expected(p, j, wanted, x[part])[:, None])
        copies = [table.copy() for _ in range(draws or 1)]
        for j in np.flatnonzero(gaps.any(axis=0)).tolist():
            name = self.schema.names[j]
            for each, values in zip(copies, np.concatenate(found[j]).T, strict=True):
                each[name] = self.schema.filled(table[name], gaps[:, j], values)
        return copies if draws else copies[0]

    def surprise(self, table: Any, *, samples: int = 256, seed: Seed = 0) -> pd.DataFrame:
        """For each cell, -log of the chance of a value as unusual, given the rest of its row.

        About 1 is ordinary, and 7 happens once in a thousand. A gap has NaN.
        """
        table, rng, n = self.schema.match(table), checks.generator(seed), len(self.schema.numbers)
        x, names = self.schema.encode(table), self.schema.names
        chances = np.empty((len(x), len(names)))
        for j, name in enumerate(names):
            others = x * np.r_[self.networks.likelihood.owners != j, False]
            for part, p in self._explained(others, samples, samples, rng):
                if j < n:
                    chances[part, j] = p.tail(j, x[part, j], x[part, n + j])
                else:
                    column = self.schema.categories[name]
                    places = column.find(table[name].iloc[part])
                    chances[part, j] = column.tail(p.chances(j - n).mean(axis=1), places)
            chances[table[name].isna().to_numpy(), j] = np.nan
        result = pd.DataFrame(0 - np.log(chances.clip(1e-300, 1)), table.index, pd.Index(names))
        return result[[name for name in table.columns if name in names]]

    def decode(self, z: Any, *, given: Any = None) -> pd.DataFrame:
        """The typical row at each code: each number's median, and the likeliest categories."""
        z, pieces = self._codes(z, given)["z"], []
        for part in self._blocks(len(z), 1):
            p, numbers = decoded(self, z[part]), enumerate(self.schema.numbers.values())
            pieces.append(
                [c.quantile(p.mu[:, j], p.scale[:, j], np.array(0.5)) for j, c in numbers]
                + [c.likeliest(p.chances(j)) for j, c in enumerate(self.schema.categories.values())]
            )
        columns = map(np.concatenate, zip(*pieces, strict=True))
        return self.schema.table(dict(zip(self.schema.names, columns, strict=True)), len(z))

    def reconstruct(self, x: Any, *, given: Any = None) -> pd.DataFrame:
        """The typical row at each row's mean code, under the table's own index."""
        table = self.schema.match(x)
        rebuilt = self.decode(self.encode(table, given=given)[0]).set_axis(table.index)
        return rebuilt[[name for name in table.columns if name in rebuilt.columns]]

    def observation(self, z: Any, *, given: Any = None) -> Any:
        raise ValueError("A table's categories have no mean or sd. Use decode(z) or sample(n).")

    def __repr__(self) -> str:
        state = (
            f"fitted for {self.progress.epochs:,} epochs" if self.progress.epochs else "not fitted"
        )
        head = f"VAE for a table: {self.n_features} columns, {self.n_latent} latents, {state}"
        hint = "\nkinds={name: 'number', 'category' or 'ignore'} overrules these choices."
        return f"{head}\n{self.schema}{hint * bool(self.schema.set_aside)}"

    # From codes to cells

    def _require_fit(self) -> None:
        if not self.progress.epochs:
            raise ValueError("This model has not been trained. Call fit(vae, table) first.")

    def _blocks(self, n_rows: int, codes: int) -> list[slice]:
        return blocks(n_rows, codes * self.networks.likelihood.n_inputs(0), 2**22)

    def _explained(
        self, x: np.ndarray, samples: int, codes: int, rng: Any, afresh: bool = False
    ) -> Iterator[tuple[slice, Decoded]]:
        """Blocks of rows, with p(x|z) at this many draws from each row's posterior.

        All rows draw alike, so that an average is the same in any company, unless `afresh`.
        """
        self._require_fit()
        samples = max(_count(samples), codes)
        marks = even_marks(codes, rng)
        for part, z, log_w in weighted_codes(self, x, samples, rng):
            z = resampled(z, log_w, even_marks(codes, rng, len(z)) if afresh else marks)
            for some in self._blocks(len(z), codes):
                yield slice(part.start + some.start, part.start + some.stop), decoded(self, z[some])

    def _drawn(self, p: Decoded, rng: Any) -> dict[Hashable, np.ndarray]:
        return {n: self._draws(p, j, slice(None), rng) for j, n in enumerate(self.schema.names)}

    def _draws(self, p: Decoded, j: int, rows: Any, rng: Any) -> np.ndarray:
        name, n = self.schema.names[j], len(self.schema.numbers)
        if j < n:
            mu, scale = p.mu[rows, ..., j], p.scale[rows, ..., j]
            return self.schema.numbers[name].quantile(mu, scale, rng.random(mu.shape))
        chances = p.chances(j - n, rows)
        flat = chances.reshape(-1, chances.shape[-1])
        return self.schema.categories[name].draw(flat, rng).reshape(chances.shape[:-1])

    def _expected(self, p: Decoded, j: int, rows: np.ndarray, x: np.ndarray) -> np.ndarray:
        name, n = self.schema.names[j], len(self.schema.numbers)
        if j < n:
            # Each code takes four quantiles, and together they take evenly spaced ones.
            shares = (np.arange(4 * CODES).reshape(4, 1, CODES) + 0.5) / (4 * CODES)
            mu, scale = p.mu[rows, :, j], p.scale[rows, :, j]
            return self.schema.numbers[name].quantile(mu, scale, shares).mean(axis=(0, 2))
        column, chances = self.schema.categories[name], p.chances(j - n, rows).mean(axis=1)
        chances += GUESS_SHARE * (guessed(self, x, j - n)[rows] - chances)
        if column.numeric and len(column.labels) == 2 and self.schema.dtypes[name].kind in "iuf":
            return chances @ column.values.astype(float)
        return column.likeliest(chances)


def _count(samples: int) -> int:
    if (samples := checks.whole("samples", samples)) > MAX_SAMPLES:
        raise ValueError(f"samples can be at most {MAX_SAMPLES:,}, not {samples:,}.")
    return samples
