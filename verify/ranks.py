"""Runs a command on several single-threaded ranks of this machine, over TCP on loopback."""

import argparse
import os
import subprocess
import sys
import tempfile

from verify.standin import build_folder

# Open MPI reads its options from the environment too, and other launchers ignore these.
SETTINGS = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,tcp",
    "OMPI_MCA_btl_tcp_if_include": "lo",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    # The names that Open MPI 5 has for two of those.
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "PRTE_MCA_hwloc_default_binding_policy": "none",
    # The launcher ends ranks that hang.
    "MPIEXEC_TIMEOUT": "600",
    "TENFOLD_NUM_THREADS": "1",
    # Open MPI leaks in plugins that it has unloaded by the exit, so no suppression can name them.
    "LSAN_OPTIONS": "detect_leaks=0",
}


def is_built() -> bool:
    return (build_folder() / "lib" / "libtenfold_mpi.so").exists()


def run(count: int, *command: str) -> subprocess.CompletedProcess[str]:
    # Launchers that start at once would race to make and remove a folder that they share.
    with tempfile.TemporaryDirectory() as folder:
        return subprocess.run(
            ["mpirun", "-n", str(count), *command],
            env=os.environ | SETTINGS | {"OMPI_MCA_orte_tmpdir_base": folder},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=False,
        )


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m verify.ranks", description=__doc__)
    parser.add_argument("count", type=int)
    parser.add_argument("program")
    parser.add_argument("arguments", nargs=argparse.REMAINDER)
    options = parser.parse_args()
    done = run(options.count, options.program, *options.arguments)
    print(done.stdout, end="", flush=True)
    print(done.stderr, end="", file=sys.stderr)
    return done.returncode


if __name__ == "__main__":
    sys.exit(main())
