"""Counts what calls on the caller's buffers allocate and lock, by way of counter.cpp."""

import ctypes
import os
from typing import NamedTuple

from verify.standin import build_folder


class Counts(NamedTuple):
    """Of every thread, while some call of `Executable.run` was under way."""

    calls: int
    allocations: int
    locks: int

    def since(self, earlier: "Counts") -> "Counts":
        return Counts(*(now - then for now, then in zip(self, earlier, strict=True)))


def environment() -> dict[str, str]:
    """For a new process that counts. The threads of NumPy's BLAS would lock as they fell asleep."""
    counter = build_folder() / "lib" / "libtenfold_counter.so"
    return {**os.environ, "LD_PRELOAD": str(counter), "OPENBLAS_NUM_THREADS": "1"}


def stop_checking_interrupts() -> None:
    """The module's look for Ctrl-C takes the GIL, which is a lock."""
    ctypes.CDLL(None).tenfold_stop_checking_interrupts()


def counts() -> Counts:
    """Only such a process can ask."""
    functions = [getattr(ctypes.CDLL(None), f"tenfold_counted_{name}") for name in Counts._fields]
    for function in functions:
        function.restype = ctypes.c_long
    return Counts(*(function() for function in functions))
