"""Random chains of views, assemblies and reductions on arrays that are large enough to be tiled.

The other generators keep arrays tiny, so they never reach transposes in registers, unrolled short
axes, peeled edges or threads. Here every value is a small whole number, so NumPy's result is exact.
"""

import math
import random
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

import tenfold as tn

DTYPES = ("float32", "float64", "complex64", "complex128", "int32", "int64", "int16", "uint8")
SHORT = (2, 3, 3, 4, 5, 7, 8, 10, 12, 16, 24, 25, 32, 33, 48, 64, 100)

Shape = tuple[int, ...]
# Takes NumPy or Tenfold, the value so far, and a function that gives an argument of any shape.
Step = Callable[[Any, Any, Callable[[Shape], Any]], Any]


def _set(xp: Any, x: Any, index: Any, value: Any, adds: bool) -> Any:
    if xp is tn:
        return x.at[index].add(value) if adds else x.at[index].set(value)
    x = x.copy()
    x[index] = x[index] + value if adds else value
    return x


def _along(axis: int, item: Any) -> tuple[Any, ...]:
    return (*[slice(None)] * axis, item)


def _steps(rng: random.Random, shape: Shape, is_complex: bool) -> dict[str, Step]:
    axis = rng.choice([rng.randrange(len(shape)), len(shape) - 1])
    extent = shape[axis]
    order = rng.sample(range(len(shape)), len(shape))
    turned = tuple(shape[order.index(i)] for i in range(len(shape)))
    shift = rng.choice([1, -1, 2, -3, extent // 2])
    cut = rng.choice([1, extent // 2, extent - 1])
    widths = [(rng.randint(0, 2), rng.randint(0, 2)) for _ in shape]
    spread = tuple(rng.choice([1, n]) for n in shape)
    window = tuple(
        rng.choice([slice(None), slice(1, n), slice(0, 1), slice(n - 1, n), slice(n // 9, n - 1)])
        for n in shape
    )
    adds = rng.random() < 0.5
    reduction = "sum" if is_complex else rng.choice(["sum", "max", "min"])
    places = [rng.randrange(extent) for _ in range(rng.choice([2, 3, 4, 6]))]

    def reduced(xp: Any, x: Any, keepdims: bool) -> Any:
        # The remainder keeps sums of sums exact, and costs enough to be kept between stages.
        terms = x if is_complex else x % 5
        return xp.astype(getattr(xp, reduction)(terms, axis=axis, keepdims=keepdims), x.dtype)

    steps: dict[str, Step] = {
        f"permute {order}": lambda xp, x, new: xp.permute_dims(x, order),
        f"add permuted {order}": lambda xp, x, new: x + xp.permute_dims(new(turned), order),
        f"roll {shift} on {axis}": lambda xp, x, new: x - xp.roll(x, shift, axis=axis),
        f"flip {axis}": lambda xp, x, new: xp.flip(x, axis=axis) + new(shape),
        f"rotate {axis}": lambda xp, x, new: x + xp.flip(new(shape[::-1]), axis=axis).T,
        f"swap at {cut} on {axis}": lambda xp, x, new: xp.concat(
            [-x[_along(axis, slice(cut, None))], x[_along(axis, slice(cut))]], axis=axis
        ),
        f"stack {places} of {axis}": lambda xp, x, new: xp.stack(
            [x[_along(axis, place)] + i for i, place in enumerate(places)], axis=-1
        ),
        f"pad {widths}": lambda xp, x, new: xp.pad(x, widths),
        f"every other on {axis}": lambda xp, x, new: x[_along(axis, slice(None, None, 2))],
        f"broadcast {spread}": lambda xp, x, new: x + new(spread),
        f"update {window}, adding {adds}": lambda xp, x, new: _set(
            xp, x + 1, window, new(tuple(x[window].shape)), adds
        ),
        f"less its {reduction} on {axis}": lambda xp, x, new: x - reduced(xp, x, True),
    }
    if len(shape) > 1:
        steps[f"{reduction} on {axis}"] = lambda xp, x, new: reduced(xp, x, False)
    return steps


@dataclass
class Chain:
    seed: int
    names: list[str]
    steps: list[Step]
    arguments: list[np.ndarray[Any, Any]]
    expected: list[np.ndarray[Any, Any]]
    kept: int

    def __call__(self, first: tn.Tensor, *others: tn.Tensor) -> list[tn.Tensor]:
        rest = iter(others)
        values = [first]
        for step in self.steps:
            values.append(step(tn, values[-1], lambda _: next(rest)))
        return [values[-1] + 1, values[self.kept] * 2][: len(self.expected)]

    def __str__(self) -> str:
        first = self.arguments[0]
        return f"chain({self.seed}): {first.dtype}{list(first.shape)}; " + "; ".join(self.names)


def chain(seed: int) -> Chain:
    rng = random.Random(seed)
    dtype = np.dtype(rng.choice(DTYPES))
    extents = [rng.choice(SHORT) for _ in range(rng.randint(1, 3))]
    elements = rng.choice([3_000, 30_000, 200_000])
    long = max(2, elements // math.prod(extents) + rng.randrange(3))
    extents.insert(rng.choice([0, 0, rng.randint(0, len(extents))]), long)
    if rng.random() < 0.2:
        extents = [rng.randint(90, 400), rng.choice([128, 256, rng.randint(90, 400)])]
    numbers = np.random.default_rng(seed)
    arguments = []

    def new(shape: Shape) -> Any:
        real, imag = numbers.integers(-2, 3, (2, *shape))
        arguments.append((real + 1j * imag if dtype.kind == "c" else real).astype(dtype))
        return arguments[-1]

    values = [new(tuple(extents))]
    names, steps = [], []
    for _ in range(rng.randint(1, 4)):
        # Sums in float32 stay exact only while the values are small.
        if values[-1].size == 0 or np.abs(values[-1]).sum(dtype=float) > 2**22:
            break
        name, step = rng.choice(list(_steps(rng, values[-1].shape, dtype.kind == "c").items()))
        names.append(name)
        steps.append(step)
        values.append(step(np, values[-1], new))
    kept = rng.randrange(len(values))
    expected = [values[-1] + 1, values[kept] * 2][: rng.choice([1, 1, 2])]
    return Chain(seed, names, steps, arguments, expected, kept)


MODES: dict[str, Callable[[Chain], Callable[..., Any]]] = {
    "eager": lambda program: program,
    "compiled": tn.jit,
    "donated": lambda program: tn.jit(program, donate_argnums=(0,)),
    "dynamic": lambda program: tn.jit(program, dynamic=True),
}


def check(program: Chain, mode: str) -> None:
    results = MODES[mode](program)(*map(tn.asarray, program.arguments))
    for result, expected in zip(results, program.expected, strict=True):
        np.testing.assert_array_equal(
            np.asarray(result), expected, err_msg=f"{mode} {program}", strict=True
        )
