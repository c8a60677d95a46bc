"""Import PyTensor or Theano, and offer the part of the graph API that they share."""

import importlib
import importlib.util
import logging
import os
import pickle
import shlex
import warnings
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from .folders import can_write, writable

Tensor: TypeAlias = Any  # A symbolic variable of whichever library is in use.


def _choose() -> str:
    only_theano = not importlib.util.find_spec("pytensor") and importlib.util.find_spec("theano")
    name = os.environ.get("VAELIB_ENGINE", "theano" if only_theano else "pytensor").lower()
    if name not in ("pytensor", "theano"):
        raise ValueError(f"VAELIB_ENGINE must be 'pytensor' or 'theano', not {name!r}.")
    return name


def _default_flags(flags: str) -> None:
    """The user's own flags come later, so they win."""
    variable = f"{NAME.upper()}_FLAGS"
    os.environ[variable] = f"{flags},{os.environ.get(variable, '')}"


NAME = _choose()
# Either library makes a folder in the user's home as it is imported, and fails if it cannot.
if not can_write(Path.home()):
    _default_flags(f"base_compiledir={shlex.quote(str(writable(Path.home() / f'.{NAME}')))}")
if NAME == "theano":
    # Theano's search for BLAS fails on this NumPy, and nothing here needs its C compiler.
    _default_flags("blas.ldflags=,cxx=")
    logging.getLogger("theano.tensor.blas").setLevel(logging.ERROR)
    warnings.filterwarnings("ignore", "DeprecationWarning: there is no c[+][+] compiler")
else:
    # It warns of "severely degraded" speed without g++, which nothing here would use.
    logging.getLogger("pytensor.configdefaults").addFilter(lambda r: "g++ not" not in str(r.msg))

library: Any = importlib.import_module(NAME)
T: Any = importlib.import_module(f"{NAME}.tensor")
VERSION: str = library.__version__
shared = library.shared
stop_gradient = library.gradient.disconnected_grad
_graph: Any = importlib.import_module("theano.gof" if NAME == "theano" else "pytensor.graph.basic")


def symbol(name: str, ndim: int, dtype: str) -> Tensor:
    """A graph input that takes an array of any size."""
    return T.TensorType(dtype, (False,) * ndim)(name)


def is_constant(variable: Tensor) -> bool:
    return isinstance(variable, _graph.Constant)


def is_shared(variable: Tensor) -> bool:
    return hasattr(variable, "get_value")


def parents(variable: Tensor) -> list[Tensor]:
    return variable.owner.inputs if variable.owner else []


def inner_graph(op: Any) -> tuple[list[Tensor], list[Tensor]] | None:
    """The inputs and outputs of an operation that merely names a formula, such as `einsum`."""
    if not any(kind.__name__ == "OpFromGraph" for kind in type(op).__mro__):
        return None
    if NAME == "theano":
        return op.local_inputs, op.local_outputs
    graph = op.fgraph.unfreeze() if hasattr(op.fgraph, "unfreeze") else op.fgraph
    return graph.inputs, graph.outputs


def in_order(results: Iterable, parents: Callable = parents) -> list:
    """Everything that `results` need, parents first, in an order fixed by the graph alone."""
    done: dict = {}
    waiting = [(node, False) for node in results][::-1]
    while waiting:
        node, is_ready = waiting.pop()
        if is_ready:
            done[node] = None
        elif node not in done:
            waiting += [(node, True), *((parent, False) for parent in parents(node)[::-1])]
    return [*done]


def inputs_of(outputs: list[Tensor]) -> list[Tensor]:
    """The variables that `outputs` are computed from: symbols, shared variables and constants."""
    return [variable for variable in in_order(outputs) if variable.owner is None]


def signature(outputs: list[Tensor], inputs: Mapping[str, Tensor]) -> tuple:
    """A value that is equal for graphs that compute the same from inputs of the same names."""
    names = {variable: name for name, variable in inputs.items()}
    place = {variable: k for k, variable in enumerate(in_order(outputs))}

    def describe(x: Tensor) -> Any:
        if x.owner:
            return x.owner.op, x.index, x.name, *map(place.get, x.owner.inputs)
        return x.type, pickle.dumps(x.data) if is_constant(x) else names.get(x, x)

    return (
        *map(describe, place),
        *map(place.get, outputs),
        *((k, x.type) for k, x in inputs.items()),
    )


def rebuilt(outputs: list[Tensor], given: dict, rewrite: Callable = lambda _: None) -> list[Tensor]:
    """`outputs` with the `given` replacements, and whatever `rewrite` offers for a variable."""
    new = dict(given)
    for variable in in_order(outputs, lambda v: [] if v in given else parents(v)):
        if variable in new or variable.owner is None:
            continue
        node, inputs = variable.owner, [new.get(v, v) for v in variable.owner.inputs]
        if any(a is not b for a, b in zip(inputs, node.inputs, strict=True)):
            node = node.op.make_node(*inputs)
        for old, output in zip(variable.owner.outputs, node.outputs, strict=True):
            if output is not old:
                output.name = old.name
            better = rewrite(output)
            new.setdefault(old, output if better is None else better)
    return [new.get(output, output) for output in outputs]


def perform(node: Any, args: list) -> list:
    """What the library's own Python gives for one operation."""
    storage = {variable: [None] for variable in node.outputs}
    storage |= {variable: [arg] for variable, arg in zip(node.inputs, args, strict=True)}
    computed = {variable: [False] for variable in storage}
    with np.errstate(all="ignore"):
        node.op.make_thunk(node, storage, computed, [], impl="py")()
    return [storage[variable][0] for variable in node.outputs]
