"""What the real NVRTC and nvcc make of the benchmarks' kernels at full size. No GPU is needed."""

import functools

import pytest

import tenfold as tn
from perf.workloads import WORKLOADS, Inputs, Size, map_leaves
from verify import toolkit
from verify.tests.real_compilers import built

FUSED = [name for name in WORKLOADS if WORKLOADS[name].group == "fusion"]

# It reads one array along two different axes, through a tile that is filled an element at a time.
TRANSPOSING = "fusion/symmetrise_f64"
# No length of row aligns all of its slices, so with symbolic sizes it takes single elements.
SHIFTED = "fusion/heat_stencil_f64"


@functools.cache
def sources(name, dynamic=False):
    function, arrays = WORKLOADS[name].build(tn, Inputs(Size.LARGE, seed=None))
    arguments = map_leaves(lambda array: tn.asarray(array, copy=False), arrays)
    kernels = tn.explain(tn.jit(function, dynamic=dynamic), *arguments, device="cuda").kernels
    return list(dict.fromkeys(kernel.source for kernel in kernels if "__global__" in kernel.source))


@pytest.mark.parametrize("name", [name for name in FUSED if name != TRANSPOSING])
def test_a_fused_workload_loads_and_stores_16_bytes_at_a_time(name):
    widths = {(report.widest("ld"), report.widest("st")) for report in built(sources(name))}
    assert widths == {(16, 16)}


@pytest.mark.parametrize("group", sorted({workload.group for workload in WORKLOADS.values()}))
def test_no_kernel_spills_registers(group):
    every = [s for name in WORKLOADS if WORKLOADS[name].group == group for s in sources(name)]
    assert {report.spilled_bytes for report in built(every)} == {0}


@pytest.mark.parametrize("name", FUSED)
def test_symbolic_sizes_keep_the_packs_and_bring_no_spills_or_divisions(name):
    reports = built(sources(name, dynamic=True), architectures=["sm_90"])
    assert reports
    for report in reports:
        assert (report.spilled_bytes, report.integer_divisions) == (0, 0)
        assert name in (TRANSPOSING, SHIFTED) or (report.widest("ld"), report.widest("st")) == (
            16,
            16,
        )


def test_nvcc_builds_the_sources_that_explain_shows_with_no_warning():
    reports = built([source for name in FUSED for source in sources(name)], compiler="nvcc")
    assert len(reports) >= 2 * len(FUSED)
    assert [report.log for report in reports if "warning" in report.log] == []


def test_narrow_loads_spills_and_errors_would_be_seen():
    # A block of 1024 threads has 64 registers for each, and this keeps 128 values alive.
    crowded = """
        extern "C" __global__ void __launch_bounds__(1024) crowded(volatile float* x, float* y) {
          float kept[128];
        #pragma unroll
          for (int i = 0; i < 128; ++i) kept[i] = x[i];
        #pragma unroll
          for (int i = 0; i < 128; ++i) x[i] = kept[127 - i];
          y[0] = y[1000 / threadIdx.x];
        }"""
    for report in built([crowded]):
        assert report.spilled_bytes > 0
        assert report.widest("ld") == 4
        assert report.integer_divisions == 1
    # g++ takes this under the stand-in, but NVRTC has no host functions.
    (report,) = toolkit.build([toolkit.Job("int on_the_host() { return 0; }", "sm_80")])
    assert not report.succeeded
