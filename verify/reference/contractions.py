"""Sums of products over labelled axes, and the ops that are special cases of them."""

import math
from collections.abc import Callable, Hashable, Sequence
from functools import partial, reduce
from typing import Any

import numpy as np

from verify.dtypes import Array, part_dtype
from verify.reference.arithmetic import conj
from verify.reference.bounds import (
    Bounds,
    each_end,
    from_parts,
    is_exact,
    point,
    undecided_where,
)
from verify.reference.casts import promote
from verify.reference.rounding import between, centre_and_radius, finite_or_zero
from verify.reference.summation import GRAIN, exact_limit, is_off_grain, relative_error

# A matrix product adds this many terms in sequence, in registers, before it joins its blocks.
BLOCK_TERMS = 256

Labels = Sequence[Hashable]
Axes = Sequence[int]
Evaluate = Callable[[Sequence[Array]], Array]


def _touches(evaluate: Evaluate, masks: Sequence[Array]) -> Array:
    """Which results depend on a masked element of any operand."""
    ones = [np.ones_like(mask) for mask in masks]
    hits = [evaluate([*ones[:k], m, *ones[k + 1 :]]) for k, m in enumerate(masks) if m.any()]
    return np.asarray(reduce(np.logical_or, hits, np.zeros((), bool)))


def _float_contraction(
    operands: Sequence[Bounds], evaluate: Evaluate, terms: int, factorises: bool
) -> Bounds:
    """`factorises` says that some order multiplies sums, rather than only summing products."""
    dtype, is_complex = operands[0].dtype, operands[0].is_complex
    centres, radii = zip(*map(centre_and_radius, operands), strict=True)

    touches = partial(_touches, evaluate)
    true = evaluate(centres)
    # In a sum of one operand, one part of a complex number may be NaN and the other count.
    sizes = [np.hypot(finite_or_zero(c.real), finite_or_zero(c.imag)) for c in centres]
    outer = [size + finite_or_zero(radius) for size, radius in zip(sizes, radii, strict=True)]
    magnitude = evaluate(outer)
    spread = 0 if all(x.is_point for x in operands) else magnitude - evaluate(sizes)
    # No intermediate exceeds this, whatever the order; nor does the growth of an underflow.
    reach = evaluate([np.maximum(size, 1) for size in outer])
    depth = min(terms, BLOCK_TERMS + terms // BLOCK_TERMS) + len(operands)
    # Each part of a complex product is itself a sum of two.
    depth *= 3 if is_complex else 1
    facts = np.finfo(dtype)
    underflow = 2 * len(operands) * reach * facts.smallest_subnormal
    error = spread + relative_error(depth, dtype) * magnitude + underflow
    representable = magnitude <= exact_limit(dtype) * GRAIN ** len(operands)
    error = np.where(representable & ~touches([is_off_grain(x) for x in operands]), 0, error)
    values = (true.real, true.imag) if is_complex else (true,)
    errors = [(v, np.where(np.isfinite(v), error, 0)) for v in values]
    result = from_parts([between(v - e, v + e, part_dtype(dtype)) for v, e in errors])
    doubtful = (reach > facts.max / 2) | touches([np.isinf(radius) for radius in radii])
    # Only in a plain sum of exact, real products is it settled whether an infinity gives NaN.
    infinite = touches([np.isinf(centre) for centre in centres])
    unsettled = factorises | is_complex | touches([radius != 0 for radius in radii])
    # An empty sum that is then multiplied by an overflow or a NaN is not 0.
    peak = math.prod(np.sum(np.abs(c) + r) + 1 for c, r in zip(centres, radii, strict=True))
    spoilt = factorises and terms == 0 and not peak < facts.max
    return undecided_where(doubtful | (infinite & unsettled) | spoilt, result)


def _embed(values: Array, distinct: Labels, output: Labels) -> Array:
    """Puts `values` on the diagonals that labels repeated in `output` ask for."""
    axes = [distinct.index(label) for label in output]
    result = np.zeros([values.shape[axis] for axis in axes], values.dtype)
    positions = np.indices(values.shape, sparse=True)
    result[tuple(positions[axis] for axis in axes)] = values
    return result


def contract(operands: Sequence[Bounds], inputs: Sequence[Labels], output: Labels) -> Bounds:
    """Einsum on labels of any kind, with no ellipsis. An extent of 1 broadcasts."""
    operands = promote(*operands)
    held = [
        dict(zip(labels, x.shape, strict=True)) for x, labels in zip(operands, inputs, strict=True)
    ]
    extents: dict[Hashable, int] = {}
    for own in held:
        extents |= {label: extent for label, extent in own.items() if extents.get(label, 1) == 1}
    number = {label: position for position, label in enumerate(extents)}
    distinct = list(dict.fromkeys(output))

    def evaluate(arrays: Sequence[Array]) -> Array:
        # NumPy 2.4's einsum writes out of bounds for some empty operands.
        if 0 in extents.values():
            return np.zeros([extents[label] for label in distinct], arrays[0].dtype)
        arguments: list[Any] = []
        for array, labels in zip(arrays, inputs, strict=True):
            arguments += [array, [number[label] for label in labels]]
        return np.asarray(np.einsum(*arguments, [number[label] for label in distinct]))

    summed = [label for label in extents if label not in output]
    if operands[0].dtype.kind == "b" or (len(operands) == 1 and not summed):
        result = each_end(lambda *ends: evaluate(ends), *operands)
    elif operands[0].dtype.kind == "i":
        doubtful = _touches(evaluate, [~is_exact(x) for x in operands])
        result = undecided_where(doubtful, point(evaluate([x.low for x in operands])))
    else:
        lone = any(own.get(label, 1) != extents[label] for own in held for label in summed)
        terms = math.prod(extents[label] for label in summed)
        result = _float_contraction(operands, evaluate, terms, lone or len(operands) > 2)
    return each_end(lambda end: _embed(end, distinct, output), result)


def dot_general(
    a: Bounds,
    b: Bounds,
    dimensions: tuple[tuple[Axes, Axes], tuple[Axes, Axes]],
    conjugate_lhs: bool = False,
    conjugate_rhs: bool = False,
) -> Bounds:
    left, right = list(range(a.ndim)), list(range(a.ndim, a.ndim + b.ndim))
    for left_axes, right_axes in dimensions:
        for left_axis, right_axis in zip(left_axes, right_axes, strict=True):
            right[right_axis] = left[left_axis]
    batch = [left[axis] for axis in dimensions[1][0]]
    free = [label for label in left + right if (label in left) != (label in right)]
    operands = [conj(a) if conjugate_lhs else a, conj(b) if conjugate_rhs else b]
    return contract(operands, [left, right], batch + free)


def tensordot(a: Bounds, b: Bounds, axes: int | tuple[Axes, Axes] = 2) -> Bounds:
    pairs = (range(-axes, 0), range(axes)) if isinstance(axes, int) else axes
    return dot_general(a, b, (pairs, ((), ())))


def matmul(a: Bounds, b: Bounds) -> Bounds:
    rows, columns = ["row"] * (a.ndim > 1), ["column"] * (b.ndim > 1)
    left = [*range(2 - a.ndim, 0), *rows, "inner"]
    right = [*range(2 - b.ndim, 0), "inner", *columns]
    return contract([a, b], [left, right], [*range(2 - max(a.ndim, b.ndim), 0), *rows, *columns])
