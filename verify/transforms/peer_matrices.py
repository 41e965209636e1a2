"""The steps of `verify/matrices.py`, in JAX."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp

from verify.matrices import adjoint, conditioned, hermitian_part, squared_modulus


def _lu(a: Any) -> Any:
    _, lower, upper = jnp.vectorize(jax.scipy.linalg.lu, signature="(n,n)->(n,n),(n,n),(n,n)")(a)
    return lower + upper


def _qr(a: Any) -> Any:
    q, r = jnp.linalg.qr(a)
    pivots = jnp.linalg.diagonal(r)
    phases = pivots / jnp.abs(pivots)
    return q * phases[..., None, :] + r / phases[..., None]


def _eigh(a: Any) -> Any:
    values, vectors = jnp.linalg.eigh(hermitian_part(jnp, a))
    return squared_modulus(jnp, vectors) + 1 / values[..., None, :]


def _svd(a: Any) -> Any:
    u, s, vh = jnp.linalg.svd(a, full_matrices=False)
    return u @ vh + 1 / s[..., None, :]


def _logarithm(a: Any) -> Any:
    """JAX does not differentiate the eigenvectors of a general matrix, so this is the series of
    2 atanh z, where z = (a - 4) / (a + 4) has its eigenvalues within 0.7 of 0."""
    identity = jnp.eye(a.shape[-1], dtype=a.dtype)
    z = jnp.linalg.solve(a + 4 * identity, a - 4 * identity)

    def horner(total: Any, power: Any) -> tuple[Any, None]:
        return identity / power + z @ z @ total, None

    total, _ = jax.lax.scan(horner, jnp.zeros_like(a), jnp.arange(141.0, 0, -2))
    return 2 * z @ total + jnp.log(4.0) * identity


def _slogdet(a: Any) -> Any:
    determinant = jnp.linalg.det(jnp.flip(a, -2))
    return determinant / jnp.abs(determinant) + jnp.log(jnp.abs(determinant))


_FUNCTIONS: dict[str, Callable[[Any], Any]] = {
    "solve": lambda a: jnp.linalg.solve(jnp.flip(a, -2), adjoint(jnp, a)),
    "triangular_solve": lambda a: jax.lax.linalg.triangular_solve(a, a, left_side=True, lower=True),
    "inv": jnp.linalg.inv,
    "pinv": lambda a: jnp.linalg.pinv(a[..., 1:]),
    "cholesky": lambda a: jnp.linalg.cholesky(hermitian_part(jnp, a)),
    "lu": _lu,
    "qr": _qr,
    "eigh": _eigh,
    "svd": _svd,
    "eig": _logarithm,
    "det": jnp.linalg.det,
    "slogdet": _slogdet,
    "expm": lambda a: jax.scipy.linalg.expm(-a),
}


def step(x: Any, name: str, order: int) -> Any:
    return _FUNCTIONS[name](conditioned(jnp, x, order))
