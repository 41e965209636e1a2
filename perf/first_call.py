"""Times the first call of a jitted function in a new process, with a cold and a warm disk cache.

The call traces, plans, compiles or loads, and runs. Starting Python and making the arguments are
not counted. The workloads are at their smallest, so that running them is a small part.
"""

import argparse
import hashlib
import json
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

import tenfold as tn
from perf.workloads import WORKLOADS, Inputs, Size, leaves, map_leaves


@dataclass(frozen=True)
class FirstCall:
    seconds: float
    compiled: int
    loaded_a_compiler: bool
    digest: str


def call_here(name: str, device: str, folder: str) -> FirstCall:
    tn.set_cache_dir(folder)
    function, arrays = WORKLOADS[name].build(tn, Inputs(Size.SMALL, seed=1))
    arguments = map_leaves(lambda array: tn.asarray(np.array(array), device=device), arrays)
    tn.synchronize()
    start = time.perf_counter()
    results = tn.jit(function)(*arguments)
    tn.synchronize()
    seconds = time.perf_counter() - start
    libraries = Path("/proc/self/maps").read_text()
    elements = b"".join(np.asarray(x.to("cpu")).tobytes() for x in leaves(results))
    return FirstCall(
        seconds,
        compiled=tn.disk_cache_statistics().misses,
        loaded_a_compiler="libHalide" in libraries or "libnvrtc" in libraries,
        digest=hashlib.sha256(elements).hexdigest(),
    )


def call_in_new_process(name: str, device: str, folder: str) -> FirstCall:
    command = [sys.executable, "-m", "perf.first_call", name, "--device", device, "--in", folder]
    return FirstCall(**json.loads(subprocess.check_output(command)))


def cold_and_warm(name: str, device: str) -> tuple[FirstCall, FirstCall]:
    with tempfile.TemporaryDirectory() as folder:
        cold, warm = (call_in_new_process(name, device, folder) for _ in range(2))
    if warm.compiled or warm.loaded_a_compiler:
        sys.exit(f"{name}: the second process compiled, or loaded a compiler")
    if warm.digest != cold.digest:
        sys.exit(f"{name}: the second process got other results")
    return cold, warm


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m perf.first_call", description=__doc__)
    parser.add_argument("workloads", nargs="*", help="starts of their names, such as 'grad/'")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--rounds", type=int, default=3, help="the median of this many counts")
    parser.add_argument("--in", dest="folder", help="make one call here, with this cache")
    arguments = parser.parse_args()
    starts = tuple(arguments.workloads or [""])
    names = [name for name in WORKLOADS if name.startswith(starts)]
    if not names or arguments.rounds < 1:
        parser.error(f"it needs a round, and some of: {', '.join(WORKLOADS)}")
    if arguments.folder:
        print(json.dumps(asdict(call_here(names[0], arguments.device, arguments.folder))))
        return

    print(f"{tn.device_info(arguments.device).name}, {tn.num_threads()} threads")
    print(f"{'workload':<42}{'kernels':>8}{'cold ms':>10}{'warm ms':>10}{'ratio':>8}")
    ratios = []
    for name in names:
        pairs = [cold_and_warm(name, arguments.device) for _ in range(arguments.rounds)]
        cold, warm = (statistics.median(1e3 * pair[k].seconds for pair in pairs) for k in (0, 1))
        kernels = pairs[0][0].compiled
        print(f"{name:<42}{kernels:>8}{cold:>10.1f}{warm:>10.1f}{cold / warm:>8.1f}", flush=True)
        if kernels:
            ratios.append(cold / warm)
    if ratios:
        mean = statistics.geometric_mean(ratios)
        print(
            f"of the {len(ratios)} with kernels: geometric mean {mean:.1f}, least {min(ratios):.1f}"
        )


if __name__ == "__main__":
    main()
