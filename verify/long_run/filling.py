"""Work that fills a job's share of the cells of one table, as cheaply as it can, and ends."""

import random
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, islice
from typing import TypeVar

from verify.check import Failure
from verify.dtypes import EVERY, NUMBERS, DType
from verify.dynamic.check import ROUTES, DynamicTally
from verify.dynamic.session import Route
from verify.entries.table import TYPED_OPS
from verify.generation.builder import TAME_DATA
from verify.generation.choices import Choices
from verify.generation.sweep import sweep
from verify.generation.temptations import MOVES, pairs_of_moves, short_reductions, with_constants
from verify.generation.transformable import calls_of, differentiable_program
from verify.layouts import chains
from verify.layouts.check import ChainTally
from verify.linalg import matrices
from verify.linalg.search import Survey
from verify.linalg.subjects import SUBJECTS
from verify.long_run.job import Job
from verify.long_run.schedule import Work
from verify.prune import prune
from verify.tally import Tally
from verify.transforms.ledger import Ledger, exemption
from verify.transforms.sweep import fill_cells, try_edges

T = TypeVar("T")

# A cell that so many attempts leave empty is reported as empty.
ATTEMPTS = 60

TypedOp = tuple[str, DType]


def _fill(
    cells: Iterable[T],
    is_empty: Callable[[T], bool],
    attempt: Callable[[T, int], AssertionError | None],
    seeds: random.Random,
) -> Work:
    for cell in cells:
        for _ in range(ATTEMPTS):
            if not is_empty(cell):
                break
            failure = attempt(cell, seeds.getrandbits(32))
            yield prune(failure) if isinstance(failure, Failure) else failure
            if failure:
                break


def _shuffled(cells: Sequence[T], seeds: random.Random) -> list[T]:
    """So that a short run meets every family."""
    return seeds.sample(cells, len(cells))


def values(tally: Tally, job: Job, seeds: random.Random) -> Work:
    """One program has a whole family of ops, and single calls do what those leave."""
    dtypes = job.share_of(EVERY)
    for dtype in dtypes:
        for program in sweep(dtype, seeds.getrandbits(32)):
            failure = tally.examine(program)
            yield failure and prune(failure)
    yield from _fill(
        [cell for cell in TYPED_OPS if cell[1] in dtypes],
        lambda cell: not all(tally.coverage[*cell, mode] for mode in tally.modes),
        lambda cell, seed: tally.examine(next(calls_of(*cell, TAME_DATA, seed))),
        seeds,
    )


def rewrites(tally: Tally, job: Job, seeds: random.Random) -> Work:
    """These have no cells, but each pattern is to be met once."""
    programs = chain(
        *(with_constants(dtype, seeds.getrandbits(32)) for dtype in job.share_of(NUMBERS)),
        (short_reductions(dtype, seeds.getrandbits(32)) for dtype in job.share_of(NUMBERS)),
        (pairs_of_moves(first, seeds.getrandbits(32)) for first in job.share_of(MOVES)),
    )
    for program in programs:
        failure = tally.examine(program)
        yield failure and prune(failure)


def layouts(tally: ChainTally, job: Job, seeds: random.Random) -> Work:
    def lacking(dtype: str) -> list[str]:
        counts = tally.coverage
        return [k for k in chains.LINKS if not all(counts[k, dtype, m] for m in tally.modes)]

    def attempt(dtype: str, seed: int) -> AssertionError | None:
        kinds = _shuffled(lacking(dtype), seeds)[:4]
        return tally.examine(chains.draw_chain(seed, dtype, kinds))

    return _fill(job.share_of(chains.DTYPES), lambda dtype: bool(lacking(dtype)), attempt, seeds)


def transforms(ledger: Ledger, job: Job, seeds: random.Random) -> Work:
    def is_empty(cell: TypedOp) -> bool:
        wanted = (c for c in ledger.checks if not exemption(cell[0], cell[1].kind, c))
        return not all(ledger.coverage[*cell, check] for check in wanted)

    return _fill(
        _shuffled(job.share_of(TYPED_OPS), seeds),
        is_empty,
        lambda cell, seed: fill_cells(ledger, *cell, ledger.checks, seed),
        seeds,
    )


def edges(ledger: Ledger, job: Job, seeds: random.Random) -> Work:
    """Zeros, ties and special values have no cells, but every op is to meet them once."""
    for op, dtype in _shuffled(job.share_of(TYPED_OPS), seeds):
        failure = try_edges(ledger, op, dtype, ledger.checks, seeds.getrandbits(32))
        yield failure and prune(failure)


def dynamic(tally: DynamicTally, job: Job, seeds: random.Random) -> Work:
    def on_route(route: Route, seed: int) -> Failure | None:
        return tally.examine(
            differentiable_program(Choices(random.Random(seed).randrange)), [route]
        )

    def on_op(cell: TypedOp, seed: int) -> Failure | None:
        programs = islice(calls_of(*cell, TAME_DATA, seed), 4)
        tries = (tally.cover(each, *cell) for each in programs if not tally.coverage[cell])
        return next(filter(None, tries), None)

    routes, cells = job.share_of(ROUTES), _shuffled(job.share_of(TYPED_OPS), seeds)
    yield from _fill(routes, lambda x: not tally.counts[f"checked: {x.name}"], on_route, seeds)
    yield from _fill(cells, lambda cell: not tally.coverage[cell], on_op, seeds)


def linalg_routes(survey: Survey, job: Job, seeds: random.Random) -> Work:
    def attempt(cell: tuple[str, str], seed: int) -> AssertionError | None:
        return survey.search(cell[0], survey.routes, 1, seed, False, lambda m: m.dtype == cell[1])

    cells = [(name, dtype) for name in survey.subjects for dtype in matrices.DTYPES]
    return _fill(
        _shuffled(job.share_of(cells), seeds),
        lambda cell: not all(survey.coverage[*cell, route] for route in survey.routes),
        attempt,
        seeds,
    )


def linalg_traits(survey: Survey, job: Job, seeds: random.Random) -> Work:
    def attempt(cell: tuple[str, str], seed: int) -> AssertionError | None:
        name, trait = cell
        return survey.search(name, survey.routes, 1, seed, False, lambda m: trait in m.traits())

    names = job.share_of(survey.subjects)
    cells = [(name, trait) for name in names for trait in SUBJECTS[name].traits]
    return _fill(cells, lambda cell: not survey.counts[cell[0]][cell[1]], attempt, seeds)
