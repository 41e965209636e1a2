"""A chain as data that can be shrunk, and as Python that runs on NumPy and on Tenfold alike."""

import math
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from verify import source
from verify.dtypes import Array, Shape

DTYPES = ("float32", "float64", "complex64", "complex128", "int32", "int64", "int16", "uint8")
SHORT = (2, 3, 3, 4, 5, 7, 8, 10, 12, 16, 24, 25, 32, 33, 48, 64, 100)

_UPDATE = """def updated(xp, x, index, y, adds):
    if xp is not np:
        return x.at[index].add(y) if adds else x.at[index].set(y)
    x = x.copy()
    x[index] = x[index] + y if adds else y
    return x"""


@dataclass(frozen=True)
class _Site:
    """Where a step is added. Each method in LINKS gives Python for one kind of step."""

    x: str
    array: Array
    axis: int
    chance: random.Random
    new: Callable[[Sequence[int]], str]
    """Adds an argument of some shape, and gives its name."""

    @property
    def shape(self) -> Shape:
        return self.array.shape

    @property
    def extent(self) -> int:
        return self.shape[self.axis]

    def along(self, item: object) -> str:
        return f"{self.x}[{':, ' * self.axis}{item}]"

    def order(self) -> list[int]:
        return self.chance.sample(range(len(self.shape)), len(self.shape))

    def reduced(self, keepdims: bool) -> str:
        is_complex = self.array.dtype.kind == "c"
        name = "sum" if is_complex else self.chance.choice(["sum", "max", "min"])
        # The remainder keeps sums of sums exact, and costs enough to be kept between stages.
        terms = self.x if is_complex else f"{self.x} % 5"
        call = f"xp.{name}({terms}, axis={self.axis}, keepdims={keepdims})"
        return f"xp.astype({call}, {self.x}.dtype)"

    def permute(self) -> str:
        return f"xp.permute_dims({self.x}, {self.order()})"

    def add_permuted(self) -> str:
        order = self.order()
        turned = [self.shape[order.index(axis)] for axis in range(len(order))]
        return f"{self.x} + xp.permute_dims({self.new(turned)}, {order})"

    def roll(self) -> str:
        shift = self.chance.choice([1, -1, 2, -3, self.extent // 2])
        return f"{self.x} - xp.roll({self.x}, {shift}, axis={self.axis})"

    def flip(self) -> str:
        return f"xp.flip({self.x}, axis={self.axis}) + {self.new(self.shape)}"

    def rotate(self) -> str:
        return f"{self.x} + xp.flip({self.new(self.shape[::-1])}, axis={self.axis}).T"

    def swap(self) -> str:
        cut = self.chance.choice([1, self.extent // 2, self.extent - 1])
        return f"xp.concat([-{self.along(f'{cut}:')}, {self.along(f':{cut}')}], axis={self.axis})"

    def stack(self) -> str:
        count = self.chance.choice([2, 3, 4, 6])
        rows = (f"{self.along(self.chance.randrange(self.extent))} + {k}" for k in range(count))
        return f"xp.stack([{', '.join(rows)}], axis=-1)"

    def pad(self) -> str:
        widths = [(self.chance.randint(0, 2), self.chance.randint(0, 2)) for _ in self.shape]
        return f"xp.pad({self.x}, {widths})"

    def every_other(self) -> str:
        return self.along("::2")

    def broadcast(self) -> str:
        return f"{self.x} + {self.new([self.chance.choice([1, n]) for n in self.shape])}"

    def update(self) -> str:
        ends = [
            self.chance.choice([(0, n), (1, n), (0, 1), (n - 1, n), (n // 9, n - 1)])
            for n in self.shape
        ]
        window = ", ".join(f"{start}:{stop}" for start, stop in ends)
        values = self.new([stop - start for start, stop in ends])
        return f"updated(xp, {self.x} + 1, np.s_[{window}], {values}, {self.chance.random() < 0.5})"

    def less_reduced(self) -> str:
        return f"{self.x} - {self.reduced(keepdims=True)}"

    def reduce(self) -> str:
        return self.reduced(keepdims=len(self.shape) == 1)


LINKS = {
    link.__name__: link
    for link in (
        *(_Site.permute, _Site.add_permuted, _Site.roll, _Site.flip, _Site.rotate, _Site.swap),
        *(_Site.stack, _Site.pad, _Site.every_other, _Site.broadcast, _Site.update),
        *(_Site.less_reduced, _Site.reduce),
    )
}


@dataclass(frozen=True)
class Chain:
    dtype: str
    shape: Shape
    links: tuple[tuple[str, int], ...]
    """The kind of each step, and a seed for its details, which adapt to any shape."""
    kept: int | None
    """The position of an earlier value that is a result too."""
    seed: int

    @property
    def text(self) -> str:
        """Makes the list `arrays`, and defines `chain(xp, *arrays)`."""
        return self._unfolded[0]

    @property
    def kinds(self) -> list[str]:
        """Of the links in the text, which ends early once the values are empty or large."""
        return self._unfolded[1]

    @cached_property
    def _unfolded(self) -> tuple[str, list[str]]:
        scope: dict[str, Any] = {**source.NAMESPACE, "xp": np}
        exec(_UPDATE, scope)
        arrays: dict[str, str] = {}

        def new(shape: Sequence[int]) -> str:
            name, seed = f"x{len(arrays)}", self.seed + len(arrays)
            arrays[name] = f"samples.sample('whole', {self.dtype!r}, {tuple(shape)}, {seed})"
            scope[name] = eval(arrays[name], scope)
            return name

        values, lines, kinds = [new(self.shape)], list[str](), list[str]()
        for kind, seed in self.links:
            array, chance = scope[values[-1]], random.Random(seed)
            # Sums in float32 stay exact only while the values are small.
            if array.size == 0 or (array.dtype.kind in "fc" and np.abs(array).sum() > 2**22):
                break
            axis = chance.choice([chance.randrange(array.ndim), array.ndim - 1])
            step = LINKS[kind](_Site(values[-1], array, axis, chance, new))
            values.append(f"v{len(values)}")
            lines.append(f"{values[-1]} = {step}")
            kinds.append(kind)
            with np.errstate(over="ignore"):
                exec(lines[-1], scope)
        kept = "" if self.kept is None else f", {values[self.kept % len(values)]} * 2"
        text = [
            *[_UPDATE] * ("update" in kinds),
            f"arrays = [{', '.join(arrays.values())}]",
            f"def chain(xp, {', '.join(arrays)}):",
            *(f"    {line}" for line in [*lines, f"return [{values[-1]} + 1{kept}]"]),
        ]
        return "\n".join(text), kinds


def draw_chain(seed: int, dtype: str | None = None, kinds: Sequence[str] = ()) -> Chain:
    """What is not given is drawn."""
    chance = random.Random(seed)
    extents = [chance.choice(SHORT) for _ in range(chance.randint(1, 3))]
    elements = chance.choice([3_000, 30_000, 200_000])
    long = max(2, elements // math.prod(extents) + chance.randrange(3))
    extents.insert(chance.choice([0, 0, chance.randint(0, len(extents))]), long)
    if chance.random() < 0.2:
        extents = [chance.randint(90, 400), chance.choice([128, 256, chance.randint(90, 400)])]
    kinds = kinds or chance.choices(list(LINKS), k=chance.randint(1, 4))
    links = tuple((kind, chance.getrandbits(32)) for kind in kinds)
    kept = chance.choice([None, None, chance.randrange(len(links) + 1)])
    return Chain(dtype or chance.choice(DTYPES), tuple(extents), links, kept, seed % 1000)
