"""Conversion between dtypes, and NumPy 2's promotion."""

import numpy as np

from verify.dtypes import BOOL, Array, DType, inexact_dtype, part_dtype
from verify.reference.bounds import (
    Bounds,
    Operand,
    each_end,
    from_parts,
    is_anything,
    point,
    undecided_where,
)
from verify.reference.rounding import widen


def is_nonzero(x: Bounds) -> Bounds:
    surely, possibly = np.zeros(x.shape, bool), np.zeros(x.shape, bool)
    for part in x.parts:
        surely |= (part.low > 0) | (part.high < 0) | np.isnan(part.low)
        possibly |= (part.low != 0) | (part.high != 0)
    return point(surely) if x.is_point else Bounds(surely, possibly)


def _saturate(values: Array, dtype: DType) -> Array:
    limits = np.iinfo(dtype)
    wide = np.where(np.isnan(values), 0, np.trunc(widen(values)))
    return np.asarray(np.clip(wide, np.longdouble(limits.min), np.longdouble(limits.max)), dtype)


def astype(x: Bounds, dtype: DType) -> Bounds:
    if x.dtype == dtype:
        return x
    if dtype == BOOL:
        return is_nonzero(x)
    if dtype.kind == "c":
        parts = [astype(part, part_dtype(dtype)) for part in x.parts]
        return from_parts([*parts, point(np.zeros((), part_dtype(dtype)))][:2])
    if x.dtype.kind == "f" and dtype.kind == "i":
        return each_end(lambda end: _saturate(end, dtype), x)
    result = each_end(lambda end: end.astype(dtype), x)
    if x.dtype.kind == "i" and dtype.kind == "i":
        wraps = (result.low != x.low) | (result.high != x.high)
        return undecided_where(wraps & (x.low != x.high), result)
    return result if x.dtype == BOOL else undecided_where(is_anything(x), result)


def convert(x: Operand, dtype: DType) -> Bounds:
    return astype(x, dtype) if isinstance(x, Bounds) else point(np.array(x).astype(dtype))


def result_type(*operands: Operand) -> DType:
    return np.result_type(*(x.dtype if isinstance(x, Bounds) else x for x in operands))


def promote(*operands: Operand) -> list[Bounds]:
    dtype = result_type(*operands)
    return [convert(x, dtype) for x in operands]


def promote_to_number(*operands: Operand) -> list[Bounds]:
    dtype = result_type(*operands)
    return [convert(x, np.dtype("int8") if dtype == BOOL else dtype) for x in operands]


def promote_inexact(*operands: Operand) -> list[Bounds]:
    dtype = inexact_dtype(result_type(*operands))
    return [convert(x, dtype) for x in operands]
