"""Tensors that are made from numbers alone."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from verify.dtypes import INT64, Array, DType, Scalar, Shape, part_dtype
from verify.reference.bounds import Bounds, from_parts, point
from verify.reference.rounding import between, ulp, widen


def exactly(function: Callable[..., Array]) -> Callable[..., Bounds]:
    """Lifts a NumPy function that looks at no more of a tensor than its shape and dtype."""

    def reference(*arguments: Any, **options: Any) -> Bounds:
        plain = [each.low if isinstance(each, Bounds) else each for each in arguments]
        return point(function(*plain, **options))

    return reference


def iota(shape: Shape, axis: int, dtype: DType = INT64) -> Array:
    return np.asarray(np.indices(shape)[axis], dtype)


def _progression(start: Scalar, step: Any, count: int, dtype: DType) -> Bounds:
    """The step, its multiple and the sum may each be rounded, as may the start."""
    offsets = widen(np.arange(count)) * step
    true = start + offsets
    error = 4 * ulp(np.abs(start) + np.abs(offsets), dtype)
    values = (true.real, true.imag) if dtype.kind == "c" else (true,)
    return from_parts([between(v - error, v + error, part_dtype(dtype)) for v in values])


def arange(start: float, stop: float, step: float, dtype: DType | None = None) -> Bounds:
    dtype = dtype or np.result_type(start, stop, step)
    if dtype.kind == "i":
        return point(np.arange(start, stop, step, dtype=dtype))
    return _progression(start, step, max(math.ceil((stop - start) / step), 0), dtype)


def linspace(
    start: Scalar, stop: Scalar, count: int, dtype: DType | None = None, endpoint: bool = True
) -> Bounds:
    step = (widen(np.array(stop)) - start) / max(count - endpoint, 1)
    return _progression(start, step, count, dtype or np.result_type(start, stop, 0.0))
