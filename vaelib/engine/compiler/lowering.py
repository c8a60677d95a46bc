"""Restate a Theano graph in the primitives, for inputs of known shapes.

Whatever depends on shapes and constants alone is computed now, by the library's own operations.
An operation without a rule raises NotImplementedError, with its name.
"""

from typing import Any

import numpy as np

from ..library import Tensor, in_order, inner_graph, inputs_of, is_constant, parents, perform
from ..loop import ShapeError, Step
from . import indexing
from .maths import ONE_BY_ONE, VECTORISED
from .values import LINE, Shape, Value, Values, blank, compact, refuse_large, unshaped

# Operations that only tell the library something about their first input.
TRANSPARENT = {"ViewOp", "SpecifyShape", "Rebroadcast", "TensorFromScalar", "ScalarFromTensor"}
REDUCTIONS = {"Prod": "Mul", "Max": "Maximum", "Min": "Minimum", "Any": "Maximum", "All": "Minimum"}
THEANO = {"Sgn": "Sign", "Inv": "Reciprocal", "ScalarSigmoid": "Sigmoid"}
THEANO |= {"ScalarSoftplus": "Softplus"}
LOGIC = {"AND": "Mul", "OR": "Add", "XOR": "NEQ"}
ONE_LONG = (
    "an axis of length 1 is repeated only if the graph knows that it has that length. "
    "x[:, 0, None] and keepdims=True tell it so, but x[:, :1] does not. "
    "A bias should have the shape (n,), and not (1, n)"
)


