"""Elementary functions of complex floats: within 4 ULP of the modulus, with C99's special values.

An inexact operand is held in a disc, and the result moves by at most the disc's radius times the
greatest slope on it. A disc that meets a branch cut or a pole leaves the result undecided.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from verify.dtypes import Array, DType, part_dtype
from verify.reference.bounds import (
    Bounds,
    either_zero,
    from_parts,
    join_parts,
    point,
    select,
    undecided_where,
)
from verify.reference.rounding import (
    REFERENCE_ULPS,
    between,
    centre_and_radius,
    exact_where,
    finite_or_zero,
    ulp,
)

ULPS = 4


@dataclass(frozen=True)
class Analytic:
    value: Callable[[Array], Array]
    slope: Callable[[Array, Array], Array]
    """The most |f'| on a disc, given its centre and radius."""
    periodic_part: Callable[[Array], Array] = np.zeros_like
    """The part of the operand along which the function has no limit at infinity."""


def _approximation(true: Array, spread: Array, dtype: DType) -> Bounds:
    modulus = np.hypot(finite_or_zero(true.real), finite_or_zero(true.imag))
    error = spread + (ULPS + REFERENCE_ULPS) * ulp(modulus + spread, dtype)
    parts = [between(v - error, v + error, part_dtype(dtype)) for v in (true.real, true.imag)]
    moves_infinity = (spread != 0) & ~np.isfinite(true)
    return undecided_where(~np.isfinite(spread) | moves_infinity, from_parts(parts))


def apply(function: Analytic, x: Bounds) -> Bounds:
    z, radius = centre_and_radius(x)
    true = np.asarray(function.value(z))
    spread = radius if x.is_point else np.where(radius == 0, 0, radius * function.slope(z, radius))
    special = (radius == 0) & ((z == 0) | ~np.isfinite(z))
    # C99's Annex G leaves signs open where the operand has no direction.
    unsigned = special & (np.isnan(z) | np.isinf(function.periodic_part(z)))
    parts = []
    for value, part in zip(
        (true.real, true.imag), _approximation(true, spread, x.dtype).parts, strict=True
    ):
        signed = exact_where(special & (value == 0), value, part)
        relaxed = select(unsigned & (value == 0), either_zero(part.dtype), signed)
        parts.append(undecided_where(unsigned & np.isinf(value), relaxed))
    return from_parts(parts)


def _clearance(z: Array, radius: Array) -> Array:
    """The least modulus on a disc, or 0 if it meets the negative real axis."""
    meets_cut = (z.real < 0) & (np.abs(z.imag) <= radius) & (radius > 0)
    return np.where(meets_cut, 0, np.maximum(np.abs(z) - radius, 0))


def _expm1(z: Array) -> Array:
    x, y = z.real, z.imag
    real = np.expm1(x) * np.cos(y) - 2 * np.sin(y / 2) ** 2
    return np.where(np.abs(x) < 1, join_parts(real, np.exp(x) * np.sin(y)), np.exp(z) - 1)


def _log1p(z: Array) -> Array:
    x, y = z.real, z.imag
    near_zero = join_parts(np.log1p(x * (2 + x) + y * y) / 2, np.arctan2(y, 1 + x))
    return np.select([z == 0, np.abs(z) < 0.5], [z, near_zero], np.log(join_parts(1 + x, y)))


def _tanh_slope(z: Array, radius: Array) -> Array:
    size = np.minimum(np.abs(z.real), 1000)
    least_cosh = np.hypot(np.sinh(size), np.cos(z.imag)) - radius * np.cosh(size + radius)
    return np.asarray(np.maximum(least_cosh, 0) ** -2)


def _beside_cuts(z: Array, radius: Array) -> Array:
    """The least |1 - z²| on a disc, or 0 if it meets the real axis beyond 1 or -1."""
    return _clearance(1 - z, radius) * _clearance(1 + z, radius)


def _acosh_slope(z: Array, radius: Array) -> Array:
    return np.asarray((_clearance(z - 1, radius) * _clearance(z + 1, radius)) ** -0.5)


def _turned(z: Array) -> Array:
    return join_parts(-z.imag, z.real)


def _scaled_log(base: int) -> Analytic:
    scale = 1 / np.log(np.longdouble(base))
    return Analytic(
        lambda z: join_parts(np.log(z).real * scale, np.log(z).imag * scale),
        lambda z, r: scale / _clearance(z, r),
    )


