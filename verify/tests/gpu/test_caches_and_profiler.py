"""The caches and the profiler, for what runs on a GPU."""

import os
import subprocess
import sys

import tenfold as tn

FIRST_CALLS = """
import tenfold as tn
x = tn.asarray([1.0, 2.0], device="cuda")
assert tn.jit(lambda x: x * x + 1)(x + x).tolist() == [5, 17]
counts = tn.disk_cache_statistics()
print(counts.hits, counts.misses, "libnvrtc" in open("/proc/self/maps").read())
"""


def test_a_second_process_finds_its_kernels_on_disk_and_never_loads_nvrtc(tmp_path):
    def run():
        environment = os.environ | {"TENFOLD_CACHE_DIR": str(tmp_path)}
        return subprocess.check_output([sys.executable, "-c", FIRST_CALLS], env=environment).split()

    assert run() == [b"0", b"2", b"True"]
    assert run() == [b"2", b"0", b"False"]


def test_its_caches_are_counted_and_cleared(gpu):
    x = tn.asarray([1.0, 2.0], device=gpu)
    assert (x + x).tolist() == [2, 4]
    tn.synchronize()
    for cache in "kernels", "kernel_sources", "gpu_buffers":
        before = tn.cache_statistics(cache).bytes
        assert before > 0
        tn.clear_cache(cache)
        # The pool keeps the blocks in which something is alive.
        assert tn.cache_statistics(cache).bytes <= (before if cache == "gpu_buffers" else 0)
    assert (x + x).tolist() == [2, 4]


def test_the_profiler_names_the_device_and_counts_transfers(gpu):
    f, x = tn.jit(lambda x: x * x + 1), tn.asarray([1.0, 2.0])
    f(x.to(gpu) + x.to(gpu))
    with tn.Profiler() as profiler:
        y = x.to(gpu)
        assert f(y + y).tolist() == [5, 17]
    rows = {row.name: (row.device, row.flops) for row in profiler.rows()}
    assert rows["to_device"] == (gpu, 0)
    assert rows["add"] == (gpu, 2)
    assert rows["fusion_0 multiply+add"] == (gpu, 4)
