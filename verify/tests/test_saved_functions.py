"""A function that has been through a file is held to the reference, as it is in any other mode."""

import random

import numpy as np
import pytest

import tenfold
from verify import source
from verify.check import wrong_results
from verify.devices import fetch
from verify.dtypes import EVERY
from verify.dynamic.cases import cases_of
from verify.dynamic.generalise import generalise
from verify.generation.choices import Choices
from verify.generation.programs import random_program
from verify.generation.shapes import SMALL_SCALES
from verify.generation.sweep import sweep
from verify.generation.transformable import wild_control_program
from verify.modes import SAVED_EXECUTABLE, SAVED_GRAPH
from verify.prune import prune
from verify.search import Search
from verify.tally import Tally


@pytest.mark.parametrize("dtype", EVERY, ids=str)
def test_every_entry_is_right_in_a_saved_graph(dtype):
    tally = Tally(tenfold, [SAVED_GRAPH])
    for program in sweep(dtype, seed=EVERY.index(dtype)):
        if failure := tally.examine(program):
            raise prune(failure)
    assert [cell for cell in tally.empty_cells() if cell[1] == dtype] == []


def test_random_programs_are_right_in_a_saved_executable():
    tally = Tally(tenfold, [SAVED_EXECUTABLE])
    search = Search(tally.examine)
    for seed in range(1000, 1005):
        if failure := search.run(seed):
            raise failure
    assert tally.programs > 25


def by_way_of_both_files(program, folder):
    """It has a symbol for each extent that was not drawn as 1."""
    scope = {**source.NAMESPACE, "tn": tenfold}
    exec(source.definition(program), scope)
    specs = [
        tenfold.Spec(x.dtype, [1 if n == 1 else f"{x.name}_{k}" for k, n in enumerate(x.shape)])
        for x in (each.value for each in program.arguments)
    ]
    numbers = [scope[each.name] for each in program.parameters]
    tenfold.save_graph(folder / "graph", tenfold.trace_graph(scope["f"], *specs, *numbers))
    tenfold.save_executable(
        folder / "f", tenfold.load_graph(folder / "graph"), targets=["baseline"]
    )
    loaded = tenfold.load_executable(folder / "f")
    return lambda case: loaded(*(x.array for x in case.inputs if not x.captured), *numbers)


def test_random_programs_with_symbols_are_right_in_a_saved_executable(tmp_path):
    calls = 0
    for seed in range(1, 8):
        draw = wild_control_program if seed % 4 == 0 else random_program
        drawn = draw(Choices(random.Random(seed).randrange), scales=SMALL_SCALES)
        general = generalise(drawn, seed)
        with np.errstate(all="ignore"):
            cases = [] if drawn.out_of_range else cases_of(general, seed, 2000)
            cases = [case for case in cases if case.outputs]
            call = by_way_of_both_files(general.program, tmp_path) if cases else None
            for case in cases:
                try:
                    results = [fetch(y) for y in call(case)]
                except tenfold.ShapeError:
                    # A symbol that is 1 does not broadcast, as it does in the reference.
                    assert any(extent == 1 for _, _, extent in case.degeneracy), seed
                    continue
                assert not list(wrong_results(results, case.outputs)), seed
                calls += 1
    assert calls > 20
