"""The library's own `grad` and `function`, on formulas that have been made stable."""

import functools
import importlib
import threading
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from .library import NAME, Tensor, in_order, inner_graph, library, rebuilt
from .stability import stable

# Building two functions at once corrupts the library's global state.
_building = threading.Lock()


def grad(cost: Tensor, wrt: Any, **options: Any) -> Any:
    """The gradient of one number with respect to a variable, or to each of a list of them."""
    leaves = [*_listed(wrt), *options.get("consider_constant", []), *options.get("known_grads", [])]
    if _is_variable(cost) and all(map(_is_variable, leaves)):
        if {*_listed(wrt)} <= {*in_order([cost])}:  # Past a stop_gradient, the answer is zero.
            options.setdefault("disconnected_inputs", "ignore")
        [cost] = stable([cost], leaves)
    return library.grad(cost, wrt, **options)


def function(inputs: list[Tensor], outputs: Any = None, **options: Any) -> Callable:
    """The library's `function`, in a mode that runs on NumPy and so is ready at once."""
    leaves = [*filter(_is_variable, [*_listed(inputs), *dict(options.get("givens") or {})])]
    updates = options.get("updates") or []
    updates = [*(updates.items() if isinstance(updates, dict) else updates)]
    formulas = [x for x in (*_listed(outputs), *(new for _, new in updates)) if _is_variable(x)]
    better = dict(zip(formulas, on_numpy(stable(formulas, leaves), leaves), strict=True))

    def swapped(x: Any) -> Any:
        if isinstance(x, list | tuple):
            return [*map(swapped, x)]
        return better[x] if _is_variable(x) and x in better else x

    options["updates"] = [(old, swapped(new)) for old, new in updates]
    return one_at_a_time(link("py", inputs, swapped(outputs), **options))


def one_at_a_time(linked: Callable) -> Callable:
    running = threading.Lock()

    def evaluate(*args: Any, **named: Any) -> Any:
        with running:  # A function keeps its working values in itself.
            return linked(*args, **named)

    return evaluate


def link(linker: str | None, inputs: list[Tensor], outputs: Any, **options: Any) -> Any:
    """With no linker, this is the library's default mode, which is quick after a long wait."""
    options = {
        "mode": linker and library.compile.mode.Mode(linker, "merge"),
        "allow_input_downcast": True,
        "on_unused_input": "ignore",
    } | options
    with _building:
        return library.function(inputs, outputs, **options)


def on_numpy(outputs: list[Tensor], leaves: Iterable[Tensor] = ()) -> list[Tensor]:
    """Hand to NumPy the operations that the library would compile, or do number by number."""

    def rewrite(x: Tensor) -> Tensor | None:
        if (inner := inner_graph(x.owner.op)) is not None:  # The library would compile it.
            given = dict(zip(inner[0], x.owner.inputs, strict=True))
            return on_numpy(rebuilt([inner[1][x.index]], given), x.owner.inputs)[0]
        if type(x.owner.op).__name__ != "Elemwise" or x.ndim == 0:
            return None
        name = type(x.owner.op.scalar_op).__name__.removeprefix("Scalar")
        if name not in ON_NUMPY or (name in ("Add", "Mul") and len(x.owner.inputs) < 3):
            return None
        types = [parent.type for parent in x.owner.inputs]
        return _ops.FromFunctionOp(_typed(name, x.dtype), types, [x.type], None)(*x.owner.inputs)

    return rebuilt(outputs, {leaf: leaf for leaf in leaves}, rewrite)


_ops: Any = importlib.import_module(f"{NAME}.compile.ops")
ON_NUMPY: dict[str, Callable] = {
    "Cast": lambda x: x,
    "Identity": lambda x: x,
    "Second": lambda a, b: np.broadcast_arrays(a, b)[1],
    "Add": lambda *terms: functools.reduce(np.add, terms),
    "Mul": lambda *terms: functools.reduce(np.multiply, terms),
    "Inv": lambda x: 1 / x,
    "Clip": lambda x, low, high: np.where(x < low, low, np.where(x > high, high, x)),
    "Sigmoid": lambda x: np.exp(np.minimum(x, 0)) / (1 + np.exp(-abs(x))),
    "Softplus": lambda x: np.maximum(x, 0) + np.log1p(np.exp(-abs(x))),
}


@functools.cache
def _typed(name: str, dtype: str) -> Callable:
    """One function for each pair, so that the library can tell equal operations."""

    def on_arrays(*arrays: np.ndarray) -> np.ndarray:
        return np.array(ON_NUMPY[name](*arrays), dtype)

    on_arrays.__name__ = name
    return on_arrays


def _listed(x: Any) -> list:
    return [*x] if isinstance(x, list | tuple) else [x]


def _is_variable(x: Any) -> bool:
    return hasattr(x, "owner")
