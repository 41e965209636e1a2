"""The library with its tensors on a GPU, so that every check runs there unchanged."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from verify.dtypes import Array

# The functions that have no tensor to take a device from.
CREATORS = ("empty", "zeros", "ones", "full", "iota", "arange", "linspace", "eye")

# The bytes that a GPU loads at once, if their address is a multiple of it.
VECTOR_BYTES = 16


def fetch(x: Any) -> Array:
    """The elements of a tensor on any device, or of an array or a number."""
    return np.asarray(x.to("cpu") if hasattr(x, "to") else x)


def _cut(flat: Any, shape: Sequence[int], strides: Sequence[int]) -> Any:
    """A view of a vector, of NumPy's or the library's, whose strides are positive and falling."""
    view = flat
    for extent, stride in zip(shape, strides, strict=True):
        view = view[..., : extent * stride].reshape(*view.shape[:-1], extent, stride)
    return view[..., 0]


class OnDevice:
    """Stands in for the module, and makes its tensors on one device."""

    def __init__(self, library: Any, device: str) -> None:
        self._library = library
        self.device = library.Device(device)

    def __getattr__(self, name: str) -> Any:
        found = getattr(self._library, name)
        creator: Callable[..., Any] = found
        return partial(creator, device=self.device) if name in CREATORS else found

    def asarray(self, source: Any, copy: bool | None = None, **options: Any) -> Any:
        """Where the CPU would borrow an array, this gives a view with its strides and alignment."""
        if copy is False and isinstance(source, np.ndarray) and source.size > 1:
            return self._view_like(source)
        return self._library.asarray(source, **{"device": self.device} | options)

    def fori_loop(self, lower: Any, upper: Any, body: Callable[..., Any], init: Any) -> Any:
        """The counter may be on the CPU, from where it mixes in only until it is given an axis."""
        try:
            return self._library.fori_loop(lower, upper, body, init)
        except self._library.DeviceError as error:
            if not re.search(r"\[\d[^]]*\]\) is on cpu", str(error)):
                raise
        return self._library.fori_loop(
            lower, upper, lambda i, carry: body(i.to(self.device), carry), init
        )

    def _view_like(self, array: Array) -> Any:
        # The array is taken apart into a view with falling strides, and put together on the device.
        steps = tuple(slice(None, None, -1 if stride < 0 else 1) for stride in array.strides)
        distinct = array[steps][tuple(slice(None if stride else 1) for stride in array.strides)]
        order = sorted(range(array.ndim), key=lambda axis: -distinct.strides[axis])
        ordered = distinct.transpose(order)
        core = ordered.squeeze()
        strides = [stride // array.itemsize for stride in core.strides]
        start = core.ctypes.data % VECTOR_BYTES // array.itemsize

        flat = np.zeros(start + (core.shape[0] * strides[0] if core.ndim else 1), array.dtype)
        _cut(flat[start:], core.shape, strides)[...] = core
        view = _cut(self.asarray(flat)[start:], core.shape, strides).reshape(ordered.shape)
        view = self._library.permute_dims(view, np.argsort(order).tolist())
        return self._library.broadcast_to(view[steps], array.shape)


def opening(library: Any) -> list[str]:
    """The lines that make a script's `tn` the same as `library`."""
    if not isinstance(library, OnDevice):
        return []
    return ["from verify.devices import OnDevice", f"tn = OnDevice(tn, '{library.device}')"]


def misplaced(library: Any, results: Sequence[Any], name: str) -> Iterator[tuple[str, str]]:
    """A summary and an assertion for each result that has left the device. Python calls the list
    of results `name`."""
    device = library.device if isinstance(library, OnDevice) else "cpu"
    for position, result in enumerate(results):
        if result.device != device:
            yield (
                f"result {position} is on {result.device}",
                f"assert {name}[{position}].device == '{device}'",
            )
