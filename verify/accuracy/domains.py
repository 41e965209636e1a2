"""Arguments from the whole range of a dtype. They are drawn in 64 bits and rounded later."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from verify.dtypes import Array


@dataclass(frozen=True)
class Draw:
    random: np.random.Generator
    info: np.finfo[Any]
    count: int

    def uniform(self, low: float, high: float) -> Array:
        return self.random.uniform(low, high, self.count)

    def spread(self, low: float, high: float) -> Array:
        """Positive numbers whose binary exponents are uniform."""
        return np.asarray(np.exp2(self.uniform(low, high)))

    def signed(self, magnitudes: Array) -> Array:
        return np.asarray(self.random.choice([-1.0, 1.0], self.count) * magnitudes)

    def mixed(self, *kinds: Array) -> Array:
        return np.asarray(np.choose(self.random.integers(len(kinds), size=self.count), kinds))

    def near(self, centres: Array | float) -> Array:
        return np.asarray(centres * (1 + self.signed(self.spread(-self.info.nmant, -1))))

    def rounded(self, x: Array) -> Array:
        return x.astype(self.info.dtype).astype(float)


Domain = Callable[[Draw], Array]
Arguments = Callable[[Draw], list[Array]]


def positive(d: Draw) -> Array:
    """From the least subnormal to the greatest number, around 1, and very near 1."""
    whole = d.spread(d.info.minexp - d.info.nmant, d.info.maxexp - 0.01)
    return d.mixed(whole, d.spread(-4, 4), d.near(1), d.spread(-1, 1))


def anywhere(d: Draw) -> Array:
    return d.signed(positive(d))


def exponent(d: Draw) -> Array:
    """Tiny and ordinary numbers, and all those whose exponential neither overflows nor is 0."""
    wide = np.log(2) * d.uniform(d.info.minexp - d.info.nmant, d.info.maxexp - 0.01)
    x = anywhere(d)
    return np.where((np.abs(x) > 16) | (d.uniform(0, 1) < 0.3), wide, x)


def any_exponent(d: Draw) -> Array:
    """Those too, and ones at which an exponential overflows or underflows, or is about to."""
    ends = np.array([d.info.maxexp, -d.info.maxexp, d.info.minexp, d.info.minexp - d.info.nmant])
    edge = np.log(2) * (d.random.choice(ends, d.count) + d.uniform(-8, 8))
    return d.mixed(exponent(d), exponent(d), anywhere(d), edge, d.uniform(-40, 40))


def hyperbolic(d: Draw) -> Array:
    return np.asarray(np.clip(exponent(d), -0.69 * d.info.maxexp, 0.69 * d.info.maxexp))


def angle(d: Draw) -> Array:
    near_a_zero = d.signed(np.round(d.spread(0, 40))) * np.pi / 2
    return np.where(d.uniform(0, 1) < 0.3, near_a_zero, anywhere(d))


def above_minus_one(d: Draw) -> Array:
    x = anywhere(d)
    return np.where(x > -0.99999, x, d.spread(-d.info.nmant, 0) - 1)


def inside_unit(d: Draw) -> Array:
    x = d.rounded(anywhere(d))
    return np.where(np.abs(x) < 1, x, d.uniform(-0.999, 0.999))


def above_one(d: Draw) -> Array:
    return d.mixed(np.maximum(positive(d), 1), 1 + d.spread(-d.info.nmant, 2), d.spread(0, 30))


def gaussian(d: Draw) -> Array:
    """Anywhere, and evenly as far as exp(-x²) or exp(-x² / 2) is not 0."""
    reach = np.sqrt(np.log(2) * (d.info.nmant - d.info.minexp))
    return d.mixed(anywhere(d), d.uniform(-6, 6), d.uniform(-1.5 * reach, 1.5 * reach))


def between_poles(d: Draw) -> Array:
    """For the gamma functions: round their zeros and poles, on both sides of 0, but at no pole."""
    zeros = d.near(d.random.choice([1, 1.4616321449683623, 2, -2.4570247382208], d.count))
    poles = d.near(-np.round(d.spread(0, 8)))
    below = -d.mixed(d.spread(-8, d.info.nmant), d.uniform(0, 20), np.minimum(positive(d), 1))
    x = d.rounded(d.mixed(positive(d), d.spread(-10, 40), zeros, poles, below, below))
    return np.where((x <= 0) & (x == np.round(x)), 0.5 - np.round(d.spread(0, 20)), x)


def plane(real: Domain, imag: Domain) -> Domain:
    return lambda d: real(d) + 1j * imag(d)


def unary(domain: Domain) -> Arguments:
    return lambda d: [domain(d)]


def pair(first: Domain, second: Domain) -> Arguments:
    return lambda d: [first(d), second(d)]


def alike(d: Draw) -> list[Array]:
    """Two numbers of any sizes, or of about one size."""
    x = anywhere(d)
    return [x, d.mixed(anywhere(d), d.signed(x * d.spread(-8, 0)))]


def logarithms(d: Draw) -> list[Array]:
    """Far apart, close together, or of two probabilities whose sum is about 1."""
    a, p = any_exponent(d), d.uniform(0.001, 0.999)
    b = d.mixed(any_exponent(d), a + d.signed(d.spread(-10, 6)))
    sums_to_one = d.uniform(0, 1) < 0.1
    return [np.where(sums_to_one, np.log(p), a), np.where(sums_to_one, np.log1p(-p), b)]


def power(d: Draw) -> list[Array]:
    """Bases from everywhere, with exponents that take the result anywhere in the range. Those of
    negative bases are whole."""
    base = d.rounded(positive(d))
    y = exponent(d) / np.log(np.where(base == 1, 2, base))
    negative = d.uniform(0, 1) < 0.25
    return [np.where(negative, -base, base), np.where(negative, np.trunc(y), y)]


def complex_power(d: Draw) -> list[Array]:
    base = plane(anywhere, anywhere)(d)
    target = hyperbolic(d) / 2 + 1j * d.signed(d.spread(-8, 12))
    return [base, np.nan_to_num(target / np.log(base), posinf=1, neginf=1)]


def quotient(d: Draw) -> list[Array]:
    a = plane(anywhere, anywhere)(d) / 4
    return [a, np.abs(a) ** d.uniform(0.2, 1) * np.exp(1j * d.uniform(0, 7))]
