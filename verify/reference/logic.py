"""Comparisons, logic and selection. A bool that may go either way has the bounds False to True."""

from functools import reduce

import numpy as np

from verify.reference.bounds import (
    Bounds,
    Operand,
    each_end,
    each_part,
    hull,
    may_be_nan,
    point,
    select,
    undecided_where,
)
from verify.reference.casts import convert, is_nonzero, promote


def _truth(x: Operand) -> Bounds:
    return convert(x, np.dtype(bool))


def logical_not(x: Bounds) -> Bounds:
    x = is_nonzero(x)
    return point(~x.low) if x.is_point else Bounds(~x.high, ~x.low)


def logical_and(a: Operand, b: Operand) -> Bounds:
    return each_end(np.logical_and, _truth(a), _truth(b))


def logical_or(a: Operand, b: Operand) -> Bounds:
    return each_end(np.logical_or, _truth(a), _truth(b))


def logical_xor(a: Operand, b: Operand) -> Bounds:
    return not_equal(_truth(a), _truth(b))


def _ordered(compare: np.ufunc, a: Bounds, b: Bounds) -> Bounds:
    surely = compare(a.high, b.low)
    if a.is_point and b.is_point:
        return point(surely)
    return Bounds(surely & ~may_be_nan(a) & ~may_be_nan(b), compare(a.low, b.high))


def less(a: Operand, b: Operand) -> Bounds:
    return _ordered(np.less, *promote(a, b))


def less_equal(a: Operand, b: Operand) -> Bounds:
    return _ordered(np.less_equal, *promote(a, b))


def greater(a: Operand, b: Operand) -> Bounds:
    return less(b, a)


def greater_equal(a: Operand, b: Operand) -> Bounds:
    return less_equal(b, a)


def equal(a: Operand, b: Operand) -> Bounds:
    pairs = zip(*(x.parts for x in promote(a, b)), strict=True)
    return reduce(logical_and, [logical_and(less_equal(x, y), less_equal(y, x)) for x, y in pairs])


def not_equal(a: Operand, b: Operand) -> Bounds:
    return logical_not(equal(a, b))


def isnan(x: Bounds) -> Bounds:
    def of_part(part: Bounds) -> Bounds:
        return undecided_where(may_be_nan(part), point(np.isnan(part.low)))

    return reduce(logical_or, map(of_part, x.parts))


def isfinite(x: Bounds) -> Bounds:
    def of_part(part: Bounds) -> Bounds:
        ends = hull([np.isfinite(end) for end in part.ends])
        return undecided_where(may_be_nan(part), ends)

    return reduce(logical_and, map(of_part, x.parts))


def isinf(x: Bounds) -> Bounds:
    masks = [logical_not(logical_or(isfinite(part), isnan(part))) for part in x.parts]
    return reduce(logical_or, masks)


def where(condition: Bounds, chosen: Operand, other: Operand) -> Bounds:
    condition = is_nonzero(condition)
    a, b = promote(chosen, other)
    decided = select(condition.low, a, b)
    if condition.is_point:
        return decided
    both = each_part(lambda x, y: hull([*x.ends, *y.ends]), a, b)
    return select(condition.low == condition.high, decided, both)
