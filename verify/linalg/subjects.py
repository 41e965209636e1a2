"""For each function, results that are smooth at a given matrix, and of about size 1.

A tied vector has no derivative, but the space that a tied group spans has, and so has whatever does
not depend on a choice of basis. A subject is written once, and runs on both sides.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from verify.dtypes import Array
from verify.linalg import reference
from verify.linalg.matrices import Form, Matrix


@dataclass(frozen=True)
class Side:
    """The library, or with none the reference, set up for one matrix."""

    matrix: Matrix
    library: Any
    is_reference: bool

    @property
    def linalg(self) -> Any:
        return reference if self.is_reference else self.library.linalg

    @property
    def scale(self) -> float:
        return self.matrix.scale

    def constant(self, x: Array) -> Any:
        return reference.precise(x) if self.is_reference else self.library.asarray(x)

    def conj(self, x: Any) -> Any:
        return np.conj(x) if self.is_reference else self.library.conj(x)

    def sum(self, x: Any) -> Any:
        return np.sum(x) if self.is_reference else self.library.sum(x)

    def adjoint(self, a: Any) -> Any:
        return self.conj(a).T

    def projector(self, vectors: Any) -> Any:
        return vectors @ self.adjoint(vectors)

    def pick(self, options: Any, stream: int = 0) -> Any:
        """One of these, the same on both sides."""
        return options[np.random.default_rng([self.matrix.seed, stream]).integers(len(options))]

    def cut(self) -> int:
        return int(self.pick(self.matrix.cuts()))

    def at_base(self, function: str) -> list[Array]:
        """What the library gives for the matrix. Equal pivots make the choice of one its own."""
        a = self.library.asarray(self.matrix.unscaled() * self.scale)
        return [np.asarray(x.to("cpu")) for x in getattr(self.library.linalg, function)(a)]


Observe = Callable[[Side, Any], list[Any]]


@dataclass(frozen=True)
class Subject:
    functions: tuple[str, ...]
    form: Form
    observe: Observe
    applies: Callable[[Matrix], bool]
    scaled: bool


SUBJECTS: dict[str, Subject] = {}


def subject(
    functions: str,
    form: Form = Form.ANY,
    applies: Callable[[Matrix], bool] = lambda _: True,
    scaled: bool = True,
) -> Callable[[Observe], Observe]:
    def add(observe: Observe) -> Observe:
        SUBJECTS[observe.__name__] = Subject(
            tuple(functions.split()), form, observe, applies, scaled
        )
        return observe

    return add


def _simple(matrix: Matrix) -> list[int]:
    return [i for i, value in enumerate(matrix.spectrum) if matrix.spectrum.count(value) == 1]


def _kept_part(side: Side, u: Any, s: Any, vh: Any) -> list[Any]:
    return [side.projector(u), side.projector(vh.T), u @ vh, side.sum(s) / side.scale]


@subject("svd svdvals")
def singular_spaces(side: Side, a: Any) -> list[Any]:
    u, s, vh = side.linalg.svd(a, full_matrices=False)
    k = side.cut()
    total = side.sum(side.linalg.svdvals(a)[:k]) / side.scale
    return [*_kept_part(side, u[:, :k], s[:k], vh[:k]), total]


@subject("svd", applies=lambda m: any(m.spectrum[i] for i in _simple(m)))
def singular_triple(side: Side, a: Any) -> list[Any]:
    u, s, vh = side.linalg.svd(a, full_matrices=False, fix_phases=True)
    j = side.pick([i for i in _simple(side.matrix) if side.matrix.spectrum[i]])
    return [u[:, j], s[j] / side.scale, vh[j]]


@subject("svd", applies=lambda m: m.cuts() != [max(m.shape)])
def null_spaces(side: Side, a: Any) -> list[Any]:
    u, _, vh = side.linalg.svd(a)
    k = side.pick([k for k in side.matrix.cuts() if k < max(side.matrix.shape)])
    return [side.projector(x[:, k:]) for x in (u, vh.T)]


@subject("svd_truncated tensor_svd low_rank")
def truncated_svd(side: Side, a: Any) -> list[Any]:
    k = side.cut()
    u, s, vh, weight = side.linalg.svd_truncated(a, k)
    other_u = side.linalg.tensor_svd(a, [1], k)[0]
    nearest = side.linalg.low_rank(a, k) / side.scale
    return [*_kept_part(side, u, s, vh), weight, side.projector(other_u), nearest]


@subject("eigh eigvalsh", Form.HERMITIAN)
def eigenspaces(side: Side, a: Any) -> list[Any]:
    ascending = sorted(side.matrix.spectrum)
    level = side.pick(ascending)
    group = slice(ascending.index(level), ascending.index(level) + ascending.count(level))
    values, vectors = side.linalg.eigh(a, fix_phases=True)
    totals = [side.sum(x[group]) / side.scale for x in (values, side.linalg.eigvalsh(a))]
    alone = [vectors[:, group]] if ascending.count(level) == 1 else []
    return [side.projector(vectors[:, group]), *totals, *alone]


@subject("eigh_truncated", Form.HERMITIAN)
def truncated_eigh(side: Side, a: Any) -> list[Any]:
    values, vectors, weight = side.linalg.eigh_truncated(a, side.cut())
    return [side.projector(vectors), side.sum(values) / side.scale, weight]


@subject("eig eigvals", Form.DIAGONALISABLE)
def general_eigenvalues(side: Side, a: Any) -> list[Any]:
    level = side.pick(side.matrix.spectrum)
    values, vectors = side.linalg.eig(a, fix_phases=True)
    results = []
    for x in (side.linalg.eigvals(a) / side.scale, values / side.scale):
        chosen = abs(x - level) < 0.1
        results.append(side.sum(x * chosen))
    if side.matrix.spectrum.count(level) == 1:
        results.append(side.projector(vectors * chosen))
    return results


def _leading_rank(a: Array) -> int:
    """How many of the first columns are independent, with a margin."""
    pivots = np.abs(np.diag(np.linalg.qr(a, "r")))
    return int(np.argmin([*(pivots > 0.2), False]))


@subject("qr tensor_qr", applies=lambda m: _leading_rank(m.unscaled()) > 0)
def orthogonal_factors(side: Side, a: Any) -> list[Any]:
    k = _leading_rank(side.matrix.unscaled())
    q, r = side.linalg.qr(a, side.pick(["reduced", "complete"]), fix_phases=True)
    whole = side.linalg.qr(a, "complete")[0]
    other_r = side.linalg.tensor_qr(a.T, [1], fix_phases=True)[1]
    return [q[:, :k], r[:k] / side.scale, side.projector(whole[:, k:]), other_r[:k] / side.scale]


@subject("qr", applies=lambda m: m.is_aligned)
def product_of_factors(side: Side, a: Any) -> list[Any]:
    q, r = side.linalg.qr(a, "complete")
    return [q @ r / side.scale, side.adjoint(q) @ q]


@subject("qr_pivoted")
def pivoted_factors(side: Side, a: Any) -> list[Any]:
    if side.is_reference:
        q, r = reference.qr(a[:, side.at_base("qr_pivoted")[2]])
    else:
        q, r, _ = side.linalg.qr_pivoted(a, fix_phases=True)
    return [q[:, : side.matrix.rank], r[: side.matrix.rank] / side.scale]


@subject("lu", applies=lambda m: _leading_rank(m.unscaled()) > 0)
def triangular_factors(side: Side, a: Any) -> list[Any]:
    k = _leading_rank(side.matrix.unscaled())
    if side.is_reference:
        lower, upper = reference.eliminate(a[side.at_base("lu")[0]], k)
    else:
        _, lower, upper = side.linalg.lu(a)
    return [lower[:, :k], upper[:k] / side.scale]


@subject("lu_full_pivot")
def fully_pivoted_factors(side: Side, a: Any) -> list[Any]:
    k = side.matrix.rank
    if side.is_reference:
        rows, columns, _, _ = side.at_base("lu_full_pivot")
        lower, upper = reference.eliminate(a[rows][:, columns], k)
    else:
        _, _, lower, upper = side.linalg.lu_full_pivot(a)
    return [lower[:, :k], upper[:k] / side.scale]


@subject("cholesky", Form.POSITIVE)
def cholesky_factor(side: Side, a: Any) -> list[Any]:
    return [side.linalg.cholesky(a, upper=side.pick([False, True])) / side.scale**0.5]


def _sides(side: Side, a: Any) -> Any:
    """Right-hand sides that vary with the matrix, so that both operands have tangents."""
    return a * side.constant(side.matrix.noise(10)) + side.constant(
        side.matrix.noise(11) * side.scale
    )


@subject("solve", Form.INVERTIBLE)
def solutions(side: Side, a: Any) -> list[Any]:
    b = _sides(side, a)
    return [side.linalg.solve(a, b), side.linalg.solve(a, b[0])]


@subject("triangular_solve", Form.POSITIVE, scaled=False)
def triangular_solution(side: Side, a: Any) -> list[Any]:
    names = ("lower", "unit_diagonal", "adjoint", "from_right")
    options = {name: side.pick([False, True], k) for k, name in enumerate(names)}
    return [side.linalg.triangular_solve(a, _sides(side, a), **options)]


@subject("inv slogdet matrix_power", Form.INVERTIBLE)
def inverses(side: Side, a: Any) -> list[Any]:
    sign, size = side.linalg.slogdet(a)
    power = side.linalg.matrix_power(a / side.scale, side.pick([-2, 3]))
    return [side.linalg.inv(a) * side.scale, sign, size, power]


@subject("det expm", Form.SQUARE, scaled=False)
def entire_functions(side: Side, a: Any) -> list[Any]:
    return [side.linalg.det(a), side.linalg.expm(a), side.linalg.expm(a * 3 - side.adjoint(a) * 3)]


@subject("pinv lstsq matrix_rank")
def least_squares(side: Side, a: Any) -> list[Any]:
    k = side.cut()
    sizes = [*side.matrix.spectrum, 0]
    rtol = (sizes[k - 1] + sizes[k]) / 2 / sizes[0]
    solution = side.linalg.lstsq(a, _sides(side, a), rtol=rtol)[0]
    return [
        side.linalg.pinv(a, rtol=rtol) * side.scale,
        solution * (side.linalg.matrix_rank(a, rtol=rtol) == k),
    ]


@subject("norm vector_norm matrix_norm")
def norms(side: Side, a: Any) -> list[Any]:
    found = [side.linalg.norm(a), side.linalg.vector_norm(a, ord=4)]
    if side.matrix.rank == len(side.matrix.spectrum):
        found.append(side.linalg.matrix_norm(a, ord="nuc"))
    if 1 in side.matrix.cuts():
        found.append(side.linalg.matrix_norm(a, ord=2))
    return [x / side.scale for x in found]


@subject("qr_extend", applies=lambda m: _leading_rank(m.unscaled()) > 1)
def extended_factors(side: Side, a: Any) -> list[Any]:
    k = _leading_rank(side.matrix.unscaled())
    old = side.linalg.qr(a[:, :1], fix_phases=True)
    q, r = side.linalg.qr_extend(old, a[:, 1:], fix_phases=True)
    return [q[:, :k], r[:k] / side.scale]


@subject("kron outer cross vecdot diagonal trace", scaled=False)
def products(side: Side, a: Any) -> list[Any]:
    la = side.linalg
    square = la.kron(a, a.T)
    turned = la.cross(square[0, :3], square[1, :3])
    return [la.outer(turned, la.diagonal(a, offset=1)), la.vecdot(a, a[0]), la.trace(square)]


def _tight(side: Side) -> float:
    return 30 * float(np.finfo(side.matrix.dtype).eps)


@subject("gmres", Form.INVERTIBLE)
def gmres_solution(side: Side, a: Any) -> list[Any]:
    return [side.linalg.gmres(lambda x: a @ x, _sides(side, a)[0], tolerance=_tight(side))]


@subject("cg", Form.POSITIVE)
def cg_solution(side: Side, a: Any) -> list[Any]:
    return [side.linalg.cg(lambda x: a @ x, _sides(side, a)[0], tolerance=_tight(side))]


def _simple_ends(matrix: Matrix) -> list[bool]:
    ends = {False: min(matrix.spectrum), True: max(matrix.spectrum)}
    return [largest for largest, value in ends.items() if matrix.spectrum.count(value) == 1]


@subject("lanczos", Form.HERMITIAN, applies=lambda m: bool(_simple_ends(m)))
def extreme_pair(side: Side, a: Any) -> list[Any]:
    largest = side.pick(_simple_ends(side.matrix))
    # The phase of the result comes from its overlap with the start, which must not be small.
    known = np.linalg.eigh(side.matrix.unscaled()).eigenvectors[:, -1 if largest else 0]
    start = side.constant(known + side.matrix.noise(12)[0] / 4)
    h = (a + side.adjoint(a)) / 2
    value, vector = side.linalg.lanczos(
        lambda x: h @ x, start, largest=largest, tolerance=_tight(side)
    )
    return [value / side.scale, vector]
