import os
import subprocess
import sys
import textwrap

import pytest

from verify import ranks


@pytest.fixture
def run_program():
    """Runs a program in a new process, which must end cleanly, and gives what it printed."""

    def run(source):
        command = [sys.executable, "-c", "import tenfold as tn\n" + textwrap.dedent(source)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    return run


@pytest.fixture
def measures_memory(monkeypatch):
    """In new processes, AddressSanitizer does not hold back what is freed."""
    own = "quarantine_size_mb=0:thread_local_quarantine_size_kb=0:detect_stack_use_after_return=0"
    monkeypatch.setenv("ASAN_OPTIONS", f"{os.environ.get('ASAN_OPTIONS', '')}:{own}")


@pytest.fixture
def run_ranks():
    """The same on several ranks, whose lines it gives sorted."""
    if not ranks.is_built():
        pytest.skip("Tenfold was built without MPI")

    def run(source, count=2, fails=False):
        done = ranks.run(
            count, sys.executable, "-c", "import tenfold as tn\n" + textwrap.dedent(source)
        )
        assert (done.returncode != 0) == fails, done.stdout + done.stderr
        return sorted(done.stdout.splitlines())

    return run
