"""Runs jobs in processes of their own, so that a crash or a hang is a failure with a script."""

import pickle
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Generator, Sequence
from contextlib import ExitStack
from pathlib import Path

from verify import standin
from verify.long_run.job import JOB, OUTCOME, SCRIPT, Job, Outcome

WORKER = (sys.executable, "-m", "verify.long_run.worker")

# A process that stays on one step of one program for so many seconds has hung.
PATIENCE = 300.0


class _Process:
    def __init__(self, job: Job, folder: Path) -> None:
        self.job, self._folder = job, folder
        (folder / JOB).write_bytes(pickle.dumps(job))
        (folder / SCRIPT).touch()
        self._child = subprocess.Popen(
            [*WORKER, str(folder)], env=standin.environment() if job.on_stand_in else None
        )

    def outcome(self) -> Outcome | None:
        """None while it runs."""
        status = self._child.poll()
        if status is None:
            if time.time() - (self._folder / SCRIPT).stat().st_mtime < PATIENCE:
                return None
            self.stop()
            return self._lost(f"hung for {PATIENCE:g} s")
        if status != 0:
            how = signal.strsignal(-status) if status < 0 else f"status {status}"
            return self._lost(f"ended with {how}")
        outcome: Outcome = pickle.loads((self._folder / OUTCOME).read_bytes())
        return outcome

    def stop(self) -> None:
        self._child.kill()
        self._child.wait()

    def _lost(self, how: str) -> Outcome:
        script = (self._folder / SCRIPT).read_text()
        print(
            f"\n# job {self.job.index} on {self.job.place} {how}, in or after\n{script}", flush=True
        )
        return Outcome(failures=1)


def outcomes(queues: Sequence[Sequence[Job]]) -> Generator[tuple[Job, Outcome], None, None]:
    """The queues run side by side. Closing the iterator ends the processes that are left."""
    with ExitStack() as stack:

        def start(jobs: Sequence[Job]) -> tuple[_Process, Sequence[Job]]:
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="tenfold_verify_"))
            process = _Process(jobs[0], Path(folder))
            stack.callback(process.stop)
            return process, jobs[1:]

        running = dict(map(start, queues))
        while running:
            time.sleep(0.05)
            for process in list(running):
                if outcome := process.outcome():
                    yield process.job, outcome
                    if rest := running.pop(process):
                        running.update([start(rest)])
