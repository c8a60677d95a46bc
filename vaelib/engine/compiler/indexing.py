"""Subscripts, and their gradients, in the primitives."""

import pickle
from collections.abc import Iterator
from typing import Any

import numpy as np

from .values import Value, Values, blank

ALL = slice(None)


def subscript(op: Any, inputs: list) -> tuple:
    """The index of any version of the libraries' subscript operations, as NumPy would take it."""

    def fill(entry: Any, given: Iterator) -> Any:
        if isinstance(entry, slice):
            bounds = [fill(bound, given) for bound in (entry.start, entry.stop, entry.step)]
            if any(isinstance(bound, Value) for bound in bounds):
                raise NotImplementedError("a slice whose ends are computed from the data")
            return slice(*bounds)
        return entry if entry is None else next(given)

    given = iter(inputs)
    return tuple(fill(entry, given) for entry in getattr(op, "idx_list", [0] * len(inputs)))


def pick(values: Values, x: Value, index: tuple, faults: list[Value]) -> Value:
    """x[index]."""
    if not _computed(index):
        return values.move(("pick", pickle.dumps(index)), lambda array: array[index], x)
    mask, axis, new = _mask(values, x, index, faults)
    x = values.reshape(x, (*x.shape[:axis], *[1] * new, *x.shape[axis:]))
    total = values.reduce("Add", values.map("Switch", mask, x, 0), [axis + new])
    return values.reshape(total, total.shape[: axis + new] + total.shape[axis + new + 1 :])


def replace(values: Values, x: Value, index: tuple, y: Value) -> Value:
    """x with y in place of x[index]."""
    if _computed(index):
        raise NotImplementedError("set_subtensor at an index that is computed from the data")

    def replaced(array: np.ndarray, part: np.ndarray) -> np.ndarray:
        array = array.copy()
        array[index] = part
        return array

    return values.move(("replace", pickle.dumps(index)), replaced, x, y)


def increase(values: Values, x: Value, index: tuple, y: Value, faults: list[Value]) -> Value:
    """x with y added to x[index], as often as the index names each place."""
    arrays = [k for k, entry in enumerate(index) if entry is None or np.ndim(entry)]
    if _computed(index):
        mask, axis, new = _mask(values, x, index, faults)
        y = values.broadcast(y, pick(values, x, index, faults).shape)
        y = values.reshape(y, (*y.shape[: axis + new], 1, *y.shape[axis + new :]))
        added = values.reduce("Add", values.map("Switch", mask, y, 0), range(axis, axis + new))
    elif not arrays:
        added = replace(values, values.constant(blank(x.shape)), index, y)
    else:
        y, axis = values.broadcast(y, blank(x.shape)[index].shape), arrays[0]
        if _only(index, axis) and np.asarray(index[axis]).dtype.kind in "iu":
            targets, shape = np.ravel(index[axis]) % x.shape[axis], x.shape
        else:
            targets, shape, axis = np.arange(x.size).reshape(x.shape)[index].ravel(), (x.size,), 0
        y = values.reshape(y, (*shape[:axis], len(targets), *shape[axis + 1 :]))
        added = _scatter(values, y, targets, axis, shape[axis])
    added = values.reshape(added, x.shape)
    return added if x.equals(0) else values.map("Add", x, added)


def _scatter(values: Values, y: Value, targets: np.ndarray, axis: int, length: int) -> Value:
    """Add each slice of y to its target: every target picks its slices, or zeros, and sums them."""
    if y.kind == "shuffle" and None not in y.detail and len(y.detail) == len(y.inputs[0].shape):
        # Theano picks along the first axis of a transpose. The rows are best left in front.
        total = _scatter(values, y.inputs[0], targets, y.detail[axis], length)
        return values.shuffle(total, y.detail)
    order, counts = np.argsort(targets, kind="stable"), np.bincount(targets, minlength=length)
    if length * counts.max() > 16 * (length + len(targets)) + 10_000:
        raise NotImplementedError("the gradient of a large pick that favours a few places")
    sources = np.full((length, int(counts.max(initial=1))), len(targets))
    sources[np.arange(sources.shape[1]) < counts[:, None]] = order

    def picked(array: np.ndarray, zeros: np.ndarray) -> np.ndarray:
        return np.moveaxis(np.concatenate([array, zeros], axis).take(sources, axis), axis + 1, -1)

    zeros = values.constant(blank((*y.shape[:axis], 1, *y.shape[axis + 1 :])))
    slices = values.move(("scatter", axis, sources.tobytes()), picked, y, zeros)
    return values.reshape(values.reduce("Add", slices, [len(y.shape)]), slices.shape[:-1])


def _computed(index: tuple) -> bool:
    return any(isinstance(entry, Value) for entry in index)


def _only(index: tuple, *axes: int) -> bool:
    """Whether the index takes the whole of every other axis."""
    return all(isinstance(e, slice) and e == ALL for k, e in enumerate(index) if k not in axes)


def _mask(values: Values, x: Value, index: tuple, faults: list[Value]) -> tuple[Value, int, int]:
    """For x[labels] or x[arange(rows), labels]: whether each label names each place on its axis.

    Also gives that axis, and how many axes the labels put before it. A kernel never follows an
    address that it has computed, so a wrong label cannot reach memory. It is noted as a fault.
    """
    axis, labels = next((k, entry) for k, entry in enumerate(index) if isinstance(entry, Value))
    paired = axis == 1 and labels.shape == x.shape[:1] and _only(index, 0, 1)
    before: tuple[int, ...]
    if paired and isinstance(index[0], np.ndarray) and np.array_equal(index[0], range(x.shape[0])):
        before, new = (), 0
    elif _only(index, axis):
        before, new = (1,) * axis, len(labels.shape)
    else:
        raise NotImplementedError("this kind of index that is computed from the data")
    n, after = x.shape[axis], (1,) * (len(x.shape) - axis - 1)
    labels = values.reshape(labels, (*before, *labels.shape, 1, *after))
    outside = values.map("Add", values.map("LT", labels, -n), values.map("GE", labels, n))
    faults.append(values.reshape(values.reduce("Add", outside, range(len(labels.shape))), ()))
    labels = values.map("Switch", values.map("LT", labels, 0), values.map("Add", labels, n), labels)
    return values.map("EQ", labels, values.constant(np.arange(n).reshape(n, *after))), axis, new
