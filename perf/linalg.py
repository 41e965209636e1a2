"""Times svd, qr, eigh, solve and their gradients beside JAX and PyTorch, and checks that all agree.

Each library has a process of its own, and they take turns, so that a busy spell slows all alike.
"""

import argparse
import contextlib
import json
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from perf.workloads import LIBRARIES, leaves
from perf.workloads.workload import Case

FUNCTIONS = ["svd", "qr", "eigh", "solve"]
OURS = ["tenfold", "tenfold-eager"]
BURST_SECONDS = 0.02
# Long enough for the threads of the last library to stop spinning.
PAUSE_SECONDS = 0.15
LEGEND = """\
Microseconds a call, on float64 n × n matrices, at best; solve has one right-hand side.
tenfold and jax are under jit, and torch takes gradients on its tape.
ratio: the best peer's time over tenfold's, so above 1 Tenfold is ahead."""


def case(xp: Any, name: str, n: int) -> Case:
    """No result's size, and no loss, depends on the signs that a library gives to vectors."""
    a, w = np.random.default_rng(n).standard_normal((2, n, n))
    function, _, is_gradient = name.partition("-")
    factor = getattr(xp.linalg, function)
    if function == "eigh":
        a = a + a.T

    def results(a: Any, b: Any) -> Any:
        return factor(a, b) if function == "solve" else factor(a)

    def loss(a: Any, b: Any, w: Any) -> Any:
        return sum(xp.sum(x * x * (w if x.ndim == 2 else b)) for x in leaves(results(a, b)))

    return (xp.grad(loss), [a, w[0], w]) if is_gradient else (results, [a, w[0]])


def serve(library_name: str) -> None:
    """Answers each line of input, which names a case, with its time and a sketch of its results."""
    library = LIBRARIES[library_name]("cpu")
    prepared: dict[str, Any] = {}
    for line in sys.stdin:
        name, n = line.split()
        if line not in prepared:
            function, arrays = case(library, name, int(n))
            prepared[line] = library.compile(function), [library.from_numpy(x) for x in arrays]
        compiled, arguments = prepared[line]

        def burst(calls: int, compiled: Any = compiled, arguments: Any = arguments) -> float:
            start = time.perf_counter()
            for _ in range(calls - 1):
                compiled(*arguments)
            library.finish(compiled(*arguments))
            return (time.perf_counter() - start) / calls

        results = [library.to_numpy(x) for x in leaves(compiled(*arguments))]
        if name == "eigh-grad":
            results = [results[0] + results[0].T]
        calls = max(1, round(BURST_SECONDS / min(burst(1), burst(1))))
        seconds = min(burst(calls) for _ in range(3))
        sketch = [np.abs(x).sum(axis=-1).reshape(-1).tolist() for x in results]
        print(json.dumps([seconds, sketch]), flush=True)


@contextlib.contextmanager
def worker(python: str, library: str) -> Iterator[subprocess.Popen[str]]:
    command = [python, "-m", "perf.linalg", "--serve", library]
    pipe, root = subprocess.PIPE, Path(__file__).parents[1]
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, cwd=root) as process:
        yield process


def ask(library: str, process: subprocess.Popen[str], request: str) -> tuple[float, Any]:
    assert process.stdin is not None and process.stdout is not None
    print(request, file=process.stdin, flush=True)
    reply = process.stdout.readline()
    if not reply:
        sys.exit(f"{library} failed on {request}; is it installed for --peers-python?")
    seconds, sketch = json.loads(reply)
    return seconds, sketch


def measure(workers: dict[str, Any], request: str, rounds: int, pause: float) -> dict[str, float]:
    times: dict[str, list[float]] = {library: [] for library in workers}
    expected = None
    for _ in range(rounds):
        for library, process in workers.items():
            time.sleep(pause)
            seconds, sketch = ask(library, process, request)
            times[library].append(seconds)
            expected = expected or sketch
            for got, first in zip(sketch, expected, strict=True):
                if not np.allclose(got, first, rtol=1e-6, atol=0):
                    sys.exit(f"{library} and {OURS[0]} disagree on {request}")
    return {library: min(seconds) for library, seconds in times.items()}


def main() -> None:
    names = [function + suffix for function in FUNCTIONS for suffix in ("", "-grad")]
    parser = argparse.ArgumentParser(prog="python -m perf.linalg", description=__doc__)
    parser.add_argument("--peers-python", default=sys.executable, help="one that has the peers")
    parser.add_argument("--peers", nargs="+", default=["jax", "torch"], choices=sorted(LIBRARIES))
    parser.add_argument("--only", nargs="+", default=names, choices=names)
    parser.add_argument("--sizes", nargs="+", type=int, default=[8, 64, 512])
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--pause", type=float, default=PAUSE_SECONDS, help="seconds between turns")
    parser.add_argument("--serve", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.serve:
        return serve(options.serve)
    if options.rounds < 1 or min(options.sizes) < 1 or options.pause < 0:
        parser.error("--rounds and --sizes must be positive, and --pause not negative")

    pythons = dict.fromkeys(OURS, sys.executable) | dict.fromkeys(
        options.peers, options.peers_python
    )
    ratios: dict[int, list[float]] = {n: [] for n in options.sizes}
    with contextlib.ExitStack() as stack:
        workers = {name: stack.enter_context(worker(path, name)) for name, path in pythons.items()}
        print(LEGEND + "\n\n" + f"{'':12}{'n':>4}", *(f"{name:>14}" for name in workers), "  ratio")
        for n in options.sizes:
            for name in options.only:
                row = measure(workers, f"{name} {n}", options.rounds, options.pause)
                ratios[n].append(min(row[peer] for peer in options.peers) / row[OURS[0]])
                cells = (f"{seconds * 1e6:14.1f}" for seconds in row.values())
                print(f"{name:12}{n:4}", *cells, f"{ratios[n][-1]:7.2f}", flush=True)
    for n, found in ratios.items():
        print(f"geometric mean at n = {n}: {statistics.geometric_mean(found):.2f}")
    print(f"geometric mean of all: {statistics.geometric_mean(leaves(list(ratios.values()))):.2f}")


if __name__ == "__main__":
    main()
