"""Has the libraries take turns, so that a drift in the machine's speed falls on all alike."""

import json
import os
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from perf.results import Cell, check

ROUNDS = 3
# Idle thread pools spin for up to this long.
SETTLE_SECONDS = 0.2
# The peers get a malloc that keeps its pages, as their tuning guides advise.
PEER_MALLOC = {
    "MALLOC_ARENA_MAX": "1",
    "MALLOC_MMAP_MAX_": "0",
    "MALLOC_TRIM_THRESHOLD_": str(4 << 30),
}


@dataclass
class Entry(Cell):
    peak_bytes: int | None = None
    flops: float | None = None
    warm_seconds: float | None = None
    """Of the first call in a process that finds the kernels on disk."""


class Worker:
    """A process for one library, whose caches lie in `scratch`."""

    def __init__(
        self, library: str, peers_python: str, networks: Path | None, scratch: Path
    ) -> None:
        is_ours = library.startswith("tenfold")
        python = sys.executable if is_ours else peers_python
        self.command = [python, "-m", "perf.peers.worker", library]
        self.command += [str(networks.resolve())] if networks else []
        caches = dict.fromkeys(
            ["TENFOLD_CACHE_DIR", "TORCHINDUCTOR_CACHE_DIR"], str(scratch / library)
        )
        self.environment = os.environ | caches | ({} if is_ours else PEER_MALLOC)
        self.process: subprocess.Popen[str] | None = None

    def ask(self, *request: str) -> dict[str, Any]:
        if self.process is None or self.process.poll() is not None:
            self.process = subprocess.Popen(
                self.command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
                cwd=Path(__file__).parents[2],
                env=self.environment,
            )
        assert self.process.stdin is not None and self.process.stdout is not None
        print(json.dumps(request), file=self.process.stdin, flush=True)
        line = self.process.stdout.readline()
        if request[0] in ("prepare", "time") and not self.command[3].startswith("tenfold"):
            time.sleep(SETTLE_SECONDS)
        return (
            json.loads(line) if line else {"error": f"it ended with status {self.process.wait()}"}
        )

    def stop(self) -> None:
        if self.process is not None:
            with self.process:
                self.process.kill()


def measure(
    workload: str, workers: dict[str, Worker], second_process: Worker | None
) -> dict[str, Entry]:
    """`second_process` shares Tenfold's disk cache."""
    row = {library: Entry(**worker.ask("prepare", workload)) for library, worker in workers.items()}
    check(dict(row))
    running = [library for library in workers if row[library].error is None]
    rounds = [{library: workers[library].ask("time") for library in running} for _ in range(ROUNDS)]
    for library in running:
        entry, replies = row[library], [each[library] for each in rounds]
        replies.append(description := workers[library].ask("describe"))
        entry.error = next((reply["error"] for reply in replies if "error" in reply), None)
        if entry.error is None:
            entry.seconds = statistics.median(reply["seconds"] for reply in replies[:-1])
            entry.peak_bytes, entry.flops = description.get("peak_bytes"), description.get("flops")
    if second_process is not None and "tenfold" in running:
        row["tenfold"].warm_seconds = second_process.ask("prepare", workload).get("first_seconds")
    return row
