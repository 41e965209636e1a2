"""Prints the worst error of every maths function on each instruction set that this machine runs."""

import argparse
import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import tenfold
from verify.accuracy.errors import MODES, Sample, Worst, draw_sample, worst_error
from verify.accuracy.functions import CASES
from verify.accuracy.table import excesses, markdown

INSTRUCTION_SETS = ("baseline", "avx2", "avx512")

# About three minutes of one core.
POINTS = 4000

Measured = dict[tuple[str, str, str], Worst]


def runs_here(instruction_set: str) -> bool:
    """The loader refuses code that this processor, or TENFOLD_CPU, does not allow."""
    graph = tenfold.trace_graph(tenfold.negative, tenfold.ones(64))
    with tempfile.TemporaryDirectory() as folder:
        try:
            tenfold.save_executable(Path(folder, "f"), graph, targets=[instruction_set])
            tenfold.load_executable(Path(folder, "f"))
        except (tenfold.UnsupportedError, tenfold.ArgumentError):
            if instruction_set == "baseline":
                raise
            return False
    return True


def measure_here() -> None:
    """Reads samples from the standard input, and writes their errors to the standard output."""
    samples: list[Sample] = pickle.load(sys.stdin.buffer)
    errors = {(x.name, x.dtype, m): worst_error(tenfold, x, m) for x in samples for m in MODES}
    pickle.dump(errors, sys.stdout.buffer)


def measure(samples: Sequence[Sample], instruction_set: str) -> Measured:
    """The library reads TENFOLD_CPU once, so this takes a new process."""
    reply = subprocess.check_output(
        [sys.executable, "-c", "from verify.accuracy.__main__ import measure_here as m; m()"],
        input=pickle.dumps(samples),
        env={**os.environ, "TENFOLD_CPU": instruction_set},
    )
    errors: Measured = pickle.loads(reply)
    return errors


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m verify.accuracy", description=__doc__)
    parser.add_argument("--points", type=int, default=POINTS, help="for each function and dtype")
    parser.add_argument("--seed", type=int, default=0, help="draws other points")
    options = parser.parse_args()
    if options.points < 100 or options.seed < 0:
        parser.error("--points must be at least 100, and --seed at least 0")
    samples = [draw_sample(*case, options.points, options.seed) for case in CASES]
    errors = {name: measure(samples, name) for name in INSTRUCTION_SETS if runs_here(name)}
    over = list(excesses(errors))
    print(markdown(errors), "", *over, f"over their bounds: {len(over)}", sep="\n")
    return 1 if over else 0


if __name__ == "__main__":
    sys.exit(main())
