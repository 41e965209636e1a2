"""The device "relay", which the custom backend of relay_backend.cpp drives."""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager

import tenfold
from verify.standin import build_folder

NAME = "relay"


@contextmanager
def registered() -> Iterator[tenfold.Device]:
    library = ctypes.CDLL(str(build_folder() / "lib" / "libtenfold_relay.so"))
    library.tenfold_register_relay()
    try:
        yield tenfold.Device(NAME)
    finally:
        library.tenfold_unregister_relay()
