"""Ways to decide whether two answers agree."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

Same = Callable[[np.ndarray, np.ndarray], bool]

DRAWS = 40_000
"""How many rows to ask of a sampler."""


def close(got: np.ndarray, want: np.ndarray) -> bool:
    """Equal, allowing for float32 arithmetic and for constants typed to five digits."""
    return np.allclose(got, want, rtol=3e-5, atol=5e-5, equal_nan=True)


def same_distribution(got: np.ndarray, want: np.ndarray) -> bool:
    """Whether the rows could be independent draws from one distribution.

    Means, variances and distribution functions are compared, each by a test that rejects a right
    sampler less than once in a billion times. With `DRAWS` rows they notice a Gaussian's mean
    that is out by 0.05 of its spread, or a spread that is out by 4%.
    """
    if not np.isfinite(got).all():
        return False
    return all(
        same_mean(ours, theirs) and same_spread(ours, theirs) and _same_shape(ours, theirs)
        for ours, theirs in zip(_views(got), _views(want), strict=True)
    )


def same_mean(a: np.ndarray, b: np.ndarray) -> bool:
    return bool(abs(a.mean() - b.mean()) <= 6.2 * np.sqrt((a.var() + b.var()) / len(a)) + 1e-9)


def same_spread(a: np.ndarray, b: np.ndarray) -> bool:
    return same_mean((a - a.mean()) ** 2, (b - b.mean()) ** 2)


def _same_shape(a: np.ndarray, b: np.ndarray) -> bool:
    """The Kolmogorov-Smirnov test."""
    a, b = np.sort(a), np.sort(b)
    both = np.concatenate([a, b])
    gap = abs(a.searchsorted(both, "right") - b.searchsorted(both, "right")).max()
    return bool(gap <= np.sqrt(len(a) * np.log(2e9)))


def columns(draws: np.ndarray) -> np.ndarray:
    return draws.reshape(len(draws), -1).T.astype(float)


def _views(draws: np.ndarray) -> Iterator[np.ndarray]:
    """Each column; then neighbouring columns and rows combined, which exposes shared noise."""
    c = columns(draws)
    for views in c, c[1:] + c[:-1], c[1:] - c[:-1], c[:, 1::2] - c[:, :-1:2]:
        yield from views.round(5)  # Rounding error must not break ties.


def agree(got: Any, want: Any, same: Same) -> bool:
    """Whether two answers agree, part by part. A list will do for an array or a tuple."""
    if isinstance(want, dict):
        return (
            isinstance(got, dict)
            and got.keys() == want.keys()
            and all(agree(got[key], want[key], same) for key in want)
        )
    if several(want):
        return count(got) == len(want) and all(
            agree(*pair, same) for pair in zip(got, want, strict=True)
        )
    if isinstance(want, str):
        return isinstance(got, str) and got == want
    ours, theirs = numbers(got), numbers(want)
    if ours is None or theirs is None or ours.shape != theirs.shape:
        return False
    return same(ours, theirs)


def several(value: Any) -> bool:
    """Whether it is compared part by part, and not as one array."""
    return isinstance(value, tuple) or (isinstance(value, list) and numbers(value) is None)


def count(result: Any) -> int:
    """How many values `result` could be unpacked into."""
    if isinstance(result, tuple | list):
        return len(result)
    array = numbers(result)
    return len(array) if array is not None and array.ndim else 1


def numbers(value: Any) -> np.ndarray | None:
    """`value` as an array of floats, if it is a block of real numbers."""
    try:
        array = np.asarray(value)
    except (TypeError, ValueError):  # Rows of unequal length, for one.
        return None
    return array.astype(float) if array.dtype.kind in "biuf" else None
