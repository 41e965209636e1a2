"""How close two derivatives must be.

At first, within a few roundings of each element's size, or of 1 if that is more. Only where they
are not is the conditioning measured, by computing one of them again with inputs that are shaken by
a few roundings. The tolerance is then widened by the scatter; where that makes it too wide to mean
much, the element is skipped. Both are counted.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from verify.dtypes import Array
from verify.reference.rounding import widen
from verify.transforms.differences import Estimate

ROUNDINGS = 32
SHAKES = 12
SHAKE_ROUNDINGS = 4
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


def _scatter(again: Callable[[float, int], Sequence[Array]], epsilon: float) -> list[Array]:
    runs = [again(SHAKE_ROUNDINGS * epsilon * (seed > 0), seed) for seed in range(SHAKES)]
    spreads = [
        np.abs(np.stack(column) - column[0]).max(axis=0) for column in zip(*runs, strict=True)
    ]
    return [np.where(np.isfinite(spread), spread, np.inf) for spread in spreads]


def compare(
    got: Sequence[Array],
    expected: Sequence[Estimate],
    epsilon: float,
    again: Callable[[float, int], Sequence[Array]],
    must_be_finite: bool,
) -> Count | Disagreement:
    """`epsilon` is that of the program's narrowest dtype; `again` takes a shake's size and seed.

    Elements that are not expected to be finite are skipped. So are those that turn out not to be,
    unless they `must_be_finite`.
    """
    count, scatter = Count(), None
    for position, (array, estimate) in enumerate(zip(got, expected, strict=True)):
        scale = np.maximum(np.abs(widen(estimate.value)), 1)
        widest = scale * epsilon ** (1 / 4)
        tolerance = ROUNDINGS * epsilon * scale + estimate.error
        known = np.isfinite(estimate.value) & (tolerance <= widest)
        known &= np.isfinite(array) | must_be_finite
        gap = np.abs(widen(array) - estimate.value)
        doubtful = known & ~(gap <= tolerance)
        if doubtful.any():
            scatter = scatter or _scatter(again, epsilon)
            # A route that gives NaN where it should not is no measure of conditioning.
            extra = np.where(np.isfinite(array), scatter[position], 0)
            tolerance = np.where(doubtful, tolerance + SCATTER_FACTOR * extra, tolerance)
            if len(wrong := np.argwhere(known & ~(gap <= tolerance))):
                index = tuple(wrong[0].tolist())
                return Disagreement(position, index, float(tolerance[index]))
            known &= tolerance <= widest
        widened = int((known & doubtful).sum())
        count += Count(int(known.sum()) - widened, widened, int((~known).sum()))
    return count
