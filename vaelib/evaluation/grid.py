"""Integrals over a line or a plane, for many integrands at once, on a grid that refines itself.

A sum over an even grid converges very quickly once its step is as fine as the integrand's peaks.
So cut the grid into tiles, and halve the step in those that may still matter to some integrand.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import numpy as np

from ..datasets.densities import log_sum_exp

# The logs of some integrands, given by their numbers, at some points: (integrands, points).
Integrands = Callable[[np.ndarray, np.ndarray], np.ndarray]
Tiles = dict[tuple[int, ...], np.ndarray]  # For each tile's place, the integrands that need it.

TOLERANCE = 0.01  # The most that an answer may change when every other point is left out.
SMOOTH = 2  # The most that a peak's log may bend in one step, summed over the axes.
NEGLIGIBLE = 20  # Nats under the total. A coarse total can itself be several too high.
ACROSS, DEEPEST, MOST_TILES = 8, 20, 400  # Tiles along an axis at first; halvings; an integrand.


@dataclass(frozen=True)
class Grid:
    """Its points are centre + scale * sinh(u) for even steps in u, so the tails cost little."""

    centre: np.ndarray
    scale: np.ndarray
    reach: np.ndarray  # In u.

    @classmethod
    def around(cls, samples: np.ndarray) -> "Grid":
        low, centre, high = np.percentile(samples, [16, 50, 84], axis=0)
        sd = np.maximum((high - low) / 2, 1e-12)
        far = np.maximum(100 * sd, 10 * abs(samples - centre).max(axis=0))
        return cls(centre, 3 * sd, np.arcsinh(far / (3 * sd)))

    @property
    def side(self) -> int:
        """Points along a tile."""
        return 128 if len(self.centre) == 1 else 32

    def places(self, level: int) -> list[tuple[int, ...]]:
        return [*product(range(ACROSS << level), repeat=len(self.centre))]

    def tile(self, level: int, place: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Its points, the log of the volume that each stands for, and which are at the rim."""
        count, width = self.side * ACROSS << level, len(place)
        steps = np.indices((self.side,) * width).reshape(width, -1).T + self.side * np.array(place)
        u = self.reach * (2 * steps / count - 1)
        volume = np.log(self.scale * np.cosh(u) * 2 * self.reach / count).sum(axis=1)
        return self.centre + self.scale * np.sinh(u), volume, (abs(u) > 0.97 * self.reach).any(1)

    def integrate(self, log_f: Integrands, count: int, level: int) -> np.ndarray:
        """The logs of `count` integrals, beginning at this level. NaN where one did not settle."""
        tiles: Tiles = dict.fromkeys(self.places(level), np.arange(count))
        answers, first = np.full(count, np.nan), level
        while tiles and level <= first + DEEPEST:
            (total, coarse, unseen), hopes = np.full((3, count), -np.inf), []
            # From the middle outwards, so that most far tiles are soon seen to be negligible.
            middle = (ACROSS << level) / 2 - 0.5
            for place in sorted(tiles, key=lambda place: sum(abs(k - middle) for k in place)):
                which, fine, sparse, hope, rough = self._look(log_f, level, place, tiles, total)
                total[which] = np.logaddexp(total[which], fine)
                coarse[which] = np.logaddexp(coarse[which], sparse)
                unseen[which] = np.logaddexp(unseen[which], np.where(rough, hope, -np.inf))
                hopes.append((place, which, hope))
            settled = (abs(total - coarse) < TOLERANCE) & (unseen < total + np.log(TOLERANCE / 4))
            looked_at = np.unique(np.concatenate([*tiles.values()]))
            done = looked_at[(settled | (total == -np.inf))[looked_at]]
            answers[done] = total[done]
            tiles, level = _halved(hopes, np.where(np.isnan(answers), total, np.inf)), level + 1
        return answers

    def _look(
        self, log_f: Integrands, level: int, place: tuple, tiles: Tiles, so_far: np.ndarray
    ) -> tuple[np.ndarray, ...]:
        """The integrands to which a tile may matter, and for each: its sum, the sum over every
        other point, the most that a finer grid could make of it, and whether it needs one."""
        (points, volume, rim), which, width = self.tile(level, place), tiles[place], len(place)
        values = log_f(which, points) + volume
        rows, peak = np.arange(len(which)), values.argmax(axis=1)
        top, bend = values[rows, peak], np.zeros(len(which))
        for stride in self.side ** np.arange(width):
            along = peak // stride % self.side
            at = peak + (along.clip(1, self.side - 2) - along) * stride
            bend += abs(
                values[rows, at - stride] - 2 * values[rows, at] + values[rows, at + stride]
            )
        # A Gaussian peak between the points can be bend / 8 above them.
        hidden = np.nan_to_num(bend, nan=np.inf, posinf=np.inf) / 2
        kept = np.isnan(top) | (top + hidden + np.log(len(points)) > so_far[which] - NEGLIGIBLE)
        cube = values[kept].reshape(-1, *(self.side,) * width)
        sparse = cube[(slice(None), *(slice(None, None, 2),) * width)]
        every_other = log_sum_exp(np.array(sparse).reshape(-1, len(points) >> width).T)
        fine = log_sum_exp(cube.reshape(-1, len(points)).T)
        rough = ~(bend <= SMOOTH) | rim[peak]
        return which[kept], fine, every_other + width * np.log(2), fine + hidden[kept], rough[kept]


def _halved(hopes: list[tuple], total: np.ndarray) -> Tiles:
    """The halves or quarters of the tiles that may matter. An integrand with too many gets none."""
    wanted = {place: which[hope > total[which] - NEGLIGIBLE] for place, which, hope in hopes}
    greedy = np.bincount(np.concatenate([*wanted.values()]), minlength=len(total)) > MOST_TILES
    return {
        tuple(2 * k + half for k, half in zip(place, halves, strict=True)): which[~greedy[which]]
        for place, which in wanted.items()
        if not greedy[which].all()
        for halves in product((0, 1), repeat=len(place))
    }
