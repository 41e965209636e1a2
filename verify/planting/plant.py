"""Builds a copy of the libraries with one bug in it. The checkout and its build are untouched."""

import json
import shlex
import shutil
import subprocess
from pathlib import Path

from verify.planting.bugs import Bug

ROOT = Path(__file__).parents[2]


def planted_source(bug: Bug) -> str:
    source = (ROOT / bug.file).read_text(encoding="utf-8")
    if source.count(bug.right) != 1:
        raise ValueError(f"{bug.file} has {bug.right!r} {source.count(bug.right)} times, not once")
    return source.replace(bug.right, bug.wrong)


def _compile(build: Path, bug: Bug, folder: Path) -> dict[str, str]:
    """Gives the new object file for each old one. An inner loop has several."""
    source = folder / Path(bug.file).name
    source.write_text(planted_source(bug), encoding="utf-8")
    objects: dict[str, str] = {}
    for entry in json.loads((build / "compile_commands.json").read_text(encoding="utf-8")):
        if Path(entry["file"]) != ROOT / bug.file:
            continue
        command = shlex.split(entry["command"])
        output = command.index("-o") + 1
        made = str(folder / f"{len(objects)}.o")
        objects[command[output]] = made
        command[output] = made
        command[command.index("-c") + 1] = str(source)
        subprocess.run([*command, "-w"], cwd=build, check=True)
    return objects


def _link(build: Path, library: str, objects: dict[str, str], folder: Path) -> None:
    listing = ["ninja", "-t", "commands", "-s", f"lib/{library}"]
    line = subprocess.check_output(listing, cwd=build, text=True)
    (link,) = (part for part in line.split("&&") if " -shared " in part)
    command = [
        objects.get(word, word) for word in shlex.split(link) if "dependency-file" not in word
    ]
    if not objects or not set(objects.values()) <= set(command):
        raise ValueError(f"the bug is in no source of {library}")
    command[command.index("-o") + 1] = str(folder / library)
    (folder / library).unlink()
    subprocess.run(command, cwd=build, check=True)


def plant(build: Path, bug: Bug, folder: Path) -> Path:
    """Gives a folder for LD_LIBRARY_PATH."""
    libraries = folder / "lib"
    shutil.copytree(build / "lib", libraries, symlinks=True)
    part = "halide" if "/halide/" in bug.file else bug.file.partition("/")[0]
    _link(build, f"libtenfold_{part}.so", _compile(build, bug, folder), libraries)
    return libraries
