"""What the stand-in has been asked to do in this process."""

import ctypes
import os

from verify.standin import CHOICE


class Counters(ctypes.Structure):
    """As in counters.h."""

    _fields_ = tuple(
        (name, ctypes.c_int64)
        for name in (
            *("launches", "graph_launches", "captures", "instantiations", "graph_updates"),
            *("modules_loaded", "gemms", "copies", "waits", "allocations", "bytes_in_use"),
            "complaints",
        )
    )


def counters() -> Counters | None:
    """None unless this process is on the stand-in."""
    if os.environ.get(CHOICE) != "stand-in":
        return None
    counts = Counters()
    ctypes.CDLL("libcuda.so.1").tenfold_standin_counters(ctypes.byref(counts))
    return counts
