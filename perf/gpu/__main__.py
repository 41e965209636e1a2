"""Times Tenfold beside JAX and torch.compile on the first GPU, and checks that they agree.

On the stand-in for a GPU it runs small sizes beside the CPU's eager ops, and gives no times.
"""

import argparse
import json
import math
import os
import re
import sys
import tempfile
import time
from dataclasses import asdict
from pathlib import Path

import tenfold as tn
from perf.gpu import table
from perf.gpu.bandwidth import copy_bandwidth
from perf.gpu.measure import ROUNDS, Contestant, measure
from perf.results import Row
from perf.workloads import LIBRARIES, WORKLOADS, Size


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m perf.gpu", description=__doc__)
    parser.add_argument("--only", default="", help="a regular expression over group/name")
    parser.add_argument("--peers", nargs="+", choices=sorted(set(LIBRARIES) - {"tenfold"}))
    parser.add_argument("--seconds", type=float, default=300, help="for the whole run")
    parser.add_argument(
        "--batch",
        type=int,
        default=max(1, min(8, len(os.sched_getaffinity(0)) // 2)),
        help="workloads that compile at once; with 1 the peers tune their kernels on a quieter GPU",
    )
    parser.add_argument(
        "--logs", type=Path, help="a folder for what workers print, and the figures"
    )
    options = parser.parse_args()
    if options.batch < 1 or not options.seconds > 0:
        parser.error("--batch and --seconds must be positive")
    try:
        options.workloads = [name for name in WORKLOADS if re.search(options.only, name)]
    except re.error as error:
        parser.error(f"--only is malformed: {error}")
    if not options.workloads:
        parser.error(f"no workload matches '{options.only}'")
    return options


def write_figures(path: Path, gpu: str, bandwidth: float, rows: dict[str, Row]) -> None:
    cells = {
        workload: {library: asdict(cell) | {"results": None} for library, cell in row.items()}
        for workload, row in rows.items()
    }
    path.write_text(json.dumps({"gpu": gpu, "bandwidth": bandwidth, "workloads": cells}, indent=1))


def run(options: argparse.Namespace, gpu: str, logs: Path) -> bool:
    deadline = time.monotonic() + options.seconds
    if "Stand-in" in gpu:
        print(f"{gpu}. This is no GPU: the sizes are small, and no time is shown.")
        # Its speed means nothing, but its calls are checked.
        copy_bandwidth(1 << 12)
        size, rounds, bandwidth = Size.SMALL, 1, None
        peers = [Contestant(name, "cpu") for name in options.peers or ["tenfold-eager"]]
        peer = "a peer on the CPU" if options.peers else "its own eager ops on the CPU"
    else:
        print(gpu)
        size, rounds, bandwidth = Size.LARGE, ROUNDS, copy_bandwidth(1 << 30)
        peers = [Contestant(name, "cuda") for name in options.peers or ["jax", "torch-compile"]]
        peer = "a peer"
    contestants = [Contestant("tenfold", "cuda"), *peers]
    libraries = [contestant.library for contestant in contestants]
    print(table.heading(libraries, bandwidth), flush=True)

    rows: dict[str, Row] = {}
    batches = math.ceil(len(options.workloads) / options.batch)
    try:
        for number in range(batches):
            # Dealt out like cards, so that each batch has some of those that are slow to compile.
            workloads = options.workloads[number::batches]
            seconds = max(0.0, deadline - time.monotonic()) / (batches - number)
            rows |= measure(workloads, contestants, size, rounds=rounds, seconds=seconds, logs=logs)
    except KeyboardInterrupt:
        print(f"Interrupted after {len(rows)} of {len(options.workloads)} workloads.")
    rows = {workload: rows[workload] for workload in options.workloads if workload in rows}
    for workload, row in rows.items():
        print(table.body(workload, row, libraries, bandwidth))
    print(table.footing(rows, bandwidth, peer))
    if bandwidth is not None:
        write_figures(logs / "figures.json", gpu, bandwidth, rows)
    return len(rows) == len(options.workloads) and all(map(table.passed, rows.values()))


def main() -> int:
    options = parse()
    try:
        gpu = tn.device_info("cuda").name
    except tn.DeviceError as error:
        print(error, file=sys.stderr)
        return 1
    with tempfile.TemporaryDirectory() as scratch:
        logs = options.logs or Path(scratch)
        logs.mkdir(parents=True, exist_ok=True)
        return 0 if run(options, gpu, logs) else 1


if __name__ == "__main__":
    sys.exit(main())
