"""Runs one workload with one library, and then times it once for each line of its input."""

import json
import os
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

from perf.results import sketch
from perf.workloads import LIBRARIES, WORKLOADS, Inputs, Size, leaves, map_leaves

# Calls are queued back to back for about this long, so that one wait's latency does not count.
BURST_SECONDS = 0.01
MOST_CALLS = 50
BURSTS = 7
ROUND_SECONDS = 0.5


def median_seconds(burst: Callable[[int], float]) -> float:
    """`burst` makes so many calls, waits, and gives the time of one."""
    # This also wakes the GPU, which has idled while others were timed.
    calls = max(1, min(MOST_CALLS, round(BURST_SECONDS / burst(2))))
    burst(calls)
    times = [burst(calls)]
    while len(times) < BURSTS and sum(times) * calls < ROUND_SECONDS:
        times.append(burst(calls))
    return statistics.median(times)


def serve(name: str, device: str, workload: str, size: str, reply: Callable[[Any], None]) -> None:
    library = LIBRARIES[name](device)
    function, arrays = WORKLOADS[workload].build(library, Inputs(Size[size], seed=1))
    compiled = library.compile(function)
    # Calls take turns at two sets of buffers, so that nothing can count on the same addresses.
    arguments = [map_leaves(library.from_numpy, arrays) for _ in range(2)]
    input_bytes = sum(array.nbytes for array in leaves(arrays))
    del arrays

    def burst(calls: int) -> float:
        start = time.perf_counter()
        for i in range(calls - 1):
            compiled(*arguments[i % 2])
        library.finish(compiled(*arguments[(calls - 1) % 2]))
        return (time.perf_counter() - start) / calls

    first_seconds = burst(1)
    burst(3)
    results = [library.to_numpy(result) for result in leaves(compiled(*arguments[1]))]
    prepared = {
        "first_seconds": first_seconds,
        "bytes": input_bytes + sum(result.nbytes for result in results),
        "results": [sketch(result) for result in results],
    }
    del results
    reply(prepared)
    for _ in sys.stdin:
        reply({"seconds": median_seconds(burst)})


def main() -> None:
    # What the libraries print must not mix with the replies.
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)

    def reply(message: Any) -> None:
        print(json.dumps(message), file=replies, flush=True)

    name, device, workload, size = sys.argv[1:]
    try:
        serve(name, device, workload, size, reply)
    except Exception as error:
        reply({"error": f"{type(error).__name__}: {error}".splitlines()[0][:300]})
        raise


if __name__ == "__main__":
    main()
