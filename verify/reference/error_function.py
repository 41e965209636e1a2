"""The error function and its complement in long double, which NumPy lacks."""

import numpy as np

from verify.dtypes import Array

_ROOT_PI = np.sqrt(np.arctan(np.longdouble(1)) * 4)


def _by_series(x: Array) -> Array:
    """Abramowitz and Stegun 7.1.6, whose terms all have one sign; for x below 2."""
    square = x * x
    total = np.ones_like(x)
    for odd in range(71, 1, -2):
        total = 1 + total * square * 2 / odd
    return np.asarray(2 / _ROOT_PI * np.exp(-square) * x * total)


def _complement_by_continued_fraction(x: Array) -> Array:
    """Abramowitz and Stegun 7.1.14; for x from 2."""
    denominator = x
    for step in range(90, 0, -1):
        denominator = x + step / 2 / denominator
    return np.asarray(np.exp(-x * x) / (_ROOT_PI * denominator))


def erf(x: Array) -> Array:
    size = np.minimum(np.abs(x), 8).ravel()
    small, large = size < 2, size >= 2
    size[small] = _by_series(size[small])
    size[large] = 1 - _complement_by_continued_fraction(size[large])
    return np.asarray(np.copysign(size.reshape(np.shape(x)), x))


def erfc(x: Array) -> Array:
    flat = np.ravel(x)
    result, large = 1 - erf(flat), flat >= 2
    result[large] = _complement_by_continued_fraction(flat[large])
    return np.asarray(result.reshape(np.shape(x)))
