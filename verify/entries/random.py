"""Random numbers. Each element of an integer tensor is the seed of a key."""

from collections.abc import Callable
from typing import Any

import numpy as np

from verify.dtypes import FLOAT64, FLOATS, INTEGERS, Array, DType
from verify.entries.entry import Entry
from verify.generation.builder import Builder
from verify.program import Call, Value
from verify.reference import arithmetic, random, special
from verify.reference.bounds import Bounds, is_exact, point, undecided_where

COUNT = 3
KEY = "tn.random.key({0})"


def _entry(name: str, template: str, sample: Callable[..., Bounds | Array], *options: Any) -> Entry:
    """`sample` takes the keys, and one of the `options`, which the template has as {1}."""

    def reference(seeds: Bounds, option: Any) -> Bounds:
        result = sample(seeds.low.astype(np.uint64), option)
        return undecided_where(
            ~is_exact(seeds)[..., None], result if isinstance(result, Bounds) else point(result)
        )

    def draw(builder: Builder, x: Value) -> Call:
        return Call((x, builder.choices.one_of(options)), template=f"tn.random.{name}({template})")

    return Entry(
        f"random.{name}", reference, draw, INTEGERS, lambda x: x.size < 5000 and x.ndim < 6
    )


def _uniform(keys: Array, dtype: DType) -> Array:
    return random.fraction(random.words(keys, COUNT), dtype)


def _normal(keys: Array, dtype: DType) -> Bounds:
    centred = 2 * _uniform(keys, dtype) + np.nextafter(dtype.type(-1), 0)
    return arithmetic.multiply(special.erfinv(point(centred)), 2**0.5)


def _bits_of_split(keys: Array, step: int) -> Array:
    return random.threefry(random.words(random.threefry(keys, step), COUNT), 0).astype(np.int64)


def _permutation(keys: Array, count: int) -> Array:
    return np.argsort(random.words(keys, count).astype(np.int64))


RANDOM = [
    _entry(
        "bits",
        f"tn.random.split(tn.random.fold_in({KEY}, {{1}}), {COUNT}), (), tn.int64",
        _bits_of_split,
        0,
        7,
        -1,
    ),
    _entry("uniform", f"{KEY}, {COUNT}, {{1}}", _uniform, *FLOATS),
    _entry("normal", f"{KEY}, {COUNT}, {{1}}", _normal, *FLOATS),
    _entry(
        "integers",
        f"{KEY}, {COUNT}, -2, {{1}}",
        lambda keys, high: random.below(random.words(keys, COUNT), high + 2) - 2,
        5,
        2**31,
    ),
    _entry(
        "bernoulli", f"{KEY}, {{1}}, {COUNT}", lambda keys, p: _uniform(keys, FLOAT64) < p, 0.5, 0.1
    ),
    _entry("permutation", f"{KEY}, {{1}}", _permutation, 2, 4),
]
