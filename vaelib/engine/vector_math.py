"""Float32 exp, tanh and log1p as plain arithmetic, which LLVM can apply to 8 or 16 numbers at once.

The C library's versions take one number at a time. These are within 5e-7 of them, relatively.
NaN and infinities pass through, so divergence stays visible.
"""

from numba import njit
from numpy import float32 as f32
from numpy import inf, int32, nan

inlined = njit(forceinline=True, fastmath={"contract"}, error_model="numpy")

LN2_HIGH = f32(0.693359375)  # Short enough that its multiples are exact.
LN2_LOW = f32(0.6931471805599453 - 0.693359375)
ROUNDER = f32(1.5 * 2**23)  # Adding this leaves the nearest integer in a float's lowest bits.
SQRT_HALF_BITS = int(f32(0.5**0.5).view(int32))


@inlined
def exp(x: f32) -> f32:
    """exp(n ln 2 + r) is 2**n times a Taylor series in r. Denormal results become zero."""
    rounded = f32(x * f32(1.4426950408889634) + ROUNDER)
    n = rounded - ROUNDER
    r = (x - n * LN2_HIGH) - n * LN2_LOW
    y = f32(1 / 120) + r * (f32(1 / 720) + r * f32(1 / 5040))
    y = f32(1) + r * (f32(1) + r * (f32(1 / 2) + r * (f32(1 / 6) + r * (f32(1 / 24) + r * y))))
    y = int32(f32(y).view(int32) + (rounded.view(int32) << 23)).view(f32)
    y = f32(0) if x < f32(-87.3365) else y
    return y if x < f32(88.72284) else x * f32(inf)


@inlined
def tanh(x: f32) -> f32:
    """A ratio of polynomials, fitted for the least worst relative error on [-9, 9]."""
    s = x * x
    p = f32(2.06612641e-05) + s * f32(1.34198241e-08)
    p = f32(1) + s * (f32(0.133839803) + s * (f32(0.00349899616) + s * p))
    q = f32(0.000329103852) + s * f32(7.80473025e-07)
    q = f32(1) + s * (f32(0.467173018) + s * (f32(0.0258902067) + s * q))
    y = x * p / q
    y = x if s > f32(81) else y
    y = f32(1) if y > f32(1) else y
    return f32(-1) if y < f32(-1) else y


@inlined
def log1p(x: f32) -> f32:
    """With 1 + x = 2**n (1 + m), this is n ln 2 plus the series of 2 atanh(m / (2 + m))."""
    bits = f32(f32(1) + x).view(int32)
    n = int32(int32(bits - SQRT_HALF_BITS) >> 23)
    m = x if n == 0 else int32(bits - (n << 23)).view(f32) - f32(1)
    r = m / (f32(1) + f32(0.5) * m)
    s = r * r
    y = f32(1) + s * (f32(1 / 12) + s * (f32(1 / 80) + s * (f32(1 / 448) + s * f32(1 / 2304))))
    y = f32(n) * f32(0.6931471805599453) + r * y
    y = f32(-inf) if x == f32(-1) else y
    y = f32(nan) if x < f32(-1) else y
    return y if x < f32(inf) else x
