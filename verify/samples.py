"""Input data from a seed, so that a failure on large tensors can still be pasted."""

import math
from collections.abc import Callable

import numpy as np

from verify.dtypes import Array, DType, Shape, part_dtype
from verify.reference.bounds import join_parts

Generator = np.random.Generator


def special_values(dtype: DType) -> Array:
    """The values of a real dtype at which something changes."""
    if dtype.kind == "i":
        limits = np.iinfo(dtype)
        edges = [limits.min, limits.min + 1, limits.max, limits.max - 1, 2**31 - 1, -(2**31)]
        return np.array([0, 1, -1, 2, -2, 31, 32, 64, 2**24 + 1, 46341, *edges], dtype)
    facts = np.finfo(dtype)
    tiny, huge = facts.smallest_normal, facts.max
    sizes = [0, 0, 1, 1, 0.5, 2, 3, np.inf, np.inf, np.nan, np.pi / 2, 1 + facts.eps, facts.eps]
    sizes += [facts.smallest_subnormal, tiny / 3, tiny, np.sqrt(tiny), np.sqrt(huge), huge]
    sizes += [np.log(huge), np.log(facts.smallest_subnormal), 2**31, 2**63, 2 / facts.eps]
    positive = np.array(sizes, dtype)
    return np.concatenate([positive, -positive])


def _whole(random: Generator, dtype: DType, shape: Shape) -> Array:
    """Small whole numbers: they tie, and their sums are exact in any order."""
    return random.integers(-3, 4, shape).astype(dtype)


def _ordinary(random: Generator, dtype: DType, shape: Shape) -> Array:
    return np.asarray(random.standard_normal(shape) * (40 if dtype.kind == "i" else 1.5), dtype)


def _positive(random: Generator, dtype: DType, shape: Shape) -> Array:
    """Nothing cancels, so that a sum's error is as large as it gets."""
    return (random.uniform(0.25, 2, shape) * (8 if dtype.kind == "i" else 1)).astype(dtype)


def _near_unit(random: Generator, dtype: DType, shape: Shape) -> Array:
    """A long product of these stays in range."""
    sizes = 1 if dtype.kind == "i" else 1 + random.uniform(-1, 1, shape) / 4096
    return np.asarray(random.choice([-1, 1], shape) * sizes, dtype)


def _any_scale(random: Generator, dtype: DType, shape: Shape) -> Array:
    if dtype.kind == "i":
        limits = np.iinfo(dtype)
        values = random.integers(limits.min, limits.max, shape, dtype)
        return np.asarray(values >> random.integers(0, limits.bits, shape), dtype)
    facts = np.finfo(dtype)
    reach = random.choice([8, 40, facts.maxexp + facts.nmant])
    exponents = np.minimum(random.integers(-reach, reach, shape), facts.maxexp - 1)
    return np.asarray(np.ldexp(random.uniform(-2, 2, shape), exponents), dtype)


def _special(random: Generator, dtype: DType, shape: Shape) -> Array:
    return random.choice(special_values(dtype), shape)


def _near_special(random: Generator, dtype: DType, shape: Shape) -> Array:
    """Just to one side of a special value, where a threshold that is a little off shows."""
    values = _special(random, dtype, shape)
    if dtype.kind == "i":
        return np.asarray(values + random.integers(-2, 3, shape, dtype))
    nearness = random.integers(0, np.finfo(dtype).nmant, shape)
    return np.asarray(values * (1 + np.ldexp(random.uniform(-1, 1, shape), -nearness)), dtype)


def _sprinkled(random: Generator, dtype: DType, shape: Shape) -> Array:
    """A few special values, so that most rows of a reduction have none."""
    values = _ordinary(random, dtype, shape)
    rare = random.random(shape) < min(0.25, 4 / max(values.size, 1))
    return np.where(rare, _special(random, dtype, shape), values)


def _zeros(random: Generator, dtype: DType, shape: Shape) -> Array:
    """Mostly -0, which a wrong identity or a careless maximum turns into +0."""
    return random.choice(np.array([-0.0, 0.0, -1, 1], dtype), shape, p=[0.8, 0.1, 0.05, 0.05])


KINDS: dict[str, Callable[[Generator, DType, Shape], Array]] = {
    "whole": _whole,
    "ordinary": _ordinary,
    "positive": _positive,
    "near unit": _near_unit,
    "any scale": _any_scale,
    "special": _special,
    "near special": _near_special,
    "sprinkled": _sprinkled,
    "zeros": _zeros,
}


def sample(kind: str, dtype: DType | str, shape: Shape, seed: int) -> Array:
    dtype, random = np.dtype(dtype), np.random.default_rng(seed)
    if dtype.kind == "b":
        # A long `any` or `all` says little unless it hangs on a single element.
        rare = 1 / max(math.prod(shape), 2)
        return np.asarray(random.random(shape) < random.choice([0.5, 0.5, 0.9, rare, 1 - rare]))
    with np.errstate(all="ignore"):
        if dtype.kind != "c":
            return np.asarray(KINDS[kind](random, dtype, shape))
        parts = [np.asarray(KINDS[kind](random, part_dtype(dtype), shape)) for _ in range(2)]
        return np.asarray(
            join_parts(*parts) / 2**0.5 if kind == "near unit" else join_parts(*parts), dtype
        )


def integers(low: int, high: int, dtype: DType | str, shape: Shape, seed: int) -> Array:
    """From `low` to `high`, both included, for use as indexes."""
    return np.asarray(np.random.default_rng(seed).integers(low, high + 1, shape), dtype)
