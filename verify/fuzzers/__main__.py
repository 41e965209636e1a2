"""Runs libFuzzer on the einsum parser and on each reader of files."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from verify.fuzzers.seeds import SEEDS

FINDINGS = Path(__file__).with_name("findings")


def fuzz(program: Path, target: str, work: Path, seconds: int) -> bool:
    corpus, found, log = work / target, work / f"{target}-found", work / f"{target}.log"
    found.mkdir(parents=True, exist_ok=True)
    if not corpus.exists():
        corpus.mkdir()
        SEEDS[target](corpus)
    with tempfile.TemporaryDirectory() as cache, log.open("w") as output:
        settings = {"TENFOLD_FUZZ_TARGET": target, "TENFOLD_CACHE_DIR": cache}
        # Clang links the C++ library first, for libFuzzer. It does not define malloc.
        settings["ASAN_OPTIONS"] = "verify_asan_link_order=0"
        limits = [f"-max_total_time={seconds}", "-timeout=20", "-malloc_limit_mb=1024"]
        earlier = [folder for folder in [FINDINGS / target] if folder.exists()]
        status = subprocess.call(
            [program, *limits, f"-artifact_prefix={found}/", corpus, *earlier],
            env=os.environ | settings | {"TENFOLD_NUM_THREADS": "1"},
            stdout=output,
            stderr=output,
        )
    reports = re.findall(r"^#(\d+)\s.* cov: (\d+)", log.read_text(errors="replace"), re.MULTILINE)
    inputs, branches = map(int, reports[-1]) if reports else (0, 0)
    verdict = f"FAILED: see {log}" if status else "no finding"
    print(f"{target:14}{inputs:12,} inputs{branches:8,} branches  {verdict}", flush=True)
    return status == 0


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m verify.fuzzers", description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build/asan"))
    parser.add_argument("--minutes", type=float, default=10, help="for each target")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("targets", nargs="*", help=f"of {', '.join(SEEDS)}; by default all")
    arguments = parser.parse_args()
    if unknown := set(arguments.targets) - set(SEEDS):
        parser.error(f"there is no target {unknown.pop()}")
    program, work = arguments.build / "bin/tenfold_fuzz", arguments.build / "fuzzing"
    seconds = max(1, round(60 * arguments.minutes))
    with ThreadPoolExecutor(arguments.jobs) as pool:
        passed = pool.map(
            lambda each: fuzz(program, each, work, seconds), arguments.targets or SEEDS
        )
        return 0 if all(list(passed)) else 1


if __name__ == "__main__":
    sys.exit(main())
