"""What the kit makes of its processes. Shell commands play the tests and the sanitizer."""

import os
import time
from pathlib import Path

import pytest

from verify.kit import sanitizer, suites
from verify.kit.jobs import Job

PASS = "echo '[       OK ] Suite.First (3 ms)'"
FAIL = "echo 'a.py::test_b[x y] FAILED   [ 50%]'"


def start(script, folder, name="job"):
    return Job(["sh", "-c", script], folder / f"{name}.log", folder, os.environ)


def deadline(script):
    """Only a script that sleeps is meant to reach it."""
    return time.monotonic() + (2 if "sleep" in script else 100)


@pytest.mark.parametrize(
    ("script", "failed", "words"),
    [
        (PASS, False, "1 passed, 0 failed, 0 skipped"),
        (f"{PASS}; {FAIL}; exit 1", True, "job.log: a.py::test_b[x y]"),
        (f"{PASS}; kill -TERM $$", True, "ended with status -15"),
        (f"{PASS}; trap '' INT; sleep 600", True, "stopped at the time limit"),
        ("echo '[  SKIPPED ] Suite.First (0 ms)'", True, "0 passed, 0 failed, 1 skipped"),
    ],
)
def test_a_suite_passes_only_if_it_ran_to_its_end(tmp_path, script, failed, words):
    verdict = suites.judge([start(script, tmp_path)], deadline(script))
    assert verdict.failed == failed and words in verdict.text


@pytest.mark.parametrize(
    ("script", "failed", "words"),
    [
        (f"{PASS}; echo '========= ERROR SUMMARY: 0 errors'", False, "nothing found in 1 tests"),
        (f"{PASS}; sleep 600", False, "when the time limit stopped it"),
        ("echo '========= Invalid __global__ write of size 4'; sleep 600", True, "Invalid"),
        (f"{PASS}; echo '========= Error: Race reported between'; exit 86", True, "Race"),
        (f"{PASS}; exit 86", True, "status 86"),
        ("echo '========= Error: Device not supported.'; exit 86", False, "NOT RUN"),
        ("true", True, "in 0 tests"),
    ],
)
def test_the_sanitizer_fails_on_a_finding_but_not_for_being_slow(tmp_path, script, failed, words):
    verdict = sanitizer.judge(start(script, tmp_path), deadline(script))
    assert verdict.failed == failed and words in verdict.text


def test_others_take_over_from_a_process_that_crashes_or_loses_its_gpu(tmp_path):
    (tmp_path / "test_shared.py").write_text(
        "import os\n"
        "def test_crash(): os._exit(3)\n"
        "def test_fault(request): request.addfinalizer(lambda: 1 / 0)\n"
        "def test_last(): pass\n"
    )
    command = [*suites.PYTEST, "test_shared.py", f"--claims={tmp_path}"]
    settings = {"PYTHONPATH": str(Path(__file__).parents[3]), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    jobs = []
    for number in range(3):
        jobs.append(Job(command, tmp_path / f"{number}.log", tmp_path, os.environ | settings))
        jobs[-1].wait(time.monotonic() + 100)
    assert suites.pytest_outcomes(jobs[2].output()) == [("test_shared.py::test_last", "passed")]
    summary, crash, fault = suites.judge(jobs, 0).text.splitlines()
    assert summary == "1 passed, 1 failed, 0 skipped"
    assert "0.log: ended with status 3" in crash and "1.log: test_shared.py::test_fault" in fault
