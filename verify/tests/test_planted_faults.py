"""The harness can fail: it finds a slight fault, and prints a short script that shows it."""

import numpy as np
import pytest

import tenfold
from verify.dtypes import FLOAT64
from verify.generation.builder import TAME_DATA
from verify.generation.transformable import calls_of
from verify.modes import COMPILED, DONATED, EAGER, SAVED_EXECUTABLE, SAVED_GRAPH
from verify.search import Search
from verify.tally import Tally
from verify.tests.planted import Planted, assert_shows_the_fault


def tanh_some_ulp_off(x):
    result = tenfold.tanh(x)
    return result * (1 + 2**-21) if result.dtype == tenfold.float32 else result


def sum_without_the_last_of_many(x, **options):
    if x.size > 16:
        x = tenfold.reshape(tenfold.reshape(x, (-1,)).at[-1].set(False), x.shape)
    return tenfold.sum(x, **options)


def roll_that_loses_negative_zero(x, *arguments, **options):
    return tenfold.roll(x, *arguments, **options) + False


def mean_in_the_wrong_dtype(x, **options):
    result = tenfold.mean(x, **options)
    return tenfold.astype(result, tenfold.float64) if x.dtype == tenfold.float32 else result


def jit_one_ulp_off(f):
    def nudged(result):
        array = np.asarray(result)
        is_double = array.dtype == np.float64
        return tenfold.asarray(np.nextafter(array, np.inf)) if is_double else result

    return lambda *arguments: [nudged(result) for result in f(*arguments)]


def jit_that_ignores_bad_indexes(f):
    def forgiving(*arguments):
        try:
            return f(*arguments)
        except IndexError:
            return []

    return forgiving


FAULTS = [
    ("tanh", tanh_some_ulp_off, EAGER),
    ("sum", sum_without_the_last_of_many, EAGER),
    ("roll", roll_that_loses_negative_zero, EAGER),
    ("mean", mean_in_the_wrong_dtype, EAGER),
    ("jit", jit_one_ulp_off, COMPILED),
    ("jit", jit_that_ignores_bad_indexes, COMPILED),
]


@pytest.mark.parametrize(("name", "wrong", "mode"), FAULTS, ids=[f[1].__name__ for f in FAULTS])
def test_a_planted_fault_is_found_and_its_script_reproduces_it(name, wrong, mode, monkeypatch):
    library = Planted(**{name: wrong})
    search = Search(Tally(library, [mode]).examine)
    failure = next(filter(None, (search.run(seed) for seed in range(300))))
    assert f"tn.{name}(" in failure.snippet
    assert len(failure.snippet.splitlines()) <= 20
    assert_shows_the_fault(failure.snippet, library, monkeypatch)


def jit_that_overwrites_a_donated_argument_early(f, donate_argnums):
    return lambda x: f(tenfold.flip(x) if donate_argnums == (0,) else x)


def reading_backwards(load):
    def faulty(path):
        loaded = load(path)
        return lambda x: loaded(tenfold.flip(x))

    return faulty


@pytest.mark.parametrize(
    ("mode", "name", "wrong"),
    [
        (DONATED, "jit", jit_that_overwrites_a_donated_argument_early),
        (SAVED_GRAPH, "load_graph", reading_backwards(tenfold.load_graph)),
        (SAVED_EXECUTABLE, "load_executable", reading_backwards(tenfold.load_executable)),
    ],
    ids=["donated", "graph", "executable"],
)
def test_a_fault_of_one_mode_is_found_in_that_mode(mode, name, wrong, monkeypatch):
    library, program = Planted(**{name: wrong}), next(calls_of("exp", FLOAT64, TAME_DATA, 0))
    failure = Tally(library, [EAGER, mode]).examine(program)
    assert failure.check == mode.name
    assert_shows_the_fault(failure.snippet, library, monkeypatch)
