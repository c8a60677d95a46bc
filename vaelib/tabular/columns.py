"""What the model knows of one column: how its cells become the graph's numbers, and back."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from ..datasets.strays import strays
from .links import ALONE, Link
from .warps import OFTEN, fit_warp, warped

FEW_VALUES = 20
MAX_CLASSES = 100  # A column's rarer categories share the last of these.
MAX_CATEGORIES = 100_000


@dataclass(eq=False)
class Number:
    """Each cell stands for the `step` around its value, which a warp maps to an interval."""

    step: float
    decimals: int
    knots: np.ndarray
    scores: np.ndarray
    repeated: np.ndarray
    closed: bool  # It takes the repeated values only.
    low: float
    high: float
    n_strays: int  # Cells so far off that they are not counted as part of the range.

    @classmethod
    def measure(cls, x: np.ndarray, link: Link = ALONE) -> "Number":
        far, counts = np.unique(x[strays(x)], return_counts=True)
        kept = x[~np.isin(x, far[counts < OFTEN])]
        values = np.unique(kept)
        closed = len(values) <= FEW_VALUES and len(kept) >= 5 * len(values)
        step, decimals = _step(values, closed)
        knots, scores, repeated = fit_warp(kept, step, closed, far, link)
        low, high, n_strays = values[0], values[-1], len(x) - len(kept)
        return cls(step, decimals, knots, scores, repeated, closed, low, high, n_strays)

    def encode(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each interval's centre and width, and what turns its log-probability into a density."""
        seen = ~np.isnan(x)
        x = np.where(seen, x, self.low)
        low, high = (warped(x + s * self.step, self.knots, self.scores) for s in (-0.5, 0.5))
        width = np.maximum(high - low, 1e-20)
        return seen * (low + high) / 2, seen * width, seen * -np.log(self.step)

    def quantile(self, mu: np.ndarray, scale: np.ndarray, share: np.ndarray) -> np.ndarray:
        """The value with this share of a logistic below it, within the column's range."""
        ends = self.scores[[0, -1]]
        # Mirror a logistic that lies below the middle, so that its far tail does not round to 1.
        sign = np.where(mu < ends.mean(), -1, 1)
        low, high = (expit(sign * (end - mu) / scale) for end in ends)
        t = mu + sign * scale * logit(np.clip(low + share * (high - low), 1e-300, 1 - 1e-16))
        return self.possible(np.interp(t, self.scores, self.knots))

    def possible(self, x: np.ndarray) -> np.ndarray:
        """The nearest values that the column could hold."""
        rounded = np.round(np.round(x / self.step) * self.step, self.decimals)
        if len(piles := self.repeated):
            nearest = piles[np.searchsorted((piles[1:] + piles[:-1]) / 2, x)]
            rounded = np.where(self.closed | (abs(x - nearest) <= self.step / 2), nearest, rounded)
        return np.clip(rounded, self.low, self.high) + 0.0

    def allows(self, value: Any) -> bool:
        return self.low <= value <= self.high and (self.decimals > 0 or value == round(value))

    def __str__(self) -> str:
        kind, form = ("whole numbers", ".16g") if self.decimals <= 0 else ("amounts", "g")
        said, count = f"{kind} from {self.low:{form}} to {self.high:{form}}", len(self.repeated)
        if self.closed:
            said += f", with {count} different values"
        elif self.step > 1e-5 * (self.high - self.low) and self.step != 1:
            said += f", in steps of {self.step:g}"
        if count and not self.closed:
            often = ", ".join(f"{v:{form}}" for v in self.repeated)
            said += f"; much repeated: {often if count <= 3 else f'{count} values'}"
        return said + f"; cells far outside that range: {self.n_strays}" * bool(self.n_strays)


