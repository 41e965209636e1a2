"""Times Fourier transforms beside JAX's and PyTorch's, and checks each against NumPy's.

Each library runs in a process of its own, and they take turns. Tenfold and PyTorch are called
eagerly, and JAX through `jit`. A time is the best of several rounds.
"""

import argparse
import importlib
import os
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

ROUND_SECONDS = 0.03
# So that the peers do not pay for fresh pages in each call.
KEEP_PAGES = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(1 << 34)}


class Case(NamedTuple):
    function: str
    shape: tuple[int, ...]
    precision: str

    def __str__(self) -> str:
        return f"`{self.function}`, {' × '.join(map(str, self.shape))}, {self.precision}"


SHAPES: dict[str, list[tuple[int, ...]]] = {
    "fft": [(64,), (1000,), (4096,), (10007,), (1 << 16,), (1 << 20,), (4096, 32), (256, 1024)],
    "rfft": [(4096,), (48000,), (1 << 20,), (512, 400), (128, 1125)],
    "irfft": [(2049,), (512, 257)],
    "fftn": [(64, 64), (512, 512), (64, 64, 64)],
    "rfftn": [(1024, 1024), (96, 96, 96)],
    "irfftn": [(256, 129)],
}
CASES = [
    Case(function, shape, precision)
    for function, shapes in SHAPES.items()
    for shape in shapes
    for precision in ("float32", "float64")
]


def operand(case: Case) -> Any:
    real, imaginary = (
        np.random.default_rng(0).standard_normal((2, *case.shape)).astype(case.precision)
    )
    return real if case.function.startswith("r") else real + 1j * imaginary


def prepared(library: str, case: Case) -> Callable[[], Any]:
    module = importlib.import_module(library)
    if library == "jax":
        module.config.update("jax_enable_x64", True)
        compiled = module.jit(getattr(module.numpy.fft, case.function))
        array = module.numpy.asarray(operand(case))
        return lambda: compiled(array).block_until_ready()
    function, tensor = getattr(module.fft, case.function), module.asarray(operand(case))
    return lambda: function(tensor)


def seconds_of(call: Callable[[], Any]) -> float:
    """The median of a round."""
    times: list[float] = []
    end = time.perf_counter() + ROUND_SECONDS
    while len(times) < 3 or time.perf_counter() < end:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def serve(library: str) -> None:
    """Times a round of the case whose number is on each line of the input."""
    current, call = None, None
    for line in sys.stdin:
        case = CASES[int(line)]
        if call is None or case != current:
            current, call = case, prepared(library, case)
            expected = getattr(np.fft, case.function)(operand(case))
            error = np.linalg.norm(np.asarray(call()) - expected) / np.linalg.norm(expected)
            if not error < 100 * np.finfo(case.precision).eps:
                sys.exit(f"{library} is wrong by {error:.1e} on {case}")
        print(seconds_of(call), flush=True)


def ask(worker: subprocess.Popen[str], case: Case) -> float:
    assert worker.stdin and worker.stdout
    print(CASES.index(case), file=worker.stdin, flush=True)
    reply = worker.stdout.readline()
    if not reply:
        sys.exit(f"a worker failed on {case}")
    # Its threads may still be spinning.
    time.sleep(0.02)
    return float(reply)


def measure(cases: list[Case], peers: str, rounds: int) -> Iterator[list[float]]:
    with ExitStack() as running:
        workers = [
            running.enter_context(
                subprocess.Popen(
                    [python, "-m", "perf.fft", "--serve", library],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    text=True,
                    cwd=Path(__file__).parents[1],
                    env=os.environ | ({} if library == "tenfold" else KEEP_PAGES),
                )
            )
            for library, python in [("tenfold", sys.executable), ("jax", peers), ("torch", peers)]
        ]
        for case in cases:
            times = [[ask(worker, case) for worker in workers] for _ in range(rounds)]
            yield np.min(times, axis=0).tolist()


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m perf.fft", description=__doc__)
    parser.add_argument("--peers", default=sys.executable, help="a Python with JAX and PyTorch")
    parser.add_argument("--only", default="", help="a regular expression over the first column")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--serve", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.serve:
        return serve(options.serve)
    cases = [case for case in CASES if re.search(options.only, str(case))]
    if not cases or options.rounds < 1:
        parser.error("there is nothing to time")
    print(
        "| Transform | Tenfold, µs | JAX | PyTorch | Ratio |\n| --- | ---: | ---: | ---: | ---: |"
    )
    ratios = []
    for case, times in zip(cases, measure(cases, options.peers, options.rounds), strict=True):
        ratios.append(min(times[1:]) / times[0])
        cells = " | ".join(f"{seconds * 1e6:.1f}" for seconds in times)
        print(f"| {case} | {cells} | {ratios[-1]:.2f} |", flush=True)
    print(f"\nGeometric mean: {statistics.geometric_mean(ratios):.2f} times the better peer")


if __name__ == "__main__":
    main()
