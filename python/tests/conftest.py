import subprocess
import sys
import textwrap

import pytest


@pytest.fixture
def run_program():
    """Runs a program in a new process, which must end cleanly, and gives what it printed."""

    def run(source):
        command = [sys.executable, "-c", "import tenfold as tn\n" + textwrap.dedent(source)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    return run
