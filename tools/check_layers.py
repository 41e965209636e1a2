"""Checks that each C++ file includes only what its folder may use."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

# The other folders whose headers, public or private, a folder may include.
LAYERS: dict[str, set[str]] = {
    "runtime": set(),
    "graph": {"runtime"},
    "autodiff": {"graph", "runtime"},
    "einsum": {"autodiff", "graph", "runtime"},
    "schedules": {"graph", "runtime"},
    "codegen": {"schedules", "graph", "runtime"},
}
# include/ holds the umbrella header.
LIBRARY = {*LAYERS, "extensions", "include"}
LAYERS |= {"verify": LIBRARY, "perf": LIBRARY}
ALSO_IN_TESTS = {"codegen": {"autodiff", "einsum"}}
# The folders whose public headers, and no others, a folder may include.
PUBLIC_ONLY = {
    "extensions": {"runtime", "graph", "autodiff", "einsum"},
    **dict.fromkeys(("include", "python", "examples", "docs", "cmake"), LIBRARY),
}
# Headers that one folder alone may include, beside those that measure and verify it.
CONFINED = {re.compile(r"Halide.*\.h"): "codegen"}

INCLUDE = re.compile(r'^\s*#\s*include\s*[<"]([^>"]+)[>"]')
STANDARD_HEADER = re.compile(r"[a-z_]+|stddef\.h|stdint\.h")


def is_public(path: PurePosixPath) -> bool:
    return "include" in path.parts[:2]


def resolve(root: Path, source: PurePosixPath, header: str) -> PurePosixPath | None:
    """The project's file that `source` gets by including `header`, if it is the project's."""
    folders = [root / source.parent, root, root / "include", *root.glob("*/include")]
    for folder in folders:
        candidate = (folder / header).resolve()
        if candidate.is_file() and candidate.is_relative_to(root):
            return PurePosixPath(candidate.relative_to(root))
    return None


def fault(source: PurePosixPath, header: str, target: PurePosixPath | None) -> str | None:
    """Why `source` may not include `header`, which is the project's file `target` if any."""
    folder = source.parts[0]
    if target is None:
        if is_public(source) and not STANDARD_HEADER.fullmatch(header):
            return "a public header may include only standard and public headers"
        for pattern, home in CONFINED.items():
            if pattern.fullmatch(header) and folder not in (home, "verify", "perf"):
                return f"only {home}/ may include it"
        return None
    if is_public(source) and not is_public(target):
        return "a public header may not include a private one"
    owner = target.parts[0]
    allowed = {folder} | LAYERS.get(folder, set())
    if "tests" in source.parts:
        allowed |= ALSO_IN_TESTS.get(folder, set())
    if owner in allowed:
        return None
    if owner in PUBLIC_ONLY.get(folder, set()):
        return None if is_public(target) else f"{folder}/ may include only public headers"
    return f"{folder}/ may not use {owner}/"


def sources(root: Path) -> Iterator[Path]:
    for folder in sorted(root.iterdir()):
        if folder.is_dir() and folder.name != "build" and not folder.name.startswith("."):
            yield from sorted(path for path in folder.rglob("*") if path.suffix in (".h", ".cpp"))


def violations(root: Path) -> Iterator[str]:
    root = root.resolve()
    for path in sources(root):
        source = PurePosixPath(path.relative_to(root))
        for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
            if match := INCLUDE.match(line):
                header = match[1]
                if reason := fault(source, header, resolve(root, source, header)):
                    yield f"{source}:{number}: includes {header}, but {reason}"


def main() -> int:
    found = list(violations(Path(__file__).parents[1]))
    for violation in found:
        print(violation)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
