"""Runs clang-tidy on the sources that have not passed it as they are now.

A pass is remembered under a digest of all that clang-tidy reads: its version and settings, the
source's compile commands, and every file that those include. Paths count from the checkout's root,
so clones share their passes.
"""

import argparse
import functools
import hashlib
import json
import os
import shlex
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Command:
    folder: Path
    # Without the name of the output.
    words: list[str]


def read_commands(build: Path) -> dict[Path, list[Command]]:
    commands = defaultdict(list)
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"])
        output = words.index("-o")
        del words[output : output + 2]
        commands[Path(entry["file"])].append(Command(Path(entry["directory"]), words))
    return commands


def files_read(command: Command) -> list[Path] | None:
    """None if the source does not preprocess."""
    done = subprocess.run(
        [*command.words, "-M"], cwd=command.folder, capture_output=True, text=True, check=False
    )
    if done.returncode != 0:
        return None
    return [command.folder / name for name in shlex.split(done.stdout.replace("\\\n", " "))[1:]]


@functools.cache
def digest_of_file(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


class Tidy:
    def __init__(self, root: Path, build: Path, passes: Path) -> None:
        self.root, self.build, self.passes = root, build, passes
        self.commands = read_commands(build)
        self.version = subprocess.check_output(["clang-tidy", "--version"], text=True)

    def digest(self, source: Path) -> str | None:
        """None if what the source reads is unknown, as for one that the build leaves out."""
        if source not in self.commands:
            return None
        settings = (folder / ".clang-tidy" for folder in source.parents)
        files = [path for path in settings if path.exists()]
        lines = [self.version]
        for command in self.commands[source]:
            included = files_read(command)
            if included is None:
                return None
            lines += command.words
            files += included
        lines += (f"{path} {digest_of_file(path)}" for path in files)
        return hashlib.sha256("\n".join(lines).replace(str(self.root), "").encode()).hexdigest()

    def check(self, source: Path) -> str:
        digest = self.digest(source)
        if digest and (self.passes / digest).exists():
            return "unchanged"
        command = ["clang-tidy", "-p", str(self.build), "--quiet", str(source)]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            print(done.stdout + done.stderr, end="", flush=True)
            return "with findings"
        # A file may have been edited while clang-tidy ran.
        digest_of_file.cache_clear()
        if digest and digest == self.digest(source):
            self.passes.mkdir(parents=True, exist_ok=True)
            (self.passes / digest).touch()
        return "clean"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help="has compile_commands.json")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("sources", type=Path, nargs="+")
    options = parser.parse_args()
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    tidy = Tidy(Path.cwd(), options.build, cache / "tenfold-tidy")
    with ThreadPoolExecutor(options.jobs) as pool:
        results = list(pool.map(tidy.check, (source.absolute() for source in options.sources)))
    kinds = ("unchanged", "clean", "with findings")
    print("clang-tidy:", ", ".join(f"{results.count(kind)} {kind}" for kind in kinds))
    return int("with findings" in results)


if __name__ == "__main__":
    sys.exit(main())
