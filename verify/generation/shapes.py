"""Shapes that lie round the edges in a kernel: vectors, blocks and the start of threading."""

import math
from collections.abc import Callable, Mapping

from verify.dtypes import Shape
from verify.generation.choices import Choices

VECTOR_EXTENTS = (3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65)
BLOCK_EXTENTS = (127, 128, 129, 255, 257, 513, 1023, 1024, 1025, 2047, 2049, 3073, 4097)
THREADING_SIZES = (10_000, 2**14, 20_000, 2**15, 50_000, 2**16, 100_000, 2**17, 2**18, 300_000)


def small_extent(choices: Choices) -> int:
    return choices.weighted({1: 5, 2: 7, 3: 7, 4: 3, 5: 2, 6: 2, 0: 1})


def tiny(choices: Choices) -> Shape:
    rank = choices.weighted({0: 2, 1: 4, 2: 8, 3: 6, 4: 3, 7: 1})
    return tuple(small_extent(choices) if rank < 7 else choices.integer(1, 3) for _ in range(rank))


def round_vectors(choices: Choices) -> Shape:
    extents = [choices.one_of(VECTOR_EXTENTS) if choices.chance(70) else choices.integer(3, 65)]
    extents += [choices.one_of(VECTOR_EXTENTS)] * choices.chance(50)
    extents += [small_extent(choices) for _ in range(choices.integer(0, 3 - len(extents)))]
    return tuple(choices.shuffled(extents))


def round_blocks(choices: Choices) -> Shape:
    others = choices.one_of([(), (2,), (3,), (1,), (5,), (8,), (2, 3), (17,)])
    return tuple(choices.shuffled([*others, choices.one_of(BLOCK_EXTENTS)]))


def round_threading(choices: Choices) -> Shape:
    """One long axis, as a vector, as long rows or as narrow columns; or several middling ones."""
    others = choices.one_of(
        [(), (), (2,), (3,), (4,), (7,), (17,), (2, 5), (64,), (257,), (31, 33)]
    )
    longest = choices.one_of(THREADING_SIZES) // math.prod(others) + choices.one_of([0, 1, -1, 7])
    return tuple(choices.shuffled([*others, longest]))


def distinct_extents(choices: Choices) -> Shape:
    """Small, and unlike each other and most of the numbers that ops are given."""
    return tuple(choices.shuffled([6, 10, 11, 13])[: choices.weighted({2: 4, 1: 2, 3: 2})])


Scales = Mapping[Callable[[Choices], Shape], int]

# For programs whose extents are then changed.
SMALL_SCALES: Scales = {distinct_extents: 4, tiny: 1}

SCALES: Scales = {
    tiny: 8,
    round_vectors: 8,
    round_blocks: 2,
    round_threading: 2,
}


def with_same_size(choices: Choices, shape: Shape) -> Shape:
    """Merges, splits or reorders the extents of `shape`."""
    extents = list(shape)
    for _ in range(choices.integer(1, 2)):
        at = choices.below(len(extents) + 1)
        change = choices.one_of(["merge", "split", "reorder"])
        if change == "merge":
            at = max(min(at, len(extents) - 2), 0)
            extents[at : at + 2] = [math.prod(extents[at : at + 2])]
        elif change == "split" and at < len(extents):
            factor = choices.one_of([f for f in range(1, 66) if extents[at] % f == 0][::-1])
            extents[at : at + 1] = choices.shuffled([factor, extents[at] // factor])
        else:
            extents = choices.shuffled(extents)
    return () if extents == [1] and choices.chance(50) else tuple(extents)


def broadcastable(choices: Choices, shape: Shape) -> Shape:
    """A shape that broadcasts to `shape`."""
    if not choices.chance(45):
        return shape
    kept = shape[choices.integer(0, len(shape)) * choices.chance(50) :]
    return tuple(1 if choices.chance(40) else extent for extent in kept)


def broadcasts_to(shape: Shape, target: Shape) -> bool:
    pairs = zip(reversed(shape), reversed(target), strict=False)
    return len(shape) <= len(target) and all(own in (1, other) for own, other in pairs)
