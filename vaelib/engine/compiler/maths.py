"""Each elementwise operation, by its name in Theano or PyTensor, as arithmetic on whole vectors.

The C library takes one number at a time, so it serves only the rarer functions. In float32 ours
are within 5e-7 of it, relatively. NaN and infinities pass through, so divergence stays visible.
"""

import ctypes
import functools
import math
import operator
import os
from collections.abc import Callable, Sequence

from llvmlite import ir

from .code import INDEX, Term, where

LN2 = math.log(2)
LN2_HIGH, LN2_LOW = 0.693359375, -2.1219444005469058e-4  # The first's multiples are exact.
LIBC = ctypes.CDLL("ucrtbase" if os.name == "nt" else None)


def polynomial(x: Term, coefficients: Sequence[float]) -> Term:
    *lower, highest = coefficients
    return functools.reduce(lambda y, c: y * x + c, reversed(lower), x.like(highest))


def _exp_parts(x: Term) -> tuple[Term, Term, Term]:
    """x as n ln 2 + r. This gives n, n in the place of an exponent's bits, and exp(r) - 1."""
    limits = x.code.limits
    rounder = 1.5 * 2.0**limits.nmant  # Adding this leaves the nearest integer in the lowest bits.
    rounded = x * (1 / LN2) + rounder
    n = rounded - rounder
    r = (x - n * LN2_HIGH) - n * LN2_LOW
    series = [1 / math.factorial(k) for k in range(1, 8 if limits.bits == 32 else 14)]
    return n, rounded.bits() << limits.nmant, polynomial(r, series) * r


def exp(x: Term, less_one: bool = False) -> Term:
    """Denormal results become zero."""
    limits, (n, exponent, rest) = x.code.limits, _exp_parts(x)
    y = where(x < math.log(limits.tiny) + 1e-4, 0.0, ((rest + 1.0).bits() + exponent).bits())
    y = where(x < math.log(limits.max), y, x * math.inf)
    return where(n == 0.0, rest, y - 1.0) if less_one else y


def _decay(x: Term) -> Term:
    """exp(-|x|), which cannot overflow. A loop with a softplus and its slope computes it once."""
    x = -abs(x)
    _, exponent, rest = _exp_parts(x)
    power = (exponent + x.like(1.0).bits()).bits()
    return where(x < math.log(x.code.limits.tiny) + 1e-4, 0.0, rest * power + power)


def _log_one_plus(m: Term, terms: int) -> Term:
    """The series of 2 atanh(m / (2 + m))."""
    r = m / (m * 0.5 + 1.0)
    return r * polynomial(r * r, [1 / (4**k * (2 * k + 1)) for k in range(terms)])


def log(x: Term, plus_one: bool = False) -> Term:
    """With x = 2**n (1 + m), this is n ln 2 + log(1 + m)."""
    limits, whole = x.code.limits, x + 1.0 if plus_one else x
    denormal = whole < float(limits.tiny)
    bits = (whole if plus_one else where(denormal, whole * 2.0**64, whole)).bits()
    power = (bits - x.like(0.5**0.5).bits()) >> limits.nmant
    m = (bits - (power << limits.nmant)).bits() - 1.0
    n = x.new(x.builder.sitofp(power.ir, x.ir.type))
    if plus_one:
        m = where(n == 0.0, x, m)
    else:
        n = where(denormal, n - 64.0, n)
    y = n * LN2 + _log_one_plus(m, 5 if limits.bits == 32 else 11)
    y = where(whole > 0.0, y, where(whole == 0.0, -math.inf, math.nan))
    return where(x < math.inf, y, x)


def tanh(x: Term) -> Term:
    """In float32, a ratio of polynomials that was fitted for the least worst error on [-9, 9]."""
    if x.code.size == 8:
        e = exp(2.0 * clip(x, -20.0, 20.0), less_one=True)
        return e / (e + 2.0)
    x = clip(x, -9.0, 9.0)
    s = x * x
    p = polynomial(s, [1.0, 0.133839803, 0.00349899616, 2.06612641e-05, 1.34198241e-08])
    q = polynomial(s, [1.0, 0.467173018, 0.0258902067, 0.000329103852, 7.80473025e-07])
    return clip(x * p / q, -1.0, 1.0)


def sigmoid(x: Term) -> Term:
    e = _decay(x)
    return where(x < 0.0, e, 1.0) / (1.0 + e)


