"""Compares the time and the memory of each gradient with those of a job ten times as large."""

import argparse
import math
import timeit
from dataclasses import dataclass
from functools import partial
from typing import Any

import tenfold as tn
from perf.workloads import WORKLOADS, Inputs, Size, map_leaves
from perf.workloads.workload import Workload


class Stretched(Inputs):
    """The medium size, with its first extent multiplied."""

    def __init__(self, factor: float) -> None:
        super().__init__(Size.MEDIUM, seed=1)
        self.factor = factor

    def choose(self, small: Any, medium: Any, large: Any) -> Any:
        if isinstance(medium, tuple):
            return (round(medium[0] * self.factor), *medium[1:])
        return round(medium * self.factor)


@dataclass(frozen=True)
class Cost:
    flops: float
    seconds: float
    peak_bytes: int


def cost(workload: Workload, factor: float) -> Cost:
    function, arrays = workload.build(tn, Stretched(factor))
    arguments = map_leaves(tn.asarray, arrays)
    compiled = tn.jit(function)
    plan = tn.explain(compiled, *arguments)
    seconds = min(timeit.repeat(partial(compiled, *arguments), number=1, repeat=10))
    return Cost(plan.flops, seconds, plan.peak_bytes)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m perf.growth", description=__doc__)
    parser.add_argument("--start", type=float, default=1, help="the smaller job, in medium ones")
    start = parser.parse_args().start
    print(f"{'The larger over the smaller':32}{'flops':>8}{'time':>8}{'memory':>8}")
    for name, workload in WORKLOADS.items():
        if workload.group != "grad":
            continue
        small, large = cost(workload, 1), cost(workload, 1.5)
        # The work goes as a whole power of the extent.
        power = max(1, round(math.log(large.flops / small.flops, 1.5)))
        small, large = (cost(workload, work ** (1 / power)) for work in (start, 10 * start))
        print(
            f"{name:32}{large.flops / small.flops:8.1f}{large.seconds / small.seconds:8.1f}"
            f"{large.peak_bytes / small.peak_bytes:8.1f}",
            flush=True,
        )


if __name__ == "__main__":
    main()
