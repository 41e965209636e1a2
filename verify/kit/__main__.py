"""Checks Tenfold on this machine's first GPU: its tests, compute-sanitizer, and the benchmarks."""

import argparse
import contextlib
import importlib.util
import os
import sys
import sysconfig
import tempfile
import time
from pathlib import Path

from verify import standin
from verify.kit import sanitizer, suites
from verify.kit.jobs import Job, Verdict
from verify.kit.module import module_path

KIT = Path(__file__).parents[2]
GPU_TESTS = str(KIT / "bin" / "gpu_tests")
PYTHON_TESTS = Path("verify/tests/gpu")
STEPS = ("tests", "sanitizer", "dynamic", "benchmarks")
# Of the whole time, if the benchmarks are to follow.
SHARE_OF_TESTS = 0.4
SHARE_OF_DYNAMIC = 0.15
# What the sanitizer runs: tests that are about kernels, and not about the host's side.
SANITIZED_CPP = {"library": "Library*", "fused": "Fused*:*Executables.*"}
SANITIZED_PYTHON = "verify/tests/gpu/test_workloads.py"
# These take all of the GPU's memory, so nothing else may run beside them.
EXCLUSIVE_CPP = "Memory.RunningOut*"
NO_GPU = "DeviceError: "
DESCRIBE_GPU = f"""
import tenfold
try:
    print(tenfold.device_info("cuda"))
except tenfold.DeviceError as error:
    raise SystemExit("{NO_GPU}" + str(error))
"""


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="run", description=__doc__)
    parser.add_argument("--stand-in", action="store_true", help="use no GPU, but the stand-in")
    parser.add_argument("--steps", nargs="+", choices=STEPS, default=STEPS)
    parser.add_argument("--seconds", type=float, default=450, help="the limit of the whole run")
    parser.add_argument("--logs", type=Path, default=Path("gpu-kit-logs"))
    parser.add_argument("--gtest-filter", help="picks C++ tests")
    parser.add_argument(
        "--files",
        nargs="+",
        help=f"picks files of Python tests, by their names in {PYTHON_TESTS}; "
        "C++ tests then run only if --gtest-filter picks some",
    )
    parser.add_argument("-k", default="", metavar="WORDS", help="picks Python tests")
    parser.add_argument("--only", default="", help="picks benchmarks, by a regular expression")
    options = parser.parse_args()
    if not (KIT / "packages").is_dir():
        parser.error("this runs only in a kit, which ./dev gpu-kit makes")
    for name in options.files or []:
        if not (KIT / PYTHON_TESTS / name).exists():
            parser.error(f"there is no {PYTHON_TESTS / name} in the kit")
    for package in ("numpy", "scipy", "mpmath", "hypothesis"):
        if importlib.util.find_spec(package) is None:
            parser.error(f"{sys.executable} has no {package}; name a Python that has in PYTHON")
    return options


def environment(on_stand_in: bool, scratch: str) -> dict[str, str]:
    [libraries] = (KIT / "python" / "tenfold").glob("lib*")
    search = [libraries, libraries / "tenfold", os.environ.get("LD_LIBRARY_PATH")]
    # The peers' own cuBLAS and NVRTC, which are there even if the machine's toolkit lacks them.
    search += sorted(Path(sysconfig.get_path("purelib")).glob("nvidia/cu[0-9]*/lib"))
    os.environ.update(
        {
            "LD_LIBRARY_PATH": os.pathsep.join(str(folder) for folder in search if folder),
            "PYTHONPATH": f"{KIT}{os.pathsep}{KIT / 'python'}",
            "PYTHONUNBUFFERED": "1",
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
            # Where compilers leave their files, even those that are stopped.
            "TMPDIR": scratch,
            standin.CHOICE: "stand-in" if on_stand_in else "real",
        }
    )
    return standin.environment(KIT)


