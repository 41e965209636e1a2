"""Runs workloads with one library, and answers a JSON request on each line of its input."""

import json
import os
import statistics
import sys
import time
from pathlib import Path
from typing import Any

from perf.peers.cases import all_cases
from perf.results import sketch
from perf.workloads import LIBRARIES, Inputs, Size, leaves, map_leaves

ROUND_SECONDS = 0.2


class Server:
    def __init__(self, library: str, networks: Path | None) -> None:
        self.name, self.cases = library, all_cases(networks)
        self.library = LIBRARIES[library]("cpu")

    def call(self, turn: int) -> tuple[float, Any]:
        start = time.perf_counter()
        result = self.compiled(*self.arguments[turn % 2])
        self.library.finish(result)
        return time.perf_counter() - start, result

    def prepare(self, workload: str) -> dict[str, Any]:
        """Calls take turns at two sets of inputs."""
        build = self.cases[workload].build
        built = [build(self.library, Inputs(Size.MEDIUM, seed)) for seed in (1, 2)]
        self.arguments = [map_leaves(self.library.from_numpy, arrays) for _, arrays in built]
        if self.name == "torch-compile":
            # It gives up on a function that it has compiled eight times, and `grad` is one.
            self.library.compiler.reset()
        self.compiled = self.library.compile(built[0][0])
        first_seconds = self.call(0)[0]
        results = [self.library.to_numpy(x) for x in leaves(self.call(1)[1])]
        return {
            "first_seconds": first_seconds,
            "bytes": sum(x.nbytes for x in [*leaves(built[0][1]), *results]),
            "results": [sketch(x) for x in results],
        }

    def describe(self) -> dict[str, Any]:
        """What the compiler says that a call takes, beyond its arguments."""
        if self.name == "tenfold":
            plan = self.library.explain(self.compiled, *self.arguments[0])
            return {"peak_bytes": plan.peak_bytes, "flops": plan.flops}
        if self.name == "jax":
            plan = self.compiled.lower(*self.arguments[0]).compile().memory_analysis()  # type: ignore[attr-defined]
            return {"peak_bytes": plan.temp_size_in_bytes + plan.output_size_in_bytes}
        return {}

    def time(self) -> dict[str, Any]:
        times = [self.call(0)[0], self.call(1)[0]]
        total = sum(times)
        while total < ROUND_SECONDS:
            times.append(self.call(len(times))[0])
            total += times[-1]
        return {"seconds": statistics.median(times)}

    def version(self) -> dict[str, Any]:
        package = sys.modules[self.library.module.__name__.partition(".")[0]]
        return {"version": package.__version__}


def main() -> None:
    # What the libraries print must not mix with the replies.
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    server = Server(sys.argv[1], Path(sys.argv[2]) if len(sys.argv) > 2 else None)
    for line in sys.stdin:
        method, *arguments = json.loads(line)
        try:
            reply = getattr(server, method)(*arguments)
        except Exception as error:
            reply = {"error": f"{type(error).__name__}: {error}".splitlines()[0][:300]}
        print(json.dumps(reply), file=replies, flush=True)


if __name__ == "__main__":
    main()
