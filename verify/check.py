"""Runs a program and holds its results to the reference.

Every mode is held to the same bounds. Where those are exact, as they are wherever only exact ops
lie upstream, compiled code therefore agrees with eager code bit for bit.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import starmap
from typing import Any

import numpy as np

from verify import source
from verify.devices import fetch, misplaced, opening
from verify.dtypes import Array
from verify.entries.linalg import LINALG
from verify.modes import Mode
from verify.program import Program, Value, every_step
from verify.reference.bounds import allows, point, same_bits

# These may call BLAS, whose bits can depend on the thread count.
CONTRACTIONS = frozenset({"dot_general", "einsum", "matmul", "tensordot"}).union(
    entry.name for entry in LINALG
)


# Is given the parts of a script before it is run, so that it can outlive a crash.
Witness = Callable[..., None]


def no_witness(*_: str) -> None:
    pass


@dataclass(frozen=True)
class Complaint:
    summary: str
    assertion: str
    """Python that follows the run, and fails for as long as the fault stands."""


class Failure(AssertionError):  # noqa: N818
    """A program on which the library is wrong. Its text is a script that shows it."""

    def __init__(
        self,
        program: Program,
        check: str,
        complaint: Complaint,
        library: Any,
        retry: Callable[[Program], "Failure | None"],
        definition: str | None = None,
    ) -> None:
        """`retry` puts another program to the same check. `definition` is all that has to run
        before the complaint's assertion, if that is more than the program's own."""
        self.program, self.check, self.retry = program, check, retry
        comment = f"# {check}: {' '.join(complaint.summary.split())}"
        definition = definition or source.definition(program)
        parts = [*opening(library), comment, definition, complaint.assertion]
        self.snippet = source.script(*parts)
        super().__init__(f"\n{self.snippet}")


def bound_assertion(low: Any, high: Any) -> str:
    if np.isnan(low):
        return "np.isnan(got)"
    if low == 0 and same_bits(low, high) and low.dtype.kind == "f":
        return f"got == 0 and {'' if np.signbit(low) else 'not '}np.signbit(got)"
    least, most = source.spell(low.item()), source.spell(high.item())
    if low == high:
        return f"got == {least}"
    sign = " and not np.signbit(got)" * bool(same_bits(low, np.zeros_like(low)))
    sign += " and np.signbit(got)" * bool(high == 0 and np.signbit(high))
    return f"{least} <= got <= {most}{sign}"


def wrong_results(results: Sequence[Array], outputs: Sequence[Value]) -> Iterator[Complaint]:
    for position, (got, value) in enumerate(zip(results, outputs, strict=True)):
        array = source.fetched(f"results[{position}]")
        if (got.dtype, got.shape) != (value.dtype, value.shape):
            yield Complaint(
                f"{value.name} is {got.dtype}{list(got.shape)}",
                f"got = {array}\n"
                f"assert (got.dtype, got.shape) == ({value.dtype.name!r}, {value.shape})",
            )
            continue
        suffixes = (".real", ".imag") if value.bounds.is_complex else ("",)
        for suffix, part, bounds in zip(
            suffixes, point(got).parts, value.bounds.parts, strict=True
        ):
            wrong = np.argwhere(~allows(bounds, part.low))
            if len(wrong):
                at = tuple(wrong[0].tolist())
                yield Complaint(
                    f"{len(wrong)} of {got.size} elements of {value.name} are wrong; "
                    f"{value.name}{list(at)}{suffix} is {part.low[at].item()}",
                    f"got = {array}[{at}]{suffix}\n"
                    f"assert {bound_assertion(bounds.low[at], bounds.high[at])}, got",
                )


def _changed_inputs(program: Program, scope: dict[str, Any]) -> Iterator[Complaint]:
    for each in program.inputs:
        name = each.value.name
        if fetch(scope[name]).tobytes() != each.array.tobytes():
            assertion = f"assert {source.fetched(name)}.tobytes() == {each.expression}.tobytes()"
            yield Complaint(f"{name} was overwritten", assertion)


def _unrepeatable(program: Program, scope: dict[str, Any]) -> Iterator[Complaint]:
    again = f"again = run({source.argument_list(program)})"
    threads = scope["tn"].num_threads()
    if not any(step.op in CONTRACTIONS for step in every_step(program.steps)):
        again = f"tn.set_num_threads({1 if threads > 1 else 2})\n{again}"
    try:
        exec(again, scope)
    finally:
        scope["tn"].set_num_threads(threads)
    for position, pair in enumerate(zip(scope["results"], scope["again"], strict=True)):
        if not same_bits(*map(fetch, pair)).all():
            first, second = (source.fetched(f"{name}[{position}]") for name in ("results", "again"))
            assertion = f"{again}\nassert {first}.tobytes() == {second}.tobytes()"
            yield Complaint(f"{program.outputs[position].name} differs on a second run", assertion)


def _complaints(
    program: Program, mode: Mode, library: Any, witness: Witness
) -> Iterator[Complaint]:
    scope = {**source.NAMESPACE, "tn": library}
    run = f"run = {mode.function}\nresults = run({source.argument_list(program)})"
    if program.out_of_range:
        # A GPU finds the index when its kernel runs, and the error comes at the next wait.
        run += "\ntn.synchronize()"
    text = f"{source.definition(program)}\n{run}"
    witness(text)
    try:
        exec(text, scope)
        results = [fetch(result) for result in scope["results"]]
    except Exception as error:
        if not (program.out_of_range and isinstance(error, IndexError)):
            yield Complaint(f"{type(error).__name__}: {error}", run)
        return
    if program.out_of_range:
        enclosed = "\n".join(f"    {line}" for line in run.splitlines())
        assertion = (
            f"try:\n{enclosed}\nexcept IndexError:\n    pass\nelse:\n    raise AssertionError"
        )
        yield Complaint("an index is out of range, but there is no IndexError", assertion)
        return
    for found in (
        starmap(Complaint, misplaced(library, scope["results"], "results")),
        wrong_results(results, program.outputs),
        _changed_inputs(program, scope),
        _unrepeatable(program, scope),
    ):
        yield from (Complaint(each.summary, f"{run}\n{each.assertion}") for each in found)


def find_failure(
    program: Program, modes: Sequence[Mode], library: Any, witness: Witness = no_witness
) -> Failure | None:
    """`library` is the module `tenfold`, or something that stands in for it."""
    with np.errstate(all="ignore"):
        for mode in modes:
            for complaint in _complaints(program, mode, library, witness):
                retry = partial(find_failure, modes=[mode], library=library, witness=witness)
                return Failure(program, mode.name, complaint, library, retry)
    return None
