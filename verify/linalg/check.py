"""Holds a subject's results and derivatives, by every route, to finite differences in mpmath."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import mpmath
import numpy as np

from verify import modes, source
from verify.devices import fetch, opening
from verify.dtypes import Array
from verify.linalg import reference
from verify.linalg.matrices import Matrix
from verify.linalg.subjects import SUBJECTS, Side

# The differences are wrong by about its square, and lose twice its digits.
STEP = "1e-20"

# In machine epsilons of the largest expected element, or of 1. Gaps are at least 1/6 of the scale,
# and a second derivative divides by them up to three times.
TOLERANCE = 1000


class Mismatch(AssertionError):  # noqa: N818
    """Its text is a script that shows it."""

    def __init__(self, trial: "Trial", route: str, summary: str) -> None:
        self.route = route
        script = source.script(
            *opening(trial.library), f"# {route}: {summary}", trial.as_python([route])
        )
        super().__init__(f"\n{script}\n")


Pairs = list[tuple[Any, Any]]
"""What a route found, each with what it should be."""


@dataclass(frozen=True)
class Trial:
    library: Any
    subject: str
    matrix: Matrix

    def as_python(self, routes: Sequence[str]) -> str:
        matrix = repr(self.matrix).replace(repr(self.matrix.form), str(self.matrix.form))
        return (
            "from verify.linalg.check import Trial\n"
            "from verify.linalg.matrices import Form, Matrix\n"
            f"matrix = {matrix}\n"
            f"Trial(tn, {self.subject!r}, matrix).check({list(routes)})"
        )

    def check(self, routes: Sequence[str]) -> None:
        tolerance = TOLERANCE * np.finfo(self.matrix.dtype).eps
        # The reference asks the library for its pivots, which it could not read inside a trace.
        assert self.expected
        for route in routes:
            try:
                pairs = ROUTES[route](self)
            except self.library.Error as error:
                raise Mismatch(self, route, repr(error)[:200]) from error
            for position, (found, expected) in enumerate(pairs):
                if fetch(found).shape != np.shape(expected):
                    raise Mismatch(self, route, f"result {position} has shape {found.shape}")
                distance = np.max(np.abs(fetch(found) - expected), initial=0)
                if not distance <= tolerance * np.max(np.abs(expected), initial=1):
                    raise Mismatch(self, route, f"result {position} is off by {distance:.3g}")

    @cached_property
    def point(self) -> list[Any]:
        """The matrix before it is scaled, and two directions that keep none of its structure."""
        return [self.library.asarray(x) for x in self._arrays()]

    def _arrays(self) -> list[Array]:
        return [self.matrix.unscaled(), self.matrix.noise(2), self.matrix.noise(3)]

    @cached_property
    def expected(self) -> list[list[Array]]:
        """The results, their derivatives along the first direction, and those along both."""
        side = Side(self.matrix, self.library, is_reference=True)
        with mpmath.workdps(reference.DIGITS):
            a, first, second = map(reference.precise, self._arrays())
            h = mpmath.mpf(STEP)
            corners = [
                SUBJECTS[self.subject].observe(
                    side, (a + (i * first + j * second) * h) * side.scale
                )
                for i, j in ((1, 1), (1, -1), (-1, 1), (-1, -1))
            ]
            stencils = (((1, 1, 1, 1), 4), ((1, 1, -1, -1), 4 * h), ((1, -1, -1, 1), 4 * h * h))
            return [
                [
                    np.array(sum(x * w for x, w in zip(values, signs, strict=True)) / by, complex)
                    for values in zip(*corners, strict=True)
                ]
                for signs, by in stencils
            ]

    def results(self, a: Any) -> list[Any]:
        side = Side(self.matrix, self.library, is_reference=False)
        return SUBJECTS[self.subject].observe(side, a * self.matrix.scale)

    def weights(self, position: int) -> Array:
        return self.matrix.noise(20 + position, self.expected[0][position].shape)

    def loss(self, positions: Sequence[int]) -> Callable[[Any], Any]:
        def weighted(a: Any) -> Any:
            tn, results = self.library, self.results(a)
            return sum(tn.real(tn.sum(results[k] * tn.asarray(self.weights(k)))) for k in positions)

        return weighted

    def expected_loss(self, order: int, positions: Sequence[int]) -> float:
        return sum(float(np.sum(self.expected[order][k] * self.weights(k)).real) for k in positions)

    @property
    def everything(self) -> range:
        return range(len(self.expected[0]))

    def along(self, gradient: Any, direction: Any) -> Any:
        tn = self.library
        return tn.real(tn.sum(tn.conj(gradient) * direction))


def _values(trial: Trial) -> Pairs:
    return list(zip(trial.results(trial.point[0]), trial.expected[0], strict=True))


def _forward(trial: Trial) -> Pairs:
    tn, (a, first, second) = trial.library, trial.point

    def slopes(x: Any) -> Any:
        return tn.jvp(trial.results, (x,), (first,))[1]

    once, twice = tn.jvp(slopes, (a,), (second,))
    return list(zip([*once, *twice], trial.expected[1] + trial.expected[2], strict=True))


def _reverse(trial: Trial) -> Pairs:
    """Each result alone, so that the others' cotangents are absent."""
    tn, (a, first, _) = trial.library, trial.point
    return [
        (trial.along(tn.grad(trial.loss([k]))(a), first), trial.expected_loss(1, [k]))
        for k in trial.everything
    ]


