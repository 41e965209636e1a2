"""Does the job whose folder is given, prints each failure, and leaves its outcome there."""

import faulthandler
import os
import pickle
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

import tenfold
from verify import source
from verify.devices import OnDevice, opening
from verify.long_run.job import JOB, OUTCOME, SCRIPT, Job, Outcome
from verify.long_run.plan import Plan
from verify.long_run.report import merged
from verify.long_run.schedule import Schedule, Work

# While cells are empty. The first failure is as likely to be in a random program as in one call.
FILLING_SHARE = 0.9
FILLING_SHARE_TO_FIRST_FAILURE = 0.5


def _guarded(work: Work, script: Path) -> Work:
    """An exception that no check expected is a failure too, and ends only this piece of work."""
    try:
        yield from work
    except Exception:
        yield AssertionError(f"\n{script.read_text()}\n{_comment(traceback.format_exc())}")


def _comment(text: str) -> str:
    return "\n".join(f"# {line}" for line in text.splitlines())


def perform(job: Job, library: Any, script: Path, announce: Callable[[str], None]) -> Outcome:
    """`script` always holds what is being run, so that it outlives a crash."""
    with script.open("wb") as file:

        def save(*parts: str) -> None:
            text = source.script(*opening(library), *parts)
            # Opening a file costs more than most routes do.
            file.truncate(os.pwrite(file.fileno(), text.encode(), 0))

        plan = Plan(job, library, save)
        schedule = Schedule(
            [_guarded(work, script) for work in plan.fillers],
            {_guarded(work, script): weight for work, weight in plan.searches.items()},
            FILLING_SHARE_TO_FIRST_FAILURE if job.stops_at_first else FILLING_SHARE,
        )
        failures = 0
        for failure in schedule.failures(job.seconds):
            failures += 1
            announce(f"{failure}\n")
            if job.stops_at_first:
                break
    return Outcome(failures, merged(plan.tables()), schedule.filled_after)


def main() -> None:
    folder = Path(sys.argv[1])
    job: Job = pickle.loads((folder / JOB).read_bytes())
    faulthandler.enable()
    library = tenfold if job.device == "cpu" else OnDevice(tenfold, job.device)
    outcome = perform(job, library, folder / SCRIPT, lambda text: print(text, end="", flush=True))
    (folder / OUTCOME).write_bytes(pickle.dumps(outcome))


if __name__ == "__main__":
    main()
