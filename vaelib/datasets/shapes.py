"""Noisy shapes in the plane, each about one unit across, whose true density is known.

Every point is made the same way: draw a hidden position `u` uniformly from [0, 1), find the
place `curve(u)` on the shape, and add Gaussian noise. One curve a shape serves both for drawing
points and for computing their density.
"""

import math
from collections.abc import Callable
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import checks
from .densities import log_normal, log_sum_exp
from .scaling import blocks

Curve = Callable[[np.ndarray], np.ndarray]
Seed = int | np.random.Generator | None

MAX_POINTS = 100_000_000
# Quadrature needs nodes closer together than the noise, so its cost grows as 1 / noise.
MIN_DENSITY_NOISE = 1e-3
_PAIRS_AT_ONCE = 2**17


def _polar(radius: np.ndarray | float, turns: np.ndarray) -> np.ndarray:
    angle = 2 * np.pi * turns
    return 0.5 + np.column_stack([radius * np.cos(angle), radius * np.sin(angle)])


def _semicircle(u: np.ndarray) -> np.ndarray:
    return np.column_stack([u, 0.5 - np.sqrt(0.25 - (u - 0.5) ** 2)])


def _ring(u: np.ndarray) -> np.ndarray:
    return _polar(0.5, u)


def _moons(u: np.ndarray) -> np.ndarray:
    """The two halves of the ring, pushed into each other."""
    return _ring(u) + np.where(u[:, None] < 0.5, -1, 1) * np.array([0.25, 0.125])


def _spiral(u: np.ndarray) -> np.ndarray:
    """The square root spreads the points almost evenly along the arm."""
    radius = np.sqrt(0.1**2 + u * (0.6**2 - 0.1**2))
    return _polar(radius, 1.25 * (radius - 0.1) / (0.6 - 0.1))


def _clusters(u: np.ndarray) -> np.ndarray:
    return _polar(0.4, np.floor(4 * u) / 4 + 1 / 12)


_CURVES: dict[str, Curve] = {
    "semicircle": _semicircle,
    "moons": _moons,
    "ring": _ring,
    "spiral": _spiral,
    "clusters": _clusters,
}


def semicircle(n: int = 1000, noise: float = 0.05, *, seed: Seed = None) -> np.ndarray:
    """Points on the lower half of a circle: evenly spread from left to right, noisy in height.

    Returns shape (n, 2). With n=1000 and seed=0 these are the original experiment's points.
    """
    return _draw(_semicircle, n, noise, seed, noisy_columns=[1])


def moons(n: int = 1000, noise: float = 0.05, *, seed: Seed = None) -> np.ndarray:
    """Points on two interlocking half circles, shape (n, 2)."""
    return _draw(_moons, n, noise, seed, noisy_columns=[0, 1])


def ring(n: int = 1000, noise: float = 0.05, *, seed: Seed = None) -> np.ndarray:
    """Points on a whole circle, shape (n, 2)."""
    return _draw(_ring, n, noise, seed, noisy_columns=[0, 1])


def spiral(n: int = 1000, noise: float = 0.05, *, seed: Seed = None) -> np.ndarray:
    """Points on a spiral of a turn and a quarter, shape (n, 2)."""
    return _draw(_spiral, n, noise, seed, noisy_columns=[0, 1])


def clusters(n: int = 1000, noise: float = 0.05, *, seed: Seed = None) -> np.ndarray:
    """Points in four equally likely round clusters, shape (n, 2)."""
    return _draw(_clusters, n, noise, seed, noisy_columns=[0, 1])


SHAPES: dict[str, Callable[..., np.ndarray]] = {
    shape.__name__: shape for shape in (semicircle, moons, ring, spiral, clusters)
}


def true_log_density(name: str, x: ArrayLike, noise: float = 0.05) -> np.ndarray:
    """The log-density, in nats, of each row of `x` under the shape called `name`.

    No model can beat its mean over fresh points. `noise` must be at least 0.001. The semicircle
    has no sideways noise, so it gives minus infinity to points left of 0 or right of 1.
    """
    if name not in _CURVES:
        raise ValueError(f"There is no shape called {name!r}. Choose from {', '.join(_CURVES)}.")
    _check_noise(noise, MIN_DENSITY_NOISE)
    x = checks.numbers("x", x).astype(float, copy=False)
    if x.ndim != 2 or x.shape[1] != 2:
        raise ValueError(f"x must have shape (rows, 2), but its shape is {x.shape}.")
    if not np.isfinite(x).all():
        raise ValueError("x holds NaN or infinite values, which have no density.")

    if name == "semicircle":
        # The first column is u itself, so there is nothing to integrate.
        u = x[:, 0].clip(0, 1)
        residual = (x[:, 1] - _semicircle(u)[:, 1]) / noise
        return np.where(u == x[:, 0], log_normal(residual) - math.log(noise), -np.inf)
    u, weights = _quadrature(noise)
    return _log_mixture(x / noise, _CURVES[name](u) / noise, weights) - 2 * math.log(noise)


def _draw(curve: Curve, n: int, noise: float, seed: Seed, noisy_columns: list[int]) -> np.ndarray:
    if not isinstance(n, Integral) or not 1 <= n <= MAX_POINTS:
        raise ValueError(f"n must be a whole number from 1 to {MAX_POINTS:,}, not {n!r}.")
    _check_noise(noise, 0)
    rng: Any = checks.generator(seed)
    if rng is not seed:  # RandomState's stream is frozen: a number gives the same points for ever.
        rng = np.random.RandomState(seed)
    x = curve(rng.uniform(size=n))
    x[:, noisy_columns] += noise * rng.standard_normal((n, len(noisy_columns)))
    return x


def _check_noise(noise: float, least: float) -> None:
    if not isinstance(noise, Real) or not least <= noise < math.inf:
        raise ValueError(
            f"noise is a standard deviation and must be a finite number of at least {least}, "
            f"not {noise!r}."
        )


def _quadrature(noise: float) -> tuple[np.ndarray, np.ndarray]:
    """Gauss-Legendre nodes and weights on [0, 1], in panels a few noise widths long.

    The number of panels is a multiple of four, so every jump in a curve falls between two.
    """
    panels = 4 * max(2, math.ceil(0.3 / noise))
    nodes, weights = np.polynomial.legendre.leggauss(8)
    u = (np.arange(panels)[:, None] + (nodes + 1) / 2) / panels
    return u.ravel(), np.tile(weights / (2 * panels), panels)


def _log_mixture(x: np.ndarray, centres: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """log sum_k weights[k] N(x; centres[k], I) for each row, a block of rows at a time."""
    result = np.empty(len(x))
    offsets = np.log(weights) - 0.5 * (centres**2).sum(axis=1)
    for part in blocks(len(x), len(centres), _PAIRS_AT_ONCE):
        result[part] = log_sum_exp((x[part] @ centres.T + offsets).T)
    return result + log_normal(x).sum(axis=1)
