"""The dtypes under test, in families, and the array types of the harness."""

from typing import Any

import numpy as np
import numpy.typing as npt

Array = npt.NDArray[Any]
DType = np.dtype[Any]
Shape = tuple[int, ...]
Scalar = bool | int | float | complex

BOOL: DType = np.dtype("bool")
INT32: DType = np.dtype("int32")
INT64: DType = np.dtype("int64")
FLOAT32: DType = np.dtype("float32")
FLOAT64: DType = np.dtype("float64")
COMPLEX64: DType = np.dtype("complex64")
COMPLEX128: DType = np.dtype("complex128")

# Failures shrink toward the first dtype of a family.
INTEGERS = (INT64, INT32)
FLOATS = (FLOAT64, FLOAT32)
COMPLEXES = (COMPLEX128, COMPLEX64)
INEXACT = FLOATS + COMPLEXES
REALS = FLOATS + INTEGERS
ORDERED = (*REALS, BOOL)
NUMBERS = REALS + COMPLEXES
EVERY = (*NUMBERS, BOOL)


def part_dtype(dtype: DType) -> DType:
    """The dtype of a complex dtype's parts; any other as it is."""
    return np.dtype(np.finfo(dtype).dtype) if dtype.kind == "c" else dtype


def inexact_dtype(dtype: DType) -> DType:
    """The dtype in which `exp` and its kin compute on elements of `dtype`."""
    return dtype if dtype.kind in "fc" else FLOAT64


def up_to_kind_of(dtype: DType) -> list[DType]:
    """The dtypes whose elements can be written into a tensor of `dtype`."""
    return [other for other in EVERY if "bifc".index(other.kind) <= "bifc".index(dtype.kind)]
