"""Functions in mpmath that it lacks, or whose own form fails or takes for ever far out.

One that gives a pair gives its value, and the size in whose last place its error is counted.
"""

from collections.abc import Callable
from typing import Any

import mpmath as mp

Exact = Callable[..., Any]


def _within(x: Any, limit: int) -> Any:
    return max(min(x, mp.mpf(limit)), mp.mpf(-limit))


def saturating(function: Exact, limit: int = 5000) -> Exact:
    """For one that no float tells from its limit beyond this."""
    return lambda x: function(_within(x, limit))


exp = saturating(mp.exp)
ncdf = saturating(mp.ncdf, 100)


def complex_tanh(z: Any) -> Any:
    return mp.sinh(z) / mp.cosh(z) if abs(z.real) < 1000 else mp.sign(z.real)


def complex_tan(z: Any) -> Any:
    return -1j * complex_tanh(1j * z)


def sigmoid(x: Any) -> Any:
    return 1 / (1 + exp(-x))


def softplus(x: Any) -> Any:
    return max(x, 0) + mp.log1p(exp(-abs(x)))


def gelu_tanh(x: Any) -> Any:
    # (1 + tanh(u)) / 2 would cancel.
    return x * sigmoid(2 * mp.sqrt(2 / mp.pi) * (x + mp.mpf("0.044715") * x**3))


def logaddexp(a: Any, b: Any) -> tuple[Any, Any]:
    """Near 0 it is accurate relative to the arguments, each by its weight in the sum."""
    value = max(a, b) + mp.log1p(exp(-abs(a - b)))
    return value, max(abs(value), abs(a) * sigmoid(a - b), abs(b) * sigmoid(b - a))


def log_ndtr(x: Any) -> Any:
    if x < -(10**6):
        # DLMF 7.12.1, whose next term is below 2e-35.
        return -x * x / 2 - mp.log(-x * mp.sqrt(2 * mp.pi)) + mp.log1p(-1 / x**2 + 3 / x**4)
    return mp.log1p(-ncdf(-x)) if x > 0 else mp.log(mp.ncdf(x))


def lgamma(x: Any) -> tuple[Any, Any]:
    value = mp.re(mp.loggamma(x))
    return value, max(abs(value), 1 if x < 0 else 0)


def polygamma(order: int, x: Any) -> tuple[Any, Any]:
    """mpmath steps up from a negative argument one at a time. The cotangent's term of the
    reflection formula has period 1, so it comes from the nearest place to 0 instead."""
    if x > 0:
        value = mp.psi(order, x)
        return value, abs(value)
    rest = x - mp.nint(x)
    mirrored = (-1) ** order * mp.psi(order, 1 - x)
    periodic = mp.psi(order, rest) - (-1) ** order * mp.psi(order, 1 - rest)
    return mirrored + periodic, max(abs(mirrored), abs(periodic), abs(mirrored + periodic))
