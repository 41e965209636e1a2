"""Every maths function, with the bound that docs/semantics.md states for it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import mpmath as mp
import numpy as np

from verify.accuracy import exact
from verify.accuracy.domains import (
    Arguments,
    above_minus_one,
    above_one,
    alike,
    angle,
    any_exponent,
    anywhere,
    between_poles,
    complex_power,
    exponent,
    gaussian,
    hyperbolic,
    inside_unit,
    logarithms,
    pair,
    plane,
    positive,
    power,
    quotient,
    unary,
)
from verify.dtypes import Array

COMPOSITE_BOUND = 8

# mpmath takes the logarithm of 1 + the least subnormal, or of 1 + its square.
PRECISE = 2400


@dataclass(frozen=True)
class Function:
    exact: exact.Exact
    arguments: Arguments
    bound: int = 2
    """In ULP."""
    growth: Callable[[Array], Array] | None = None
    """What is added to the bound, for the first argument."""
    remark: str = ""
    """Follows the bound in the table."""
    bits: int = 140
    """For mpmath."""
    least: float = 0
    """The bound is not promised for smaller results."""
    call: Callable[[Any], Callable[..., Any]] | None = None
    """Takes the library, unless that has the function under the same name."""


def _twice_the_square(sign: int, x: Array) -> Array:
    # Beyond 40 the result is 0.
    return np.asarray(2 * np.clip(sign * x, 0, 40) ** 2)


def _twice_the_slope_of_the_cubic(x: Array) -> Array:
    """As for gelu: twice the relative change in the result for a relative change in x."""
    size = np.clip(-x, 0, 25)
    return np.asarray(2 * np.sqrt(8 / np.pi) * (size + 3 * 0.044715 * size**3))


def _polygamma(order: int) -> Function:
    return Function(
        partial(exact.polygamma, order),
        unary(between_poles),
        8 + 4 * order,
        bits=100,
        least=1e-290,
        call=lambda tn: partial(tn.polygamma, order),
    )


def _composite(function: exact.Exact, arguments: Arguments) -> Function:
    return Function(function, arguments, COMPOSITE_BOUND)


REAL = {
    "exp": Function(exact.exp, unary(any_exponent)),
    "expm1": Function(exact.saturating(mp.expm1), unary(any_exponent)),
    "log": Function(mp.log, unary(positive)),
    "log1p": Function(mp.log1p, unary(above_minus_one), bits=PRECISE),
    "log2": Function(lambda x: mp.log(x, 2), unary(positive)),
    "log10": Function(mp.log10, unary(positive)),
    "sqrt": Function(mp.sqrt, unary(positive)),
    "rsqrt": Function(lambda x: 1 / mp.sqrt(x), unary(positive)),
    "pow": Function(mp.power, power),
    "hypot": Function(mp.hypot, alike),
    "sin": Function(mp.sin, unary(angle)),
    "cos": Function(mp.cos, unary(angle)),
    "tan": Function(mp.tan, unary(angle)),
    "asin": Function(mp.asin, unary(inside_unit), bits=PRECISE),
    "acos": Function(mp.acos, unary(inside_unit), bits=PRECISE),
    "atan": Function(mp.atan, unary(anywhere), bits=PRECISE),
    "atan2": Function(mp.atan2, alike),
    "sinh": Function(exact.saturating(mp.sinh), unary(any_exponent)),
    "cosh": Function(exact.saturating(mp.cosh), unary(any_exponent)),
    "tanh": Function(exact.saturating(mp.tanh), unary(gaussian)),
    "asinh": Function(mp.asinh, unary(anywhere), bits=PRECISE),
    "acosh": Function(mp.acosh, unary(above_one), bits=PRECISE),
    "atanh": Function(mp.atanh, unary(inside_unit), bits=PRECISE),
    "erf": Function(mp.erf, unary(gaussian)),
    "erfc": Function(exact.saturating(mp.erfc, 100), unary(gaussian), 5),
    "erfinv": Function(mp.erfinv, unary(inside_unit), 8),
    "lgamma": Function(exact.lgamma, unary(between_poles), 8),
    "digamma": Function(partial(exact.polygamma, 0), unary(between_poles), 8),
    **{f"polygamma({order}, x)": _polygamma(order) for order in (1, 2, 3, 7, 20)},
    "log_ndtr": Function(
        exact.log_ndtr, unary(gaussian), 8, partial(_twice_the_square, 1), " + 2x² above 0"
    ),
    "xlogy": Function(lambda x, y: x * mp.log(y), pair(anywhere, positive), 3),
    "sigmoid": _composite(exact.sigmoid, unary(any_exponent)),
    "silu": _composite(lambda x: x * exact.sigmoid(x), unary(any_exponent)),
    "softplus": _composite(exact.softplus, unary(any_exponent)),
    "logaddexp": _composite(exact.logaddexp, logarithms),
    "gelu": Function(
        lambda x: x * exact.ncdf(x),
        unary(gaussian),
        COMPOSITE_BOUND,
        partial(_twice_the_square, -1),
        " + 2x² below 0",
    ),
    "gelu_tanh": Function(
        exact.gelu_tanh,
        unary(gaussian),
        COMPOSITE_BOUND,
        _twice_the_slope_of_the_cubic,
        " − 3.2x − 0.43x³ below 0",
    ),
}

_complex = partial(Function, bound=4)
_PLANE = unary(plane(anywhere, anywhere))

COMPLEX = {
    "exp": _complex(mp.exp, unary(plane(exponent, angle))),
    "expm1": _complex(mp.expm1, unary(plane(exponent, angle))),
    "log": _complex(mp.log, _PLANE),
    "log1p": _complex(mp.log1p, _PLANE, bits=PRECISE),
    "log2": _complex(lambda z: mp.log(z, 2), _PLANE),
    "log10": _complex(mp.log10, _PLANE),
    "sqrt": _complex(mp.sqrt, _PLANE),
    "rsqrt": _complex(lambda z: 1 / mp.sqrt(z), _PLANE),
    "pow": _complex(mp.power, complex_power, bits=200),
    "abs": _complex(abs, _PLANE),
    "sign": _complex(mp.sign, _PLANE),
    "divide": _complex(lambda a, b: a / b, quotient),
    "reciprocal": _complex(lambda z: 1 / z, _PLANE),
    "sin": _complex(mp.sin, unary(plane(angle, hyperbolic))),
    "cos": _complex(mp.cos, unary(plane(angle, hyperbolic))),
    "tan": _complex(exact.complex_tan, unary(plane(angle, anywhere))),
    "sinh": _complex(mp.sinh, unary(plane(hyperbolic, angle))),
    "cosh": _complex(mp.cosh, unary(plane(hyperbolic, angle))),
    "tanh": _complex(exact.complex_tanh, unary(plane(anywhere, angle))),
    **{
        name: _complex(getattr(mp, name), _PLANE, bits=PRECISE)
        for name in ("asin", "acos", "atan", "asinh", "acosh", "atanh")
    },
}

# Each function's name with each of its dtypes.
CASES = [(name, dtype) for name in REAL for dtype in ("float32", "float64")]
CASES += [(name, dtype) for name in COMPLEX for dtype in ("complex64", "complex128")]


def function_of(name: str, dtype: str) -> Function:
    return (COMPLEX if "complex" in dtype else REAL)[name]
