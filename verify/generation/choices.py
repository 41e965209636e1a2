"""Random choices, made by hypothesis in the search and by a seeded generator in the sweep."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Choices:
    below: Callable[[int], int]
    """Gives a number from 0 up to, but short of, its argument."""

    def integer(self, low: int, high: int) -> int:
        return low + self.below(high - low + 1)

    def chance(self, percent: int) -> bool:
        return self.below(100) >= 100 - percent

    def one_of(self, options: Sequence[T]) -> T:
        return options[self.below(len(options))]

    def weighted(self, weights: Mapping[T, int]) -> T:
        return self.one_of([option for option, weight in weights.items() for _ in range(weight)])

    def shuffled(self, options: Iterable[T]) -> list[T]:
        left = list(options)
        return [left.pop(self.below(len(left))) for _ in range(len(left))]

    def some_of(self, options: Iterable[T], at_least: int = 0) -> list[T]:
        """In random order."""
        shuffled = self.shuffled(options)
        return shuffled[: self.integer(min(at_least, len(shuffled)), len(shuffled))]

    def axis(self, rank: int) -> int:
        return self.signed(rank - 1 - self.below(rank), rank)

    def signed(self, axis: int, rank: int) -> int:
        """The same axis, at times counted from the end."""
        return axis - rank * self.chance(30)
