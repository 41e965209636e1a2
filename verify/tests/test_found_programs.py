"""Programs on which the search has found a fault, kept so that each is always tried."""

import numpy as np
import pytest

import tenfold
from verify.check import find_failure
from verify.dtypes import FLOAT32
from verify.entries.table import REFERENCES
from verify.generation.builder import TAME_DATA, Builder
from verify.generation.choices import Choices
from verify.modes import MODES
from verify.program import call
from verify.transforms import differences


def ordinary(builder, dtype, shape):
    return builder.given(f"samples.sample('ordinary', {dtype!r}, {shape}, 0)")


def results_just_short_of_overflow_are_finite(b):
    b.apply("exp", b.given("np.array([709.7827122325206, 709.782712893384])"))
    b.apply("log1p", b.given("np.array([1.4e38, 3.4e38], 'float32')"))
    b.apply("pow", b.given("np.array([1.340780766859749e154])"), 1.9999999966914563)


def a_complex_multiplication_rounds_each_product(b):
    b.apply("square", ordinary(b, "complex64", (127,)))


def a_long_complex_product_updates_both_parts_together(b):
    b.apply("prod", ordinary(b, "complex128", (32,)))


def a_reduction_may_not_depend_on_its_loop(b):
    x = b.apply("exp", ordinary(b, "float64", (1,)))
    b.apply("sum", b.apply("broadcast_to", x, (1, 16)))


def long_rows_on_several_threads_each_have_scratch(b):
    b.apply("masked_softmax", ordinary(b, "float32", (64, 4686)), ordinary(b, "bool", (64, 1)))


def a_divisor_may_be_a_zero_that_the_compiler_knows(b):
    (x,) = b.emit("iota", FLOAT32, call((3, 3), 1, dtype=FLOAT32))
    b.apply("max", b.apply("divide", b.apply("sum", x, axis=1, keepdims=True), x), axis=1)


def neighbouring_lanes_do_not_affect_each_other(b):
    x = b.apply("minimum", ordinary(b, "float64", (9,)), 0.5)
    b.apply("pad", x, [(1, 0, 1)], constant_values=b.given("np.array(np.nan)"))


def a_power_of_one_half_is_no_square_root_at_minus_infinity(b):
    b.apply("pow", b.given("np.array([-np.inf, -0.0, 4.0, np.inf])"), 0.5)


@pytest.mark.parametrize(
    "build",
    [
        results_just_short_of_overflow_are_finite,
        a_complex_multiplication_rounds_each_product,
        a_long_complex_product_updates_both_parts_together,
        a_reduction_may_not_depend_on_its_loop,
        long_rows_on_several_threads_each_have_scratch,
        a_divisor_may_be_a_zero_that_the_compiler_knows,
        neighbouring_lanes_do_not_affect_each_other,
        a_power_of_one_half_is_no_square_root_at_minus_infinity,
    ],
)
def test_that(build):
    builder = Builder(Choices(lambda _: 0), REFERENCES, TAME_DATA)
    build(builder)
    if failure := find_failure(builder.finish(builder.unread()), MODES, tenfold):
        raise failure


@pytest.mark.parametrize("op", ["floor_divide", "remainder"])
def test_a_staircase_with_a_step_for_each_sample_has_no_known_slope(op):
    builder = Builder(Choices(lambda _: 0), REFERENCES, TAME_DATA)
    x = builder.given(f"np.array([100.5, 100.5]) * {differences.STEP}")
    program = builder.finish([builder.apply(op, x, differences.STEP)])
    (slope,) = differences.derivatives(program, {x: np.array([1, 0.01])}).first
    assert np.isinf(slope.error[0])
    assert abs(slope.value[1] - (0.01 if op == "remainder" else 0)) <= slope.error[1] < 1e-9


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("dtype", ["int64", "uint64"])
def test_a_converted_pair_that_starts_two_registers_keeps_both_elements(dtype, step):
    def joined(xp, pair, narrow, wide, doubled):
        pair, doubled = pair[::step], doubled + doubled
        return xp.concat([pair, doubled, wide, pair, narrow, doubled])

    given = np.array([1, 2], dtype), np.arange(3, 6, dtype="int32"), np.arange(6.0, 9), np.ones(3)
    assert tenfold.jit(joined, 0)(tenfold, *given).tolist() == joined(np, *given).tolist()
