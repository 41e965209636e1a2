"""An installed prefix and a wheel work wherever they are put, with no help from the checkout."""

import math
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import tenfold as tn

ROOT = Path(__file__).parents[2]
BUILD = ROOT / "build"
BUNDLED = ["libHalide", "libscipy_openblas", "libsleef", "libtenfold_halide", "libtenfold_runtime"]


def run(*command, **environment):
    inherited = {k: v for k, v in os.environ.items() if k not in ("PYTHONPATH", "LD_LIBRARY_PATH")}
    done = subprocess.run(
        command, env=inherited | environment, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def check_self_contained(home, *command, **environment):
    """The command prints 10000, with the libraries in `home`, which name no other folder."""
    done = run(*command, LD_DEBUG="libs", **environment)
    assert done.stdout == "10000\n"
    loaded = [Path(name).resolve() for name in re.findall(r"calling init: (.+)", done.stderr)]
    for name in BUNDLED:
        [library] = {path for path in loaded if path.name.startswith(name + ".so")}
        assert library.is_relative_to(home)
    for library in home.rglob("*.so*"):
        for paths in re.findall(
            r"path: \[(.*)\]", run("readelf", "-d", library, LC_ALL="C").stdout
        ):
            assert all(path.startswith("$ORIGIN") for path in paths.split(":")), library
    assert {"Halide.txt", "OpenBLAS.txt"} <= {path.name for path in home.rglob("licences/*")}


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    home = tmp_path_factory.mktemp("installed")
    run("cmake", "--install", BUILD / "release", "--prefix", home / "first")
    return (home / "first").rename(home / "moved prefix").resolve()


def build_against(prefix, source, folder, **environment):
    options = ("-G", "Ninja", "-S", source, "-B", folder, f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", *options, **environment)
    run("cmake", "--build", folder)
    return folder


def test_a_moved_prefix_serves_find_package(prefix, tmp_path):
    for file in prefix.rglob("*.cmake"):
        assert not re.search(rf"(?<![\w}}]){re.escape(str(ROOT))}\b", file.read_text())
    consumer = build_against(prefix, Path(__file__).with_name("consumer"), tmp_path)
    check_self_contained(prefix, consumer / "consumer")

    # With weights of 1, every output of a row of x is a tenth of that row's sum.
    rows = [[1, 2, 3], [4, 5, 6]]
    loss = 4 * sum(math.tanh(sum(row) / 10) for row in rows)
    slopes = [sum(row[i] / 10 / math.cosh(sum(row) / 10) ** 2 for row in rows) for i in range(3)]
    expected = [loss, loss, *(slope for slope in slopes for _ in range(4))]
    printed = [float(word) for word in run(consumer / "gradient").stdout.split()]
    assert printed == pytest.approx(expected, rel=1e-14, abs=0)


def test_extension_ops_built_outside_the_tree_work_under_every_transform(prefix, tmp_path):
    source = shutil.copytree(ROOT / "examples" / "extension", tmp_path / "source")
    # The program holds each number to its closed form, and fails if one differs.
    lines = run(build_against(prefix, source, tmp_path / "build") / "extension").stdout.splitlines()
    printed = dict(line.split(": ") for line in lines)
    assert {"eager", "jit", "scan", "jvp", "grad", "grad of grad", "vmap", "tape"} <= set(printed)
    assert printed["plans made"] == "1"


def test_a_backend_built_outside_the_tree_works_under_every_transform(prefix, tmp_path):
    source = shutil.copytree(ROOT / "examples" / "backend", tmp_path / "source")
    # The program holds each number to its closed form, and fails if one differs.
    lines = run(build_against(prefix, source, tmp_path / "build") / "backend").stdout.splitlines()
    printed = dict(line.split(": ", 1) for line in lines)
    assert {"eager", "grad", "vmap", "scan", "jit", "tape", "by way of the cpu"} <= set(printed)
    assert printed["printed"].endswith("device=board:0)")
    assert printed["refused"].startswith("exp: the backend of board:0")
    assert printed["bytes in use"] == "8"


@pytest.fixture(scope="module")
def c_api_example(prefix, tmp_path_factory):
    """The folder of its programs, and a file for them to run."""
    home = tmp_path_factory.mktemp("c_api")
    source = shutil.copytree(ROOT / "examples" / "c_api", home / "source")
    cubes = tn.value_and_grad(lambda x: tn.sum(x * x * x))
    tn.save_executable(home / "cubes.tfx", tn.compile(cubes, tn.Spec(tn.float64, ("n",))))
    strict = {"CFLAGS": "-std=c99 -pedantic -Wall -Wextra -Werror", "FFLAGS": "-std=f2008"}
    return build_against(prefix, source, home / "build", **strict), home / "cubes.tfx"


@pytest.mark.parametrize("language", ["c", "fortran"])
def test_a_program_with_no_cpp_runs_a_saved_executable(c_api_example, language):
    if language == "fortran" and not shutil.which("gfortran"):
        pytest.skip("gfortran is not installed")
    folder, saved = c_api_example
    program = folder / f"from_{language}"
    assert [float(word) for word in run(program, saved).stdout.split()] == [36, 3, 12, 27]
    failed = subprocess.run([program, "absent.tfx"], capture_output=True, text=True, check=False)
    assert failed.returncode > 0
    assert "absent.tfx" in failed.stderr


def test_pip_installs_a_module_that_stands_alone(tmp_path):
    # With the release build's compiler, flags and relative paths, ccache serves every object.
    settings = (BUILD / "release" / "CMakeCache.txt").read_text()
    [compiler] = re.findall(r"^CMAKE_CXX_COMPILER:\w+=(.+)", settings, re.MULTILINE)
    shutil.rmtree(BUILD / "wheel", ignore_errors=True)
    run(
        *(sys.executable, "-m", "pip", "install", "--no-build-isolation", "--no-deps", ROOT),
        f"--target={tmp_path / 'first'}",
        f"--config-settings=build-dir={BUILD / 'wheel'}",
        "--config-settings=cmake.define.TENFOLD_WARNINGS_AS_ERRORS=ON",
        CCACHE_BASEDIR=str(ROOT),
        CXX=compiler,
    )
    site = (tmp_path / "first").rename(tmp_path / "moved").resolve()
    assert {"__init__.pyi", "py.typed"} <= {path.name for path in (site / "tenfold").iterdir()}
    for library in site.rglob("*.so*"):
        assert "libmpi" not in run("readelf", "-d", library).stdout
    program = """
import importlib.metadata, tenfold as tn
assert not tn.mpi.is_available()
assert tn.__version__ == importlib.metadata.version("tenfold")
print(int(tn.jit(lambda x: tn.sum((x @ x) ** 2 + 1))(tn.ones((2000, 2000))) - 1.6e13) // 400)
"""
    check_self_contained(site, sys.executable, "-P", "-c", program, PYTHONPATH=str(site))


def test_a_saved_program_runs_on_a_node_that_has_the_runtime_alone(prefix, tmp_path):
    binary = build_against(prefix, ROOT / "examples" / "deployment", tmp_path / "build")
    [runtime] = prefix.rglob("libtenfold_runtime.so")
    node = (tmp_path / "node").resolve()
    shutil.copytree(
        runtime.with_name("tenfold"), node / "tenfold", ignore=shutil.ignore_patterns("*Halide*")
    )
    shutil.copy(runtime, node)
    shutil.copy(binary / "run_saved", node)

    def function(x):
        square = tn.broadcast_to(tn.sum(x * x), (2000, 2000)) + tn.eye(2000)
        return tn.sum(square @ square)

    tn.save_executable(node / "f.tfx", tn.trace_graph(function, tn.Spec(tn.float64, ("n",))))
    alone = {"LD_LIBRARY_PATH": str(node), "PATH": str(node)}
    assert "halide" not in run(shutil.which("ldd"), node / "run_saved", **alone).stdout.lower()
    done = run(node / "run_saved", node / "f.tfx", "1", "2", LD_DEBUG="libs", **alone)
    # Each row and each column sums to 10001.
    assert float(done.stdout) == 2000 * 10001**2
    loaded = [Path(name) for name in re.findall(r"calling init: (.+)", done.stderr)]
    assert not any(path.is_relative_to(prefix) or path.is_relative_to(ROOT) for path in loaded)
    assert any("openblas" in path.name and path.is_relative_to(node) for path in loaded)
