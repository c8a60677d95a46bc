"""The only package that knows Theano from PyTensor, a linker or a device."""

from .devices import SlowGraphWarning, make_loop
from .functions import function, grad
from .library import NAME, VERSION, T, Tensor, inputs_of, shared, signature, stop_gradient, symbol
from .loop import Arrays, Loop, ShapeError, Step

__all__ = [
    "NAME", "VERSION", "Arrays", "Loop", "ShapeError", "SlowGraphWarning", "Step", "T", "Tensor",
    "function", "grad", "inputs_of", "make_loop", "shared", "signature", "stop_gradient", "symbol",
]  # fmt: skip
