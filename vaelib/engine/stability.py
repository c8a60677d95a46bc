"""Rewrite formulas that would overflow or round to zero, as the libraries' default modes do.

Their rewrites come after the gradient, and take seconds. These come before it, so that a gradient
is as stable as its formula. The main idea: log(x) never forms an x that is made of exponentials.
"""

import functools
from collections.abc import Iterable

from . import names
from .library import T, Tensor, is_constant, rebuilt, stop_gradient

SHIFT = "a shift"
MOVES = ("DimShuffle", "Reshape", "Subtensor", "AdvancedSubtensor", "AdvancedSubtensor1")


def stable(outputs: list[Tensor], leaves: Iterable[Tensor] = ()) -> list[Tensor]:
    """The same formulas. Nothing is rewritten across or before the `leaves`."""
    hidden = {leaf: leaf.type() for leaf in leaves if leaf.owner}
    outputs = rebuilt(outputs, hidden, _rewrite)
    return rebuilt(outputs, {mask: leaf for leaf, mask in hidden.items()}) if hidden else outputs


def _parts(x: Tensor) -> tuple:
    """An operation's name, then its inputs."""
    if x.owner is None:
        return ("",)
    op = x.owner.op
    kind = type(op.scalar_op if type(op).__name__ == "Elemwise" else op)
    return kind.__name__.removeprefix("Scalar"), *x.owner.inputs


def _only_moves(x: Tensor) -> bool:
    name = _parts(x)[0]
    return name in MOVES or (name == "Cast" and "float" in x.dtype)


def _rewrite(x: Tensor) -> Tensor | None:
    if "float" not in getattr(x, "dtype", ""):
        return None
    better, axis = None, getattr(x.owner.op, "axis", -1)
    match _parts(x):
        case "Softmax", a:
            better = _softmax(a, axis)
        case "LogSoftmax", a:
            better = _log(_softmax(a, axis))
        case "SoftmaxGrad", slope, p:
            better = p * (slope - T.sum(slope * p, axis=axis, keepdims=True))
        case "LogSumExp", a:
            better = _log(T.sum(T.exp(a), axis=axis))
        case "LogAddExp", *terms:
            better = _log(T.add(*map(T.exp, terms)))
        case "Log", a if _parts(a)[0] not in ("Sum", "Add") or not _is_shifted(a):
            better = _log(a)
            if better is None and (rest := _after_one(a)) is not None:
                better = T.log1p(rest)
        case "Log1p", a:
            better = _log_one_plus(a)
        case "Sub", a, b if _is(a, 1) and (inner := _inside(b, "Sigmoid")) is not None:
            better = T.sigmoid(-inner)
        case "Sub", a, b if _is(b, 1) and (inner := _inside(a, "Exp")) is not None:
            better = T.expm1(inner)
        case "Sub", a, b if _is(a, 1) and (inner := _inside(b, "Exp")) is not None:
            better = -T.expm1(inner)
        case "TrueDiv", a, b:
            better = _ratio(a, b)
    return None if better is None else T.cast(better, x.dtype)


def _shifted(a: Tensor, axis: object) -> tuple[Tensor, Tensor]:
    """`a` less its maximum, and that maximum. The shift cancels, so it needs no gradient."""
    top = _shift(T.max(a, axis=axis, keepdims=True))
    return a - top, top


def _shift(top: Tensor) -> Tensor:
    shift = stop_gradient(T.switch(T.isinf(top), 0, top))
    shift.name = SHIFT
    return shift


def _is_shifted(x: Tensor) -> bool:
    """Whether x is a sum that these rules have made."""
    match _parts(x):
        case (("DimShuffle" | "Sum" | "Exp" | "Add"), *terms):
            return all(map(_is_shifted, terms))
        case "Sub", _, top:
            return top.name == SHIFT
    return False


def _softmax(a: Tensor, axis: object) -> Tensor:
    return names.softmax(_shifted(a, axis)[0], axis)