class Run:
    def __init__(self, options: argparse.Namespace, stack: contextlib.ExitStack) -> None:
        self.options, self.stack = options, stack
        self.start = time.monotonic()
        scratch = stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
        self.environment = environment(options.stand_in, scratch)
        self.claims = tempfile.mkdtemp(dir=scratch)
        self.verdicts: dict[str, Verdict] = {}

    def launch(self, name: str, *command: str | Path, **settings: str) -> Job:
        # Interrupted, the benchmarks end their workers and print what they have.
        patience = 15 if name == "benchmarks" else 1
        log = self.options.logs / f"{name}.log"
        job = Job(command, log, KIT, self.environment | settings, patience)
        self.stack.callback(job.stop)
        return job

    def launch_test(self, name: str, *command: str | Path, **settings: str) -> Job:
        # The benchmarks' libraries need the machine's own versions of what the kit carries.
        path = f"{self.environment['PYTHONPATH']}{os.pathsep}{KIT / 'packages'}"
        return self.launch(name, *command, PYTHONPATH=path, TENFOLD_NUM_THREADS="2", **settings)

    def record(self, step: str, verdict: Verdict) -> None:
        self.verdicts[step] = verdict
        word = "FAILED: " if verdict.failed else ""
        print(f"[{time.monotonic() - self.start:3.0f} s] {step}: {word}{verdict.text}", flush=True)

    def finish(self, step: str, job: Job, deadline: float) -> bool:
        """For a step that the later ones need."""
        status = job.wait(deadline)
        ending = "stopped at the time limit" if status is None else "done"
        self.record(step, Verdict(status != 0, job.output().strip()[-1500:] or ending))
        return status == 0

    def prepare_python(self, deadline: float) -> bool:
        if not module_path(KIT).exists():
            job = self.launch("module", sys.executable, "-m", "verify.kit.module", KIT)
            if not self.finish("building the Python module", job, deadline):
                return False
        job = self.launch("device", sys.executable, "-c", DESCRIBE_GPU)
        return self.finish("device", job, deadline)

    def launch_cpp_tests(self, count: int, deadline: float) -> list[Job]:
        jobs, picked = [], self.options.gtest_filter
        if picked is None and self.options.files:
            return []
        if picked is None:
            jobs.append(self.launch_test("cpp-alone", GPU_TESTS, f"--gtest_filter={EXCLUSIVE_CPP}"))
            jobs[0].wait(deadline)
            picked = f"-{EXCLUSIVE_CPP}"
        for i in range(count):
            shard = {"GTEST_TOTAL_SHARDS": str(count), "GTEST_SHARD_INDEX": str(i)}
            jobs.append(
                self.launch_test(f"cpp-{i}", GPU_TESTS, f"--gtest_filter={picked}", **shard)
            )
        return jobs

    def launch_python_tests(self, count: int) -> list[Job]:
        files = [PYTHON_TESTS / name for name in self.options.files or ["."]]
        command = (*suites.PYTEST, *files, "-k", self.options.k, f"--claims={self.claims}")
        return [self.launch_test(f"python-{i}", *command) for i in range(count)]

    def launch_sanitizers(self) -> dict[str, Job]:
        program = sanitizer.find_sanitizer()
        if self.options.stand_in or program is None:
            reason = "it needs a real GPU" if self.options.stand_in else "it is not installed"
            self.record("compute-sanitizer", Verdict(False, f"NOT RUN: {reason}"))
            return {}
        commands = {
            name: [GPU_TESTS, f"--gtest_filter={tests}"] for name, tests in SANITIZED_CPP.items()
        }
        commands["workloads"] = [*suites.PYTEST, SANITIZED_PYTHON]
        return {
            f"{tool}-{name}": self.launch_test(
                f"{tool}-{name}", *sanitizer.prefix(program, tool), *command
            )
            for tool in sanitizer.TOOLS
            for name, command in commands.items()
        }

    def show_table(self, step: str, job: Job, deadline: float) -> None:
        status = job.wait(deadline)
        print(f"\n{job.output()}")
        text = "stopped at the time limit" if status is None else "see the table"
        self.record(step, Verdict(status != 0, text))

    def time_dynamic_shapes(self, deadline: float) -> None:
        command = [sys.executable, "-m", "perf.gpu.dynamic", f"--only={self.options.only}"]
        self.show_table("dynamic shapes", self.launch("dynamic", *command), deadline)

    def benchmark(self, deadline: float) -> None:
        seconds = max(1.0, deadline - time.monotonic() - 15)
        command = [sys.executable, "-m", "perf.gpu", f"--seconds={seconds}"]
        command += [f"--only={self.options.only}", f"--logs={self.options.logs / 'benchmarks'}"]
        self.show_table("benchmarks", self.launch("benchmarks", *command), deadline)

    def run(self) -> None:
        steps, cores = self.options.steps, len(os.sched_getaffinity(0))
        share = SHARE_OF_TESTS if "benchmarks" in steps else 1
        deadline = self.start + share * self.options.seconds
        # These need no Python, so they run while its module is built.
        cpp = self.launch_cpp_tests(max(1, cores // 3), deadline) if "tests" in steps else []
        has_python = self.prepare_python(deadline)
        if "device" in self.verdicts and NO_GPU in self.verdicts["device"].text:
            # Every test fails for this one reason, which a list of them would bury.
            return
        tests_python = "tests" in steps and has_python
        python = self.launch_python_tests(max(1, cores * 3 // 4)) if tests_python else []
        sanitizers = self.launch_sanitizers() if "sanitizer" in steps and has_python else {}
        for step, jobs in (("C++ tests", cpp), ("Python tests", python)):
            if jobs:
                self.record(step, suites.judge(jobs, deadline))
        for step, job in sanitizers.items():
            self.record(step, sanitizer.judge(job, deadline))
        if "dynamic" in steps and has_python:
            share = SHARE_OF_DYNAMIC if "benchmarks" in steps else 1
            self.time_dynamic_shapes(time.monotonic() + share * self.options.seconds)
        if "benchmarks" in steps and has_python:
            self.benchmark(self.start + self.options.seconds)


def main() -> int:
    options = parse()
    options.logs = options.logs.absolute()
    options.logs.mkdir(parents=True, exist_ok=True)
    with contextlib.ExitStack() as stack:
        run = Run(options, stack)
        run.run()
    failed = [step for step, verdict in run.verdicts.items() if verdict.failed]
    outcome = f"FAILED ({', '.join(failed)})" if failed else "Passed"
    place = "the stand-in, which is no GPU" if options.stand_in else "this machine"
    print(f"{outcome} on {place}. The logs are in {options.logs}.")
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main())
