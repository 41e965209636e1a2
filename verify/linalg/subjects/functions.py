"""Subjects for functions of a matrix, norms and products."""

from typing import Any

import numpy as np

from verify.linalg.matrices import Form
from verify.linalg.subjects.subject import Side, subject


@subject("inv slogdet", Form.INVERTIBLE)
def inverse(side: Side, a: Any) -> list[Any]:
    sign, logarithm = side.linalg.slogdet(a)
    return [side.linalg.inv(a) * side.scale, sign, logarithm]


@subject("det", Form.SQUARE, scaled=False)
def determinant(side: Side, a: Any) -> list[Any]:
    return [side.linalg.det(a)]


@subject("matrix_power", Form.INVERTIBLE, scaled=False)
def power(side: Side, a: Any) -> list[Any]:
    return [side.linalg.matrix_power(a, int(side.pick([-2, -1, 1, 2, 3, 5])))]


@subject("expm", Form.DIAGONALISABLE, scaled=False)
def exponential(side: Side, a: Any) -> list[Any]:
    return [side.linalg.expm(a * side.pick([0.01, 0.5, 2.0]))]


@subject("pinv lstsq matrix_rank")
def pseudo_inverse(side: Side, a: Any) -> list[Any]:
    """The cut is at a gap, so the rank stays what it is though the dropped values move."""
    sizes = [*side.matrix.spectrum, 0]
    rtol = (sizes[side.cut() - 1] + sizes[side.cut()]) / 2 / sizes[0]
    solution, residuals, _, _ = side.linalg.lstsq(a, side.varied(a) / side.scale, rtol=rtol)
    scaled = side.linalg.pinv(a, rtol=rtol) * side.scale
    return [scaled, solution * side.scale, residuals * side.linalg.matrix_rank(a, rtol=rtol)]


@subject("pinv", applies=lambda m: m.rank == min(m.shape), full_rank=True)
def pseudo_inverse_of_full_rank(side: Side, a: Any) -> list[Any]:
    return [side.linalg.pinv(a) * side.scale]


@subject("norm matrix_norm")
def matrix_norms(side: Side, a: Any) -> list[Any]:
    values = side.matrix.spectrum
    smooth = {
        "fro": True,
        "nuc": values[-1] > 0,
        2: values[0] > values[1],
        -2: values[-2] > values[-1] > 0,
    }
    orders = [order for order, holds in smooth.items() if holds]
    norms = [side.linalg.matrix_norm(a, ord=order) for order in orders]
    return [x / side.scale for x in (side.linalg.norm(a), *norms)]


@subject("vector_norm matrix_norm")
def norms_of_elements(side: Side, a: Any) -> list[Any]:
    """Sizes are pushed apart, and away from zero, where these have kinks."""
    steps = 7 * np.arange(1, np.prod(side.matrix.shape) + 1).reshape(side.matrix.shape)
    x = a + side.constant(steps.astype(side.matrix.dtype) * side.scale)
    by_rows = side.linalg.vector_norm(x, axis=1, ord=side.pick([-np.inf, -1, 0.5, 1, 2, 3, np.inf]))
    whole = side.linalg.matrix_norm(x, ord=side.pick([-np.inf, -1, 1, np.inf], 1))
    return [
        by_rows / side.scale,
        whole / side.scale,
        side.linalg.vector_norm(x, ord=4) / side.scale,
    ]


@subject("kron outer vecdot cross diagonal trace", scaled=False)
def products(side: Side, a: Any) -> list[Any]:
    linalg, b = side.linalg, side.varied(a)
    results = [linalg.kron(a, b), linalg.outer(a[0], b[:, 1]), linalg.vecdot(a, b)]
    results += [linalg.diagonal(a, offset=1), linalg.trace(a, offset=-1)]
    return [*results, linalg.cross(a, b)] if side.matrix.shape[1] == 3 else results