EXP = Analytic(np.exp, lambda z, r: np.exp(z.real + r), np.imag)
EXPM1 = Analytic(_expm1, EXP.slope, np.imag)
LOG = Analytic(np.log, lambda z, r: 1 / _clearance(z, r))
LOG1P = Analytic(_log1p, lambda z, r: 1 / _clearance(1 + z, r))
SIN = Analytic(np.sin, lambda z, r: np.cosh(np.abs(z.imag) + r), np.real)
COS = Analytic(np.cos, SIN.slope, np.real)
TANH = Analytic(np.tanh, _tanh_slope, np.imag)
LOG2, LOG10 = _scaled_log(2), _scaled_log(10)
TAN = Analytic(np.tan, lambda z, r: _tanh_slope(_turned(z), r), np.real)
SINH = Analytic(np.sinh, lambda z, r: np.cosh(np.abs(z.real) + r), np.imag)
COSH = Analytic(np.cosh, SINH.slope, np.imag)
ASIN = Analytic(np.arcsin, lambda z, r: _beside_cuts(z, r) ** -0.5)
ACOS = Analytic(np.arccos, ASIN.slope)
ATAN = Analytic(np.arctan, lambda z, r: 1 / _beside_cuts(_turned(z), r))
ASINH = Analytic(np.arcsinh, lambda z, r: _beside_cuts(_turned(z), r) ** -0.5)
ACOSH = Analytic(np.arccosh, _acosh_slope)
ATANH = Analytic(np.arctanh, lambda z, r: 1 / _beside_cuts(z, r))
SQRT = Analytic(np.sqrt, lambda z, r: _clearance(z, r) ** -0.5 / 2)


def rsqrt(x: Bounds) -> Bounds:
    z, radius = centre_and_radius(x)
    spread = radius * _clearance(z, radius) ** -1.5 / 2
    return undecided_where(~np.isfinite(z), _approximation(1 / np.sqrt(z), spread, x.dtype))


def sign(x: Bounds) -> Bounds:
    z, radius = centre_and_radius(x)
    spread = np.where(radius == 0, 0, radius / np.maximum(np.abs(z) - radius, 0))
    result = _approximation(np.sign(z), spread, x.dtype)
    return select((radius == 0) & (z == 0), either_zero(x.dtype), result)


def divide(a: Bounds, b: Bounds) -> Bounds:
    (z, z_radius), (w, w_radius) = centre_and_radius(a), centre_and_radius(b)
    true = z / w
    spread = (z_radius + np.abs(true) * w_radius) / np.maximum(np.abs(w) - w_radius, 0)
    # No rule says which parts of a complex infinity are NaN, but without one a NaN must survive.
    is_nan = (np.isnan(z) | np.isnan(w)) & ~np.isinf(z) & ~np.isinf(w) & (w != 0)
    is_nan &= np.isfinite(z_radius) & ((w_radius == 0) | (np.abs(w) > w_radius))
    result = undecided_where(np.isinf(w), _approximation(true, spread, a.dtype))
    return select(is_nan, point(np.array(complex(np.nan, np.nan), a.dtype)), result)


def power(base: Bounds, exponent: Bounds) -> Bounds:
    (z, z_radius), (w, w_radius) = centre_and_radius(base), centre_and_radius(exponent)
    logarithm = np.log(z)
    true = np.exp(w * logarithm)
    log_radius = z_radius / _clearance(z, z_radius)
    shift = (np.abs(w) + w_radius) * log_radius + w_radius * np.abs(logarithm)
    # The reference's own error grows with the size of the exponential's operand.
    shift += 4 * np.finfo(np.longdouble).eps * np.abs(w * logarithm)
    result = _approximation(true, np.abs(true) * np.expm1(shift), base.dtype)
    # A square is a product, whose terms overflow where the modulus does.
    overflows = (w == 2) & ((np.abs(z) + z_radius) ** 2 > np.finfo(base.dtype).max)
    result = undecided_where(overflows, result)
    vanishes = (z == 0) & (z_radius == 0) & (w.real > w_radius) & np.isfinite(w)
    result = select(vanishes, either_zero(base.dtype), result)
    one = _approximation(np.ones((), np.clongdouble), np.zeros(()), base.dtype)
    return select((w == 0) & (w_radius == 0), one, result)
