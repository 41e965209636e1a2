"""The error bound that is carried through a program: an interval for each element."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from verify.dtypes import Array, DType, Scalar, Shape, part_dtype


@dataclass(frozen=True, eq=False)
class Bounds:
    """The least and greatest values that a correct implementation may give.

    Both ends have the dtype of the result. -0 lies below +0, so equal ends fix every bit. Ends
    that are both NaN demand a NaN. The whole range of the dtype allows anything, NaN included.
    Complex ends bound the real and imaginary parts separately.
    """

    low: Array
    high: Array

    def __post_init__(self) -> None:
        # NumPy gives scalars for results of rank 0.
        is_point = self.is_point
        object.__setattr__(self, "low", np.asarray(self.low))
        object.__setattr__(self, "high", self.low if is_point else np.asarray(self.high))

    @property
    def dtype(self) -> DType:
        return self.low.dtype

    @property
    def shape(self) -> Shape:
        return self.low.shape

    @property
    def ndim(self) -> int:
        return self.low.ndim

    @property
    def size(self) -> int:
        return self.low.size

    @property
    def is_point(self) -> bool:
        """A shortcut: true only if every element is exact, though not whenever it is."""
        return self.low is self.high

    @property
    def ends(self) -> tuple[Array, ...]:
        return (self.low,) if self.is_point else (self.low, self.high)

    @property
    def parts(self) -> tuple["Bounds", ...]:
        """The real and imaginary parts of complex bounds; other bounds are their own only part."""
        return (each_end(np.real, self), each_end(np.imag, self)) if self.is_complex else (self,)

    @property
    def is_complex(self) -> bool:
        return self.dtype.kind == "c"


Operand = Bounds | Scalar


def point(values: Array) -> Bounds:
    return Bounds(values, values)


def each_end(function: Callable[..., Any], *operands: Bounds) -> Bounds:
    """Applies a function that only moves elements, or that never falls as an operand rises."""
    low = function(*(x.low for x in operands))
    if all(x.is_point for x in operands):
        return point(low)
    return Bounds(low, function(*(x.high for x in operands)))


def join_parts(real: Array, imag: Array) -> Array:
    """`real + 1j * imag`, which as arithmetic would spoil infinities and signed zeros."""
    shape = np.broadcast_shapes(real.shape, imag.shape)
    result = np.empty(shape, np.result_type(real, imag, np.complex64))
    result.real, result.imag = real, imag
    return result


def from_parts(parts: Sequence[Bounds]) -> Bounds:
    """The inverse of `Bounds.parts`."""
    return each_end(join_parts, *parts) if len(parts) == 2 else parts[0]


def each_part(function: Callable[..., Bounds], *operands: Bounds) -> Bounds:
    return from_parts(
        [function(*parts) for parts in zip(*(x.parts for x in operands), strict=True)]
    )


def anything(dtype: DType) -> Bounds:
    """Bounds of rank 0 that allow every value."""
    if dtype.kind == "c":
        return from_parts([anything(part_dtype(dtype))] * 2)
    if dtype.kind == "i":
        return Bounds(np.array(np.iinfo(dtype).min, dtype), np.array(np.iinfo(dtype).max, dtype))
    low, high = (False, True) if dtype.kind == "b" else (-np.inf, np.inf)
    return Bounds(np.array(low, dtype), np.array(high, dtype))


def either_zero(dtype: DType) -> Bounds:
    """Bounds of rank 0 that allow a zero of either sign."""
    zero = np.zeros((), dtype)
    return Bounds(-zero, zero)


def is_anything(x: Bounds) -> Array:
    """Where the bounds (of some part) allow every value."""
    if x.is_point:
        return np.zeros(x.shape, bool)
    whole = anything(part_dtype(x.dtype))
    masks = [(part.low == whole.low) & (part.high == whole.high) for part in x.parts]
    return np.asarray(reduce(np.logical_or, masks))


def may_be_nan(x: Bounds) -> Array:
    """Where NaN is allowed without being demanded."""
    return is_anything(x) if x.dtype.kind in "fc" else np.zeros(x.shape, bool)


def same_bits(a: Array, b: Array) -> Array:
    """Where elements are identical, apart from the sign and payload of a NaN."""
    if a.dtype.kind == "c":
        return np.asarray(same_bits(a.real, b.real) & same_bits(a.imag, b.imag))
    if a.dtype.kind != "f":
        return np.asarray(a == b)
    return np.asarray(((a == b) & (np.signbit(a) == np.signbit(b))) | (np.isnan(a) & np.isnan(b)))


def is_exact(x: Bounds) -> Array:
    """Where the bounds allow one value alone."""
    return np.ones(x.shape, bool) if x.is_point else same_bits(x.low, x.high)


def select(mask: Array, chosen: Bounds, other: Bounds) -> Bounds:
    return each_end(lambda a, b: np.where(mask, a, b), chosen, other)


def undecided_where(mask: Array, x: Bounds) -> Bounds:
    return select(mask, anything(x.dtype), x) if np.any(mask) else x


def larger(a: Array, b: Array) -> Array:
    """The maximum that propagates NaN and puts -0 below +0."""
    result = np.maximum(a, b)
    return (
        np.where(a == b, np.where(np.signbit(a), b, a), result) if a.dtype.kind == "f" else result
    )


def smaller(a: Array, b: Array) -> Array:
    """The minimum that propagates NaN and puts -0 below +0."""
    result = np.minimum(a, b)
    return (
        np.where(a == b, np.where(np.signbit(a), a, b), result) if a.dtype.kind == "f" else result
    )


def hull(candidates: Sequence[Array]) -> Bounds:
    """The tightest bounds that allow each of some real arrays."""
    if len(candidates) == 1:
        return point(candidates[0])
    result = Bounds(reduce(smaller, candidates), reduce(larger, candidates))
    always_nan = reduce(np.logical_and, [np.isnan(candidate) for candidate in candidates])
    return undecided_where(np.isnan(result.low) & ~always_nan, result)


def allows(x: Bounds, values: Array) -> Array:
    """Where `values` lie within real bounds."""
    within = same_bits(larger(x.low, values), values) & same_bits(smaller(x.high, values), values)
    return np.where(np.isnan(values), np.isnan(x.low), within) | is_anything(x)


def is_undecided(x: Bounds) -> Array:
    """Where the bounds are too wide for passing them to mean much.

    That is any doubt about an integer or bool, and doubt about a float of over 1% of its
    magnitude, or of 1 if that is more, since a sum that cancels is still worth checking.
    """
    if x.is_point or x.dtype.kind in "bi":
        return ~is_exact(x)
    least = [np.fmin(np.abs(part.low), np.abs(part.high)) for part in x.parts]
    scale = reduce(np.fmax, [np.where(np.isfinite(part), part, 1) for part in least], np.ones(()))
    masks = [~is_exact(part) & ~(part.high - part.low <= scale / 100) for part in x.parts]
    return np.asarray(reduce(np.logical_or, masks))