def softplus(x: Term) -> Term:
    return where(x > 0.0, x, 0.0) + _log_one_plus(_decay(x), 7 if x.code.size == 4 else 16)


def clip(x: Term, low: Term | float, high: Term | float) -> Term:
    x = where(x < low, low, x)
    return where(x > high, high, x)


def _truth(test: Callable) -> Callable:
    return lambda *operands: where(test(*operands), 1.0, 0.0)


def _intrinsic(name: str) -> Callable:
    return lambda x: x.code.intrinsic(name, x)


def _folded(join: Callable) -> Callable:
    return lambda *operands: functools.reduce(join, operands)


VECTORISED: dict[str, Callable] = {
    "Add": _folded(operator.add),
    "Mul": _folded(operator.mul),
    "Sub": operator.sub,
    "TrueDiv": operator.truediv,
    "Neg": operator.neg,
    "Abs": abs,
    "Sqr": lambda x: x * x,
    "Reciprocal": lambda x: 1.0 / x,
    "Sqrt": _intrinsic("sqrt"),
    "Floor": _intrinsic("floor"),
    "Ceil": _intrinsic("ceil"),
    "Trunc": _intrinsic("trunc"),
    "RoundHalfToEven": _intrinsic("nearbyint"),
    "Exp": exp,
    "Expm1": lambda x: exp(x, less_one=True),
    "Log": log,
    "Log1p": lambda x: log(x, plus_one=True),
    "Log2": lambda x: log(x) * (1 / LN2),
    "Log10": lambda x: log(x) * (1 / math.log(10)),
    "Tanh": tanh,
    "Sigmoid": sigmoid,
    "Softplus": softplus,
    "Sign": lambda x: where(x > 0.0, 1.0, where(x < 0.0, -1.0, x)),
    "Maximum": _folded(lambda a, b: where((a > b) | (a != a), a, b)),
    "Minimum": _folded(lambda a, b: where((a < b) | (a != a), a, b)),
    "Clip": lambda x, low, high: where(x < low, low, where(x > high, high, x)),
    "Switch": lambda test, yes, no: where(test != 0.0, yes, no),
    "IsNan": _truth(lambda x: x != x),
    "IsInf": _truth(lambda x: abs(x) == math.inf),
    "EQ": _truth(operator.eq),
    "NEQ": _truth(operator.ne),
    "LT": _truth(operator.lt),
    "LE": _truth(operator.le),
    "GT": _truth(operator.gt),
    "GE": _truth(operator.ge),
    "Identity": lambda x: x,
    # An average that decays would end in denormal numbers, which are slow: an update drops them.
    "Update": lambda x: where(abs(x) < 1e-30, 0.0, x),
}
ONE_BY_ONE = {
    "Pow": "pow", "Sin": "sin", "Cos": "cos", "Tan": "tan", "Erf": "erf", "Erfc": "erfc",
    "GammaLn": "lgamma", "Psi": "psi", "Sinh": "sinh", "Cosh": "cosh", "ArcSinh": "asinh",
    "ArcTan": "atan", "ArcTan2": "atan2", "ArcTanh": "atanh",
}  # fmt: skip
# What each operation that can reduce an axis starts from.
NEUTRAL = {"Add": 0.0, "Mul": 1.0, "Maximum": -math.inf, "Minimum": math.inf}


def apply(name: str, operands: list[Term], live: Term) -> Term:
    """An operation on vectors of which the first `live` lanes matter."""
    if name in VECTORISED:
        return VECTORISED[name](*operands)
    code, double = live.code, ir.DoubleType()
    builder, extra = code.builder, [Term(code, INDEX(0))] * (name == "Psi")

    def one(i: Term, y: Term) -> list[Term]:
        args = [x.new(builder.fpext(x.lane(i).ir, double)) for x in operands]
        result = code.call(_address(ONE_BY_ONE[name]), *args, *extra, result=double)
        return [y.new(builder.insert_element(y.ir, builder.fptrunc(result, code.real), i.ir))]

    return code.repeat(where(live < code.lanes, live, code.lanes), one, code.number(0))[0]


def _address(name: str) -> int | None:
    if name != "psi":
        return ctypes.cast(getattr(LIBC, name), ctypes.c_void_p).value
    # C has no digamma function, so take SciPy's for real numbers. Cython gives it a spare argument.
    from scipy.special import cython_special

    unwrap = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    signature = b"double (double, int __pyx_skip_dispatch)"
    capsule = cython_special.__pyx_capi__["__pyx_fuse_1psi"]
    return unwrap(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, signature)
