"""The only package that knows Theano from PyTensor, a linker or a device."""

from .devices import make_loop
from .library import NAME, VERSION, T, Tensor, function, grad, inputs_of, shared, symbol
from .loop import Arrays, Loop, Step

__all__ = [
    "NAME", "VERSION", "Arrays", "Loop", "Step", "T", "Tensor",
    "function", "grad", "inputs_of", "make_loop", "shared", "symbol",
]  # fmt: skip
