"""Fourier transforms, from NumPy's in long double."""

import math
from typing import Any

import numpy as np

from verify.dtypes import COMPLEX64, Array, inexact_dtype, part_dtype
from verify.reference.bounds import Bounds, each_end, from_parts, undecided_where
from verify.reference.casts import astype
from verify.reference.rounding import between, centre_and_radius, finite_or_zero, unit_roundoff

TO_REAL = ("irfft", "hfft", "irfftn")
FORWARD = ("fft", "rfft", "hfft", "fftn", "rfftn")

# The error of a line, in the 2-norm, is within this many roundings for each doubling of its length
# (Higham, Accuracy and Stability of Numerical Algorithms, theorem 24.2).
ROUNDINGS = 8


def transform(x: Bounds, name: str, lengths: Any, axes: Any, norm: Any) -> Bounds:
    """Takes the arguments of the function `name`."""
    x = astype(x, np.result_type(inexact_dtype(x.dtype), np.float32))
    centre, radius = centre_and_radius(x)
    true: Array = getattr(np.fft, name)(finite_or_zero(centre), lengths, axes, norm)
    listed = list(axes) if name.endswith("n") else [axes]
    own = [lengths] if isinstance(lengths, int) else lengths
    shape = true.shape if name in TO_REAL else x.shape
    points = math.prod(own or [shape[axis] for axis in listed])
    divides = (norm == "forward") == (name in FORWARD)
    # Each element of half a spectrum stands for two.
    scale = (points**-0.5 if norm == "ortho" else 1 / points if divides else 1) * (
        2 if name in TO_REAL else 1
    )

    def total(values: Array) -> Array:
        return np.asarray(np.sum(values, tuple(listed), keepdims=True))

    facts = np.finfo(x.dtype)
    size = np.sqrt(points * total((np.abs(centre) + radius) ** 2))
    rounding = ROUNDINGS * (math.log2(points) + 2) * unit_roundoff(x.dtype)
    error = scale * (total(radius) + rounding * size) + 8 * points * facts.smallest_subnormal
    error = finite_or_zero(error)
    values = (true,) if name in TO_REAL else (true.real, true.imag)
    dtype = part_dtype(np.result_type(x.dtype, COMPLEX64))
    result = from_parts([between(v - error, v + error, dtype) for v in values])
    return undecided_where(np.broadcast_to(~(size < facts.max / 16), true.shape), result)


def shift(x: Bounds, name: str, axes: Any) -> Bounds:
    return each_end(lambda end: getattr(np.fft, name)(end, axes), x)
