"""The kit works where it is unpacked, with nothing from the checkout or the build."""

import os
import re
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from verify import standin
from verify.kit import pack

OWN = re.compile(
    r"lib(tenfold|scipy_openblas\.|sleef|fmt|cuda|cublas|cufft|cusolver|nvrtc)|__init__"
)


@pytest.fixture(scope="module")
def kit(tmp_path_factory):
    if not (standin.build_folder() / "standin").is_dir():
        pytest.skip("Tenfold was built without the CUDA toolkit, so there is no kit for a GPU")
    home = tmp_path_factory.mktemp("far away")
    pack.pack(standin.build_folder(), home / "kit.tar.gz", python=None)
    assert (home / "kit.tar.gz").stat().st_size < 50 << 20
    with tarfile.open(home / "kit.tar.gz") as archive:
        archive.extractall(home, filter="data")
    return (home / pack.NAME).resolve()


def run(kit, *options, **settings):
    hidden = ("PYTHONPATH", "LD_LIBRARY_PATH", standin.CHOICE)
    environment = {name: value for name, value in os.environ.items() if name not in hidden}
    return subprocess.run(
        [kit / "run", *options],
        cwd=kit.parent,
        env=environment | {"PYTHON": sys.executable} | settings,
        capture_output=True,
        text=True,
        check=False,
    )


def test_it_runs_tests_and_benchmarks_on_the_stand_in_and_shows_no_speed(kit, tmp_path):
    picked = ["--gtest-filter=FusedKernel.*", "-k=softmax", "--only=softmax|matmul|burgers"]
    trace = {"LD_DEBUG": "libs", "LD_DEBUG_OUTPUT": str(tmp_path / "loader")}
    done = run(kit, "--stand-in", *picked, **trace)
    assert done.returncode == 0, done.stdout + done.stderr
    for suite in (r"C\+\+", "Python"):
        assert re.search(rf"{suite} tests: [1-9]\d* passed, 0 failed, 0 skipped", done.stdout)
    assert "compute-sanitizer: NOT RUN" in done.stdout
    assert "Tenfold agrees with its own eager ops on the CPU on 3 of 3" in done.stdout
    assert "Dynamic kernels agree with static ones on 2 of 2" in done.stdout
    assert "Passed on the stand-in, which is no GPU" in done.stdout
    assert not re.search(r"GB/s|%|\d\.\d", done.stdout.partition("The logs")[0])
    assert not list(kit.parent.rglob("figures.json"))

    traces = "".join(path.read_text() for path in tmp_path.iterdir())
    loaded = {Path(name).resolve() for name in re.findall(r"calling init: (.+)", traces)}
    own = {path for path in loaded if OWN.match(path.name)}
    assert len(own) >= 10 and all(path.is_relative_to(kit) for path in own), own
    assert not list(kit.rglob("libHalide*"))


def test_it_fails_and_names_the_tests_when_results_are_wrong(kit):
    picked = ["--gtest-filter=FusedKernel.*", "-k=softmax", "--only=softmax"]
    picked += ["--steps", "tests", "benchmarks"]
    done = run(kit, "--stand-in", *picked, TENFOLD_STANDIN_PLANT="upload")
    assert done.returncode == 1
    assert "FAILED (C++ tests, Python tests, benchmarks)" in done.stdout
    assert "cpp-0.log: FusedKernel." in done.stdout and "python-0.log: verify/" in done.stdout


def test_it_runs_only_the_files_that_are_picked(kit):
    done = run(kit, "--stand-in", "--steps=tests", "--files", "test_extension.py", "-k=refused")
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Python tests: 1 passed, 0 failed" in done.stdout and "C++" not in done.stdout
    assert "there is no" in run(kit, "--stand-in", "--files", "test_nothing.py").stderr


def test_a_missing_gpu_is_a_failure_and_nothing_else_is_reported(kit):
    done = run(kit, "--gtest-filter=FusedKernel.*", CUDA_VISIBLE_DEVICES="")
    assert done.returncode == 1
    assert "FAILED (device)" in done.stdout
    assert "device: FAILED: DeviceError" in done.stdout
    assert "FusedKernel" not in done.stdout and "Traceback" not in done.stdout


def test_the_module_is_built_from_the_sources_in_the_kit(kit, tmp_path):
    """The compiler only looks for each source's headers, as building them all takes minutes."""
    compiler = tmp_path / "compiler"
    compiler.write_text(
        "#!/bin/bash\n"
        'if [[ " $* " = *" -c "* ]]; then exec g++ -M "$@"; fi\n'
        f'cp "{tmp_path}/module" "${{@: -2:1}}"\n'
    )
    compiler.chmod(0o755)
    [module] = (kit / "python" / "tenfold").glob("__init__*.so")
    module.rename(tmp_path / "module")
    done = run(kit, "--stand-in", "--steps=sanitizer", CXX=str(compiler))
    assert done.returncode == 0, done.stdout + done.stderr
    assert "building the Python module" in done.stdout and module.exists()