def _ratio(a: Tensor, b: Tensor) -> Tensor | None:
    """A softmax or a sigmoid that has been written out."""
    total = b.owner.inputs[0] if _parts(b)[0] == "DimShuffle" else b
    if _parts(total)[0] not in ("Sum", "Add") or _is_shifted(total):
        return None
    top = _log(a, sure=True)
    if top is None or (bottom := _log(b)) is None:
        return None
    if _parts(total)[0] == "Sum" and _inside(_parts(total)[1], "Exp") is top:
        kept = T.sum(a, axis=total.owner.op.axis, keepdims=True)
        if kept.owner.op == b.owner.op:
            return _softmax(top, total.owner.op.axis)
    return T.exp(top - bottom)


def _log(x: Tensor, sure: bool = False) -> Tensor | None:
    """log(x), if x is made of exponentials; or if `sure`, of anything that cannot be negative."""
    match _parts(x):
        case "Exp", a:
            return a
        case "Sigmoid", a:
            return -T.softplus(-a)
        case (("Sum" | "Add"), *_) if _is_shifted(x):
            return T.log(x)
        case _, a, *others if _only_moves(x) and (inner := _log(a)) is not None:
            return x.owner.op(inner, *others)
        case "Sum", a if (inner := _log(a)) is not None:
            shifted, top = _shifted(inner, x.owner.op.axis)
            total = T.sum(T.exp(shifted), axis=x.owner.op.axis)
            return T.log(total) + T.sum(top, axis=x.owner.op.axis)
        case "Add", *_ if (rest := _after_one(x)) is not None:
            return _log_one_plus(rest)
        case ("Add" | "Mul" | "TrueDiv") as name, *terms:
            logs = [_log(term) for term in terms]
            if any(log is not None for log in logs):
                pairs = zip(logs, terms, strict=True)
                logs = [_log_of_count(term) if log is None else log for log, term in pairs]
                if all(log is not None for log in logs):
                    join = {"Add": _log_add, "Mul": T.add, "TrueDiv": T.sub}[name]
                    return functools.reduce(join, logs)
    return _log_of_count(x) if sure else None


def _log_add(a: Tensor, b: Tensor) -> Tensor:
    top = _shift(T.maximum(a, b))
    return top + T.log(T.exp(a - top) + T.exp(b - top))


def _log_of_count(x: Tensor) -> Tensor | None:
    """log(x) for a positive constant, or the length that a mean divides by."""
    source = x
    while _parts(source)[0] in ("Cast", "DimShuffle", "Subtensor"):
        source = source.owner.inputs[0]
    positive = (source.data > 0).all() if is_constant(source) else _parts(source)[0] == "Shape"
    return T.log(T.cast(x, "float64")) if positive else None


def _log_one_plus(x: Tensor) -> Tensor | None:
    if _parts(x)[0] == "Neg" and (inner := _inside(x.owner.inputs[0], "Sigmoid")) is not None:
        return -T.softplus(inner)
    return None if (inner := _inside(x, "Exp")) is None else T.softplus(inner)


def _after_one(x: Tensor) -> Tensor | None:
    """What is added to 1 to make x."""
    match _parts(x):
        case "Add", a, b if _is(a, 1) or _is(b, 1):
            return b if _is(a, 1) else a
        case "Sub", a, b if _is(a, 1):
            return -b
    return None


def _inside(x: Tensor, function: str) -> Tensor | None:
    """The argument of a function, moved as its result has been to make x."""
    name, *inputs = _parts(x)
    if _only_moves(x) and (inner := _inside(inputs[0], function)) is not None:
        return x.owner.op(inner, *inputs[1:])
    return inputs[0] if name == function else None


def _is(x: Tensor, number: float) -> bool:
    while _parts(x)[0] == "DimShuffle":
        x = x.owner.inputs[0]
    return is_constant(x) and x.data.size == 1 and x.data.item() == number
