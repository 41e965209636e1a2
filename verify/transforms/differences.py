"""First and second derivatives of the NumPy reference, by central differences in long double.

Seven points give both to sixth order. Their fifth and sixth differences measure what the formulas
miss, be it truncation, rounding or a kink, and so give each element an error bound of its own.

The chain rule promises nothing downstream of a kink, a pole or a NaN, even where the whole happens
to be smooth. So each step is tested, and its rough elements become undecided in the ordinary
interval reference, which runs alongside and knows which later elements depend on them.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from verify.dtypes import Array, DType, Shape
from verify.entries.table import REFERENCES
from verify.program import Program, Step, Value, leaves, map_leaves
from verify.reference.bounds import Bounds, is_exact, is_undecided, point, undecided_where
from verify.reference.rounding import centre_and_radius, widen
from verify.replay import Intervals, Replay, UndecidedError
from verify.transforms.point import direction

STEP = 2.0**-14
OFFSETS = range(-3, 4)
CENTRE = 3

_FIRST = np.array([-1, 9, -45, 0, 45, -9, 1], np.longdouble) / 60
_SECOND = np.array([2, -27, 270, -490, 270, -27, 2], np.longdouble) / 180

# An element is rough if its first derivative is in doubt by this share of its size, or of 1.
ROUGH = 1e-6

# These have kinks or cuts that one direction can miss, as it does for abs(x * x) at 0.
KINKED = frozenset(
    {"abs", "sign", "sqrt", "pow", "maximum", "minimum", "max", "min", "clip", "remainder"}
    | {"copysign", "hypot", "std", "tropical.max_plus", "tropical.min_plus"}
)
PROBE = 2.0**-30

# These jump where their quotient does. Equal steps between the samples would pass for a slope.
STEPPED = frozenset({"floor_divide", "remainder"})

# To a derivative, the results of these are constants.
STOPPING = frozenset({"stop_gradient", "detach"})


@dataclass(frozen=True)
class Estimate:
    value: Array
    error: Array
    """Infinite where nothing is known."""


def _combination(weights: Array, samples: Array) -> Array:
    return np.asarray(np.tensordot(weights, samples, 1))


def differentiate(samples: Array, step: float, order: int, rounding: Any) -> Estimate:
    """`samples` are stacked, one for each offset, and have the given relative error."""
    fifth = np.abs(np.diff(samples, 5, axis=0)).max(axis=0)
    slope = np.abs(samples[-1] - samples[0]) / (6 * step)
    error = fifth + 8 * rounding * (np.abs(samples).max(axis=0) + slope + 1)
    value = _combination(_FIRST if order == 1 else _SECOND, samples - samples[CENTRE])
    return Estimate(value / step**order, np.where(np.isfinite(error), error, np.inf) / step**order)


@dataclass(frozen=True)
class Line:
    """A tensor of the program, as the inputs move along their tangents."""

    bounds: Bounds
    """At the centre, in the program's own dtype. They allow anything where it is rough."""
    samples: tuple[Array, ...]
    """In long double, one for each offset; or just one, if it does not depend on the primals."""

    @property
    def shape(self) -> Shape:
        return self.bounds.shape

    @property
    def dtype(self) -> DType:
        return self.bounds.dtype

    def at(self, position: int) -> Array:
        return self.samples[position % len(self.samples)]

    def derivative(self, order: int) -> Estimate:
        samples = np.stack([self.at(k) for k in range(len(OFFSETS))])
        found = differentiate(samples, STEP, order, np.finfo(np.longdouble).eps)
        return Estimate(found.value, np.where(is_undecided(self.bounds), np.inf, found.error))


def _wide(array: Array) -> Array:
    return widen(array) if array.dtype.kind in "fc" else array


def _middle(x: Bounds) -> Array:
    if x.is_point or x.dtype.kind not in "fc":
        return _wide(x.low)
    centre, radius = centre_and_radius(x)
    return np.where(np.isfinite(radius), centre, np.nan)


def _sign_patterns(operands: int) -> list[tuple[int, ...]]:
    """Of each pair of opposites, one. At 0, copysign(a, b) bends only where a moves alone, and
    clip(a, b, 0) only where both move the same way."""
    patterns = product((-1, 0, 1), repeat=operands) if operands > 1 else ()
    return [signs for signs in patterns if signs > (0,) * operands]


def _is_among_ties(x: Array, ordered: Array, axis: int) -> Array:
    """The middle one of three equal elements is straight along every line, as copysign is."""
    row, sought = (np.moveaxis(each, axis, -1) for each in (x, ordered))
    copies: Array = (sought[..., None] == row[..., None, :]).sum(-1)
    return np.moveaxis(copies > 2, -1, axis)


