"""Find the few cells, such as a -9999 for "missing", that would squeeze their column to a point."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from . import checks

GAP = 10  # A stray lies this many times further from the median than any ordinary value.
FEW = 20  # More than this many are a cluster, unless they hold a code.
SURPRISE = 12  # A power law leaves so wide a gap with a chance of exp(-SURPRISE).
SAMPLE, LISTED = 500, 20


def refuse_strays(name: str, x: np.ndarray, table: Any, columns: Sequence[str] | None) -> None:
    """`x` is checked rows, and `table` is what the user passed, for the message to name them."""
    found = [(row, j) for j in _suspects(x) for row in strays(x[:, j])]
    if not found:
        return
    names = columns or range(x.shape[1])
    cells = [
        f"{x[i, j]:g} in {checks.row_name(table, i)}, column {names[j]}" for i, j in found[:LISTED]
    ]
    more = f"; and {len(found) - LISTED:,} more" if len(found) > LISTED else ""
    raise ValueError(
        f"{name} has values so far from all the others that the model would learn little else: "
        f"{'; '.join(cells)}{more}. If they are mistakes or stand for missing values, drop those "
        "rows or fill them in. If they are real, fit np.arcsinh of the column."
    )


def strays(column: np.ndarray) -> np.ndarray:
    """The positions of values that lie beyond a wide gap, and at least double the spread."""
    distance = abs(column.astype(float) - np.median(column))
    # A value that most rows share, such as an amount of zero, says nothing about the others' size.
    ranked = np.sort(distance[distance > 0])[::-1]
    for count in np.flatnonzero(ranked[:-1] / GAP >= ranked[1:])[::-1] + 1:
        far, rest = distance >= ranked[count - 1], ranked[count:]
        few = count <= min(FEW, len(column) / 10) and _breaks_the_tail(ranked, count)
        if few or (count < len(column) / 2 and _are_codes(column[far], rest[0])):
            scaled = distance / ranked[0]  # So that no square overflows.
            if np.mean(scaled**2) > 4 * np.mean(scaled[~far] ** 2):
                return np.flatnonzero(far)
    return np.empty(0, int)


def _breaks_the_tail(ranked: np.ndarray, count: int) -> bool:
    """Whether the gap after the `count` largest distances is too wide even for a heavy tail.

    Under any power law, k times the gap between the logs of the k-th largest value and the next
    has one exponential distribution for all k. So the gaps that follow say what to expect.
    Ties leave no gaps, which proves nothing: so a repeated far value counts once, and at least
    the gaps of evenly spread values are expected.
    """
    following = min((len(ranked) - count) // 2, 30)
    if following < 10:
        return False
    gaps = -np.diff(np.log(ranked[count - 1 : count + following + 1]))
    ranks = np.arange(count + 1, count + following + 1)
    expected = max(ranks @ gaps[1:], sum(ranks / (len(ranked) - ranks)))
    return following * np.log1p(len(set(ranked[:count])) * gaps[0] / expected) > SURPRISE


def _are_codes(values: np.ndarray, reach: float) -> bool:
    """Whether these are the nines that stand for "missing", or one repeated and absurd number."""
    distinct = np.unique(values)
    if len(distinct) == 1 and len(values) > FEW and abs(distinct[0]) / 1000 > reach:
        return True
    return all(re.fullmatch(r"(-|9)99+(\.9+)?", f"{value:.7g}") for value in distinct[:FEW])


def _suspects(x: np.ndarray) -> np.ndarray:
    """The columns that are worth sorting: a sample's values huddle in a small part of the range."""
    sample = x[np.random.default_rng(0).choice(len(x), min(len(x), SAMPLE), replace=False)]
    middle = np.median(sample, axis=0)
    distance, reach = (
        abs(sample - middle),
        np.maximum(x.max(axis=0) - middle, middle - x.min(axis=0)),
    )
    far = np.count_nonzero(distance > reach / GAP, axis=0)
    return np.flatnonzero((reach > 0) & (np.count_nonzero(distance, axis=0) >= 2 * far))
