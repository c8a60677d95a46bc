"""The only package that knows Theano from PyTensor, a linker or a device."""

from .compiler.crew import size as threads
from .devices import SlowGraphWarning, make_loop
from .functions import function, grad
from .library import NAME, VERSION, T, Tensor, inputs_of, shared, signature, stop_gradient, symbol
from .loop import Arrays, Loop, ShapeError, Step
from .query import Query

__all__ = [
    "NAME", "VERSION", "Arrays", "Loop", "Query", "ShapeError", "SlowGraphWarning", "Step", "T",
    "Tensor", "function", "grad", "inputs_of", "make_loop", "shared", "signature", "stop_gradient",
    "symbol", "threads",
]  # fmt: skip
