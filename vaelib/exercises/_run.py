"""Run a function on numbers, whether it was written in NumPy or as a Theano expression."""

import functools
from typing import Any

import numpy as np

from ..engine import function, shared
from ._declare import Function


class NoAnswer(Exception):
    """The function returned None."""


def on_tensors(attempt: Function) -> Function:
    """Arrays in and out, by way of a graph: `attempt` is given tensors."""

    def lift(value: Any) -> Any:
        return shared(value) if isinstance(value, np.ndarray) else value

    def run(*args: Any, **options: Any) -> Any:
        return _evaluate(attempt(*map(lift, args), **{k: lift(v) for k, v in options.items()}))

    return run


def on_anything(attempt: Function) -> Function:
    """Tensors give tensors and arrays give arrays, however `attempt` was written."""

    def copy(value: Any) -> Any:
        return value.copy() if isinstance(value, np.ndarray) else value

    @functools.wraps(attempt)
    def run(*args: Any, **options: Any) -> Any:
        if any(map(_is_tensor, [*args, *options.values()])):
            return attempt(*args, **options)
        try:
            return _evaluate(attempt(*map(copy, args), **options))
        except Exception as error:
            try:  # It may need what only tensors have, such as `dimshuffle` or a gradient.
                return on_tensors(attempt)(*args, **options)
            except Exception:
                raise error from None

    return run


def _is_tensor(value: Any) -> bool:
    return hasattr(value, "owner") and hasattr(value, "eval")


def _evaluate(result: Any) -> Any:
    if result is None:
        raise NoAnswer
    if result is ...:
        raise NotImplementedError
    if type(result) in (tuple, list):
        return type(result)(part if part is None else _evaluate(part) for part in result)
    return function([], result)() if _is_tensor(result) else result
