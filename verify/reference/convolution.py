"""Convolution, as a contraction of the filters with every window."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from verify.dtypes import Array
from verify.reference.bounds import Bounds, each_end
from verify.reference.contractions import contract

Steps = Sequence[int]
Padding = str | Sequence[tuple[int, int]]


def _margins(rule: str, extent: int, reach: int, stride: int) -> tuple[int, int]:
    places = -(-extent // stride)
    total = max((places - 1) * stride + reach - extent, 0) if rule == "same" else 0
    return (reach - 1, reach - 1) if rule == "full" else (total // 2, total - total // 2)


def windows(
    x: Array, window: Steps, stride: Steps, padding: Padding, dilation: Steps, spacing: Steps
) -> Array:
    """[batch, channels, places..., window...]."""
    for i, axis in enumerate(range(2, 2 + len(window))):
        x = np.moveaxis(x, axis, -1)
        extent = x.shape[-1] + max(x.shape[-1] - 1, 0) * (spacing[i] - 1)
        reach = (window[i] - 1) * dilation[i] + 1
        low, high = (
            _margins(padding, extent, reach, stride[i]) if isinstance(padding, str) else padding[i]
        )
        before = max(low, 0)
        spread = np.zeros((*x.shape[:-1], before + extent + max(high, 0)), x.dtype)
        spread[..., before : before + extent : spacing[i]] = x
        kept = spread[..., before - low : before + extent + high]
        x = np.moveaxis(
            sliding_window_view(kept, reach, -1)[..., :: stride[i], :: dilation[i]], -2, axis
        )
    return x


def conv(
    x: Bounds,
    w: Bounds,
    stride: Steps,
    padding: Padding,
    dilation: Steps,
    input_dilation: Steps,
    groups: int,
) -> Bounds:
    window = w.shape[2:]

    def grouped(end: Array) -> Array:
        found = windows(end, window, stride, padding, dilation, input_dilation)
        return found.reshape(x.shape[0], groups, w.shape[1], *found.shape[2:])

    filters = each_end(lambda end: end.reshape(groups, w.shape[0] // groups, *w.shape[1:]), w)
    places, taps = ([(kind, i) for i in range(len(window))] for kind in "pk")
    labels = [["n", "g", "c", *places, *taps], ["g", "o", "c", *taps]]
    y = contract([each_end(grouped, x), filters], labels, ["n", "g", "o", *places])
    return each_end(lambda end: end.reshape(x.shape[0], w.shape[0], *y.shape[3:]), y)
