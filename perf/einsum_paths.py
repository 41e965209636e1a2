"""Compares the orders that Tenfold finds with those published in files of tensor networks.

The operands are shuffled first, and opt_einsum counts the flops of both orders.
"""

import argparse
import json
import random
import statistics
import time
from pathlib import Path
from typing import Any

import opt_einsum

import tenfold as tn


def flops_of(equation: str, shapes: list[Any], path: list[Any]) -> float:
    steps = [tuple(step) for step in path]
    _, info = opt_einsum.contract_path(equation, *shapes, shapes=True, optimize=steps)
    return float(info.opt_cost)


def shuffled(equation: str, shapes: list[Any], seed: int) -> tuple[str, list[Any]]:
    inputs, arrow, output = equation.partition("->")
    operands = list(zip(inputs.split(","), shapes, strict=True))
    random.Random(seed).shuffle(operands)
    return ",".join(term for term, _ in operands) + arrow + output, [shape for _, shape in operands]


def search(instance: dict[str, Any], seed: int, **limits: Any) -> tuple[float, float]:
    """The flops over those of the cheapest published path, and the seconds of search."""
    equation, shapes = instance["format_string"], instance["shapes"]
    published = min(flops_of(equation, shapes, each["path"]) for each in instance["paths"].values())
    equation, shapes = shuffled(equation, shapes, seed)
    start = time.perf_counter()
    plan = tn.einsum_path(equation, *shapes, seed=seed, **limits)
    seconds = time.perf_counter() - start
    return flops_of(equation, shapes, plan.path) / published, seconds


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m perf.einsum_paths", description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help="in the tenferro benchmarks' format")
    parser.add_argument("--seconds", type=float, default=10, help="the long search's time limit")
    parser.add_argument("--seed", type=int, default=0, help="of the shuffle and the search")
    options = parser.parse_args()
    print("| Network | Default search, ms | Its flops | The long search's |")
    print("| --- | ---: | ---: | ---: |")
    ratios = []
    for file in options.files:
        instance = json.loads(file.read_text(encoding="utf-8"))
        quick, seconds = search(instance, options.seed)
        long, _ = search(instance, options.seed, time_limit=options.seconds)
        ratios.append((quick, long))
        print(f"| `{file.stem}` | {seconds * 1e3:.0f} | {quick:.3f} | {long:.3f} |", flush=True)
    means = (f"{statistics.geometric_mean(column):.3f}" for column in zip(*ratios, strict=True))
    print("| Geometric mean | |", " | ".join(means), "|")


if __name__ == "__main__":
    main()
