"""Times kernels with symbolic sizes against those compiled for one shape, on the first GPU.

It fails if their results differ, or if a new shape compiles anything. On the stand-in for a GPU it
runs small sizes, and gives no times.
"""

import argparse
import re
import statistics
import sys
import time
from functools import partial

import tenfold as tn
from perf.dynamic_shapes import CASES, FIRST_SHAPE, Function
from perf.gpu.worker import median_seconds

# Each is several times an H100's cache.
SHAPES = ((8192, 8192), (8191, 4099), (1 << 20, 48), (48, 1 << 20))
SMALL_SHAPES = ((16, 16), (15, 67))
# Of the largest element. The two add their terms in different orders.
TOLERANCE = 1e-4


def sample(shape: tuple[int, int]) -> tn.Tensor:
    places = tn.arange(shape[0] * shape[1], dtype=tn.float64, device="cuda")
    return tn.reshape(tn.astype(tn.sin(places), tn.float32), shape)


def burst(function: Function, x: tn.Tensor, calls: int) -> float:
    start = time.perf_counter()
    for _ in range(calls):
        function(x)
    tn.synchronize()
    return (time.perf_counter() - start) / calls


def fault_of(static: Function, dynamic: Function, x: tn.Tensor) -> str:
    before = tn.cache_statistics("kernels").misses
    got = dynamic(x)
    if tn.cache_statistics("kernels").misses > before:
        return "COMPILED AGAIN"
    wanted = static(x)
    agrees = tn.max(tn.abs(got - wanted)) <= TOLERANCE * tn.max(tn.abs(wanted))
    return "" if got.shape == wanted.shape and agrees else "RESULTS DIFFER"


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m perf.gpu.dynamic", description=__doc__)
    parser.add_argument("--only", default="", type=re.compile, help="picks cases by their names")
    options = parser.parse_args()
    try:
        is_timed = "Stand-in" not in tn.device_info("cuda").name
    except tn.DeviceError as error:
        print(error, file=sys.stderr)
        return 1
    if is_timed:
        print(f"{'case':<14}{'shape':>16}{'static µs':>12}{'dynamic µs':>12}{'ratio':>8}")
    faults, ratios = [], []
    for name in filter(options.only.search, CASES):
        static, dynamic = tn.jit(CASES[name]), tn.jit(CASES[name], dynamic=True)
        dynamic(sample(FIRST_SHAPE))
        for shape in SHAPES if is_timed else SMALL_SHAPES:
            x = sample(shape)
            faults.append(fault_of(static, dynamic, x))
            figures = ""
            if is_timed:
                fixed, symbolic = (
                    1e6 * median_seconds(partial(burst, f, x)) for f in (static, dynamic)
                )
                ratios.append(symbolic / fixed)
                figures = f"{fixed:>12.0f}{symbolic:>12.0f}{ratios[-1]:>8.2f}"
            print(f"{name:<14}{shape!s:>16}{figures}  {faults[-1]}".rstrip(), flush=True)
    if ratios:
        print(f"geometric mean {statistics.geometric_mean(ratios):.2f}, worst {max(ratios):.2f}")
    print(f"Dynamic kernels agree with static ones on {faults.count('')} of {len(faults)}.")
    return int(any(faults))


if __name__ == "__main__":
    sys.exit(main())
