"""The four primitives that every graph is restated in: map, reduce, product and move.

A move (a slice, a transpose, a concatenation, a pick...) computes nothing. It is the NumPy function
itself, which the plan applies to arrays of addresses. Equal expressions become one value.
"""

import math
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..loop import ShapeError

Shape = tuple[int, ...]
MAX_SIZE = 250_000_000
LINE = 16  # The float32 numbers in a cache line, and in the widest vector.
VIEWS = ("move", "broadcast", "shuffle")  # The last two are moves that need no array of addresses.


@dataclass(frozen=True, eq=False)
class Value:
    kind: str  # input, constant, map, reduce, product, output, or one of VIEWS
    detail: Any
    inputs: tuple["Value", ...]
    shape: Shape

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def core(self) -> "Value":
        """This value before any broadcasting."""
        return self.inputs[0] if self.kind == "broadcast" else self

    def equals(self, number: float) -> bool:
        return self.core.kind == "constant" and bool((self.core.detail == number).all())


def lane_axis(shape: Shape) -> int | None:
    """The axis whose numbers lie side by side: the first to fill a vector, or else the longest."""
    axis = max(range(len(shape)), key=lambda k: min(shape[k], LINE), default=None)
    return None if axis is None or shape[axis] == 1 else axis


def compact(array: np.ndarray) -> np.ndarray:
    """An array before any broadcasting."""
    index = tuple(slice(None if stride or not array.size else 1) for stride in array.strides)
    return np.asarray(array[index])


def blank(shape: Shape) -> np.ndarray:
    """An array that takes no memory, to learn a NumPy function's shape or error from."""
    return np.broadcast_to(np.int8(0), shape)


def refuse_large(values: Iterable[Value]) -> None:
    for value in values:
        if value.size > MAX_SIZE and value.kind not in ("broadcast", "shuffle"):
            raise ShapeError(
                f"This would compute an array of shape {value.shape}, and the limit is "
                f"{MAX_SIZE:,} numbers. Look for an axis that is repeated by mistake, or take "
                "smaller batches."
            )


class Values:
    """Makes values."""

    def __init__(self) -> None:
        self._made: dict[tuple, Value] = {}
        self._factors: dict[Value, tuple[Value, Value, set[int]]] = {}

    def new(
        self, kind: str, detail: Any, inputs: tuple, shape: Shape, key: Hashable = None
    ) -> Value:
        if kind != "constant" and 0 in shape:
            return self.constant(np.zeros(shape))
        if kind != "move" and any(value.size == 0 for value in inputs):
            raise NotImplementedError("a sum over an empty axis")
        identity = kind, detail if key is None else key, inputs, shape
        return self._made.setdefault(identity, Value(kind, detail, inputs, shape))

    def constant(self, array: Any) -> Value:
        core = compact(array := np.asarray(array)).astype(float)
        return self.broadcast(
            self.new("constant", core, (), core.shape, core.tobytes()), array.shape
        )

    def broadcast(self, x: Value, shape: Shape) -> Value:
        np.broadcast_to(blank(x.shape), shape)
        x = self.shuffle(x.core, [None] * (len(shape) - len(x.shape)) + [*range(len(x.shape))])
        return x if x.shape == shape else self.new("broadcast", None, (x,), shape)

    def shuffle(self, x: Value, order: Iterable[int | None]) -> Value:
        """Reorder axes, add one for each None, and drop those left out, whose length must be 1."""
        order = tuple(order)
        shape = tuple(1 if axis is None else x.shape[axis] for axis in order)
        if math.prod(shape) != x.size:
            raise ValueError("only an axis of length 1 can be dropped")
        if x.kind == "broadcast":
            return self.broadcast(self.shuffle(x.core, order), shape)
        if x.kind == "constant" and x.size == 1:
            return self.new("constant", x.detail.reshape(shape), (), shape, x.detail.tobytes())
        if x.kind == "shuffle":
            x, order = x.inputs[0], tuple(None if k is None else x.detail[k] for k in order)
        if shape == x.shape and all(order[k] == k for k, n in enumerate(shape) if n > 1):
            return x
        return self.new("shuffle", order, (x,), shape)

    def move(self, key: Hashable, function: Callable, *sources: Value) -> Value:
        """`function` of the sources' arrays. Equal keys must mean equal functions."""
        refuse_large(sources)
        shape = np.shape(function(*(blank(source.shape) for source in sources)))
        return self.new("move", (key, function), sources, shape, ("move", key))

    def reshape(self, x: Value, shape: Shape) -> Value:
        shape, x = blank(x.shape).reshape(shape).shape, unshaped(x)
        if [n for n in shape if n != 1] != [n for n in x.shape if n != 1]:
            return self.move(("reshape", shape), lambda array: array.reshape(shape), x)
        long = (axis for axis, n in enumerate(x.shape) if n != 1)
        return self.shuffle(x, [None if n == 1 else next(long) for n in shape])

    def map(self, name: str, *operands: Value | float) -> Value:
        """An elementwise operation, done before any broadcasting that it can precede."""
        values = [x if isinstance(x, Value) else self.constant(x) for x in operands]
        shape = np.broadcast_shapes(*(x.shape for x in values))
        cores = tuple(self.broadcast(x, shape).core for x in values)
        core = self.new("map", name, cores, np.broadcast_shapes(*(x.shape for x in cores)))
        return self.broadcast(core, shape)

    def reduce(self, name: str, x: Value, axes: Iterable[int]) -> Value:
        """Across columns or down them; an axis of each kind takes two steps. Lengths become 1."""
        axes = {axis for axis in axes if x.shape[axis] != 1}
        while axes:
            now = axes & {lane_axis(x.shape)} or axes
            shape = tuple(1 if axis in now else n for axis, n in enumerate(x.shape))
            x, axes = self.new("reduce", name, (x,), shape), axes - now
        return x

    def product(self, a: Value, b: Value, axes: set[int]) -> Value:
        """The sum over `axes` of a * b, which broadcast. Their lengths become 1."""
        full = np.broadcast_shapes(a.shape, b.shape)
        summed = {axis for axis in axes if full[axis] != 1}
        shape = tuple(1 if axis in summed else n for axis, n in enumerate(full))
        if summed and summed == _common(a, b) and math.prod(shape) > 1:
            value = self.new("product", tuple(sorted(summed)), (a, b), shape)
        else:  # Such as a separate product for each row.
            value = self.reduce("Add", self.map("Mul", a, b), summed)
        self._factors[value] = a, b, summed
        return value

    def sum(self, x: Value, axes: Iterable[int]) -> Value:
        """A sum of products, as in the gradient of a matrix that rows share, is one product."""
        axes = {axis for axis in axes if x.shape[axis] != 1}
        base, order = (x.inputs[0], x.detail) if x.kind == "shuffle" else (x, range(len(x.shape)))
        if base in self._factors:
            (a, b, summed), more = self._factors[base], {order[axis] for axis in axes}
            if more <= _common(a, b):
                return self.shuffle(self.product(a, b, summed | more), order)
        return self.reduce("Add", x, axes)


def _common(a: Value, b: Value) -> set[int]:
    return {axis for axis, n in enumerate(a.shape) if n == b.shape[axis] != 1}


def unshaped(x: Value) -> Value:
    """A value before any reshaping."""
    return x.inputs[0] if x.kind == "move" and x.detail[0][0] == "reshape" else x
