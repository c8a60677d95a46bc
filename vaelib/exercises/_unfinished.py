"""Recognise a stub by what it does, and find the other exercises that an answer calls."""

import inspect
import traceback
from collections.abc import Iterator
from types import CodeType

from ._declare import Exercise, Function, catalogue
from ._run import Blank, NoAnswer


def is_unfinished(attempt: Function, error: BaseException) -> bool:
    """Whether `error` came of an empty body, or of a `...` that is still to be filled in."""
    if isinstance(error, NoAnswer):
        return _does_nothing(attempt)
    if isinstance(error, Blank):
        return True
    # Indexing and `einsum` speak of an ellipsis in errors that no blank has caused.
    if not isinstance(error, IndexError | ValueError) and "ellipsis" in str(error).lower():
        return True
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    own = [i for i, f in enumerate(frames) if f.f_globals.get("__name__") == _home(attempt)]
    if not own:
        return False
    if isinstance(error, NotImplementedError) and own[-1] == len(frames) - 1:
        return True
    # A `...` that was given a name, or handed to the function that failed.
    return any(v is ... for f in frames[own[0] : own[-1] + 2] for v in f.f_locals.values())


def _home(attempt: Function) -> str | None:
    return getattr(attempt, "__module__", None)


def _does_nothing(attempt: Function) -> bool:
    """It names nothing outside itself, and is content with arguments that have no arithmetic."""
    if not inspect.isfunction(attempt) or attempt.__code__.co_names:
        return False
    try:
        return attempt(*[object()] * attempt.__code__.co_argcount) is None
    except Exception:
        return False


def exercises_called(attempt: Function) -> Iterator[tuple[Exercise, Function]]:
    """The learner's answers to other exercises that `attempt` calls, the innermost first."""
    known, seen = catalogue(), [attempt]

    def visit(caller: Function) -> Iterator[tuple[Exercise, Function]]:
        for name in _names(caller.__code__):
            callee = caller.__globals__.get(name)
            if inspect.isfunction(callee) and callee not in seen and _home(callee) == _home(caller):
                seen.append(callee)
                yield from visit(callee)
                if (
                    name in known
                    and list(inspect.signature(callee).parameters) == known[name].takes
                ):
                    yield known[name], callee

    if inspect.isfunction(attempt):
        yield from visit(attempt)


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names(inner)
