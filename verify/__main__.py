"""The long run: `python -m verify --minutes N [--seed S] [--eager-only]`."""

import argparse
import faulthandler
import os
import random
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import tenfold
from verify import source
from verify.check import Failure
from verify.dtypes import EVERY
from verify.generation.sweep import sweep
from verify.modes import EAGER, MODES
from verify.program import Program
from verify.prune import prune
from verify.search import Search
from verify.tally import Tally


def _failures(search: Search, seeds: random.Random, deadline: float) -> Iterator[Failure]:
    for program in (each for dtype in EVERY for each in sweep(dtype, seeds.getrandbits(32))):
        if time.monotonic() > deadline:
            return
        if failure := search.attempt(program):
            yield prune(failure, search.library)
    while time.monotonic() < deadline:
        if failure := search.run(seeds.getrandbits(32)):
            yield failure


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m verify", description=__doc__)
    parser.add_argument("--minutes", type=float, default=3, help="how long to search")
    parser.add_argument("--seed", type=int, default=random.getrandbits(32), help="repeats a run")
    parser.add_argument("--eager-only", action="store_true", help="compile nothing")
    arguments = parser.parse_args()

    modes = (EAGER,) if arguments.eager_only else MODES
    handle, name = tempfile.mkstemp(prefix="tenfold_verify_", suffix=".py")
    os.close(handle)
    current = Path(name)

    def save(program: Program) -> None:
        runs = [f"{mode.function}({source.argument_list(program)})" for mode in modes]
        current.write_text(source.script(source.definition(program), *runs), "utf-8")

    faulthandler.enable()
    print(f"seed {arguments.seed}; after a crash, the program is left in {current}", flush=True)
    deadline = time.monotonic() + 60 * arguments.minutes
    search = Search(tenfold, Tally(modes), save)
    failures = 0
    for failure in _failures(search, random.Random(arguments.seed), deadline):
        failures += 1
        print(failure, flush=True)
    current.unlink()
    print(f"\n{search.tally}\nfailures: {failures}")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
