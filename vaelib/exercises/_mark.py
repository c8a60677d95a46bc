"""Judge an attempt at an exercise, and say what is probably wrong with it."""

import dis
import functools
import traceback
import warnings
from typing import Any, Literal, NamedTuple

import numpy as np

from ._compare import close, same_distribution
from ._declare import Exercise, Function
from ._run import NoAnswer, on_anything, on_tensors


class Verdict(NamedTuple):
    """`"arrays only"` is a right answer that cannot join the graph that its lesson builds."""

    status: Literal["right", "arrays only", "wrong", "not attempted"]
    message: str


NOT_ATTEMPTED = Verdict(
    "not attempted", "Replace each `...` and run this cell again. The lesson also runs without it."
)
ARRAYS_ONLY = Verdict(
    "arrays only",
    "The numbers are right. To be part of a model it must also work on tensors: "
    "use `T.exp`, `T.sum` and so on where you have NumPy's or SciPy's functions.",
)


def mark(exercise: Exercise, attempt: Any, seed: int | None = None) -> Verdict:
    """Compare `attempt` with the worked solution on fresh inputs. Its errors become verdicts."""
    if not callable(attempt):
        return Verdict("wrong", f"Pass the function itself, with no brackets: `{exercise.name}`.")
    if _is_empty(attempt):
        return NOT_ATTEMPTED
    seeds = np.random.default_rng(seed).integers(2**32, size=exercise.trials).tolist()
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        try:
            return _judge(exercise, attempt, seeds)
        except NoAnswer:
            return Verdict("wrong", "Your function gives nothing back. Is `return` missing?")
        except (Exception, SystemExit) as error:
            if isinstance(error, NotImplementedError) or "ellipsis" in str(error).lower():
                return NOT_ATTEMPTED
            return Verdict("wrong", _explain_error(error, attempt))


def _judge(exercise: Exercise, attempt: Function, seeds: list[int]) -> Verdict:
    @functools.cache
    def want(seed: int) -> Any:
        return _answer(exercise, on_anything(exercise.solution), seed)

    @functools.cache
    def got(seed: int) -> Any:
        return _answer(exercise, on_anything(attempt), seed)

    def behaves_like(function: Function) -> bool:
        return all(_agree(exercise, got(s), _answer(exercise, function, s)) for s in seeds)

    failed = next((s for s in seeds if not _agree(exercise, got(s), want(s))), None)
    if failed is None or any(behaves_like(on_anything(other)) for other in exercise.also_right):
        try:
            usable = not exercise.symbolic or behaves_like(on_tensors(attempt))
        except Exception:
            usable = False
        return Verdict("right", "It passes on fresh inputs.") if usable else ARRAYS_ONLY
    for message, mistake in exercise.mistakes.items():
        if behaves_like(on_anything(mistake)):
            return Verdict("wrong", message)
    if exercise.same is close and not behaves_like(on_anything(attempt)):
        return Verdict("wrong", "The same inputs gave two answers. Use only what is passed in.")
    return Verdict("wrong", _explain_answer(exercise, got(failed), want(failed)))


def _answer(exercise: Exercise, function: Function, seed: int) -> Any:
    return exercise.call(function, *exercise.inputs(np.random.default_rng(seed)))


def _agree(exercise: Exercise, got: Any, want: Any) -> bool:
    if isinstance(want, tuple):
        return _count(got) == len(want) and all(
            _agree(exercise, *pair) for pair in zip(got, want, strict=True)
        )
    return not _unlike(got, want) and exercise.same(np.asarray(got), np.asarray(want))


def _count(result: Any) -> int:
    return len(result) if isinstance(result, tuple | list) else 1


def _unlike(got: Any, want: Any) -> str:
    """Why the two cannot be compared value by value, or nothing if they can."""
    if isinstance(got, tuple) and any(np.ndim(part) for part in got):
        return f"is {len(got)} separate values, and should be one."
    kinds = "US" if np.asarray(want).dtype.kind in "US" else "biuf"
    if np.asarray(got).dtype.kind not in kinds:
        wanted = "text" if kinds == "US" else "numbers"
        return f"should be {wanted}, and this `{type(got).__name__}` holds something else."
    if np.shape(got) != np.shape(want):
        return (
            f"is {_describe_shape(got)}, and for these inputs should be {_describe_shape(want)}. "
            "Rows are examples: `axis=1` works along each row, `axis=0` down each column."
        )
    return ""


def _describe_shape(value: Any) -> str:
    return f"an array of shape `{np.shape(value)}`" if np.ndim(value) else "a single number"


def _explain_answer(exercise: Exercise, got: Any, want: Any, what: str = "Your answer") -> str:
    if isinstance(want, tuple):
        if _count(got) != len(want):
            return f"Return {len(want)} values, with commas between. You return {_count(got)}."
        i = next(i for i in range(len(want)) if not _agree(exercise, got[i], want[i]))
        return _explain_answer(exercise, got[i], want[i], f"Value {i + 1} of your {len(want)}")
    return f"{what} {_unlike(got, want) or _explain_values(exercise, got, want)}"


def _explain_values(exercise: Exercise, got: Any, want: Any) -> str:
    if np.asarray(want).dtype.kind not in "iuf":
        return "is not the one expected."
    got, want = np.asarray(got, float), np.asarray(want, float)
    if not np.isfinite(got).all():
        return (
            "holds NaN or infinity. Look for the log or root of a negative number, "
            "a division by zero, or an `exp` that overflows."
        )
    if exercise.same(-got, want):
        return "has the right size and the wrong sign."
    if exercise.same is same_distribution:
        spread = got.std() / want.std()
        return f"follows the wrong distribution, with {spread:.2f} times the right spread."
    if got.size > 2:
        offset, factor = np.mean(got - want), np.sum(got * want) / np.sum(want**2)
        if close(got - offset, want):
            return f"is off by {offset:+.4g} everywhere. Is a constant missing, or one too many?"
        if factor and close(got / factor, want):
            return f"is {factor:.4g} times the right one. Look for a lost factor, or a mean or sum."
    worst = np.argmax(abs(got - want))
    return f"has {got.flat[worst]:.5g} where {want.flat[worst]:.5g} was expected."


def _explain_error(error: BaseException, attempt: Function) -> str:
    home = getattr(getattr(attempt, "__code__", None), "co_filename", None)
    lines = [f.line for f in traceback.extract_tb(error.__traceback__) if f.filename == home]
    where = f" at `{lines[-1]}`" if lines and lines[-1] else ""
    summary = str(error).strip().partition("\n")[0][:300]
    return f"Your function stopped{where} with `{type(error).__name__}: {summary}`"


def _is_empty(attempt: Function) -> bool:
    """Whether the body is only `...`, `pass`, comments or a docstring."""
    if not hasattr(attempt, "__code__"):
        return False
    idle = {"RESUME", "NOP", "LOAD_CONST", "RETURN_CONST", "RETURN_VALUE"}
    return all(
        step.opname in idle and (step.opname == "RESUME" or step.argval in (None, ...))
        for step in dis.get_instructions(attempt)
    )
