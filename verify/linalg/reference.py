"""The functions of `tenfold.linalg` in mpmath, on NumPy arrays of its numbers.

Each follows from its definition, with no care for speed or stability: there are digits to spare.
None knows a derivative.
"""

from collections.abc import Callable, Sequence
from typing import Any

import mpmath
import numpy as np

from verify.dtypes import Array

DIGITS = 90


def precise(x: Array) -> Array:
    return np.asarray(
        np.frompyfunc(mpmath.mpmathify, 1, 1)(x.astype(np.result_type(x, 1.0, float)))
    )


def adjoint(a: Array) -> Array:
    return np.asarray(np.conj(a).T)


def _matrix(a: Array) -> Any:
    return mpmath.matrix(a.tolist())


def _array(matrix: Any) -> Array:
    return np.array(matrix.tolist(), object)


def _length(x: Array) -> Any:
    return mpmath.sqrt(np.sum(np.abs(x) ** 2))


def _phases(vectors: Array) -> Array:
    """Of elements that are equally large, but for rounding, the first counts."""
    sizes = np.abs(vectors)
    first = np.argmax(sizes >= np.max(sizes, 0) * (1 - 1e-8), 0)
    largest = vectors[first, np.arange(len(first))]
    return np.asarray(largest / np.abs(largest))


def svd(a: Array, full_matrices: bool = True, fix_phases: bool = False) -> tuple[Array, ...]:
    m, n = a.shape
    k = min(m, n)
    # Zeros make it square, and give all the vectors.
    square = np.pad(a, [(0, max(m, n) - m), (0, max(m, n) - n)]) if full_matrices else a
    u, s, vh = map(_array, mpmath.svd(_matrix(square)))
    if full_matrices:
        u, vh = (u, svd(a, False)[2]) if m > n else (svd(a, False)[0], vh) if m < n else (u, vh)
    if fix_phases:
        phases = _phases(u)
        u, vh = u / phases, vh * phases[:, None]
    return u, s[:k, 0], vh


def svdvals(a: Array) -> Array:
    return _array(mpmath.svd(_matrix(a), compute_uv=False))[:, 0]


def eigh(a: Array, fix_phases: bool = False) -> tuple[Array, Array]:
    values, vectors = map(_array, mpmath.eigh(_matrix((a + adjoint(a)) / 2)))
    return values[:, 0], vectors / _phases(vectors) if fix_phases else vectors


def eigvalsh(a: Array) -> Array:
    return eigh(a)[0]


def eig(a: Array, fix_phases: bool = True) -> tuple[Array, Array]:
    values, matrix = mpmath.eig(_matrix(a))
    vectors = _array(matrix)
    return np.array(values), vectors / [_length(v) for v in vectors.T] / _phases(vectors)


def eigvals(a: Array) -> Array:
    return eig(a)[0]


def qr(a: Array, mode: str = "reduced", fix_phases: bool = True) -> tuple[Array, Array]:
    """By Gram and Schmidt. The axes supply what the columns do not."""
    m, n = a.shape
    columns: list[Array] = []
    least = np.max(np.abs(a)) * mpmath.mpf(10) ** -50
    for j in range(m if mode == "complete" else min(m, n)):
        axes = precise(np.eye(m)) * np.max(np.abs(a))
        for x in [*a.T[j : j + 1], *axes]:
            for done in 2 * columns:
                x = x - done * (np.conj(done) @ x)
            if _length(x) > least:
                columns.append(x / _length(x))
                break
    q = np.array(columns).T
    return q, adjoint(q) @ a


def eliminate(a: Array, steps: int) -> tuple[Array, Array]:
    """The first columns of l and rows of u, with no pivoting."""
    columns, rows = [], []
    for j in range(steps):
        columns.append(a[:, j] / a[j, j])
        rows.append(a[j])
        a = a - np.outer(columns[-1], rows[-1])
    return np.array(columns).T, np.array(rows)


def cholesky(a: Array, upper: bool = False) -> Array:
    lower, rows = eliminate((a + adjoint(a)) / 2, len(a))
    factor = np.asarray(lower * [mpmath.sqrt(pivot) for pivot in np.diag(rows)])
    return adjoint(factor) if upper else factor


def inv(a: Array) -> Array:
    largest = np.max(np.abs(a))
    return np.asarray(_array(mpmath.inverse(_matrix(a / largest))) / largest)


def solve(a: Array, b: Array) -> Array:
    return np.asarray(inv(a) @ b)


