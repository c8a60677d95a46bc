"""Run a function on numbers, whether it was written in NumPy or as a Theano expression."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..engine import T, Tensor, function, grad, symbol
from ._declare import Function


class NoAnswer(Exception):
    """The function returned None."""


class Blank(Exception):
    """The function returned `...`."""


def on_anything(attempt: Function) -> Function:
    """Tensors give tensors and arrays give arrays, however `attempt` was written."""

    def copy(value: Any) -> Any:
        return value.copy() if isinstance(value, np.ndarray) else value

    @functools.wraps(attempt, updated=())
    def run(*args: Any, **options: Any) -> Any:
        if any(map(_is_tensor, _leaves((args, options)))):
            return attempt(*args, **options)
        try:
            return evaluate(attempt(*_each(copy, args), **_each(copy, options)))
        except Exception as error:
            try:  # It may need what only tensors have, such as `dimshuffle` or a gradient.
                return on_tensors(attempt)(*args, **options)
            except Exception:
                raise error from None

    return run


def on_tensors(attempt: Function) -> Function:
    """Arrays in and out, by way of a graph: `attempt` is given tensors that have no value yet."""

    def run(*args: Any, **options: Any) -> Any:
        (args, options), values = _lift((args, options))
        return evaluate(attempt(*args, **options), values)

    return run


def gradients(attempt: Function, args: tuple) -> tuple:
    """The gradient of the answer with respect to each argument. Only arrays of floats have one."""
    args, values = _lift(args)
    # Unequal weights, because a plain sum can be constant, as a softmax's is.
    parts = [T.as_tensor_variable(part).flatten() for part in _leaves(attempt(*args))]
    total = sum(T.sum(part * (2 + T.cos(1.0 * T.arange(part.shape[0])))) for part in parts)
    floats = [tensor for tensor in values if tensor.dtype.startswith("float")]
    slopes = dict(zip(floats, grad(total, floats, disconnected_inputs="ignore"), strict=True))
    return evaluate(_each(lambda v: slopes.get(v, 0) if _is_tensor(v) else 0, args), values)


def evaluate(result: Any, values: dict[Tensor, np.ndarray] | None = None) -> Any:
    """`result` with an array in place of each tensor, given the values of the graph's inputs."""
    if result is None:
        raise NoAnswer
    parts, values = _leaves(result), values or {}
    if any(part is ... for part in parts):
        raise Blank
    tensors = list(filter(_is_tensor, parts))
    if not tensors:
        return result
    arrays = iter(function(list(values), tensors)(*values.values()))
    return _each(lambda part: next(arrays) if _is_tensor(part) else part, result)


def conform(result: Any, like: Any) -> Any:
    """`result` in the containers and the kinds of number that `like` has."""
    if _is_tensor(result):
        return result
    if type(like) is dict:
        return {key: conform(part, like.get(key)) for key, part in result.items()}
    if type(like) is tuple:
        return tuple(conform(*pair) for pair in zip(result, like, strict=True))
    if not isinstance(like, np.ndarray | np.number | int | float):
        return result
    if any(map(_is_tensor, _leaves(result))):
        return T.stack(result)
    array, wanted = np.asarray(result), np.asarray(like).dtype
    if array.dtype.kind != wanted.kind:
        array = (np.rint(array) if wanted.kind in "iu" else array).astype(wanted)
    return array[()]


def _lift(arguments: Any) -> tuple[Any, dict[Tensor, np.ndarray]]:
    values = {}

    def lift(value: Any) -> Any:
        if not isinstance(value, np.ndarray):
            return value
        tensor = symbol("input", value.ndim, value.dtype.name)
        values[tensor] = value
        return tensor

    return _each(lift, arguments), values


def _is_tensor(value: Any) -> bool:
    return hasattr(value, "owner") and hasattr(value, "eval")


def _each(change: Function, value: Any) -> Any:
    """Apply `change` to everything inside nested lists, tuples and dicts."""
    if type(value) is dict:
        return {key: _each(change, part) for key, part in value.items()}
    if type(value) in (list, tuple):
        return type(value)(_each(change, part) for part in value)
    return change(value)


def _leaves(value: Any) -> Sequence[Any]:
    found: list[Any] = []
    _each(found.append, value)
    return found
