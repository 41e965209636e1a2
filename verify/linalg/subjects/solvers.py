"""Subjects for the direct and the iterative solvers."""

from typing import Any

import numpy as np

from verify.linalg.matrices import Form, Matrix
from verify.linalg.subjects.subject import Side, subject


@subject("solve", Form.INVERTIBLE)
def solutions(side: Side, a: Any) -> list[Any]:
    b = side.varied(a)
    return [side.linalg.solve(a, b), side.linalg.solve(a, b[0])]


@subject("triangular_solve", Form.POSITIVE, scaled=False)
def triangular_solution(side: Side, a: Any) -> list[Any]:
    names = ("lower", "unit_diagonal", "adjoint", "from_right")
    options = {name: side.pick([False, True], k) for k, name in enumerate(names)}
    return [side.linalg.triangular_solve(a, side.varied(a), **options)]


def _tight(side: Side) -> float:
    return 30 * float(np.finfo(side.matrix.dtype).eps)


@subject("gmres", Form.INVERTIBLE)
def gmres_solution(side: Side, a: Any) -> list[Any]:
    return [side.linalg.gmres(lambda x: a @ x, side.varied(a)[0], tolerance=_tight(side))]


@subject("cg", Form.POSITIVE)
def cg_solution(side: Side, a: Any) -> list[Any]:
    return [side.linalg.cg(lambda x: a @ x, side.varied(a)[0], tolerance=_tight(side))]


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