def _step(values: np.ndarray, closed: bool) -> tuple[float, int]:
    """How finely the values were recorded, down to about a millionth of their spread."""
    low, high = np.quantile(values, [0.1, 0.9])
    coarsest = -int(np.floor(np.log10(np.ptp(values))))
    size = abs(values).max()
    digits = 0 if 1e13 < size < 2**52 else 13 - int(np.log10(size))  # That float64 can halve.
    finest = min(6 - int(np.floor(np.log10(high - low))), digits)
    single = (values == values.clip(-1e38, 1e38).astype(np.float32)).all()
    for decimals in range(max(min(coarsest, 0), min(finest, 0)), finest + 1):
        units = values * 10.0**decimals
        whole = np.round(units)
        slack = np.minimum((1e-7 if single else 1e-14) * abs(units), 0.01)
        if (abs(units - whole) <= slack).all():
            common = 1 if closed else max(int(np.gcd.reduce(whole.astype(np.int64))), 1)
            # A handful of values can share a factor by chance.
            return (common if len(values) > 10 else 1) / 10.0**decimals, decimals
    return 10.0**-finest, finest


@dataclass(eq=False)
class Category:
    """Labels, commonest first. The graph sees class numbers from 1, and 0 for a gap."""

    labels: list
    counts: np.ndarray

    @classmethod
    def measure(cls, cells: pd.Series) -> "Category":
        codes, labels = pd.factorize(cells.astype(object))
        if len(labels) > MAX_CATEGORIES:
            raise ValueError(f"it has {len(labels):,} categories; the limit is {MAX_CATEGORIES:,}")
        counts = np.bincount(codes[codes >= 0])
        order = np.argsort(-counts, kind="stable")
        return cls([getattr(v, "item", lambda v=v: v)() for v in labels[order]], counts[order])

    @cached_property
    def classes(self) -> np.ndarray:
        """Each label's class, from 0."""
        return np.minimum(np.arange(len(self.labels)), MAX_CLASSES - 1)

    @cached_property
    def shares(self) -> np.ndarray:
        return np.bincount(self.classes, self.counts) / self.counts.sum()

    @cached_property
    def within(self) -> np.ndarray:
        """Each label's share of its class."""
        return self.counts / np.bincount(self.classes, self.counts)[self.classes]

    @property
    def unseen(self) -> float:
        """The probability of a new label: a tenth of that of a label that was seen once."""
        return 0.1 / (self.counts.sum() + 1)

    @cached_property
    def values(self) -> np.ndarray:
        return np.fromiter(self.labels, object, len(self.labels))

    @property
    def numeric(self) -> bool:
        return all(type(label) in (int, float) for label in self.labels)

    def find(self, cells: pd.Series) -> np.ndarray:
        """Each cell's place among the labels: -1 for a gap, and -2 for a new label."""
        codes, found = pd.factorize(cells.astype(object))
        places = {label: k for k, label in enumerate(self.labels)}
        return np.array([*(places.get(label, -2) for label in found), -1])[codes]

    def encode(self, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The class numbers, and the part of each log-probability that the graph leaves out."""
        rest = np.r_[np.log(self.within) + np.log1p(-self.unseen), np.log(self.unseen), 0]
        return np.r_[self.classes + 1, 0, 0][places], rest[places]

    def draw(self, chances: np.ndarray, rng: Any) -> np.ndarray:
        """A label for each row of the classes' chances."""
        totals = np.cumsum(chances, axis=1)
        places = (totals < rng.random((len(totals), 1)) * totals[:, -1:]).sum(axis=1)
        if len(self.labels) > MAX_CLASSES:
            rare, pool = places == MAX_CLASSES - 1, self.within[MAX_CLASSES - 1 :]
            places[rare] += rng.choice(len(pool), rare.sum(), p=pool)
        return self.values[places]

    def likeliest(self, chances: np.ndarray) -> np.ndarray:
        return self.values[(chances * self.within[: len(self.shares)]).argmax(axis=1)]

    def tail(self, chances: np.ndarray, places: np.ndarray) -> np.ndarray:
        """The chance of a label that is no likelier than each row's own."""
        own = chances[np.arange(len(places)), self.classes[places.clip(0)], None]
        return np.where(places < 0, self.unseen, np.sum(chances * (chances <= own), axis=1))

    def __str__(self) -> str:
        count, first = len(self.labels), ", ".join(map(str, self.labels[:4]))
        if count <= 2:
            return f"always {first}" if count == 1 else f"a flag: {first}"
        said = f"{count:,} categories: {first}{', ...' * (count > 4)}"
        pooled = f"; the rarest {count - MAX_CLASSES + 1:,} are modelled as one"
        return said + pooled * (count > MAX_CLASSES)
