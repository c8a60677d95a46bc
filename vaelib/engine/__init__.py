"""The only package that knows Theano from PyTensor, a linker or a device."""

from .library import NAME, VERSION, T, Tensor, function, grad, shared

__all__ = ["NAME", "VERSION", "T", "Tensor", "function", "grad", "shared"]
