"""The steps of `verify/matrices.py` in long double, by methods that suit just its matrices."""

from collections.abc import Callable

import numpy as np

from verify.dtypes import COMPLEX64, Array, part_dtype
from verify.matrices import adjoint, conditioned, hermitian_part, squared_modulus
from verify.reference.bounds import Bounds, from_parts, undecided_where
from verify.reference.rounding import between, centre_and_radius, finite_or_zero, unit_roundoff

# A change of the matrix moves each result by less than this many times as much, relative to one
# more than the largest element: the inverse has a norm below 4/3, and the gaps are over 1/2.
SENSITIVITY = 8


def _identity(a: Array) -> Array:
    return np.eye(a.shape[-1], dtype=a.dtype)


def _diagonal(a: Array) -> Array:
    return np.diagonal(a, axis1=-2, axis2=-1)


def _eliminated(a: Array) -> tuple[Array, Array]:
    """The factors L and U. The diagonal is dominant, so no row need move."""
    lower, upper = _identity(a) + np.zeros_like(a), a.copy()
    for k in range(a.shape[-1]):
        lower[..., k + 1 :, k] = upper[..., k + 1 :, k] / upper[..., k, k, None]
        upper[..., k + 1 :, :] -= lower[..., k + 1 :, k, None] * upper[..., k, None, :]
    return lower, np.triu(upper)


def _inverse(a: Array) -> Array:
    """By Gauss and Jordan."""
    order = a.shape[-1]
    both = np.concatenate([a, _identity(a) + np.zeros_like(a)], -1)
    for k in range(order):
        row = both[..., k, :] / both[..., k, k, None]
        both -= both[..., k, None] * row[..., None, :]
        both[..., k, :] = row
    return both[..., order:]


def _cholesky(a: Array) -> Array:
    lower, upper = _eliminated(a)
    return np.asarray(lower * np.sqrt(_diagonal(upper).real)[..., None, :])


def _diagonalised(a: Array) -> tuple[Array, Array]:
    """Eigenvalues as a row, and unit eigenvectors. Each correction squares the error."""
    identity = _identity(a)
    vectors = identity + np.zeros_like(a)
    for _ in range(7):
        nearly = _inverse(vectors) @ a @ vectors
        values = _diagonal(nearly)[..., None, :]
        gaps = values - np.swapaxes(values, -1, -2) + identity
        vectors = vectors + vectors @ (nearly * (1 - identity) / gaps)
    return values, vectors / np.sqrt(squared_modulus(np, vectors).sum(-2, keepdims=True))


def _qr(a: Array) -> Array:
    r = adjoint(np, _cholesky(adjoint(np, a) @ a))
    return np.asarray(a @ _inverse(r) + r)


def _eigh(a: Array) -> Array:
    values, vectors = _diagonalised(hermitian_part(np, a))
    return np.asarray(squared_modulus(np, vectors) + 1 / values.real)


def _svd(a: Array) -> Array:
    squares, v = _diagonalised(adjoint(np, a) @ a)
    s = np.sqrt(squares.real)
    return np.asarray(a @ (v / s) @ adjoint(np, v) + 1 / s[..., ::-1])


def _logarithm(a: Array) -> Array:
    values, vectors = _diagonalised(a)
    return np.asarray(vectors * np.log(values) @ _inverse(vectors) + 0j)


def _exponential(a: Array) -> Array:
    values, vectors = _diagonalised(a)
    return np.asarray(vectors * np.exp(-values) @ _inverse(vectors))


def _determinant(a: Array) -> Array:
    return np.asarray(_diagonal(_eliminated(a)[1]).prod(-1))


def _slogdet(a: Array) -> Array:
    reversed_rows = _determinant(a) * (-1) ** (a.shape[-1] // 2)
    return np.asarray(reversed_rows / np.abs(reversed_rows) + np.log(np.abs(reversed_rows)))


def _pseudo_inverse(a: Array) -> Array:
    tall = a[..., 1:]
    return np.asarray(_inverse(adjoint(np, tall) @ tall) @ adjoint(np, tall))


_FUNCTIONS: dict[str, Callable[[Array], Array]] = {
    "solve": lambda a: _inverse(a) @ np.flip(adjoint(np, a), -2),
    "triangular_solve": lambda a: _inverse(np.tril(a)) @ a,
    "inv": _inverse,
    "pinv": _pseudo_inverse,
    "cholesky": lambda a: _cholesky(hermitian_part(np, a)),
    "lu": lambda a: np.add(*_eliminated(a)),
    "qr": _qr,
    "eigh": _eigh,
    "svd": _svd,
    "eig": _logarithm,
    "det": _determinant,
    "slogdet": _slogdet,
    "expm": _exponential,
}


def step(x: Bounds, name: str, order: int) -> Bounds:
    centre, radius = (each[..., :order, :] for each in centre_and_radius(x))
    rows, columns = centre.shape[-2:]
    size = ((np.abs(centre) + radius) ** 2).sum((-2, -1))
    is_safe = size < np.finfo(x.dtype).max / 16
    true = _FUNCTIONS[name](conditioned(np, np.where(is_safe[..., None, None], centre, 0), order))

    # The matrix moves by at most half of what x does. Its rounding grows with the length of the
    # sums, and a factorisation's backward error with the order times the norm.
    moved = np.sqrt((radius**2).sum((-2, -1))) / 2
    moved = moved + (columns + 16 + 2 * rows**2) * unit_roundoff(x.dtype)
    own = tuple(range(is_safe.ndim, true.ndim))
    largest = np.abs(true).max(own, keepdims=True, initial=0)
    error = SENSITIVITY * (1 + largest) * finite_or_zero(np.expand_dims(moved, own))

    parts = (true.real, true.imag) if true.dtype.kind == "c" else (true,)
    dtype = part_dtype(np.result_type(x.dtype, COMPLEX64))
    result = from_parts([between(part - error, part + error, dtype) for part in parts])
    return undecided_where(np.broadcast_to(np.expand_dims(~is_safe, own), true.shape), result)
