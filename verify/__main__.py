"""The long run: checks random programs and their transforms until its time is up."""

import argparse
import faulthandler
import os
import random
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import tenfold
from verify import source, standin
from verify.check import Failure
from verify.devices import OnDevice, opening
from verify.dtypes import EVERY
from verify.dynamic.check import DynamicTally
from verify.dynamic.searches import searches
from verify.generation import transformable
from verify.generation.sweep import sweep
from verify.linalg.search import Survey
from verify.modes import EAGER, MODES
from verify.prune import prune
from verify.search import Search
from verify.tally import Tally
from verify.transforms import claims
from verify.transforms.ledger import OPS, Ledger
from verify.transforms.sweep import fill_cells, try_edges

# Each item is a short piece of work, and what it found.
Work = Iterator[AssertionError | None]


def _pruned(failure: Failure | None) -> Failure | None:
    return failure and prune(failure)


def _sweep_of_values(tally: Tally, seeds: random.Random) -> Work:
    for dtype in EVERY:
        yield from (_pruned(tally.examine(each)) for each in sweep(dtype, seeds.getrandbits(32)))


def _sweep_of_transforms(
    ledger: Ledger, checks: Sequence[claims.Check], seeds: random.Random
) -> Work:
    cells = [(op, dtype) for op, dtypes in OPS.items() for dtype in dtypes]
    for op, dtype in seeds.sample(cells, len(cells)):
        for attempt in (fill_cells, try_edges):
            yield _pruned(attempt(ledger, op, dtype, checks, seeds.getrandbits(32)))


def _searches(search: Search, seeds: random.Random) -> Work:
    while True:
        yield search.run(seeds.getrandbits(32))


def _dynamic_plan(dynamic: DynamicTally, seed: int) -> list[Work]:
    return [
        _searches(search, random.Random(f"{seed} dynamic {k}"))
        for k, search in enumerate(searches(dynamic))
    ]


def _linalg_plan(survey: Survey, seed: int, eager_only: bool) -> list[Work]:
    return [
        survey.forever(random.Random(f"{seed} linalg {compiled}"), compiled)
        for compiled in ((False,) if eager_only else (False, True))
    ]


def _plan(tally: Tally, ledger: Ledger, seed: int) -> list[Work]:
    """Each has seeds of its own, so that it repeats however the time is shared."""
    eager = [check for check in ledger.checks if check in claims.EAGER_CHECKS]
    slow = [check for check in ledger.checks if check not in eager]
    plan: list[Callable[[random.Random], Work]] = [
        partial(_sweep_of_values, tally),
        partial(_searches, Search(tally.examine)),
        partial(_searches, Search(tally.examine, transformable.wild_control_program)),
    ]
    for checks in filter(None, (eager, slow)):
        mapping = [check for check in checks if not check.differentiates]
        plan.append(partial(_sweep_of_transforms, ledger, checks))
        plan += [
            partial(_searches, Search(partial(ledger.examine, checks=own), draw))
            for draw, own in (
                (transformable.differentiable_program, checks),
                (transformable.control_program, checks),
                (transformable.mappable_program, mapping),
            )
            if own
        ]
    return [start(random.Random(f"{seed} {k}")) for k, start in enumerate(plan)]


def _failures(plan: Sequence[Work], seconds: float) -> Iterator[AssertionError]:
    """Shares the time equally among the parts of the plan, for as long as each has work."""
    spent = dict.fromkeys(plan, 0.0)
    deadline = time.monotonic() + seconds
    while (start := time.monotonic()) < deadline:
        work = min(spent, key=spent.__getitem__)
        try:
            failure = next(work)
        except StopIteration:
            del spent[work]
            continue
        spent[work] += time.monotonic() - start
        if failure:
            yield failure


def _use_stand_in_if_needed(device: str) -> None:
    """Starts this process again on the stand-in, if it has no GPU and none has been chosen."""
    lacks_gpu = tenfold.Device(device).kind == "cuda" and len(tenfold.devices()) == 1
    if lacks_gpu and not os.environ.get(standin.CHOICE):
        os.execve(sys.executable, sys.orig_argv, standin.environment())


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m verify", description=__doc__)
    parser.add_argument("--minutes", type=float, default=3, help="how long to search")
    parser.add_argument("--seed", type=int, default=random.getrandbits(32), help="repeats a run")
    parser.add_argument("--eager-only", action="store_true", help="leave out the checks of jit")
    parser.add_argument("--dynamic-only", action="store_true", help="check symbolic shapes alone")
    parser.add_argument("--linalg-only", action="store_true", help="check linear algebra alone")
    parser.add_argument("--no-jax", action="store_true", help="leave out the comparison with JAX")
    parser.add_argument("--device", default="cpu", help="or cuda; with no GPU, the stand-in")
    arguments = parser.parse_args()
    if arguments.eager_only and arguments.dynamic_only:
        parser.error("--eager-only and --dynamic-only leave nothing to check")
    if arguments.linalg_only and arguments.dynamic_only:
        parser.error("--linalg-only and --dynamic-only leave nothing to check")
    try:
        _use_stand_in_if_needed(arguments.device)
        info = tenfold.device_info(arguments.device)
    except (tenfold.DeviceError, standin.NotBuiltError) as error:
        parser.error(str(error))
    library = tenfold if arguments.device == "cpu" else OnDevice(tenfold, arguments.device)

    checks = claims.EAGER_CHECKS + (() if arguments.eager_only else claims.COMPILED_CHECKS)
    checks += () if arguments.no_jax else (claims.JAX,)
    handle, name = tempfile.mkstemp(prefix="tenfold_verify_", suffix=".py")
    current = Path(name)

    def save(*parts: str) -> None:
        script = source.script(*opening(library), *parts)
        # Opening a file costs more than most routes do.
        os.ftruncate(handle, os.pwrite(handle, script.encode(), 0))

    faulthandler.enable()
    print(f"on {arguments.device}: {info.name}")
    print(f"seed {arguments.seed}; after a crash, the program is left in {current}", flush=True)
    tally = Tally(library, (EAGER,) if arguments.eager_only else MODES, save)
    ledger = Ledger(library, checks, save)
    dynamic = DynamicTally(library, save)
    survey = Survey(library)
    plan: list[Work] = []
    reports: list[object] = []
    if not (arguments.dynamic_only or arguments.linalg_only):
        plan += _plan(tally, ledger, arguments.seed)
        reports += [tally, "", ledger]
    if not (arguments.eager_only or arguments.linalg_only):
        plan += _dynamic_plan(dynamic, arguments.seed)
        reports += [dynamic]
    if not arguments.dynamic_only:
        plan += _linalg_plan(survey, arguments.seed, arguments.eager_only)
        reports += ["", survey]
    failures = 0
    for failure in _failures(plan, 60 * arguments.minutes):
        failures += 1
        print(failure, flush=True)
    os.close(handle)
    current.unlink()
    print("", *reports, f"failures: {failures}", sep="\n")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
