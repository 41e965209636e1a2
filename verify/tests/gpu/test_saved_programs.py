"""Programs that are saved for CUDA."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import tenfold as tn
from verify import standin

RUN_SAVED = standin.build_folder() / "bin" / "tenfold_run_saved"
SAMPLES = Path(__file__).parents[3] / "runtime" / "tests" / "files" / "samples"


def target_of(device):
    return f"sm_{tn.device_info(device).architecture}"


def run_saved(path, *numbers):
    """The results, from a process that loads no compiler."""
    done = subprocess.run(
        [RUN_SAVED, path, *map(str, numbers)],
        env=os.environ | {"LD_DEBUG": "files"},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr[-2000:]
    assert not re.search("libtenfold_codegen|libnvrtc", done.stderr)
    return [[float(word) for word in line.split()] for line in done.stdout.splitlines()]


@pytest.mark.skipif(standin.on_real_gpu(), reason="the samples hold the stand-in's cubins")
@pytest.mark.parametrize("folder", sorted(SAMPLES.glob("*")), ids=lambda folder: folder.name)
def test_the_sample_of_each_version_runs_with_no_compiler(folder):
    total, swapped, cleared = run_saved(folder / "stand_in.tfx", 1, 3, 2)
    # The square is |x|² v vᵀ, for v = 1 to 64.
    assert total == [14**2 * sum(v * v for v in range(65)) * sum(range(65)) ** 2]
    # (x, -x), (1 - x, x), (x + 3, 1 - x), (3 - x, x + 3)
    assert swapped == [2, 0, 1]
    assert cleared == [1, 0, 2]


@pytest.mark.skipif(standin.on_real_gpu(), reason="the samples hold the stand-in's cubins")
@pytest.mark.parametrize("folder", sorted(SAMPLES.glob("*")), ids=lambda folder: folder.name)
def test_the_symbolic_sample_of_each_version_runs_at_every_size(folder, gpu):
    loaded = tn.load_executable(folder / "stand_in_symbolic.tfx")
    for n, m in (1, 1), (7, 5), (300, 16), (2, 9001), (1, 70_000):
        x = np.arange(n * m).reshape(n, m) % 11.0
        assert loaded(tn.asarray(x).to(gpu)).tolist() == (x * x.sum(1, keepdims=True)).tolist()


def test_saving_needs_no_gpu_and_a_static_program_no_compiler(gpu, tmp_path):
    program = f"""
import tenfold as tn
assert list(tn.devices()) == [tn.cpu()]
def function(x):
    square = tn.broadcast_to(x[:, None], (4, 96)).T @ (x[:, None] * tn.ones(96))
    total = tn.while_loop(lambda t: t < 1e6, lambda t: 2 * t, tn.sum(square))
    return total, x.at[tn.argmax(x)].add(1)
graph = tn.trace_graph(function, tn.Spec(tn.float64, (4,)))
tn.save_executable({str(tmp_path / "f")!r}, graph, targets=[{target_of(gpu)!r}])
"""
    hidden = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    subprocess.run([sys.executable, "-c", program], env=hidden, check=True)
    assert run_saved(tmp_path / "f", 1, 2, 4, 3) == [[30 * 96 * 96 * 4], [1, 2, 5, 3]]


def test_a_symbolic_program_serves_every_size(gpu, tmp_path):
    weights = tn.asarray([[1.0, 2.0], [3.0, 4.0]]).to(gpu)
    rows = tn.Spec(tn.float64, (tn.symbol("n"), 2), gpu)
    graph = tn.trace_graph(
        lambda x, s: tn.sum((x @ weights) * s, axis=0), rows, tn.Spec(tn.float64, ())
    )
    tn.save_executable(tmp_path / "f", graph)
    loaded = tn.load_executable(tmp_path / "f")
    assert [spec.device for spec in loaded.inputs] == [gpu, tn.cpu()]
    for n in (0, 1, 300):
        assert loaded(tn.ones((n, 2), device=gpu), 0.5).tolist() == [2 * n, 3 * n]


def test_a_symbolic_program_of_fused_kernels_needs_no_compiler(gpu, tmp_path):
    graph = tn.trace_graph(lambda x: x * tn.sum(x), tn.Spec(tn.float64, (tn.symbol("n"),)))
    tn.save_executable(tmp_path / "f", graph, targets=[target_of(gpu)])
    assert run_saved(tmp_path / "f", 1, 2) == [[3, 6]]
    assert run_saved(tmp_path / "f", *[1] * 300) == [[300] * 300]


def test_an_extension_op_for_the_cpu_runs_inside_a_saved_program(gpu, tmp_path):
    op = tn.Extension("test.cumsum", shape=lambda x: x, cpu=np.cumsum)
    graph = tn.trace_graph(lambda x: 2 * op(x + 1)[0], tn.Spec(tn.float64, (3,)))
    tn.save_executable(tmp_path / "f", graph, targets=[target_of(gpu)])
    loaded = tn.load_executable(tmp_path / "f", extensions=[op])
    assert loaded(tn.ones(3, device=gpu)).tolist() == [4, 8, 12]


def test_a_graph_brings_its_constants_back_to_the_gpu(gpu, tmp_path):
    table = tn.asarray([1.0, 2.0]).to(gpu)
    tn.save_graph(tmp_path / "g", tn.trace_graph(lambda x: x + table, table))
    result = tn.load_graph(tmp_path / "g")(table)
    assert (result.device, result.tolist()) == (gpu, [2, 4])


def test_code_for_another_device_is_refused(gpu, tmp_path):
    other = "sm_75" if target_of(gpu) != "sm_75" else "sm_80"
    graph = tn.trace_graph(lambda x: x * x + 1, tn.Spec(tn.float64, (3,)))
    tn.save_executable(tmp_path / "f", graph, targets=[other])
    with pytest.raises(tn.UnsupportedError, match=rf"\[{other}\], but cuda:0 is {target_of(gpu)}"):
        tn.load_executable(tmp_path / "f")
    with pytest.raises(tn.UnsupportedError, match="this CPU"):
        tn.load_executable(tmp_path / "f", device="cpu")
