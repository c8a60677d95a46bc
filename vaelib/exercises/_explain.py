"""Say what can be seen of a wrong answer that no named mistake matches."""

import itertools
import traceback
from typing import Any

import numpy as np

from ._compare import Same, agree, close, columns, count, numbers, same_mean, same_spread, several
from ._declare import Function


def explain_answer(got: Any, want: Any, what: str, same: Same, random: bool = False) -> str:
    """Describe the first part of `got` that differs. `what` is the subject of the sentence."""
    if isinstance(want, dict):
        if not isinstance(got, dict) or got.keys() != want.keys():
            return f"{what} should be a dict with the keys `{list(want)}`."
        key = next(key for key in want if not agree(got[key], want[key], same))
        return explain_answer(got[key], want[key], f"{what} for `{key}`", same, random)
    if several(want):
        if count(got) != len(want):
            returned = len(got) if isinstance(got, tuple | list) else 1
            return f"Return {len(want)} values, with commas between. You return {returned}."
        i = next(i for i, part in enumerate(got) if not agree(part, want[i], same))
        what = f"Value {i + 1} of {what[0].lower()}{what[1:]}"
        return explain_answer(list(got)[i], want[i], what, same, random)
    if isinstance(want, str):
        return f"{what} is not the one expected."
    ours, theirs = numbers(got), np.asarray(want, float)
    if ours is None or ours.shape != theirs.shape:
        return f"{what} {_form(got, theirs.shape)}"
    if (np.isfinite(theirs) & ~np.isfinite(ours)).any():
        return (
            f"{what} holds NaN or infinity. Look for the log or root of a negative number, "
            "the log of zero, a division by zero, or an `exp` that overflows."
        )
    return f"{what} {_draws(ours, theirs) if random else _values(ours, theirs)}"


def explain_error(error: BaseException, attempt: Function) -> str:
    """The error, and the learner's own line that led to it."""
    home = getattr(getattr(attempt, "__code__", None), "co_filename", None)
    lines = [f.line for f in traceback.extract_tb(error.__traceback__) if f.filename == home]
    where = f" at `{lines[-1]}`" if lines and lines[-1] else ""
    summary = str(error).strip().partition("\n")[0][:300].rstrip(".").replace("`", "'")
    return f"stopped{where} with `{type(error).__name__}: {summary}`"


def _form(got: Any, wanted: tuple[int, ...]) -> str:
    def describe(shape: tuple[int, ...]) -> str:
        return f"an array of shape `{shape}`" if shape else "a single number"

    if isinstance(got, tuple):
        return f"is a tuple of {len(got)} separate values, and should be {describe(wanted)}."
    if (array := numbers(got)) is None:
        return f"should be numbers, in rows of equal length. This `{type(got).__name__}` is not."
    advice = ""
    if array.ndim > len(wanted) and array.size == np.prod(wanted):
        advice = " It has an axis of length 1 too many."
    elif array.shape == wanted[::-1]:
        advice = " Rows and columns are swapped."
    return f"is {describe(array.shape)}, and for these inputs should be {describe(wanted)}.{advice}"


def _values(got: np.ndarray, want: np.ndarray) -> str:
    if close(-got, want):
        return "has the right size and the wrong sign."
    worst = np.argmax(np.nan_to_num(abs(got - want)))
    example = f"has {got.flat[worst]:.6g} where {want.flat[worst]:.6g} was expected."
    if np.allclose(got, want, rtol=1e-3, atol=1e-3):
        return f"is very near: it {example} Is a constant rounded, such as 3.14 for `np.pi`?"
    if got.size > 2 and np.ptp(want):
        offset, factor = np.mean(got - want), np.sum(got * want) / np.sum(want**2)
        if close(got - offset, want):
            return f"is off by {offset:+.4g} everywhere. Is a constant missing, or one too many?"
        if close(got, factor * want):
            advice = " Look for a lost factor, or a mean or sum." if factor else ""
            return f"is {factor:.4g} times the right one.{advice}"
    return example


def _draws(got: np.ndarray, want: np.ndarray) -> str:
    """Single draws differ even between right samplers, so speak only of distributions."""
    pairs = list(zip(columns(got), columns(want), strict=True))
    for name, same, measure in ("mean", same_mean, np.mean), ("spread", same_spread, np.std):
        for i, (ours, theirs) in enumerate(pairs):
            if not same(ours, theirs):
                where = f" in column {i}" if len(pairs) > 1 else ""
                found, right = (round(float(measure(v)), 2) + 0.0 for v in (ours, theirs))
                return f"has a {name} of {found:g}{where}, where about {right:g} is right."
    for (a, right_a), (b, right_b) in itertools.pairwise(pairs):
        if not same_spread(a - b, right_a - right_b):
            return (
                "has the right mean and spread in each column, but the columns move together in "
                "the wrong way. Do they share their random numbers?"
            )
    if not all(same_spread(np.diff(a)[::2], np.diff(b)[::2]) for a, b in pairs):
        return "has rows that depend on their neighbours. Draw each row afresh."
    return "has about the right mean and spread, but follows another distribution."
