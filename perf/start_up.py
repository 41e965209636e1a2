"""Measures the binary that runs a saved program with the runtime alone: its size and start-up time.

The time is that of a whole process, which starts, loads the file, calls it once and exits. With no
file to load, the same binary gives the cost of starting alone.
"""

import argparse
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import tenfold as tn

BUILD = Path(tn.__file__).parents[2]
BINARY = BUILD / "bin" / "tenfold_run_saved"


def _median_milliseconds(arguments: tuple[str, ...], status: int, rounds: int) -> float:
    command = [str(BINARY), *arguments]
    times = []
    for _ in range(rounds):
        start = time.perf_counter()
        done = subprocess.run(command, env={}, capture_output=True, text=True, check=False)
        times.append(time.perf_counter() - start)
        if done.returncode != status:
            raise SystemExit(done.stderr)
    return 1e3 * statistics.median(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=200)
    rounds = parser.parse_args().rounds
    with tempfile.TemporaryDirectory() as folder:
        saved = Path(folder) / "step.tfx"
        step = tn.value_and_grad(lambda x: tn.logsumexp(tn.tanh(x) * x))
        tn.save_executable(saved, tn.trace_graph(step, tn.Spec(tn.float64, (tn.symbol("n"),))))
        for path in BINARY, BUILD / "lib" / "libtenfold_runtime.so", saved:
            print(f"{path.name:24}{path.stat().st_size / 1e3:10.0f} kB")
        for name, arguments, status in (
            ("start and exit", (), 1),
            ("start, load, call, exit", (str(saved), "1", "2", "3"), 0),
        ):
            print(f"{name:24}{_median_milliseconds(arguments, status, rounds):10.2f} ms")


if __name__ == "__main__":
    main()
