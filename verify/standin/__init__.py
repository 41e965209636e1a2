"""A stand-in for NVIDIA's driver, cuBLAS and NVRTC, which runs a GPU's work on the CPU, for tests.

driver/     libcuda: contexts, lazy streams, guarded memory, modules and graphs
kernels/    builds a kernel's source with g++, and runs its threads as fibers
cublas/     the matrix products, triangular solves and batched factorisations
cusolver/   the factorisations, which LAPACK computes
cufft/      Fourier transforms, from their definition
nvrtc.cpp   gives a "cubin" that holds the source

It shows neither speed, nor races between blocks, nor the rounding of NVIDIA's maths functions.
driver/settings.h lists its settings.
"""

import importlib.util
import os
from pathlib import Path

# "real", or "stand-in" once a process has been put on it. Tests of a GPU need one if it is set.
CHOICE = "TENFOLD_TEST_GPU"


class NotBuiltError(Exception):
    pass


def on_real_gpu() -> bool:
    choice = os.environ.get(CHOICE, "")
    if choice not in ("", "real", "stand-in"):
        raise ValueError(f"{CHOICE} is '{choice}', but must be 'real' or 'stand-in'")
    return choice == "real"


def build_folder() -> Path:
    """The build tree whose Python module this process would import."""
    spec = importlib.util.find_spec("tenfold")
    if spec is not None and spec.origin is not None:
        return Path(spec.origin).parents[2]
    return Path(__file__).parents[2] / "build" / "release"


def environment(build: Path | None = None) -> dict[str, str]:
    """For a new process whose GPU is the stand-in, unless the real one has been chosen."""
    if on_real_gpu():
        return dict(os.environ)
    folder = (build or build_folder()).absolute() / "standin"
    if not (folder / "libcuda.so.1").exists():
        raise NotBuiltError(
            f"there is no stand-in for a GPU in {folder}: its target, tenfold_standin, "
            "needs the CUDA toolkit, version 12 or later"
        )
    path = os.pathsep.join(filter(None, (str(folder), os.environ.get("LD_LIBRARY_PATH"))))
    return {**os.environ, "LD_LIBRARY_PATH": path, CHOICE: "stand-in"}
