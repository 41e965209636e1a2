"""The long run: fills the coverage, and checks random programs until its time is up."""

import argparse
import os
import random
import signal
import sys
import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import tenfold
from verify import standin
from verify.long_run.job import PARTS, Job
from verify.long_run.processes import outcomes
from verify.long_run.report import Report


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m verify", description=__doc__)
    add = parser.add_argument
    add("--minutes", type=float, default=3, help="how long to run, summed over the jobs")
    add("--jobs", type=int, default=1, help="how many processes run side by side")
    add("--seed", type=int, default=random.getrandbits(32), help="with --jobs, repeats a run")
    add("--device", default="cpu", help="or cuda; with no GPU, the stand-in")
    add("--stand-in", type=float, default=0, metavar="SHARE", help="of the time, as in 0.4")
    add("--tables", type=Path, metavar="FILE", help="write the whole coverage there")
    add("--require-full", action="store_true", help="fail if a cell of the coverage is empty")
    add("--stop-at-first", action="store_true", help="end at the first failure, and shrink less")
    add("--eager-only", action="store_true", help="leave out whatever compiles")
    add("--no-jax", action="store_true", help="leave out the comparison with JAX")
    for part in PARTS:
        help_text = "check only this part, and others that are named so"
        add(f"--{part}-only", action="append_const", const=part, dest="parts", help=help_text)
    return parser


def _needs_stand_in(device: str) -> bool:
    if tenfold.Device(device).kind != "cuda":
        return False
    choice = os.environ.get(standin.CHOICE)
    return choice == "stand-in" if choice else len(tenfold.devices()) == 1


def _queues(options: argparse.Namespace) -> list[list[Job]]:
    """For each process that runs at a time, its jobs. Raises ValueError for bad options."""
    if options.jobs < 1 or not options.minutes > 0 or not 0 <= options.stand_in < 1:
        raise ValueError("--jobs and --minutes must be positive, and --stand-in from 0 to below 1")
    if options.eager_only and set(options.parts or PARTS) == {"dynamic"}:
        raise ValueError("--eager-only and --dynamic-only leave nothing to check")
    if options.stand_in and (options.device != "cpu" or standin.on_real_gpu()):
        raise ValueError("--stand-in shares a run with the CPU, and with no GPU")
    seconds = 60 * options.minutes / options.jobs
    first = Job(
        options.seed,
        seconds * (1 - options.stand_in),
        options.device,
        _needs_stand_in(options.device),
        count=options.jobs,
        parts=tuple(options.parts or PARTS),
        compiles=not options.eager_only,
        with_jax=not options.no_jax,
        stops_at_first=options.stop_at_first,
    )
    jobs = [first]
    if options.stand_in:
        # JAX checks the derivative rules, which are the same on every device.
        share = seconds * options.stand_in
        jobs.append(replace(first, seconds=share, device="cuda", on_stand_in=True, with_jax=False))
    if jobs[-1].on_stand_in:
        standin.environment()
    else:
        tenfold.device_info(options.device)
    return [[replace(job, index=index) for job in jobs] for index in range(options.jobs)]


def main(arguments: Sequence[str] | None = None) -> int:
    parser = _parser()
    options = parser.parse_args(arguments)
    try:
        queues = _queues(options)
        if options.tables:
            options.tables.write_text("")
    except (ValueError, OSError, tenfold.DeviceError, standin.NotBuiltError) as error:
        parser.error(str(error))
    places = " and ".join(job.place for job in queues[0])
    print(f"on {places}, with --seed {options.seed} --jobs {options.jobs}", flush=True)

    start, report = time.monotonic(), Report()
    with closing(outcomes(queues)) as finished:
        for job, outcome in finished:
            report.add(job, outcome)
            if report.failures and options.stop_at_first:
                print(f"\nstopped at the first failure, after {time.monotonic() - start:.1f} s")
                return 1
    print(f"\n{report.summary()}")
    if options.tables:
        options.tables.write_text(report.in_full())
    return int(bool(report.failures or (options.require_full and report.empty_cells)))


if __name__ == "__main__":
    # The jobs end with this process.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    sys.exit(main())
