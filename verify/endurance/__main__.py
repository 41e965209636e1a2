"""Checks that take too long or too much memory for the tests: many calls, and huge problems."""

import argparse
import sys
from collections.abc import Callable, Iterator

from verify.endurance import growth, huge_tensors, many_calls

# Each line of a check says what it measured, and whether that is good enough.
CHECKS: dict[str, Callable[[], Iterator[tuple[str, bool]]]] = {
    "calls": many_calls.check,
    "huge": huge_tensors.check,
    "growth": growth.check,
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m verify.endurance", description=__doc__)
    parser.add_argument("checks", nargs="*", help=f"of {', '.join(CHECKS)}; by default all")
    names = parser.parse_args().checks or list(CHECKS)
    if unknown := set(names) - set(CHECKS):
        parser.error(f"there is no check {unknown.pop()}")
    failures = 0
    for name in names:
        for line, passed in CHECKS[name]():
            print(f"{name}: {line}" + ("" if passed else "  FAILED"), flush=True)
            failures += not passed
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