def triangular_solve(a: Array, b: Array, **options: bool) -> Array:
    triangle = np.tril(a) if options["lower"] else np.triu(a)
    if options["unit_diagonal"]:
        np.fill_diagonal(triangle, mpmath.mpf(1))
    inverse = inv(adjoint(triangle) if options["adjoint"] else triangle)
    return np.asarray(b @ inverse if options["from_right"] else inverse @ b)


def _weight(values: Array, rank: int) -> Any:
    return np.sum(values[rank:] ** 2) / np.sum(values**2)


def svd_truncated(a: Array, max_rank: int) -> tuple[Array, ...]:
    u, s, vh = svd(a, False)
    return u[:, :max_rank], s[:max_rank], vh[:max_rank], _weight(s, max_rank)


def eigh_truncated(a: Array, max_rank: int) -> tuple[Array, ...]:
    values, vectors = eigh(a)
    order = np.argsort(-np.abs(values))
    return values[order[:max_rank]], vectors[:, order[:max_rank]], _weight(values[order], max_rank)


def low_rank(a: Array, rank: int) -> Array:
    u, s, vh, _ = svd_truncated(a, rank)
    return np.asarray((u * s) @ vh)


def tensor_svd(a: Array, left: Sequence[int], max_rank: int) -> tuple[Array, ...]:
    return svd_truncated(np.moveaxis(a, left, 0), max_rank)


def tensor_qr(a: Array, left: Sequence[int], fix_phases: bool) -> tuple[Array, Array]:
    return qr(np.moveaxis(a, left, 0))


def det(a: Array) -> Any:
    """By Laplace's expansion, which needs no pivot."""
    if len(a) == 1:
        return a[0, 0]
    return sum((-1) ** j * a[0, j] * det(np.delete(a[1:], j, 1)) for j in range(len(a)))


def slogdet(a: Array) -> tuple[Any, Any]:
    return mpmath.sign(det(a)), mpmath.log(abs(det(a)))


def matrix_power(a: Array, exponent: int) -> Array:
    return np.asarray(np.linalg.matrix_power(inv(a) if exponent < 0 else a, abs(exponent)))


def expm(a: Array) -> Array:
    return _array(mpmath.expm(_matrix(a)))


def matrix_rank(a: Array, rtol: float) -> int:
    values = svdvals(a)
    return int(np.sum(values > rtol * values[0]))


def pinv(a: Array, rtol: float = 0) -> Array:
    u, s, vh, _ = svd_truncated(a, matrix_rank(a, rtol))
    return adjoint((u / s) @ vh)


def lstsq(a: Array, b: Array, rtol: float) -> tuple[Any, ...]:
    x = pinv(a, rtol) @ b
    return x, np.sum(np.abs(a @ x - b) ** 2, 0), matrix_rank(a, rtol), svdvals(a)


def vector_norm(x: Array, axis: int | None = None, ord: float = 2) -> Any:
    if np.isinf(ord):
        return (np.max if ord > 0 else np.min)(np.abs(x), axis)
    return np.sum(np.abs(x) ** ord, axis) ** (1 / mpmath.mpf(ord))


norm = vector_norm


def matrix_norm(a: Array, ord: Any) -> Any:
    if ord in ("fro", "nuc"):
        return vector_norm(svdvals(a), ord=2 if ord == "fro" else 1)
    sizes = svdvals(a) if abs(ord) == 2 else vector_norm(a, 0 if abs(ord) == 1 else 1, 1)
    return max(sizes) if ord > 0 else min(sizes)


def vecdot(a: Array, b: Array) -> Any:
    return np.sum(np.conj(a) * b, -1)


kron, outer, cross, diagonal, trace = np.kron, np.outer, np.cross, np.diagonal, np.trace


def _dense(operator: Callable[[Array], Array], order: int) -> Array:
    return np.array([operator(axis) for axis in precise(np.eye(order))]).T


def gmres(operator: Callable[[Array], Array], b: Array, **_: Any) -> Array:
    return solve(_dense(operator, len(b)), b)


cg = gmres


def lanczos(
    operator: Callable[[Array], Array], start: Array, largest: bool, **_: Any
) -> tuple[Any, Array]:
    values, vectors = eigh(_dense(operator, len(start)))
    end = -1 if largest else 0
    return values[end], vectors[:, end] * mpmath.sign(np.conj(vectors[:, end]) @ start)
