"""Python saves a program, and Python or a C++ binary with only the runtime runs it."""

import os
import platform
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import tenfold as tn

RUN_SAVED = Path(tn.__file__).parents[2] / "bin" / "tenfold_run_saved"
VECTOR = tn.Spec(tn.float64, (tn.symbol("n"),))

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="names x86-64's targets")


def cubes(x):
    return tn.sum(x * x * x)


def run_saved(path, *numbers, **environment):
    """With no linker on its PATH, and no folder to write to."""
    absent = str(path) + ".absent"
    nothing = {"PATH": absent, "TMPDIR": absent, "HOME": absent}
    command = [RUN_SAVED, path, *map(str, numbers)]
    return subprocess.run(
        command, env=nothing | environment, capture_output=True, text=True, check=False
    )


@pytest.fixture(scope="module")
def for_every_cpu(tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "cubes.tfx"
    tn.save_executable(path, tn.compile(tn.value_and_grad(cubes), VECTOR))
    return path


def test_the_binary_links_no_compiler():
    listed = subprocess.run(["ldd", RUN_SAVED], capture_output=True, text=True, check=True).stdout
    assert re.findall(r"^\s*(libtenfold\w+)", listed, re.MULTILINE) == ["libtenfold_runtime"]
    assert not re.search(r"^\s*\S*lib\w*(halide|llvm|python)", listed, re.IGNORECASE | re.MULTILINE)


@pytest.mark.parametrize("cpu", ["baseline", "avx2", "avx512"])
def test_cpp_runs_what_python_saved_and_loads_no_compiler(for_every_cpu, cpu):
    done = run_saved(for_every_cpu, 1, 2, 3, TENFOLD_CPU=cpu, LD_DEBUG="files")
    assert (done.returncode, done.stdout.split()) == (0, ["36", "3", "12", "27"])
    assert "/proc/self/fd/" in done.stderr
    assert not re.search("libHalide|libtenfold_(halide|codegen)|libLLVM", done.stderr)
    assert os.fsencode(RUN_SAVED.parents[1]) not in for_every_cpu.read_bytes()


@pytest.mark.parametrize(
    ("target", "widest"), [("baseline", "xmm"), ("avx2", "ymm"), ("avx512", "zmm")]
)
def test_each_target_has_its_own_vectors_and_none_wider(target, widest, tmp_path):
    graph = tn.trace_graph(lambda x: (x // 3) * tn.exp(x) + x, tn.Spec(tn.float32, (1000,)))
    tn.save_executable(tmp_path / "f", graph, targets=[target])
    contents = (tmp_path / "f").read_bytes()
    (tmp_path / "kernel.so").write_bytes(contents[contents.index(b"\x7fELF") :])
    command = ["objdump", "-d", "--no-show-raw-insn", tmp_path / "kernel.so"]
    code = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert max(re.findall(r"%([xyz]mm)", code)) == widest
    if target != "avx512":
        assert not re.search(r"%k\d|mm(1[6-9]|[23]\d)", code)
    if target == "baseline":
        # AVX's mnemonics start with a v, and SSE4.1 has the one that rounds.
        assert not re.search(r":\t(v|round)", code)


def test_threads_run_a_loaded_executable_on_their_own_buffers(for_every_cpu):
    loaded = tn.load_executable(for_every_cpu)

    def call(n):
        x, value, gradient = np.arange(float(n)), np.empty(()), np.empty(n)
        loaded.run([x], [value, gradient], tn.Workspace(loaded, {"n": n}))
        return value == (n * (n - 1) // 2) ** 2 and (gradient == 3 * x * x).all()

    with ThreadPoolExecutor(4) as threads:
        assert all(threads.map(call, range(40)))


def test_an_empty_argument_runs_with_no_generated_kernel(for_every_cpu):
    value, gradient = tn.load_executable(for_every_cpu)(tn.zeros(0))
    assert (float(value), gradient.shape) == (0, (0,))


def test_code_that_the_cpu_may_not_run_is_refused(tmp_path):
    tn.save_executable(tmp_path / "f", tn.trace_graph(cubes, VECTOR), targets=["avx512", "avx2"])
    done = run_saved(tmp_path / "f", 1, TENFOLD_CPU="baseline", LD_DEBUG="files")
    assert done.returncode == 1
    assert "code for [avx512, avx2], but this CPU runs at most baseline with TENFOLD" in done.stderr
    assert "/proc/self/fd/" not in done.stderr


def test_the_target_of_this_cpu_gives_the_bits_of_the_original(tmp_path):
    weights = tn.asarray(np.random.default_rng(0).normal(size=(40, 40)))

    def loss(layer, x):
        step = lambda h, _: (tn.tanh(h @ weights + layer["bias"]), None)  # noqa: E731
        return tn.mean(tn.logsumexp(tn.scan(step, x, length=3)[0], axis=1))

    layer, x = {"bias": tn.linspace(0, 1, 40)}, tn.reshape(tn.linspace(-1, 1, 1200), (30, 40))
    original = tn.compile(tn.value_and_grad(loss), layer, x)
    flags = Path("/proc/cpuinfo").read_text().split()
    best = "avx512" if "avx512vl" in flags else "avx2" if "avx2" in flags else "baseline"
    tn.save_executable(tmp_path / "f", original, targets=[os.environ.get("TENFOLD_CPU") or best])
    loaded = tn.load_executable((tmp_path / "f").read_bytes())
    assert (loaded.inputs, loaded.outputs) == (original.inputs, original.outputs)
    as_lists = [tn.tree_map(lambda y: y.tolist(), f(layer, x)) for f in (loaded, original)]
    assert as_lists[0] == as_lists[1]


def test_constraints_and_donation_are_kept(tmp_path):
    other = tn.Spec(tn.float64, (tn.symbol("m"),))
    graph = tn.trace_graph(lambda x, y: x - y, VECTOR, other, donate_argnums=1)
    tn.save_executable(tmp_path / "f", graph, targets=["baseline"])
    loaded = tn.load_executable(tmp_path / "f")
    assert list(loaded.donated) == [1]
    assert loaded(tn.ones(2), tn.asarray([3.0, 4.0])).tolist() == [-2, -3]
    with pytest.raises(tn.ShapeError, match="subtract"):
        loaded(tn.ones(2), tn.ones(3))


def test_a_function_traced_for_a_gpu_runs_on_a_cpu_target(tmp_path):
    graph = tn.trace_graph(cubes, tn.Spec(tn.float64, (3,), tn.cuda(0)))
    tn.save_executable(tmp_path / "f", graph, targets=["baseline"])
    assert run_saved(tmp_path / "f", 1, 2, 3).stdout.split() == ["36"]


def test_a_loaded_executable_has_no_graph(for_every_cpu, tmp_path):
    loaded = tn.load_executable(for_every_cpu)
    with pytest.raises(tn.UnsupportedError, match="no graph"):
        tn.grad(lambda x: loaded(x)[0])(tn.ones(2))
    with pytest.raises(tn.UnsupportedError, match="loaded from a file"):
        tn.save_executable(tmp_path / "f", loaded)


@pytest.mark.parametrize("targets", [["sse2"], ["sm_"], ["sm_90a"], ["avx2", "avx2"]])
def test_a_bad_target_leaves_the_old_file(targets, tmp_path):
    (tmp_path / "f").write_text("old")
    with pytest.raises(tn.ArgumentError, match=targets[0]):
        tn.save_executable(tmp_path / "f", tn.trace_graph(cubes, VECTOR), targets=targets)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_saving_with_no_linker_says_so(run_program, tmp_path):
    printed = run_program(f"""
        import os
        os.environ["PATH"] = ""
        graph = tn.trace_graph(lambda x: x * {os.getpid()}.5 + x, tn.Spec(tn.float64, (64,)))
        try:
            tn.save_executable({str(tmp_path / "f")!r}, graph, targets=["baseline"])
        except tn.UnsupportedError as error:
            print(error)
    """)
    assert "`ld`" in printed
    assert list(tmp_path.iterdir()) == []
