"""Prepares workers side by side, checks their results, and times them one at a time."""

import contextlib
import json
import os
import select
import signal
import statistics
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from perf.results import Cell, Row, check
from perf.workloads import WORKLOADS, Size

ROUNDS = 3
# What is kept back from a batch's time to take each workload's timings in.
TIMING_SECONDS = 2.5
OUT_OF_TIME = "out of time"
SETTINGS = {
    "NVIDIA_TF32_OVERRIDE": "0",
    # Many workers share the GPU and the cores.
    "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
    "TORCHINDUCTOR_COMPILE_THREADS": "1",
}


@dataclass(frozen=True)
class Contestant:
    library: str
    device: str


class Worker:
    def __init__(self, contestant: Contestant, workload: str, size: Size, logs: Path) -> None:
        self.cell = Cell()
        command = [sys.executable, "-m", "perf.gpu.worker", contestant.library, contestant.device]
        with (logs / f"{workload.replace('/', '-')}-{contestant.library}.log").open("w") as log:
            self._process = subprocess.Popen(
                [*command, workload, size.name],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                cwd=Path(__file__).parents[2],
                env=os.environ | SETTINGS,
                start_new_session=True,
            )

    def receive(self, deadline: float) -> dict[str, Any] | None:
        """None if the worker has failed, which ends it."""
        replies = self._process.stdout
        assert replies is not None
        if not select.select([replies], [], [], max(0, deadline - time.monotonic()))[0]:
            reply = {"error": OUT_OF_TIME}
        elif line := replies.readline():
            reply = json.loads(line)
        else:
            reply = {"error": "its process ended"}
        if "error" not in reply:
            return reply
        self.cell.error = reply["error"]
        self.stop()
        return None

    def time(self, deadline: float) -> float | None:
        assert self._process.stdin is not None
        with contextlib.suppress(BrokenPipeError):
            os.write(self._process.stdin.fileno(), b"\n")
        reply = self.receive(deadline)
        return None if reply is None else float(reply["seconds"])

    def kill(self) -> None:
        """With the compilers that it has started."""
        if self._process.returncode is None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)

    def stop(self) -> None:
        self.kill()
        with self._process:
            self._process.wait()


def time_in_turns(workers: Sequence[Worker], rounds: int, deadline: float) -> None:
    """So that a drift in the GPU's clock falls on all alike. Late, it makes only one round."""
    times: dict[Worker, list[float]] = {worker: [] for worker in workers}
    for _ in range(rounds):
        for worker in workers:
            limit = max(deadline, time.monotonic() + TIMING_SECONDS)
            if worker.cell.error is None and (seconds := worker.time(limit)) is not None:
                times[worker].append(seconds)
        if time.monotonic() > deadline:
            break
    for worker in workers:
        if worker.cell.error is None and times[worker]:
            worker.cell.seconds = statistics.median(times[worker])


def measure(
    workloads: Sequence[str],
    contestants: Sequence[Contestant],
    size: Size,
    *,
    rounds: int,
    seconds: float,
    logs: Path,
) -> dict[str, Row]:
    """Takes about `seconds` at most. Nothing else runs while a worker is timed."""
    deadline = time.monotonic() + seconds
    prepared_by = deadline - min(seconds / 2, TIMING_SECONDS * len(workloads))
    workers: dict[str, dict[str, Worker]] = {workload: {} for workload in workloads}
    with contextlib.ExitStack() as running:
        for workload, team in workers.items():
            for contestant in contestants:
                if contestant.library not in WORKLOADS[workload].skip:
                    team[contestant.library] = Worker(contestant, workload, size, logs)
                    running.callback(team[contestant.library].stop)
        everyone = [worker for team in workers.values() for worker in team.values()]
        # A process is slow to leave a GPU, so all are killed before any is waited for.
        for worker in everyone:
            running.callback(worker.kill)
        for worker in everyone:
            if (prepared := worker.receive(prepared_by)) is not None:
                worker.cell = Cell(**prepared)
        rows = {}
        for workload, team in workers.items():
            rows[workload] = {library: worker.cell for library, worker in team.items()}
            check(rows[workload])
            time_in_turns(list(team.values()), rounds, deadline)
        return rows