class _Lines(Replay):
    def __init__(self) -> None:
        self.is_smooth = True
        self._intervals = Intervals()
        self._random = np.random.default_rng(0)

    def constant(self, array: Array) -> Line:
        return Line(point(array), (_wide(array),))

    def read(self, x: Line) -> int:
        return self._intervals.read(x.bounds)

    def subscript(self, x: Line, index: int | slice) -> Line:
        samples = tuple(np.asarray(each[index]) for each in x.samples)
        return Line(self._intervals.subscript(x.bounds, index), samples)

    def stack(self, rows: Sequence[Line]) -> Line:
        count = max(len(row.samples) for row in rows)
        samples = tuple(np.stack([row.at(k) for row in rows]) for k in range(count))
        return Line(self._intervals.stack([row.bounds for row in rows]), samples)

    def apply(self, step: Step, arguments: Sequence[Any], options: dict[str, Any]) -> list[Line]:
        operands = [arguments, list(options.values())]

        def evaluate(convert: Any, is_wide: bool, op: str = step.op) -> list[Bounds]:
            def one(item: Any) -> Any:
                if is_wide and isinstance(item, np.dtype):
                    return _wide(np.zeros((), item)).dtype
                return convert(item) if isinstance(item, Line) else item

            given, named = map_leaves(one, operands)
            return leaves(REFERENCES[op](*given, **dict(zip(options, named, strict=True))))

        def sampled(sample: Any, op: str = step.op) -> list[Array]:
            return [_middle(y) for y in evaluate(lambda x: point(sample(x)), True, op)]

        varies = any(isinstance(x, Line) and len(x.samples) > 1 for x in leaves(operands))
        positions = range(len(OFFSETS)) if varies and step.op not in STOPPING else [CENTRE]
        columns = zip(*(sampled(lambda x, k=k: x.at(k)) for k in positions), strict=True)
        lines = [
            Line(*pair) for pair in zip(evaluate(lambda x: x.bounds, False), columns, strict=True)
        ]
        is_kinked: Array | bool = False
        if varies and step.op in KINKED:
            moving = sum(isinstance(x, Line) and len(x.samples) > 1 for x in leaves(operands))
            for signs in [None, *_sign_patterns(moving)]:
                is_kinked = is_kinked | self._is_kinked(sampled, signs)
        if varies and step.op == "sort":
            is_kinked = _is_among_ties(
                arguments[0].at(CENTRE), lines[0].at(CENTRE), options.get("axis", -1)
            )
        if step.op == "where" and len(samples := arguments[0].samples) > 1:
            # A float is false at one point alone, where the two branches may happen to meet.
            changes = np.any([(x != 0) != (samples[CENTRE] != 0) for x in samples], axis=0)
            is_kinked = np.broadcast_to(changes, lines[0].shape)
        if varies and step.op in STEPPED:
            first, last = (sampled(lambda x, k=k: x.at(k), "floor_divide")[0] for k in (0, -1))
            is_kinked = is_kinked | (first != last)
        return [self._judged(line, is_kinked) for line in lines]

    def _is_kinked(self, sampled: Any, signs: Sequence[int] | None) -> Array:
        """Moves each element of each operand that varies in a direction of its own, which has the
        operand's sign if those are given."""
        seed = int(self._random.integers(2**32))

        def moved(distance: float) -> Array:
            uses = iter(range(8))

            def sample(x: Line) -> Array:
                if len(x.samples) == 1:
                    return x.at(CENTRE)
                way = direction(x.dtype.name, x.shape, seed, 0, use := next(uses))
                way = signs[use] * np.abs(way) if signs else way
                return x.at(CENTRE) + distance * way

            return np.asarray(sampled(sample)[0])

        before, at, after = (moved(distance) for distance in (-PROBE, 0.0, PROBE))
        bend = np.abs(before - 2 * at + after)
        return np.asarray(~(bend <= 1e-5 * PROBE * np.maximum(np.abs(at), 1)))

    def _judged(self, line: Line, is_kinked: Array | bool) -> Line:
        bounds, centre = line.bounds, line.at(CENTRE)
        if bounds.dtype.kind not in "fc":
            if not all((is_exact(bounds) & (each == bounds.low)).all() for each in line.samples):
                raise UndecidedError
            return Line(bounds, (centre,))
        # The narrower dtype may have fallen on the other side of a jump.
        is_fine = np.abs(centre - _middle(bounds)) <= 1e-2 * np.maximum(np.abs(centre), 1)
        is_fine &= ~is_undecided(bounds) & np.logical_not(is_kinked)
        if len(line.samples) > 1:
            slope = line.derivative(1)
            is_fine &= slope.error <= ROUGH * np.maximum(np.abs(slope.value), 1)
        self.is_smooth &= bool(is_fine.all())
        return Line(undecided_where(~is_fine, bounds), line.samples)


@dataclass(frozen=True)
class Derivatives:
    """Of each output that has them, along the tangents."""

    first: list[Estimate]
    second: list[Estimate]
    is_smooth: bool
    """Whether no element of any step is rough."""


def derivatives(program: Program, tangents: dict[Value, Array]) -> Derivatives:
    """Raises UndecidedError if a bool or an integer changes along the way."""
    lines = _Lines()
    known = {
        x: Line(
            x.bounds, tuple(np.asarray(widen(x.bounds.low) + k * STEP * widen(u)) for k in OFFSETS)
        )
        for x, u in tangents.items()
    }
    inexact = [y for y in program.outputs if y.dtype.kind in "fc"]
    outputs = lines.outputs(program.with_outputs(inexact), known)
    first, second = ([y.derivative(order) for y in outputs] for order in (1, 2))
    return Derivatives(first, second, lines.is_smooth)
