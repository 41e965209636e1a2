"""Runs a command for a build with a sanitizer, and prints what its processes report."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

FINDING = re.compile("ERROR|runtime error|(WARNING|FATAL): ThreadSanitizer")
SUPPRESSIONS = Path(__file__).resolve().with_name("tsan_suppressions.txt")


def python_settings(build: Path) -> dict[str, str]:
    # Python links no C++ library, in which the sanitizer must find `throw` as it starts.
    cxx = subprocess.check_output(["g++", "-print-file-name=libstdc++.so.6"], text=True).strip()
    sanitizer = (build / "sanitizer_library.txt").read_text(encoding="utf-8")
    return {"LD_PRELOAD": f"{sanitizer} {cxx}", "PYTHONPATH": str(build / "python")}


def is_contained(report: str) -> bool:
    """Whether it is of libhdf5 on a damaged file, which is why that has a process of its own."""
    in_library = re.search(r"^SUMMARY: .*/libhdf5", report, re.MULTILINE)
    return in_library is not None and "/read_hdf5+" in report


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", type=Path, metavar="BUILD", help="import this build's module")
    parser.add_argument("command", nargs=argparse.REMAINDER)
    arguments = parser.parse_args()
    settings = python_settings(arguments.python.resolve()) if arguments.python else {}
    with tempfile.TemporaryDirectory() as folder:
        # Tests capture the standard error, and some want it empty, though swapcontext earns a
        # warning. Python frees little at its exit, so leaks are for the C++ tests to find.
        log = f"log_path={folder}/report"
        leaks = f"detect_leaks={0 if arguments.python else 1}"
        settings["ASAN_OPTIONS"] = f"{log}:{leaks}:allocator_may_return_null=1"
        settings["UBSAN_OPTIONS"] = f"{log}:print_stacktrace=1"
        # Tests fork. Without a limit, the shadow of all that a long process has touched stays.
        settings["TSAN_OPTIONS"] = (
            f"{log}:allocator_may_return_null=1:die_after_fork=0:memory_limit_mb=6000"
            f":suppressions='{SUPPRESSIONS}'"
        )
        status = subprocess.call(arguments.command, env=os.environ | settings)
        texts = (path.read_text(errors="replace") for path in Path(folder).iterdir())
        reports = [text for text in texts if FINDING.search(text)]
    own = [report for report in reports if not is_contained(report)]
    for report in own:
        print(report, file=sys.stderr)
    if contained := len(reports) - len(own):
        print(f"libhdf5 failed {contained} times in the process that contains it", file=sys.stderr)
    return 1 if status or own else 0


if __name__ == "__main__":
    sys.exit(main())
