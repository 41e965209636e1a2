"""Steps of linear algebra that are well conditioned whatever tensor a program gives them.

Each makes matrices diag(1, ..., n) + E from its operand, with |E| <= 1/4 in the Frobenius norm. So
pivots, eigenvalues and singular values stay apart, and every result is smooth.
"""

from collections.abc import Callable
from typing import Any

_NAN = {"nan_on_failure": True}


def adjoint(xp: Any, a: Any) -> Any:
    return xp.conj(xp.matrix_transpose(a))


def hermitian_part(xp: Any, a: Any) -> Any:
    return (a + adjoint(xp, a)) / 2


def squared_modulus(xp: Any, a: Any) -> Any:
    return xp.real(a * xp.conj(a))


def conditioned(xp: Any, x: Any, order: int) -> Any:
    """From the first `order` rows of `x`. `xp` is a module with the array API."""
    x = x[..., :order, :]
    size = xp.sum(squared_modulus(xp, x), axis=(-2, -1), keepdims=True)
    spread = x @ xp.matrix_transpose(xp.flip(x, axis=-2)) / (4 * (1 + size))
    return spread + xp.tril(xp.triu(xp.cumulative_sum(xp.ones_like(spread), axis=-1)))


def _lu(tn: Any, a: Any) -> Any:
    _, lower, upper = tn.linalg.lu(tn.flip(a, axis=-2), **_NAN)
    return lower + upper


def _qr(tn: Any, a: Any) -> Any:
    q, r = tn.linalg.qr(a, fix_phases=True, **_NAN)
    return q + r


def _eigh(tn: Any, a: Any) -> Any:
    values, vectors = tn.linalg.eigh(hermitian_part(tn, a), **_NAN)
    return squared_modulus(tn, vectors) + 1 / values[..., None, :]


def _svd(tn: Any, a: Any) -> Any:
    u, s, vh = tn.linalg.svd(a, full_matrices=False, **_NAN)
    return u @ vh + 1 / s[..., None, :]


def _eig(tn: Any, a: Any) -> Any:
    values, vectors = tn.linalg.eig(a, **_NAN)
    return vectors * tn.log(values)[..., None, :] @ tn.linalg.inv(vectors, **_NAN)


def _slogdet(tn: Any, a: Any) -> Any:
    sign, logarithm = tn.linalg.slogdet(tn.flip(a, axis=-2), **_NAN)
    return sign + logarithm


# Rows are reversed where that makes a factorisation pivot.
FUNCTIONS: dict[str, Callable[[Any, Any], Any]] = {
    "solve": lambda tn, a: tn.linalg.solve(tn.flip(a, axis=-2), adjoint(tn, a), **_NAN),
    "triangular_solve": lambda tn, a: tn.linalg.triangular_solve(a, a, lower=True, **_NAN),
    "inv": lambda tn, a: tn.linalg.inv(a, **_NAN),
    "pinv": lambda tn, a: tn.linalg.pinv(a[..., 1:], **_NAN),
    "cholesky": lambda tn, a: tn.linalg.cholesky(hermitian_part(tn, a), **_NAN),
    "lu": _lu,
    "qr": _qr,
    "eigh": _eigh,
    "svd": _svd,
    "eig": _eig,
    "det": lambda tn, a: tn.linalg.det(a, **_NAN),
    "slogdet": _slogdet,
    "expm": lambda tn, a: tn.linalg.expm(-a, **_NAN),
}


def step(tn: Any, x: Any, name: str, order: int) -> Any:
    return FUNCTIONS[name](tn, conditioned(tn, x, order))
