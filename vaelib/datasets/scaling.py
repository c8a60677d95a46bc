"""Between the user's units and the model's, in which every column has a spread near one."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from . import checks

NO_FLOOR = -1000.0  # A log-variance whose variance is exactly zero, even in float64.
FARTHEST = 1e15  # In spreads. Much further, and its square would overflow float32.


@dataclass(frozen=True)
class Scaling:
    """x = centre + spread * (the model's x). The decoder's variance is at least exp(log_floor).

    A column that was constant in training is no business of the networks'. It is an event: it
    holds its centre, or with the probability in `change` it does not. That is 0 for the others.
    """

    centre: np.ndarray
    spread: np.ndarray
    log_floor: np.ndarray
    change: np.ndarray

    @classmethod
    def none(cls, width: int) -> "Scaling":
        return cls(np.zeros(width), np.ones(width), np.full(width, NO_FLOOR), np.zeros(width))

    @classmethod
    def of_given(cls, x: np.ndarray) -> "Scaling":
        """For what a conditional model is given. Flags and shares stay as they are."""
        units, (centre, sd) = cls.none(x.shape[1]), _moments(x)
        top = x.max(axis=0)
        other = (x.min(axis=0) < 0) | (top > 1) | ((top > 0) & (top < 0.1))
        units.centre[other] = centre[other]
        units.spread[other] = np.where(sd > 0, sd, abs(centre))[other]
        return units

    @classmethod
    def measure(cls, x: np.ndarray, *, scale: bool, floor: bool, shared: bool) -> "Scaling":
        """With `shared`, all columns get one spread and floor, so one variance stays one."""
        if not (scale or floor):
            return cls.none(x.shape[1])
        centre, sd = _moments(x)
        constant = sd == 0
        # A constant has no unit. Make it thin, with a floor as wide.
        spread = np.where(constant, 1e-6 * np.maximum(abs(centre), 1), sd)
        # Values recorded in steps of some size hide a rounding error with sd = step / sqrt(12).
        # No decoder may claim to know them better than that.
        least = np.where(constant, spread, np.clip(_steps(x, sd) / np.sqrt(12), 1e-3 * sd, sd / 2))
        if shared:
            varied = ~constant | constant.all()
            spread = np.full_like(sd, spread[varied].max())
            least = np.full_like(sd, least[varied].min())
        if not scale:
            centre, spread = np.where(constant, centre, 0), np.where(constant, spread, 1)
        log_floor = 2 * np.log(least / spread) if floor else np.full_like(sd, NO_FLOOR)
        # Laplace's rule of succession, for an event that has not happened in all these rows.
        return cls(centre, spread, log_floor, constant / (len(x) + 2))

    @cached_property
    def fixed(self) -> np.ndarray:
        """The numbers of the constant columns."""
        return np.flatnonzero(self.change)

    @cached_property
    def is_none(self) -> bool:
        """Whether the model's units are the user's."""
        return not (self.centre.any() or (self.spread != 1).any() or len(self.fixed))

    def constants(self, dtype: str) -> dict[str, np.ndarray]:
        """What the graph needs to know about the columns."""
        varies = {"varies": (self.change == 0).astype(dtype)} if len(self.fixed) else {}
        return {"log_floor": self.log_floor.astype(dtype), **varies}

    @cached_property
    def log_volume(self) -> float:
        """Subtract this from a log-density in the model's units to get one in the user's."""
        return float(np.where(self.change, -np.log1p(-self.change), np.log(self.spread)).sum())

    def changed(self, x: np.ndarray) -> np.ndarray:
        """For each row and constant column, whether it differs by more than float32's rounding."""
        centre = self.centre[self.fixed]
        return abs(x[:, self.fixed] - centre) > 1e-7 * abs(centre)

    def correction(self, x: np.ndarray) -> np.ndarray:
        """What to add to each row's log-density in the model's units, constant columns and all."""
        if not len(self.fixed):
            return np.full(len(x), -self.log_volume)
        change = self.change[self.fixed]
        return self.changed(x) @ np.log(change / (1 - change)) - self.log_volume

    def to_model(self, x: np.ndarray, dtype: str, table: Any = None) -> np.ndarray:
        """`table` is what the user passed, for a message to name its rows."""
        if self.is_none:
            return x.astype(dtype, copy=False)
        out = np.empty(x.shape, dtype)
        for part in blocks(*x.shape):
            scaled = x[part] - self.centre
            scaled /= self.spread
            scaled[:, self.fixed] = 0
            if max(scaled.max(), -scaled.min()) > FARTHEST:
                row, column = np.argwhere(abs(scaled) > FARTHEST)[0]
                raise ValueError(
                    f"The value {x[part][row, column]:g} in "
                    f"{checks.row_name(table, part.start + row)}, column {column} "
                    "is too far from the model's data to compute with. "
                    "Does it stand for a missing value?"
                )
            out[part] = scaled
        return out

    def to_user(self, mean: np.ndarray, sd: np.ndarray | None = None) -> None:
        """Convert in place. NumPy is slow along short rows, so those go column by column."""
        if self.is_none:
            return
        for j in range(len(self.spread)) if len(self.spread) < 8 else [slice(None)]:
            mean[:, j] = mean[:, j] * self.spread[j] + self.centre[j]
            if sd is not None:
                sd[:, j] *= self.spread[j]
        mean[:, self.fixed] = self.centre[self.fixed]


def blocks(n_rows: int, width: int, numbers: int = 2**18) -> list[slice]:
    """Runs of rows that are small enough to work on in the processor's cache."""
    size = max(1, numbers // width)
    return [slice(start, min(start + size, n_rows)) for start in range(0, n_rows, size)]


def _moments(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's mean and sd. Working within its range keeps any unit from overflowing."""
    low = x.min(axis=0).astype(np.float64)
    span = x.max(axis=0) - low
    total, squares = np.zeros((2, x.shape[1]))
    for part in blocks(*x.shape):
        unit = (x[part] - low) / np.where(span > 0, span, 1)
        total += np.einsum("ij->j", unit)
        squares += np.einsum("ij,ij->j", unit, unit)
    mean = total / len(x)
    return low + span * mean, span * np.sqrt(squares / len(x) - mean**2)


def _steps(x: np.ndarray, sd: np.ndarray) -> np.ndarray:
    """How coarsely each column was recorded, judged from a sample of a long table.

    That is the usual gap between its distinct values. But a value that many rows share, such as
    an amount of zero, counts as a step too: of its share of the rows, in standard deviations.
    """
    size = min(max(1_000_000 // len(sd), 500), 4000, len(x))
    sample = x[np.random.default_rng(0).choice(len(x), size, replace=False)]
    steps = np.zeros(len(sd))
    for j, column in enumerate(np.sort(sample.T.copy())):
        starts = np.flatnonzero(np.r_[True, column[1:] != column[:-1], True])
        if gaps := len(starts) - 2:
            usual = np.partition(np.diff(column[starts[:-1]]), gaps // 2)[gaps // 2]
            steps[j] = max(usual, sd[j] * np.diff(starts).max() / len(column))
    return steps
