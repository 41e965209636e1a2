"""conv."""

import math

from verify.dtypes import EVERY
from verify.entries.entry import Entry
from verify.generation.builder import Builder
from verify.program import Call, Value, call
from verify.reference import convolution


def _conv(builder: Builder, x: Value) -> Call:
    choices, extents = builder.choices, x.shape[2:]
    stride, dilation, spacing = (
        [choices.one_of([1, 1, 2, 3]) if choices.chance(percent) else 1 for _ in extents]
        for percent in (90, 60, 30)
    )
    window = [choices.integer(1, 3) for _ in extents]
    margins = []
    for extent, size, step in zip(extents, window, dilation, strict=True):
        low = choices.integer(-(extent > 1), 2)
        margins.append((low, max(choices.below(3), (size - 1) * step + 1 - extent - low)))
    padding = choices.one_of([margins, margins, "same", "full"])
    groups = choices.one_of([count for count in (1, 2, 3) if x.shape[1] % count == 0])
    outputs = groups * choices.integer(1, min(3, builder.room(x.size * math.prod(spacing))))
    w = builder.tensor((outputs, x.shape[1] // groups, *window), builder.like(x, EVERY))
    steps = {"stride": stride, "dilation": dilation, "input_dilation": spacing}
    return call(x, w, padding=padding, groups=groups, **steps)


CONV = Entry(
    "conv", convolution.conv, _conv, fits=lambda x: 2 < x.ndim < 6 and x.size > 0, weight=4
)
