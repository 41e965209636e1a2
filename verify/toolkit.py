"""Builds kernel sources with the real NVRTC and nvcc, which need no GPU.

The work is done by `python -m verify.toolkit`, in processes that cannot see the stand-in, since
NVRTC opens whatever driver it finds. Results are cached under a digest of all that decides them.
"""

import ctypes
import functools
import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict, dataclass
from pathlib import Path

from verify import standin

ARCHITECTURES = ("sm_80", "sm_90")

# As in codegen/src/cuda/nvrtc.cpp, with a report of registers and spills.
OPTIONS = ("--std=c++17", "--fmad=false", "--ptxas-options=-v")


class NoToolkitError(Exception):
    pass


@dataclass(frozen=True)
class Job:
    source: str
    architecture: str
    compiler: str = "nvrtc"
    """Or "nvcc", whose report has no instructions."""


@dataclass(frozen=True)
class Report:
    succeeded: bool
    log: str
    accesses: list[str]
    """The distinct instructions of the PTX that load or store global memory."""
    integer_divisions: int = 0
    """In the PTX, by anything but a constant."""

    @property
    def spilled_bytes(self) -> int:
        counts = re.findall(r"(\d+) bytes spill (?:stores|loads)", self.log)
        if not counts:
            raise ValueError(f"ptxas reported nothing:\n{self.log}")
        return sum(map(int, counts))

    def widest(self, access: str) -> int:
        """The most bytes that one "ld" or "st" moves."""
        pattern = re.compile(rf"{access}\..*?(?:v(\d)\.)?[bfsu](\d+)")
        found = filter(None, map(pattern.fullmatch, self.accesses))
        return max((int(match[1] or 1) * int(match[2]) // 8 for match in found), default=0)


@functools.cache
def find_toolkit() -> tuple[Path, Path]:
    """The paths of nvcc and of NVRTC."""
    on_path = shutil.which("nvcc")
    roots = [os.environ.get(name) for name in ("CUDA_HOME", "CUDA_PATH")]
    roots += [on_path and str(Path(on_path).resolve().parents[1]), "/usr/local/cuda"]
    for root in map(Path, filter(None, roots)):
        libraries = [*root.glob("lib*/libnvrtc.so.*"), *root.glob("lib/*/libnvrtc.so.*")]
        if libraries and (root / "bin/nvcc").exists():
            return root / "bin/nvcc", min(libraries).resolve()
    raise NoToolkitError("there is no CUDA toolkit in CUDA_HOME, on the PATH or in /usr/local/cuda")


@functools.cache
def _load_nvrtc() -> ctypes.CDLL:
    path = find_toolkit()[1]
    # NVRTC opens this by its bare name, which fails outside the loader's path.
    for builtins in path.parent.glob("libnvrtc-builtins.so.*"):
        ctypes.CDLL(str(builtins))
    return ctypes.CDLL(str(path))


def _with_nvrtc(job: Job) -> Report:
    nvrtc, program = _load_nvrtc(), ctypes.c_void_p()

    def output(name: str) -> str:
        size = ctypes.c_size_t(1)
        getattr(nvrtc, f"nvrtcGet{name}Size")(program, ctypes.byref(size))
        text = ctypes.create_string_buffer(size.value + 1)
        getattr(nvrtc, f"nvrtcGet{name}")(program, text)
        return text.value.decode()

    options = [option.encode() for option in (*OPTIONS, f"--gpu-architecture={job.architecture}")]
    nvrtc.nvrtcCreateProgram(
        ctypes.byref(program), job.source.encode(), b"kernel.cu", 0, None, None
    )
    status = nvrtc.nvrtcCompileProgram(
        program, len(options), (ctypes.c_char_p * len(options))(*options)
    )
    accesses = sorted(set(re.findall(r"\b(?:ld|st)\.global\S*", output("PTX"))))
    divisions = re.findall(r"\b(?:div|rem)\.[su]\d+\s[^;]*%\w+;", output("PTX"))
    report = Report(status == 0, output("ProgramLog"), accesses, len(divisions))
    nvrtc.nvrtcDestroyProgram(ctypes.byref(program))
    return report


def _with_nvcc(job: Job) -> Report:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "kernel.cu").write_text(job.source)
        command = [str(find_toolkit()[0]), *OPTIONS, f"-arch={job.architecture}", "-cubin"]
        # It crashes if a sanitizer is preloaded.
        env = {name: value for name, value in os.environ.items() if name != "LD_PRELOAD"}
        command.append("kernel.cu")
        done = subprocess.run(
            command, cwd=folder, env=env, capture_output=True, text=True, check=False
        )
    return Report(done.returncode == 0, done.stdout + done.stderr, [])


def _build(job: Job) -> Report:
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "tenfold-toolkit"
    key = repr((job, find_toolkit(), Path(__file__).read_text()))
    path = folder / hashlib.sha256(key.encode()).hexdigest()
    if path.exists():
        return Report(**json.loads(path.read_text()))
    report = _with_nvcc(job) if job.compiler == "nvcc" else _with_nvrtc(job)
    if report.succeeded:
        folder.mkdir(parents=True, exist_ok=True)
        part = path.with_suffix(f".{os.getpid()}")
        part.write_text(json.dumps(asdict(report)))
        part.replace(path)
    return report


def build(jobs: Sequence[Job]) -> list[Report]:
    """Raises NoToolkitError if there is nothing to build them with."""
    find_toolkit()
    hidden = standin.build_folder().absolute() / "standin"
    folders = os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep)
    path = os.pathsep.join(folder for folder in folders if folder and Path(folder) != hidden)
    replies = subprocess.check_output(
        [sys.executable, "-m", "verify.toolkit"],
        input=json.dumps(list(map(asdict, jobs))),
        text=True,
        cwd=Path(__file__).parents[1],
        env={**os.environ, "LD_LIBRARY_PATH": path},
    )
    return [Report(**reply) for reply in json.loads(replies)]


def main() -> None:
    jobs = [Job(**job) for job in json.load(sys.stdin)]
    with ProcessPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        json.dump(list(map(asdict, pool.map(_build, jobs))), sys.stdout)


if __name__ == "__main__":
    main()
