"""Runs a command in which Python imports the module of a build with AddressSanitizer."""

import argparse
import os
import subprocess
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("command", nargs=argparse.REMAINDER)
    arguments = parser.parse_args()
    build = arguments.build.resolve()
    # Python links no C++ library, in which the sanitizer must find `throw` as it starts.
    cxx = subprocess.check_output(["g++", "-print-file-name=libstdc++.so.6"], text=True).strip()
    sanitizer = (build / "sanitizer_library.txt").read_text(encoding="utf-8")
    settings = {
        "LD_PRELOAD": f"{sanitizer} {cxx}",
        "PYTHONPATH": str(build / "python"),
        # Python frees little at its exit. The C++ tests look for leaks.
        "ASAN_OPTIONS": "detect_leaks=0:allocator_may_return_null=1",
        "UBSAN_OPTIONS": "print_stacktrace=1",
    }
    os.execvpe(arguments.command[0], arguments.command, os.environ | settings)


if __name__ == "__main__":
    main()