def _second(trial: Trial) -> Pairs:
    tn, (a, first, second) = trial.library, trial.point
    chosen = [k for k in trial.everything if trial.matrix.seed >> k & 1] or trial.everything
    loss = trial.loss(chosen)
    products = [
        tn.jvp(tn.grad(loss), (a,), (first,))[1],
        tn.grad(lambda x: trial.along(tn.grad(loss)(x), first))(a),
        tn.grad(lambda x: tn.jvp(loss, (x,), (first,))[1])(a),
    ]
    return [(trial.along(x, second), trial.expected_loss(2, chosen)) for x in products]


def _tape(trial: Trial) -> Pairs:
    a, first, second = trial.point
    leaf = trial.library.copy(a).requires_grad_()
    trial.loss(trial.everything)(leaf).backward(create_graph=True)
    slope = trial.along(leaf.grad, first)
    leaf.clear_grad()
    # The slope of a linear function is on no tape.
    (slope + 0 * trial.along(leaf, first)).backward()
    found = [slope.detach(), trial.along(leaf.grad, second)]
    return [(x, trial.expected_loss(k + 1, trial.everything)) for k, x in enumerate(found)]


def _both_modes(trial: Trial) -> Callable[[Any, Any], list[Any]]:
    tn = trial.library

    def run(a: Any, direction: Any) -> list[Any]:
        results, slopes = tn.jvp(trial.results, (a,), (direction,))
        return [*results, *slopes, trial.along(tn.grad(trial.loss(trial.everything))(a), direction)]

    return run


def _with_both_expected(trial: Trial, found: Sequence[Any]) -> Pairs:
    expected = [*trial.expected[0], *trial.expected[1], trial.expected_loss(1, trial.everything)]
    return list(zip(found, expected, strict=True))


def _mapped(trial: Trial) -> Pairs:
    """The other item is a larger matrix, whose scale must not decide what is tied in this one."""
    tn, (a, first, second) = trial.library, trial.point
    matrices, directions = tn.stack([a * 4, a]), tn.stack([second, first])
    found = [x[1] for x in tn.vmap(_both_modes(trial))(matrices, directions)]
    total = tn.grad(lambda x: tn.vmap(trial.loss(trial.everything))(x)[1])(matrices)
    outside = (trial.along(total[1], first), trial.expected_loss(1, trial.everything))
    return [*_with_both_expected(trial, found), outside]


def _compiled(trial: Trial) -> Pairs:
    return _with_both_expected(trial, trial.library.jit(_both_modes(trial))(*trial.point[:2]))


def _compiled_second(trial: Trial) -> Pairs:
    tn, (a, first, second) = trial.library, trial.point
    product = tn.jvp(tn.grad(tn.jit(trial.loss(trial.everything))), (a,), (first,))[1]
    return [(trial.along(product, second), trial.expected_loss(2, trial.everything))]


def _symbolic(trial: Trial) -> Pairs:
    """The graph is for any m and n, so its rules cannot know if the matrix is tall or wide."""
    tn, (a, first, second) = trial.library, trial.point
    spec = tn.Spec(a.dtype, (tn.symbol("m"), tn.symbol("n")), a.device)

    def run(x: Any, direction: Any, other: Any) -> Any:
        return tn.jvp(lambda y: _both_modes(trial)(y, direction), (x,), (other,))

    found, changes = tn.trace_graph(run, spec, spec, spec)(a, first, second)
    curvature = (changes[-1], trial.expected_loss(2, trial.everything))
    return [*_with_both_expected(trial, found), curvature]


def _compiled_symbolic(trial: Trial) -> Pairs:
    compiled = trial.library.jit(_both_modes(trial), dynamic=True)
    return _with_both_expected(trial, compiled(*trial.point[:2]))


def _saved_graph(trial: Trial) -> Pairs:
    """It is differentiated after it has been loaded."""
    tn, (a, first, _) = trial.library, trial.point
    loaded = modes.reloaded_graph(tn, tn.trace_graph(trial.results, a))
    results, slopes = tn.jvp(loaded, (a,), (first,))
    return list(zip([*results, *slopes], trial.expected[0] + trial.expected[1], strict=True))


def _values_in(mode: Callable[[Any, Any], Any], trial: Trial) -> Pairs:
    found = mode(trial.library, trial.results)(trial.point[0])
    return list(zip(found, trial.expected[0], strict=True))


def _compiled_loop(trial: Trial) -> Pairs:
    """A scan whose carry goes through an einsum, and is the matrix at the second step."""
    tn, (a, first, _) = trial.library, trial.point
    half = tn.eye(a.shape[1], dtype=a.dtype) / 2

    def step(x: Any, _: None) -> Any:
        return tn.einsum("ij,jk->ik", x, half), trial.results(x)

    def last(x: Any) -> list[Any]:
        return [y[1] for y in tn.scan(step, x * 2, None, length=2)[1]]

    results, slopes = tn.jit(lambda x, direction: tn.jvp(last, (x,), (direction,)))(a, first)
    return list(zip([*results, *slopes], trial.expected[0] + trial.expected[1], strict=True))


EAGER = {
    "values": _values,
    "forward": _forward,
    "reverse": _reverse,
    "second": _second,
    "tape": _tape,
    "vmap": _mapped,
    "symbolic": _symbolic,
    "saved graph": _saved_graph,
}
COMPILED: dict[str, Callable[[Trial], Pairs]] = {
    "jit": _compiled,
    "jit+second": _compiled_second,
    "jit+symbolic": _compiled_symbolic,
    "jit+scan": _compiled_loop,
    "donated": partial(_values_in, modes.donated),
    "saved executable": partial(_values_in, modes.saved_executable),
}
ROUTES: dict[str, Callable[[Trial], Pairs]] = {**EAGER, **COMPILED}
