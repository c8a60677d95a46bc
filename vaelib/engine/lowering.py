"""Restate a Theano graph in four operations on flat buffers: elementwise, spread, sum and dot.

Matrices are stored column by column, so that one feature of a whole batch lies side by side
and even a layer of two units fills the processor's vector registers. No size appears here.
"""

from dataclasses import dataclass
from graphlib import TopologicalSorter
from typing import Any, NamedTuple

from .library import Tensor
from .loop import Step

Length = tuple[str, int] | None  # An axis of a named input, or None for a length of one.
Shape = tuple[Length, ...]


@dataclass(frozen=True, eq=False)
class Value:
    """A buffer and how to fill it. With an empty shape it is one number."""

    kind: str  # input, constant, shape, length, elementwise, spread, sum or dot
    detail: Any
    inputs: tuple["Value", ...]
    shape: Shape


class View(NamedTuple):
    """A graph variable: a value seen with another shape. One number can stand for any shape."""

    value: Value
    shape: Shape
    transposed: bool = False


class Lowering:
    """The values that one step computes. Repeated expressions become one value."""

    def __init__(self, step: Step) -> None:
        self._values: dict[tuple, Value] = {}
        self._views: dict[Tensor, View] = {}
        self.inputs: dict[str, Value] = {}
        for name, variable in (step.held | step.fed).items():
            shape = tuple((name, axis) for axis in range(variable.ndim))
            self._views[variable] = self._new("input", name, (), shape)
            self.inputs[name] = self._views[variable].value
        for variable in in_order(step.results, _parents):
            if variable not in self._views:
                self._views[variable] = self._lower(variable)
        self.updates = {name: self._whole(self._views[new]) for name, new in step.updates.items()}
        self.outputs = [self._whole(self._views[output]) for output in step.outputs]

    def _new(self, *fields: Any) -> View:
        value = self._values.setdefault(fields, Value(*fields))
        return View(value, value.shape)

    def _whole(self, view: View, shape: Shape | None = None) -> Value:
        """A value that really has one number for each place in `shape`."""
        shape = view.shape if shape is None else shape
        stored = view.shape if view.value.shape else (None,) * len(shape)
        if view.transposed or view.value.kind == "shape":
            raise NotImplementedError("The compiled loop cannot store a transpose or a shape.")
        if [n is None for n in stored] == [n is None for n in shape]:
            return view.value
        return self._new("spread", (shape, stored), (view.value,), shape).value

    def _lower(self, variable: Tensor) -> View:
        if variable.owner is None:
            if getattr(variable, "data", None) is None or variable.data.size != 1:
                raise NotImplementedError(f"The compiled loop has no rule for {variable}.")
            number = self._new("constant", float(variable.data.item()), (), ())
            return View(number.value, (None,) * variable.data.ndim)
        op = variable.owner.op
        views = [self._views[parent] for parent in variable.owner.inputs]
        first = views[0]
        match type(op).__name__:
            case "Elemwise" if not _truncates(variable):
                return self._elementwise(type(op.scalar_op).__name__, views)
            case "DimShuffle":
                shape = tuple(None if axis == "x" else first.shape[axis] for axis in op.new_order)
                flips = tuple(op.new_order) == (1, 0) and None not in shape
                return View(first.value, shape, first.transposed != flips)
            case "Shape":
                return self._new("shape", first.shape, (), ())
            case "Subtensor" if first.value.kind == "shape":
                return self._new("length", first.value.detail[int(views[1].value.detail)], (), ())
            case "Sum":
                axes = range(len(first.shape)) if op.axis is None else op.axis
                kept = tuple(None if axis in axes else n for axis, n in enumerate(first.shape))
                shape = tuple(n for axis, n in enumerate(first.shape) if axis not in axes)
                return self._new("sum", (first.shape, kept), (self._whole(first),), shape)
            case "Dot" if variable.ndim == 2:
                left, right = (v.value if v.transposed else self._whole(v) for v in views)
                detail = (first.transposed, views[1].transposed, first.shape[1])
                return self._new("dot", detail, (left, right), (first.shape[0], views[1].shape[1]))
        raise NotImplementedError(f"The compiled loop has no rule for {op}.")

    def _elementwise(self, name: str, views: list[View]) -> View:
        if name != "Cast" and any(view.value.kind == "shape" for view in views):
            raise NotImplementedError("The compiled loop does no arithmetic on a whole shape.")
        lengths = zip(*(view.shape for view in views), strict=True)
        shape = tuple(next(filter(None, axis), None) for axis in lengths)
        operands = tuple(self._whole(v, shape) if v.value.shape else v.value for v in views)
        # A step has one dtype, so casts do nothing. Second(a, b) is b in the shape of a.
        if name in ("Cast", "Identity", "Second"):
            return View(operands[-1], shape)
        stored = shape if any(operand.shape for operand in operands) else ()
        return View(self._new("elementwise", name, operands, stored).value, shape)


def _truncates(variable: Tensor) -> bool:
    casts = type(variable.owner.op.scalar_op).__name__ == "Cast"
    return casts and not variable.dtype.startswith("float")


def _parents(variable: Tensor) -> list[Tensor]:
    return variable.owner.inputs if variable.owner else []


def in_order(results: list, parents: Any) -> list:
    """Everything that `results` need, parents first, in an order fixed by the graph alone."""
    graph: dict = {}
    waiting = list(results)
    while waiting:
        node = waiting.pop()
        if node not in graph:
            graph[node] = parents(node)
            waiting.extend(graph[node])
    return list(TopologicalSorter(graph).static_order())
