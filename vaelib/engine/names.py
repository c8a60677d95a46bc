"""Give `T` the same everyday names on both libraries. Nothing that it has already is replaced."""

import types
from typing import Any

from .library import NAME, T, Tensor


def logsumexp(x: Tensor, axis: Any = None, keepdims: bool = False) -> Tensor:
    """log(sum(exp(x))). `stability` keeps this and the next three from overflowing."""
    return T.log(T.sum(T.exp(x), axis=axis, keepdims=keepdims))


def logaddexp(a: Tensor, b: Tensor) -> Tensor:
    return T.log(T.exp(a) + T.exp(b))


def softmax(x: Tensor, axis: Any = None) -> Tensor:
    return T.exp(x) / T.sum(T.exp(x), axis=axis, keepdims=True)


def log_softmax(x: Tensor, axis: Any = None) -> Tensor:
    return T.log(softmax(x, axis))


def matmul(a: Any, b: Any) -> Tensor:
    a, b = T.as_tensor_variable(a), T.as_tensor_variable(b)
    if b.ndim <= 2 or a.ndim == 1:
        return T.dot(a, b)
    return T.sum(T.shape_padright(a) * T.shape_padaxis(b, b.ndim - 2), axis=-2)


if NAME == "theano":
    T.special = types.SimpleNamespace(softmax=softmax, log_softmax=log_softmax)
    vars(T).update(
        logsumexp=logsumexp, logaddexp=logaddexp, matmul=matmul, sigmoid=T.nnet.sigmoid,
        softplus=T.nnet.softplus, abs=T.abs_, sign=T.sgn, expand_dims=T.shape_padaxis,
    )  # fmt: skip
    _operators = T.basic._tensor_py_operators
    _operators.__matmul__, _operators.__rmatmul__ = matmul, lambda b, a: matmul(a, b)
for _name in ("softmax", "log_softmax"):
    vars(T).setdefault(_name, getattr(T.special, _name))
