"""The seeded run of symbolic shapes: one dynamic function against static ones and the reference."""

import random
from itertools import count

import pytest

import tenfold
from verify.dtypes import FLOAT64
from verify.dynamic.cases import cases_of
from verify.dynamic.check import TRANSFORMS, DynamicTally
from verify.dynamic.generalise import generalise
from verify.dynamic.searches import searches
from verify.dynamic.session import SAVED, VALUES
from verify.entries.table import REFERENCES
from verify.generation.builder import TAME_DATA, Builder
from verify.generation.choices import Choices
from verify.generation.transformable import calls_of
from verify.prune import prune
from verify.tests.planted import Planted, assert_shows_the_fault

PLAIN, CONTROL_FLOW, DIFFERENTIABLE = range(3)


def first_failure(tally, kind, route, programs, first_seed=0):
    """Only a program that has an extent to vary counts."""
    draw = searches(tally)[kind].draw
    for seed in count(first_seed):
        if tally.counts[f"programs: {route.name}"] == programs:
            return None
        assert seed < first_seed + 20 * programs
        if failure := tally.examine(draw(Choices(random.Random(seed).randrange)), [route]):
            return failure


def passed(*arguments):
    tally = DynamicTally(tenfold, most_elements=40_000)
    if failure := first_failure(tally, *arguments):
        raise prune(failure)
    return tally.counts


def test_random_programs_are_right_at_every_size():
    counts = passed(PLAIN, VALUES, 16)
    assert counts["static calls"] > 10
    assert counts["calls of an Executable"] > 5
    assert counts["calls that traced again"] < counts["calls"] / 4


def test_control_flow_is_right_at_every_size():
    assert passed(CONTROL_FLOW, VALUES, 2)["calls"] > 5


@pytest.mark.parametrize("route", TRANSFORMS, ids=lambda route: route.name)
def test_transforms_are_right_inside_and_outside_a_dynamic_function(route):
    assert passed(DIFFERENTIABLE, route, 2, 100 * TRANSFORMS.index(route))["elements"] > 0


def jit_that_is_never_dynamic(f, dynamic=False):
    return tenfold.jit(f)


def jit_that_forgets_the_last_of_many(f, dynamic=False):
    def spoiled(y):
        flat = tenfold.reshape(y, (-1,))
        return tenfold.reshape(flat.at[-1].set(False), y.shape) if y.size > 100 else y

    jitted = tenfold.jit(f, dynamic=dynamic)
    return (lambda *arguments: [spoiled(y) for y in jitted(*arguments)]) if dynamic else jitted


@pytest.mark.parametrize("wrong", [jit_that_is_never_dynamic, jit_that_forgets_the_last_of_many])
def test_a_planted_fault_is_found_and_its_script_reproduces_it(wrong, monkeypatch):
    library = Planted(jit=wrong)
    failure = first_failure(DynamicTally(library, most_elements=40_000), PLAIN, VALUES, 16)
    assert_shows_the_fault(failure.snippet, library, monkeypatch)


@pytest.mark.parametrize("op", ["exp", "zeros"])
def test_an_op_is_covered_once_it_has_been_checked_at_another_size(op):
    tally = DynamicTally(tenfold)
    assert tally.cover(next(calls_of(op, FLOAT64, TAME_DATA, 0)), op, FLOAT64) is None
    assert tally.coverage[op, FLOAT64] == 1 and tally.counts["calls"] == 2


def test_a_saved_function_with_symbols_is_held_to_the_reference(monkeypatch):
    def load_executable(path):
        loaded = tenfold.load_executable(path)
        return lambda x: loaded(tenfold.flip(x) if x.size > 100 else x)

    program, library = next(calls_of("exp", FLOAT64, TAME_DATA, 0)), Planted()
    assert DynamicTally(library, most_elements=3000).examine(program, [SAVED]) is None
    library.load_executable = load_executable
    failure = DynamicTally(library, most_elements=3000).examine(program, [SAVED])
    assert_shows_the_fault(failure.snippet, library, monkeypatch)


def test_no_size_gives_a_convolution_more_windows_than_the_reference_can_hold():
    builder = Builder(Choices(lambda _: 0), REFERENCES, TAME_DATA)
    x, w = (builder.input((1, 1, extent), FLOAT64) for extent in (2, 3))
    steps = {"stride": [1], "dilation": [1], "input_dilation": [1]}
    y = builder.apply("conv", x, w, padding="full", groups=1, **steps)
    program, most = builder.finish([y]), 3000
    cases = (case for seed in range(20) for case in cases_of(generalise(program, seed), seed, most))
    held = [case.shapes[y][2] * case.shapes[w][2] for case in cases if case.outputs is not None]
    assert most < max(held) <= 10 * most
