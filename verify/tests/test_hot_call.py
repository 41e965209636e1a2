"""Calls on the caller's buffers allocate nothing and take no lock."""

import re
import subprocess
import sys
from pathlib import Path

from verify import counting
from verify.standin import build_folder


def run_counting(*command):
    done = subprocess.run(
        command, env=counting.environment(), capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def test_every_kind_of_step():
    checks = Path(__file__).with_name("counted") / "steps.py"
    run_counting(sys.executable, "-m", "pytest", "-p", "no:cacheprovider", checks)


def test_the_gradient_of_the_hmc_example():
    report = run_counting(build_folder() / "bin" / "tenfold_hmc").stderr
    calls, allocations, locks = map(int, re.findall(r"\d+", report))
    assert calls > 1_000_000
    assert (allocations, locks) == (0, 0)
