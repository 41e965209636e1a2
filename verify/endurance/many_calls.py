"""A million calls, of which no two have the same shapes."""

from collections.abc import Callable, Iterator
from typing import Any

import tenfold as tn
from verify.endurance.resident import resident_megabytes

SIDE = 1000
ALLOWED_MEGABYTES = 4


def _squares(a: tn.Tensor, b: tn.Tensor) -> tn.Tensor:
    return tn.sum(a * a) + tn.sum(b * b)


def _functions() -> dict[str, Callable[[tn.Tensor, tn.Tensor], Any]]:
    """On vectors of ones, each gives the sum of their lengths."""
    return {
        "dynamic jit": tn.jit(_squares, dynamic=True),
        "eager grad": lambda a, b: tn.value_and_grad(_squares)(a, b)[0],
        "eager einsum": lambda a, b: tn.einsum("i,j,j->", a, b, b) / len(b) + len(b),
    }


def check() -> Iterator[tuple[str, bool]]:
    ones = tn.ones(SIDE)
    for name, function in _functions().items():
        is_right, sizes = True, []
        for n in range(1, SIDE + 1):
            for m in range(1, SIDE + 1):
                is_right &= function(ones[:n], ones[:m]).item() == n + m
            sizes.append(resident_megabytes())
        # By half way, each cache has reached its limit.
        middle, end = sizes[SIDE // 2], sizes[-1]
        line = (
            f"{name} holds {middle:.0f} MB after half a million, and {end:.0f} MB after a million"
        )
        yield line, is_right and end - middle < ALLOWED_MEGABYTES
