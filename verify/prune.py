"""Cuts a failing program down to the steps that the failure needs."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from verify import source
from verify.check import Failure
from verify.program import Input, Program, Value, every_step
from verify.reference.bounds import is_undecided


def _can_be_written_out(x: Value) -> bool:
    with np.errstate(all="ignore"):
        return x.size <= source.LITERAL_SIZE and not is_undecided(x.bounds).any()


def _smaller_programs(program: Program) -> Iterator[Program]:
    values = [value for step in program.steps for value in step.results]
    yield from (program.with_outputs([value]) for value in values)
    outputs = program.outputs
    for dropped in range(len(outputs)):
        yield program.with_outputs(outputs[:dropped] + outputs[dropped + 1 :])
    for step in reversed(program.steps[:-1]):
        if all(map(_can_be_written_out, step.results)):
            # The bounds of later steps hold for any value within these.
            inputs = tuple(Input(x, source.literal(x.bounds.low)) for x in step.results)
            steps = tuple(other for other in program.steps if other is not step)
            yield replace(program, inputs=program.inputs + inputs, steps=steps).with_outputs(
                outputs
            )


def _cost(program: Program) -> tuple[int, int]:
    return len(list(every_step(program.steps))), len(program.outputs)


def prune(failure: Failure) -> Failure:
    while True:
        candidates = (
            p for p in _smaller_programs(failure.program) if _cost(p) < _cost(failure.program)
        )
        smaller = next(filter(None, map(failure.retry, candidates)), None)
        if smaller is None:
            return failure
        failure = smaller
