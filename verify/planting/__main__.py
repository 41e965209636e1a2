"""Plants bugs in the library's sources, one at a time, and sees that the harness finds each."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from verify import standin
from verify.planting.bugs import BUGS, Bug
from verify.planting.plant import ROOT, plant


def _search(settings: dict[str, str], minutes: float, seed: int) -> tuple[bool, str]:
    """Whether the harness has found a fault, and how it shows."""
    options = ["--no-jax", "--stop-at-first", f"--minutes={minutes}", f"--seed={seed}"]
    done = subprocess.run(
        [sys.executable, "-m", "verify", *options],
        cwd=ROOT,
        env=os.environ | settings,
        capture_output=True,
        text=True,
    )
    if done.returncode < 0:
        return True, f"signal {-done.returncode}"
    complaints = re.findall(r"^# (.*)", done.stdout, re.MULTILINE)
    if done.returncode != 0 and not complaints:
        raise RuntimeError(f"the harness did not run:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    return bool(complaints), "".join(complaints[:1])[:70]


def _is_found(minutes: float, seed: int, bug: Bug) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        libraries = plant(standin.build_folder(), bug, Path(folder))
        start = time.monotonic()
        settings = {"LD_LIBRARY_PATH": str(libraries), "TENFOLD_CACHE_DIR": "off"}
        found, how = _search(settings, minutes, seed)
    verdict = f"{time.monotonic() - start:4.0f} s  {how}" if found else "MISSED"
    print(f"{bug.name:58}{verdict}", flush=True)
    return found


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m verify.planting", description=__doc__)
    parser.add_argument("--only", default="", help="a regular expression over the bugs' names")
    parser.add_argument("--minutes", type=float, default=5, help="the longest search for one")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    arguments = parser.parse_args()
    bugs = [bug for bug in BUGS if re.search(arguments.only, bug.name)]
    if not bugs:
        parser.error("no bug has such a name")
    with ThreadPoolExecutor(arguments.jobs) as pool:
        found = sum(pool.map(partial(_is_found, arguments.minutes, arguments.seed), bugs))
    print(f"found {found} of {len(bugs)}")
    return 0 if found == len(bugs) else 1


if __name__ == "__main__":
    sys.exit(main())
