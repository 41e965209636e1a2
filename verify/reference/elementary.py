"""The elementwise ops whose rule depends on whether the operand is real or complex."""

from collections.abc import Callable

import numpy as np

from verify.reference import arithmetic, complex_functions, error_function, real_functions
from verify.reference.bounds import Bounds, Operand
from verify.reference.casts import promote_inexact, promote_to_number

Unary = Callable[[Bounds], Bounds]


def _function(
    on_reals: real_functions.Function,
    on_complexes: complex_functions.Analytic,
    bound: Callable[[real_functions.Function, Bounds], Bounds] = real_functions.monotonic,
) -> Unary:
    def reference(x: Bounds) -> Bounds:
        if x.is_complex:
            return complex_functions.apply(on_complexes, x)
        return bound(on_reals, *promote_inexact(x))

    return reference


exp = _function(np.exp, complex_functions.EXP)
expm1 = _function(np.expm1, complex_functions.EXPM1)
log = _function(np.log, complex_functions.LOG)
log1p = _function(np.log1p, complex_functions.LOG1P)
tanh = _function(np.tanh, complex_functions.TANH)
sin = _function(np.sin, complex_functions.SIN, real_functions.wave)
cos = _function(np.cos, complex_functions.COS, real_functions.wave)
log2 = _function(np.log2, complex_functions.LOG2)
log10 = _function(np.log10, complex_functions.LOG10)
tan = _function(np.tan, complex_functions.TAN, real_functions.tangent)
sinh = _function(np.sinh, complex_functions.SINH)
cosh = _function(np.cosh, complex_functions.COSH, real_functions.even)
asin = _function(np.arcsin, complex_functions.ASIN)
acos = _function(np.arccos, complex_functions.ACOS)
atan = _function(np.arctan, complex_functions.ATAN)
asinh = _function(np.arcsinh, complex_functions.ASINH)
acosh = _function(np.arccosh, complex_functions.ACOSH)
atanh = _function(np.arctanh, complex_functions.ATANH)
sqrt = _function(np.sqrt, complex_functions.SQRT, arithmetic.at_corners)


def atan2(y: Operand, x: Operand) -> Bounds:
    return real_functions.atan2(*promote_inexact(y, x))


def hypot(a: Operand, b: Operand) -> Bounds:
    return real_functions.hypot(*promote_inexact(a, b))


def erf(x: Bounds) -> Bounds:
    (x,) = promote_inexact(x)
    return real_functions.monotonic(error_function.erf, x)


def erfc(x: Bounds) -> Bounds:
    (x,) = promote_inexact(x)
    return real_functions.monotonic(error_function.erfc, x, ulps=5)


def rsqrt(x: Bounds) -> Bounds:
    return complex_functions.rsqrt(x) if x.is_complex else divide(1, sqrt(x))


def absolute(x: Bounds) -> Bounds:
    return real_functions.hypot(*x.parts) if x.is_complex else arithmetic.real_abs(x)


def sign(x: Bounds) -> Bounds:
    return complex_functions.sign(x) if x.is_complex else arithmetic.at_corners(np.sign, x)


def divide(dividend: Operand, divisor: Operand) -> Bounds:
    a, b = promote_inexact(dividend, divisor)
    return complex_functions.divide(a, b) if a.is_complex else arithmetic.divide_floats(a, b)


def power(base: Operand, exponent: Operand) -> Bounds:
    a, b = promote_to_number(base, exponent)
    if a.dtype.kind == "i":
        return arithmetic.only_if_exact(arithmetic.integer_power, a, b)
    return complex_functions.power(a, b) if a.is_complex else real_functions.power(a, b)
