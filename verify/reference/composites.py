"""Composites, bounded by carrying the error through a numerically stable formula for each.

That makes a bound follow the function's conditioning. Each step may be rounded either way, so the
bounds hold the true value and do not prescribe the formula's own roundings.
"""

import math
from functools import partial

import numpy as np

from verify.reference import reductions
from verify.reference.arithmetic import (
    add,
    maximum,
    minimum,
    multiply,
    negative,
    real_abs,
    squared_modulus,
    subtract,
)
from verify.reference.bounds import Bounds, Operand, each_end, either_zero, point, select
from verify.reference.casts import promote_inexact
from verify.reference.elementary import divide, erfc, exp, log, log1p, rsqrt
from verify.reference.logic import isfinite, isinf, where
from verify.reference.reductions import Axis
from verify.reference.rounding import finite_or_zero, loosen


def _rounded(x: Bounds) -> Bounds:
    return loosen(x, 1)


def _gated(x: Bounds, gate: Bounds) -> Bounds:
    """x times a gate that closes faster than x falls."""
    return select(x.high == -np.inf, either_zero(x.dtype), _rounded(multiply(x, gate)))


def sigmoid(x: Bounds) -> Bounds:
    (x,) = promote_inexact(x)
    return _rounded(divide(exp(minimum(x, 0)), _rounded(add(1, exp(negative(real_abs(x)))))))


def silu(x: Bounds) -> Bounds:
    (x,) = promote_inexact(x)
    return _gated(x, sigmoid(x))


def logaddexp(left: Operand, right: Operand) -> Bounds:
    a, b = promote_inexact(left, right)
    top = maximum(a, b)
    excess = log1p(exp(_rounded(subtract(minimum(a, b), top))))
    return where(isinf(top), top, _rounded(add(top, excess)))


def softplus(x: Bounds) -> Bounds:
    (x,) = promote_inexact(x)
    return logaddexp(x, 0)


def gelu(x: Bounds) -> Bounds:
    (x,) = promote_inexact(x)
    scaled = loosen(multiply(x, -math.sqrt(0.5)), 2)
    return _gated(x, multiply(erfc(scaled), 0.5))


def gelu_tanh(x: Bounds) -> Bounds:
    (x,) = promote_inexact(x)
    factor = add(1, multiply(0.044715, squared_modulus(x)))
    # (1 + tanh(u)) / 2 is sigmoid(2u). Five operations and two constants are rounded.
    return _gated(x, sigmoid(loosen(multiply(multiply(x, math.sqrt(8 / math.pi)), factor), 7)))


def _log_of_total(shifted: Bounds, axis: Axis) -> Bounds:
    return log(reductions.total(exp(shifted), axis, keepdims=True))


def _peak(x: Bounds, axis: Axis) -> Bounds:
    if reductions.count(x, axis) == 0:
        return reductions.total(x, axis, keepdims=True)
    return reductions.greatest(x, axis, keepdims=True)


def logsumexp(x: Bounds, axis: Axis = None, keepdims: bool = False) -> Bounds:
    (x,) = promote_inexact(x)
    peak = _peak(x, axis)
    result = _rounded(add(peak, _log_of_total(_rounded(subtract(x, peak)), axis)))
    result = where(isfinite(peak), result, peak)
    return result if keepdims else each_end(lambda end: end.squeeze(axis), result)


def _shifted(x: Bounds, axis: Axis) -> Bounds:
    (x,) = promote_inexact(x)
    return _rounded(subtract(x, _peak(x, axis)))


def softmax(x: Bounds, axis: Axis = -1) -> Bounds:
    weights = exp(_shifted(x, axis))
    return loosen(divide(weights, reductions.total(weights, axis, keepdims=True)), 2)


def log_softmax(x: Bounds, axis: Axis = -1) -> Bounds:
    shifted = _shifted(x, axis)
    return _rounded(subtract(shifted, _log_of_total(shifted, axis)))


def masked_softmax(x: Bounds, mask: Bounds, axis: Axis = -1) -> Bounds:
    return where(mask, softmax(where(mask, x, -math.inf), axis), 0.0)


def masked_log_softmax(x: Bounds, mask: Bounds, axis: Axis = -1) -> Bounds:
    return where(mask, log_softmax(where(mask, x, -math.inf), axis), -math.inf)


def _normalise(
    centred: bool,
    x: Bounds,
    weight: Bounds | None = None,
    bias: Bounds | None = None,
    axis: Axis = -1,
    epsilon: float = 1e-5,
) -> Bounds:
    (x,) = promote_inexact(x)
    facts = np.finfo(x.dtype)
    # Squares must not overflow early, so a huge row is scaled down, which may flush its tiny
    # elements. That costs an absolute error far below the rounding of its large ones.
    peak = finite_or_zero(_peak(real_abs(x), axis).high)
    is_huge = peak > facts.max**0.25
    scale = point(np.where(is_huge, np.ldexp(1.0, -np.frexp(peak)[1] + 2), 1).astype(x.dtype))
    flushed = np.where(is_huge, np.sqrt(facts.tiny), 0).astype(x.dtype)
    x = multiply(x, scale)
    if centred:
        x = _rounded(subtract(x, _rounded(reductions.mean(x, axis, keepdims=True))))
    power = _rounded(reductions.mean(_rounded(squared_modulus(x)), axis, keepdims=True))
    floor = multiply(multiply(epsilon, scale), scale)
    result = _rounded(multiply(x, loosen(rsqrt(_rounded(add(power, floor))), 2)))
    result = add(result, Bounds(-flushed, flushed))
    result = result if weight is None else loosen(multiply(result, weight), 2)
    return result if bias is None else add(result, bias)


layer_norm = partial(_normalise, True)
rms_norm = partial(_normalise, False)