class Lowering(Values):
    """The values that one step computes. A `fault` counts labels that were out of range."""

    def __init__(self, step: Step, shapes: dict[str, Shape]) -> None:
        super().__init__()
        self.names = {variable: name for name, variable in step.variables.items()}
        self.faults: list[Value] = []
        for name, variable in step.variables.items():
            shape, ones = shapes[name], variable.broadcastable
            if len(shape) != len(ones) or any(
                n > 1 and one for n, one in zip(shape, ones, strict=True)
            ):
                raise ShapeError(
                    f"{name} has shape {shape}, but the graph expects {variable.type}."
                )
        self.inputs = {name: self.new("input", name, (), shapes[name]) for name in step.variables}
        self.known = {variable: self.inputs[name] for variable, name in self.names.items()}
        results = [*map(self.value, self._lower(step.results, self.known))]
        self.updates: dict[str, Value] = {}
        for name, new in zip(step.updates, results, strict=False):
            if new.shape != shapes[name]:
                raise ShapeError(f"{name} has shape {shapes[name]}, but its update {new.shape}.")
            self.updates[name] = self.new("map", "Update", (new,), new.shape, ("Update", name))
        outputs = [*results[len(step.updates) :], *dict.fromkeys(self.faults)]
        self.outputs = [Value("output", k, (y,), y.shape) for k, y in enumerate(outputs)]
        # Only now is it known which values are needed: a sum may have made a product of one.
        refuse_large(in_order([*self.updates.values(), *outputs], lambda value: value.inputs))

    def value(self, x: Any) -> Value:
        return x if isinstance(x, Value) else self.constant(x)

    def _lower(self, results: list[Tensor], known: dict[Tensor, Any]) -> list:
        """Each result as a value or, if it is the same at every step, as an array."""
        for variable in in_order(results, lambda v: [] if v in known else parents(v)):
            node = variable.owner
            if variable in known:
                continue
            if is_constant(variable):
                known[variable] = variable.data
            elif node is None or "complex" in getattr(variable, "dtype", ""):
                raise NotImplementedError(f"{variable.type} ({variable})")
            else:
                args = [known[parent] for parent in node.inputs]
                try:
                    outputs = self._apply(node, args)
                except ShapeError:
                    raise
                except (ValueError, IndexError, AssertionError) as error:
                    raise ShapeError(self._explain(node, known, error)) from None
                outputs = outputs if isinstance(outputs, list) else [outputs]
                known.update(zip(node.outputs, outputs, strict=True))
        return [known[result] for result in results]

    def _apply(self, node: Any, args: list) -> Any:
        op, name = node.op, type(node.op).__name__
        if inner := inner_graph(op):
            return self._lower(inner[1], dict(zip(inner[0], args, strict=True)))
        if name in ("Shape", "Shape_i"):
            return np.array(args[0].shape, np.int64)[getattr(op, "i", ...)]
        if name == "Elemwise":
            return self._elementwise(node, args)
        if name == "Alloc" and not isinstance(args[0], Value):
            return np.broadcast_to(args[0], _whole(args[1:]))
        if not any(isinstance(arg, Value) for arg in args):
            return perform(node, args)
        if TRANSPARENT.intersection(kind.__name__ for kind in type(op).__mro__):
            if name == "SpecifyShape":
                perform(node, [blank(args[0].shape), *args[1:]])
            return args[0]
        if "Subtensor" in name:
            return self._subscript(node, args)
        if name in ("Join", "MakeVector"):
            axis = getattr(op, "axis", 0)
            if name == "Join" and node.inputs[0].ndim == 0:
                axis, args = _whole(args[:1])[0], args[1:]
            parts = map(self.value, args)
            join = np.concatenate if name == "Join" else np.stack
            return self.move((name, axis), lambda *arrays: join(arrays, axis), *parts)
        if name == "Dot" or type(getattr(op, "core_op", None)).__name__ == "Dot":
            return self._dot(*map(self.value, args))
        return self._on_one_array(name, op, self.value(args[0]), args[1:])

    def _on_one_array(self, name: str, op: Any, x: Value, args: list) -> Any:
        axis: Any = getattr(op, "axis", None)
        match name:
            case "DimShuffle":
                return self.shuffle(x, [None if k == "x" else k for k in op.new_order])
            case "Reshape":
                return self.reshape(x, _whole(args))
            case "Alloc":
                return self.broadcast(x, _whole(args))
            case "Split":
                *given, _ = args
                axis, ends = _whole(given)[0] if given else axis, np.cumsum([0, *_whole(args[-1:])])
                before = (slice(None),) * (axis % len(x.shape))
                cuts = map(slice, ends[:-1], ends[1:])
                return [indexing.pick(self, x, (*before, cut), []) for cut in cuts]
            case "Repeat" | "RepeatOp":
                counts = _whole(args)
                return self.move((name, axis, counts), lambda a: np.repeat(a, counts, axis), x)
            case "Argmax":
                return self._argmax(x, _axes(x, axis))
            case "MaxAndArgmax":
                return [self._reduce("Max", x, _axes(x, axis)), self._argmax(x, _axes(x, axis))]
            case _ if name == "Sum" or name in REDUCTIONS:
                truths = self.map("NEQ", x, 0) if name in ("Any", "All") else x
                return self._reduce(name, truths, _axes(x, axis))
        raise NotImplementedError(str(op))

    def _reduce(self, name: str, x: Value, axes: list[int]) -> Value:
        kept = self.sum(x, axes) if name == "Sum" else self.reduce(REDUCTIONS[name], x, axes)
        return self.shuffle(kept, [k for k in range(len(x.shape)) if k not in axes])

    def _argmax(self, x: Value, axes: list[int]) -> Value:
        """The first place that has the maximum, or a NaN."""
        shape = [n if k in axes else 1 for k, n in enumerate(x.shape)]
        best = self.map("EQ", x, self.reduce("Maximum", x, axes))
        hit = self.map("Add", best, self.map("IsNan", x))
        places = self.constant(np.arange(np.prod(shape)).reshape(shape))
        return self._reduce("Min", self.map("Switch", hit, places, np.inf), axes)

    def _subscript(self, node: Any, args: list) -> Value:
        op, x, changes = node.op, self.value(args[0]), "Inc" in type(node.op).__name__
        pairs = [*zip(node.inputs, args, strict=True)][1 + changes :]
        if any(isinstance(arg, Value) and variable.dtype == "bool" for variable, arg in pairs):
            raise NotImplementedError("picking by a mask (T.switch is compiled)")
        index = indexing.subscript(op, args[1 + changes :])
        if not changes:
            return indexing.pick(self, x, index, self.faults)
        if getattr(op, "ignore_duplicates", False):
            raise NotImplementedError("ignore_duplicates")
        if op.set_instead_of_inc:
            return indexing.replace(self, x, index, self.value(args[1]))
        return indexing.increase(self, x, index, self.value(args[1]), self.faults)

    def _dot(self, a: Value, b: Value) -> Value:
        """As NumPy's `@`."""
        if a.shape[-1] != b.shape[-min(2, len(b.shape))]:
            raise ValueError("the first one's columns must be as many as the second one's rows")
        if len(a.shape) == 1 or len(b.shape) == 1:
            shape = a.shape[:-1] + b.shape[1:]
            a, b = self.reshape(a, (-1, a.shape[-1])), self.reshape(b, (b.shape[0], -1))
            return self.reshape(self._dot(a, b), shape)
        if len(a.shape) == len(b.shape) == 2 and a.shape[1] == 1 and a.shape[0] >= LINE:
            return self.map("Mul", a, b)  # Nothing is summed, so this can join the next loop.
        if len(a.shape) == len(b.shape) == 2 and (product := self._unfolded_dot(a, b)):
            return product
        last = max(len(a.shape), len(b.shape))
        a = self.reshape(a, (*[1] * (last - len(a.shape)), *a.shape, 1))
        b = self.reshape(b, (*[1] * (last - len(b.shape)), *b.shape[:-2], 1, *b.shape[-2:]))
        return self.shuffle(self.product(a, b, {last - 1}), [*range(last - 1), last])

    def _unfolded_dot(self, a: Value, b: Value) -> Value | None:
        """`T.dot` folds a tensor into a matrix, which would mix up its rows. Leave it unfolded."""

        def unfolded(x: Value) -> Value | None:
            (rows, width), first = x.shape, unshaped(x).shape[0]
            folded = 1 < first < rows and rows % first == 0
            return self.reshape(x, (first, -1, width)) if folded else None

        if left := unfolded(a):
            return self.reshape(self._dot(left, b), (a.shape[0], b.shape[1]))
        left, right = unfolded(self.shuffle(a, (1, 0))), unfolded(b)
        if left and right and left.shape[0] == right.shape[0]:
            pair = self.shuffle(left, (0, 1, 2, None)), self.shuffle(right, (0, 1, None, 2))
            return self.shuffle(self.product(*pair, {0, 1}), (2, 3))
        return None

    def _elementwise(self, node: Any, args: list) -> Any:
        name, dtype = type(node.op.scalar_op).__name__, node.outputs[0].dtype
        shape = np.broadcast_shapes(*(arg.shape for arg in args))
        for variable, arg in zip(node.inputs, args, strict=True):
            axes = zip(arg.shape, shape, variable.broadcastable, strict=True)
            if any(n != full and not repeats for n, full, repeats in axes):
                raise ValueError(ONE_LONG)
        if name == "Second":  # The second operand, in the shape of both.
            spread = self.broadcast if isinstance(args[1], Value) else np.broadcast_to
            return spread(args[1], shape)
        if not any(isinstance(arg, Value) for arg in args):
            cores = np.broadcast_arrays(*(compact(np.asarray(arg)) for arg in args))
            return [np.broadcast_to(result, shape) for result in perform(node, [*cores])]
        x, *others = operands = [self.value(arg) for arg in args]
        name = THEANO.get(name, name)
        if name == "Cast" and "int" in dtype and "float" in node.inputs[0].dtype:
            name = "Trunc"
        elif name == "Invert" and dtype == "bool":
            name, operands = "EQ", [x, self.constant(0)]
        elif name in LOGIC and dtype == "bool":
            name = LOGIC[name]
        elif name == "Pow" and (power := self._power(x, *others)):
            return self.broadcast(power, shape)
        if name not in (*VECTORISED, *ONE_BY_ONE, "Cast"):
            raise NotImplementedError(str(node.op.scalar_op))
        # A step has one dtype, and truths are 0 and 1 in it.
        result = x if name in ("Cast", "Identity") else self.map(name, *operands)
        return self.map("NEQ", result, 0) if dtype == "bool" and name in ("Cast", "Add") else result

    def _power(self, x: Value, exponent: Value) -> Value | None:
        for n in (1, 2, 3, 4):
            if exponent.equals(n):
                return self.map("Mul", *[x] * n) if n > 1 else x
        return self.map("Sqrt", x) if exponent.equals(0.5) else None

    def _explain(self, node: Any, known: dict[Tensor, Any], error: Exception) -> str:
        def describe(variable: Tensor) -> str:
            while variable.owner and type(op := variable.owner.op).__name__ == "DimShuffle":
                if variable.name or op.drop or [*op.shuffle] != sorted(op.shuffle):
                    break
                variable = variable.owner.inputs[0]  # The library added these axes, not the user.
            roots = [self.names[root] for root in inputs_of([variable]) if root in self.names]
            source = f"a value made from {', '.join(roots[:6])}" if roots else "a constant"
            name = self.names.get(variable) or variable.name or source
            return f"{name}, of shape {known[variable].shape}"

        op = getattr(node.op, "scalar_op", getattr(node.op, "core_op", node.op))
        arrays = " and ".join(describe(v) for v in node.inputs if getattr(v, "ndim", 0))
        cause = "along each axis their lengths must be equal, or 1"
        cause = cause if "shape mismatch" in str(error) else str(error).rstrip(". ")
        return f"The shapes do not fit together in {type(op).__name__} of {arrays}: {cause}."


def _whole(args: list) -> tuple[int, ...]:
    if any(isinstance(arg, Value) for arg in args):
        raise NotImplementedError("a shape that is computed from the data")
    return tuple(int(n) for arg in args for n in np.ravel(arg))


def _axes(x: Value, axes: Any) -> list[int]:
    return [*range(len(x.shape))] if axes is None else [k % len(x.shape) for k in axes]
