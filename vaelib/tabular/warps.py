"""Rising maps under which a column of numbers looks standard normal.

A much-repeated value gets a steep stretch of its own. The rest is only as bent and wiggly as the
data can justify, since the decoder has to undo all that to learn how columns go together. So a map
is judged by the column's likelihood given the others, not by its histogram alone.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, ndtr, ndtri, pdtrc

from .links import Link

KNOTS, MAX_REPEATED, SAMPLE = 128, 200, 4000
BANDWIDTHS = (1.0, 0.7, 0.5, 0.35, 0.25, 0.17, 0.12, 0.08)  # The first is one plain Gaussian.
OFTEN = 3  # A value that fewer rows share never gets a stretch of its own.
FALSE_SHARE = 0.15  # Of the values that are taken as much repeated, about this share may be chance.
TAIL = 8.0  # This far past the data, a map flattens out.


def warped(x: np.ndarray, knots: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Straight between the knots, with open tails that keep any number in reach of float32."""
    t = np.interp(x, knots, scores)
    for end, sign in (0, -1), (-1, 1):
        beyond = np.flatnonzero(sign * x > sign * knots[end])
        # The slope over the last standard deviation: at a supposed bound, the very last is steep.
        inner = scores[end] - sign * min(1, np.ptp(scores))
        slope = (scores[end] - inner) / (knots[end] - np.interp(inner, scores, knots))
        log_distance = np.log(abs(x[beyond] - knots[end])) + np.log(slope / TAIL)
        t[beyond] += sign * TAIL * np.log1p(np.logaddexp(0, log_distance))
    return t


def fit_warp(
    x: np.ndarray, step: float, closed: bool, far: np.ndarray, link: Link
) -> tuple[np.ndarray, ...]:
    """The knots, their scores and the repeated values, for numbers recorded in steps of `step`.

    A `closed` column has next to no values but those in `x`. Values in `far` stand alone.
    """
    values, counts = np.unique(x, return_counts=True)
    low, high = values - step / 2, values + step / 2
    near = ~np.isin(values, far)
    repeated = closed | ~near
    for last in (False, False, True):
        rest = np.where(repeated, 1, counts)[near]
        knots, smooth = _smooth(values[near], rest, step, BANDWIDTHS if last else (0.35,), link)
        if not last:
            shares = np.interp(high, knots, smooth) - np.interp(low, knots, smooth)
            often = np.flatnonzero(counts >= OFTEN)
            chance = pdtrc(counts[often] - 1, rest.sum() * shares[often])
            # The more values stand out, the less each must (Benjamini and Hochberg's rule).
            bars = FALSE_SHARE * np.arange(1, len(often) + 1) / len(values)
            repeated[often[chance <= bars[np.sort(chance) <= bars].max(initial=0)]] = True
            repeated[np.argsort(-counts * repeated, kind="stable")[MAX_REPEATED:]] = False
            repeated |= ~near

    # Knots that are a rounding error apart would give a stretch no slope.
    edges = np.unique(np.r_[low[repeated], high[repeated], knots[[0, -1]]])
    edges = edges[np.r_[True, np.diff(edges) > step / 4]]
    apart = abs(knots[:, None] - edges).min(axis=1) > step / 4
    points = np.unique(np.r_[edges, knots[apart]])
    below = np.interp(points, knots, smooth)
    # Nothing is likely to lie past an end at which values pile up.
    start, stop = np.where(repeated[[0, -1]], below[[0, -1]], [0, 1])
    below = (below - start) / (stop - start) * (0.05 if closed else rest.sum())
    if repeated.any():
        piles = (counts - (near & (not closed)))[repeated]
        below += np.clip((points[:, None] - low[repeated]) / step, 0, 1) @ piles
    past = np.where(repeated[[0, -1]], 0.02, 1e-5)  # Rows beyond each end, for finite scores.
    scores = ndtri((below + past[0]) / (len(x) + past.sum() + 0.05 * closed))
    return points, scores + 1e-9 * np.arange(len(points)), values[repeated]


