"""Work that draws new programs for as long as it is given time."""

import random
from collections.abc import Callable
from dataclasses import replace

from verify.layouts.chains import draw_chain
from verify.layouts.check import ChainTally
from verify.linalg.check import COMPILED
from verify.linalg.search import Survey
from verify.long_run.job import Job
from verify.long_run.schedule import Work
from verify.search import Search

# A run of hypothesis cannot be interrupted, so one that compiles is short.
COMPILED_EXAMPLES = 4


def programs(search: Search, job: Job, seeds: random.Random, compiles: bool) -> Work:
    examples = COMPILED_EXAMPLES if compiles or job.device != "cpu" else search.examples
    search = replace(search, examples=examples, shrinks=not job.stops_at_first)
    while True:
        yield search.run(seeds.getrandbits(32))


def sweeps(start: Callable[[], Work]) -> Work:
    """Goes through every op again and again, with other operands."""
    while True:
        yield from start()
        yield None


def layouts(tally: ChainTally, seeds: random.Random) -> Work:
    while True:
        yield tally.examine(draw_chain(seeds.getrandbits(32)))


def linalg(survey: Survey, job: Job, seeds: random.Random) -> Work:
    """Goes round the subjects. Compiling is slow, so it takes one route and one matrix."""
    compiles = any(route in COMPILED for route in survey.routes)
    while True:
        for name in seeds.sample(survey.subjects, len(survey.subjects)):
            routes, examples = (
                ([seeds.choice(survey.routes)], 1) if compiles else (survey.routes, 8)
            )
            yield survey.search(
                name, routes, examples, seeds.getrandbits(32), not job.stops_at_first
            )
