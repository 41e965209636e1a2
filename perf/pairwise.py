"""Times eager einsum on random pairs beside NumPy and PyTorch, and checks that all agree.

Each library goes through all the cases in a process of its own, several times over.
"""

import argparse
import importlib
import json
import math
import random
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

MOST_ELEMENTS = 2**23
BURST_SECONDS = 0.002
# NumPy's own loops, which it uses unless it is told to optimise, are hopeless past this.
MOST_FLOPS_FOR_LOOPS = 1e6


@dataclass(frozen=True)
class Pair:
    terms: tuple[str, str, str]
    """Those of the operands and of the result."""
    extents: dict[str, int]
    dtype: str

    @property
    def equation(self) -> str:
        return "{},{}->{}".format(*self.terms)

    @property
    def shapes(self) -> list[list[int]]:
        return [[self.extents[label] for label in term] for term in self.terms]

    @property
    def flops(self) -> int:
        return 2 * math.prod(self.extents.values())

    def __str__(self) -> str:
        return f"{self.equation} {self.shapes[0]} {self.shapes[1]} {self.dtype}"


def draw(dice: random.Random) -> Pair:
    """It has 2 to 12 labels in any order, and 10 to 10⁸ flops. Half have batch labels."""
    while True:
        labels = "abcdefghijkl"[: dice.randint(2, 12)]
        roles = ["02", "12", "01", "012"][: dice.choice([3, 4])]
        places = {label: dice.choice(roles) for label in labels}
        shares = [dice.expovariate(1) for _ in labels]
        digits = dice.uniform(1, 8) / sum(shares)
        extents = {
            c: max(2, round(10 ** (x * digits))) for c, x in zip(labels, shares, strict=True)
        }
        lhs, rhs, result = ([c for c in labels if side in places[c]] for side in "012")
        terms = ["".join(dice.sample(term, len(term))) for term in (lhs, rhs, result)]
        dtype = dice.choice(["float64", "float64", "float32", "complex128"])
        pair = Pair((terms[0], terms[1], terms[2]), extents, dtype)
        if (
            lhs
            and rhs
            and 10 <= pair.flops <= 1e8
            and max(map(math.prod, pair.shapes)) <= MOST_ELEMENTS
        ):
            return pair


def pairs(count: int, seed: int) -> list[Pair]:
    dice = random.Random(seed)
    return [draw(dice) for _ in range(count)]


def best_seconds(call: Callable[[], Any]) -> float:
    def burst(calls: int) -> float:
        start = time.perf_counter()
        for _ in range(calls):
            call()
        return (time.perf_counter() - start) / calls

    calls = max(1, round(BURST_SECONDS / min(burst(1), burst(1))))
    return min(burst(calls) for _ in range(3))


def measure(name: str, pair: Pair) -> tuple[float, float]:
    """The time, and a weighted sum of the result."""
    library, rng = importlib.import_module(name), np.random.default_rng(0)
    operands = [library.asarray(rng.random(shape).astype(pair.dtype)) for shape in pair.shapes[:2]]
    calls = [partial(library.einsum, pair.equation, *operands)]
    if name == "numpy":
        calls = [partial(calls[0], optimize=True), *calls[: pair.flops <= MOST_FLOPS_FOR_LOOPS]]
    result = np.asarray(calls[0]()).real.ravel()
    return min(map(best_seconds, calls)), float(np.sum(result * (np.arange(result.size) % 7 + 1)))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m perf.pairwise", description=__doc__)
    parser.add_argument("--peers-python", default=sys.executable, help="one that has PyTorch")
    parser.add_argument("--count", type=int, default=300)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--worst", type=int, default=10, help="how many cases to list")
    parser.add_argument("--serve", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.count < 1 or options.rounds < 1:
        parser.error("--count and --rounds must be positive")
    cases = pairs(options.count, options.seed)
    if options.serve:
        return print(json.dumps([measure(options.serve, pair) for pair in cases]))

    def run(python: str, name: str) -> Any:
        command = [
            python,
            "-m",
            "perf.pairwise",
            f"--serve={name}",
            f"--count={options.count}",
            f"--seed={options.seed}",
        ]
        return json.loads(subprocess.check_output(command, cwd=Path(__file__).parents[1]))

    pythons = {
        "tenfold": sys.executable,
        "numpy": options.peers_python,
        "torch": options.peers_python,
    }
    found = np.array(
        [[run(path, name) for name, path in pythons.items()] for _ in range(options.rounds)]
    )
    seconds, sums = found[..., 0].min(axis=0), found[0, ..., 1]
    for index in np.flatnonzero(~np.isclose(sums, sums[0], rtol=1e-3, atol=0).all(axis=0)):
        sys.exit(f"the libraries disagree on {cases[index]}")
    ratios = seconds[1:].min(axis=0) / seconds[0]
    print("Microseconds for", ", ".join(pythons), "and the better peer's time over Tenfold's:")
    for index in np.argsort(ratios)[: options.worst]:
        print(
            *(f"{x * 1e6:9.1f}" for x in seconds[:, index]), f"{ratios[index]:6.2f} ", cases[index]
        )
    print(f"geometric mean: {statistics.geometric_mean(ratios):.2f}")
    print(f"cases under 0.7: {(ratios < 0.7).sum()}; under 1: {(ratios < 1).sum()}")


if __name__ == "__main__":
    main()
