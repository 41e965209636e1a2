"""The seeded run: the library against the reference."""

import random

import pytest

import tenfold
from verify.check import find_failure
from verify.dtypes import EVERY, FLOAT32
from verify.entries.indexing import CHECKED
from verify.entries.table import REFERENCES
from verify.generation.builder import TAME_DATA, Builder
from verify.generation.choices import Choices
from verify.generation.sweep import sweep
from verify.long_run import filling
from verify.long_run.job import Job
from verify.modes import COMPILED, EAGER, MODES
from verify.prune import prune
from verify.search import Search
from verify.tally import Tally


@pytest.mark.parametrize("dtype", EVERY, ids=str)
def test_every_entry_is_right_in_every_mode(dtype):
    tally = Tally(tenfold, MODES)
    for program in sweep(dtype, seed=EVERY.index(dtype)):
        if failure := tally.examine(program):
            raise prune(failure)
    assert [cell for cell in tally.empty_cells() if cell[1] == dtype] == []


def test_the_patterns_that_passes_rewrite_keep_their_meaning():
    tally = Tally(tenfold, [COMPILED])
    for failure in filling.rewrites(tally, Job(seed=0, seconds=0), random.Random(0)):
        if failure:
            raise failure
    assert tally.programs > 40 and tally.skipped_share < 0.1


def passed(modes, seeds):
    tally = Tally(tenfold, modes)
    search = Search(tally.examine)
    for seed in seeds:
        if failure := search.run(seed):
            raise failure
    return tally


def test_random_programs_are_right_eagerly_and_little_is_skipped():
    tally = passed([EAGER], range(150))
    assert tally.programs > 1000
    assert tally.skipped_share < 0.1
    assert tally.exact > tally.elements / 2


def test_random_programs_are_right_in_every_mode():
    assert passed(MODES, range(1000, 1070)).programs > 450


@pytest.mark.parametrize("entry", CHECKED, ids=lambda entry: entry.name)
def test_an_index_out_of_range_raises_in_every_mode_even_if_nothing_reads_the_result(entry):
    raised = 0
    for seed in range(6):
        builder = Builder(Choices(random.Random(seed).randrange), REFERENCES, TAME_DATA)
        x = builder.input((4, 9), FLOAT32)
        builder.strays = True
        entry.add_to(builder, x)
        program = builder.finish([x])
        raised += program.out_of_range
        if failure := find_failure(program, MODES, tenfold):
            raise failure
    assert raised >= 4
