"""The search for a failing program, and for a smaller one once there is one."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from hypothesis import HealthCheck, Phase, Verbosity, given, seed, settings
from hypothesis import strategies as st
from hypothesis.errors import Flaky

from verify import source
from verify.check import Failure
from verify.generation.choices import Choices
from verify.generation.programs import random_program
from verify.program import Program, every_step
from verify.prune import prune

# After this many, hypothesis mostly mutates its own examples: in runs of 100, two programs in three
# had the same ops as an earlier one. So a search is many short runs.
EXAMPLES_IN_A_RUN = 10

# A try may compile kernels, so hypothesis gets this many to shrink with, and pruning does the rest.
SHRINKING_TRIES = 200


class _Finished(BaseException):
    """Ends a run of hypothesis, which would take any Exception for a finding."""


def _below(data: st.DataObject, count: int) -> int:
    """Hypothesis mixes in the numbers from 100 up that it finds in the imported modules' source.
    Drawing two decimal digits at a time keeps what a seed gives from changing with those."""
    if count <= 100:
        return data.draw(st.integers(0, count - 1))
    return (100 * _below(data, -(-count // 100)) + _below(data, 100)) % count


@dataclass
class Search:
    examine: Callable[[Program], Failure | None]
    draw: Callable[[Choices], Program] = random_program
    examples: int = EXAMPLES_IN_A_RUN
    """In a run. The first is always the simplest."""
    shrinks: bool = True
    """Whether hypothesis looks for a smaller failure. Pruning is done in any case."""
    _passed: set[int] = field(default_factory=set)

    def attempt(self, program: Program) -> Failure | None:
        # Hypothesis often varies a choice that the program does not depend on.
        key = hash(source.definition(program))
        if key in self._passed:
            return None
        failure = self.examine(program)
        if failure is None:
            self._passed.add(key)
        return failure

    def run(self, random_seed: int) -> Failure | None:
        """Tries a few programs, and gives the first failure, made as small as it can be."""
        smallest: Failure | None = None
        tries_left = SHRINKING_TRIES

        @seed(random_seed)
        @settings(
            max_examples=self.examples,
            deadline=None,
            database=None,
            phases=[Phase.generate, Phase.shrink] if self.shrinks else [Phase.generate],
            report_multiple_bugs=False,
            suppress_health_check=list(HealthCheck),
            verbosity=Verbosity.quiet,
        )
        @given(st.data())
        def holds(data: st.DataObject) -> None:
            nonlocal smallest, tries_left
            if tries_left == 0:
                raise _Finished
            program = self.draw(Choices(partial(_below, data)))
            if smallest is None:
                failure = self.attempt(program)
            else:
                tries_left -= 1
                failure = smallest.retry(program)
            if failure is not None:
                smallest = min(smallest or failure, failure, key=_size)
                raise failure

        try:
            holds()
        except (_Finished, Failure, Flaky):
            # To hypothesis, both an early end and a fault that comes and goes are flakiness.
            if smallest is None:
                raise
        return smallest and prune(smallest)


def _size(failure: Failure) -> tuple[int, int]:
    program = failure.program
    return len(list(every_step(program.steps))), sum(each.value.size for each in program.inputs)
