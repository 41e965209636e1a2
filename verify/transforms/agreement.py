"""How close two derivatives must be.

At first, within a few roundings of each element's size, or of 1 if that is more. Only where they
are not is the conditioning measured, by computing one of them again with inputs that are shaken by
a few roundings. The tolerance is then widened by the scatter; where that makes it too wide to mean
much, the element is skipped. Both are counted.

An element that still differs is held to the scatter that noise inside the program gives, which is
less than the first tolerance unless something cancels. Inside one op's rule, that shows in the
second differences of a larger shake. If one differs even so, it is a fault,
unless the program has a chaotic loop.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from verify.dtypes import Array
from verify.reference.rounding import finite_or_zero, widen
from verify.transforms.differences import Estimate

ROUNDINGS = 32
SHAKES = 12
SHAKE_ROUNDINGS = 4
LARGER_SHAKE_ROUNDINGS = 256
SCATTER_FACTOR = 8


@dataclass
class Count:
    """Of elements."""

    tight: int = 0
    widened: int = 0
    skipped: int = 0

    def __iadd__(self, other: "Count") -> "Count":
        self.tight += other.tight
        self.widened += other.widened
        self.skipped += other.skipped
        return self

    @property
    def total(self) -> int:
        return self.tight + self.widened + self.skipped


@dataclass(frozen=True)
class Disagreement:
    position: int
    index: tuple[int, ...]
    tolerance: float


@dataclass(frozen=True)
class Conditioning:
    """Ways to measure it, none of which is used while the results agree."""

    shaken: Callable[[float, int], Sequence[Array]]
    """The results with shaken inputs, for a shake's size and seed."""
    noisy: Callable[[int], Sequence[Array]]
    """The results with noise inside the program, for a seed."""
    is_chaotic: Callable[[], bool]
    judges_nan: bool = True
    """Whether noise may excuse a NaN: only if it is put into the expected results' route, and the
    two routes apply the same rules."""


def _scatter(runs: Iterable[Sequence[Array]]) -> list[Array]:
    spreads = [
        np.abs(np.stack(column) - column[0]).max(axis=0) for column in zip(*runs, strict=True)
    ]
    return [np.where(np.isfinite(spread), spread, np.inf) for spread in spreads]


def compare(
    got: Sequence[Array],
    expected: Sequence[Estimate],
    epsilon: float,
    conditioning: Conditioning,
    must_be_finite: bool,
) -> Count | Disagreement:
    """`epsilon` is that of the program's narrowest dtype.

    Elements that are not expected to be finite are skipped. So are those that turn out not to be,
    unless they `must_be_finite`.
    """

    @cache
    def from_inputs() -> list[Array]:
        size = SHAKE_ROUNDINGS * epsilon
        return _scatter(conditioning.shaken(size * (seed > 0), seed) for seed in range(SHAKES))

    @cache
    def from_within() -> list[Array]:
        return _scatter(conditioning.noisy(seed + 1) for seed in range(SHAKES))

    @cache
    def from_steps() -> list[Array]:
        """A result that has been rounded beside large terms moves in steps."""
        size = LARGER_SHAKE_ROUNDINGS * epsilon
        sides = (
            zip(conditioning.shaken(size, seed), conditioning.shaken(-size, seed), strict=True)
            for seed in range(SHAKES)
        )
        return _scatter([above / 2 + below / 2 for above, below in pairs] for pairs in sides)

    count = Count()
    for position, (array, estimate) in enumerate(zip(got, expected, strict=True)):
        scale = np.maximum(np.abs(widen(estimate.value)), 1)
        widest = scale * epsilon ** (1 / 4)
        tolerance = ROUNDINGS * epsilon * scale + estimate.error
        known = np.isfinite(estimate.value) & (tolerance <= widest)
        known &= np.isfinite(array) | must_be_finite
        gap = np.abs(widen(array) - estimate.value)
        doubtful = known & ~(gap <= tolerance)
        # Zero beats NaN, but what is left of terms that cancel does not.
        if conditioning.judges_nan and (lost := doubtful & ~np.isfinite(array)).any():
            known &= ~(lost & np.isinf(from_within()[position]))
        # A route that gives NaN where it should not is no measure of conditioning.
        if (moot := doubtful & np.isfinite(array)).any():
            extra = SCATTER_FACTOR * from_inputs()[position]
            tolerance = np.where(moot, tolerance + extra, tolerance)
        for measure in from_within, from_steps:
            if (moot := moot & (tolerance <= widest) & (gap > tolerance)).any():
                other = SCATTER_FACTOR * finite_or_zero(measure()[position])
                tolerance = np.where(moot, np.maximum(tolerance, other), tolerance)
        known &= tolerance <= widest
        if len(wrong := np.argwhere(known & ~(gap <= tolerance))):
            if conditioning.is_chaotic():
                return Count(skipped=sum(y.size for y in got))
            index = tuple(wrong[0].tolist())
            return Disagreement(position, index, float(tolerance[index]))
        widened = int((known & doubtful).sum())
        count += Count(int(known.sum()) - widened, widened, int((~known).sum()))
    return count