def _smooth(
    values: np.ndarray, counts: np.ndarray, step: float, bandwidths: tuple[float, ...], link: Link
) -> tuple[np.ndarray, np.ndarray]:
    """Knots over the values' range, and a smooth estimate of the share that lies below each."""
    n, ends = counts.sum(), np.array([values[0] - step / 2, values[-1] + step / 2])
    # An even sample, in which equal values are spread over their step.
    size = min(n, SAMPLE)
    ranks, after = (np.arange(size) + 0.5) * n / size, np.cumsum(counts)
    which = np.searchsorted(after, ranks)
    x = values[which] + step * (0.5 - (after[which] - ranks) / counts[which])

    bend = _best_bend(x, ends, link)
    u, grid = bend(x), np.linspace(bend(ends[0]), bend(ends[1]), KNOTS)
    knots = np.r_[ends[0], bend.inverse(grid[1:-1]), ends[1]]
    grid, u = (grid - u.mean()) / u.std(), (u - u.mean()) / u.std()
    weights, edges = np.histogram(u, 2 * KNOTS)
    centres, weights = ((edges[1:] + edges[:-1]) / 2)[weights > 0], weights[weights > 0]
    wide = 0.01 + 1 / (size + 1)  # A share for one broad Gaussian, which fills any holes.

    def offsets(points: np.ndarray, h: float) -> np.ndarray:
        """Kernels are drawn in towards the mean as they widen, so the variance stays 1."""
        return (points[:, None] - np.sqrt(1 - h * h) * centres) / h

    def below(h: float) -> np.ndarray:
        shares = (1 - wide) * ndtr(offsets(grid, h)) @ weights / size + wide * ndtr(grid)
        return (1 - 1e-8) * shares + 1e-8 * np.linspace(0, 1, KNOTS)

    def score(h: float) -> float:
        """Each value's log-density by the others, less a price for detail."""
        kernels = np.exp(-0.5 * offsets(centres, h) ** 2) / h
        others = np.maximum(kernels @ weights - kernels.diagonal(), 0) / max(size - 1, 1)
        density = (1 - wide) * others + wide * np.exp(-0.5 * centres**2)
        linked = link.gain(lambda v: np.interp(v, knots, ndtri(below(h).clip(1e-9, 1 - 1e-9))))
        return weights @ np.log(density + 1e-300) + size * linked - (1 + 0.002 * size) / h

    return knots, below(max(bandwidths, key=score))


class _Bend(NamedTuple):
    """Straight within `width` of its centre, and like a logarithm beyond."""

    centre: float
    width: float

    def __call__(self, x: Any) -> Any:
        return np.arcsinh((x - self.centre) / self.width)

    def inverse(self, u: np.ndarray) -> np.ndarray:
        return self.centre + self.width * np.sinh(u)

    def log_slope(self, x: np.ndarray) -> np.ndarray:
        return -np.log(np.hypot(x - self.centre, self.width))


class _Logit(NamedTuple):
    """For values that crowd against two bounds."""

    low: float
    high: float

    def __call__(self, x: Any) -> Any:
        return np.log((x - self.low) / (self.high - x))

    def inverse(self, u: np.ndarray) -> np.ndarray:
        return self.low + (self.high - self.low) * expit(u)

    def log_slope(self, x: np.ndarray) -> np.ndarray:
        return np.log(1 / (x - self.low) + 1 / (self.high - x))


def _best_bend(x: np.ndarray, ends: np.ndarray, link: Link) -> _Bend | _Logit:
    """One for skew, heavy tails or bounds, if it makes `x` clearly more Gaussian; else a line."""
    low, middle, high = np.quantile(x, [0.1, 0.5, 0.9])
    line = _Bend(middle, 1e4 * (ends[1] - ends[0]))
    widths = (high - low) * 2.0 ** np.arange(-7, 3)
    bends = [_Bend(centre, w) for w in widths for centre in (ends[0] - w, middle, ends[1] + w)]
    logits = [_Logit(ends[0] - w, ends[1] + w) for w in (high - low) * 4.0 ** np.arange(-7, 0)]

    def misfit(bend: _Bend | _Logit) -> float:
        price = (bend is not line) * (2 + np.log(len(x)))
        linked = link.gain(lambda cells: bend(cells.clip(*ends)))
        return len(x) * (np.log(bend(x).std()) - linked) - bend.log_slope(x).sum() + price

    options: list[_Bend | _Logit] = [line, *bends]
    options += [logit for logit in logits if logit.low < ends[0] and logit.high > ends[1]]
    return min(options, key=misfit)
