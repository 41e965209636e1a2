"""The two suites of tests that need a GPU, each dealt out to several processes."""

import re
import sys
from collections import Counter
from collections.abc import Sequence

from verify.kit.jobs import Job, Verdict

PYTEST = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", "-p", "verify.kit.shards"]
PYTEST += ["-vv", "--tb=short", "-rs", "--durations=5"]
# Pytest's status when no test has been picked.
NO_TESTS = 5
MOST_NAMED = 12
OUTCOMES = {"OK": "passed", "FAILED": "failed", "SKIPPED": "skipped"}


def googletest_outcomes(output: str) -> list[tuple[str, str]]:
    found = re.findall(r"^\[ *(OK|FAILED|SKIPPED) *\] (\S+\.[^\s,]+).* \(\d+ ms\)$", output, re.M)
    return [(name, OUTCOMES[outcome]) for outcome, name in found]


def pytest_outcomes(output: str) -> list[tuple[str, str]]:
    """From its verbose lines, which a process that crashes or is stopped has also printed."""
    found = re.findall(r"^(\S+::.+?) (PASSED|FAILED|ERROR|SKIPPED)\b.*%\]$", output, re.M)
    return [(name, "failed" if word == "ERROR" else word.lower()) for name, word in found]


def judge(jobs: Sequence[Job], deadline: float) -> Verdict:
    outcomes: dict[str, str] = {}
    notes = []
    for job in jobs:
        status = job.wait(deadline)
        own = dict(googletest_outcomes(job.output()) + pytest_outcomes(job.output()))
        outcomes |= own
        if status is None:
            notes.append(f"{job.log.name}: stopped at the time limit")
        elif status not in (0, NO_TESTS) and (status != 1 or "failed" not in own.values()):
            last = job.output().strip().rpartition("\n")[2][:200]
            notes.append(f"{job.log.name}: ended with status {status}: {last}")
        notes += (f"{job.log.name}: {name}" for name in own if own[name] == "failed")
    counts = Counter(outcomes.values())
    summary = ", ".join(f"{counts[kind]} {kind}" for kind in OUTCOMES.values())
    return Verdict(
        bool(notes) or not counts["passed"], "\n    ".join([summary, *notes[:MOST_NAMED]])
    )
