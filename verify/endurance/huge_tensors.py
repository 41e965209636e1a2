"""Ops on more than 2³¹ elements that really lie in memory. It needs about 12 GB."""

import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import tenfold as tn

ROWS, COLUMNS = 2**15 + 1, 2**16 + 3
COUNT = ROWS * COLUMNS
# The only true elements. The last two lie past 2³¹.
PLACES = [5, 2**31 + 1, COUNT - 2]

Cases = dict[str, tuple[Callable[[tn.Tensor], tn.Tensor], Any]]


def _matrix(x: tn.Tensor) -> tn.Tensor:
    return x.reshape(ROWS, COLUMNS)


def _on_bools() -> Cases:
    row, column = divmod(PLACES[-1], COLUMNS)
    return {
        "map": (lambda x: (~x)[-3:], [True, False, True]),
        "broadcast": (lambda x: (_matrix(x) ^ _matrix(x)[-1])[0, column], True),
        "whole reduction": (lambda x: tn.any(x[6:] & ~x[:-6]), True),
        "rows": (lambda x: tn.count_nonzero(tn.any(_matrix(x), axis=1)), 3),
        "columns": (lambda x: tn.any(_matrix(x), axis=0)[column], True),
        "transpose": (lambda x: (~_matrix(x).T).reshape(-1)[column * ROWS + row], False),
        "flip": (lambda x: tn.copy(tn.flip(x))[COUNT - 6], True),
        "roll": (lambda x: tn.roll(x, 7)[PLACES[1] + 7], True),
        "pad": (lambda x: tn.pad(x, (2, 0))[-2:], [True, False]),
        "take": (lambda x: tn.take(x, tn.asarray([*PLACES, -1])), [True, True, True, False]),
        "argmax": (lambda x: tn.argmax(x[6:]), PLACES[1] - 6),
        "dynamic_slice": (
            lambda x: tn.dynamic_slice(x, [tn.asarray(2**31)], (2,)),
            [False, True],
        ),
    }


def _on_floats() -> Cases:
    """BLAS counts in 32 bits."""
    row, column = divmod(PLACES[-1], COLUMNS)
    return {
        "sum": (tn.sum, 3),
        "dot": (lambda x: x @ x, 3),
        "matrix times vector": (
            lambda x: (_matrix(x) @ tn.arange(COLUMNS, dtype=tn.float32))[row],
            column,
        ),
        "matrix times matrix": (
            lambda x: (tn.ones((8, ROWS), tn.float32) @ _matrix(x))[-1, column],
            1,
        ),
    }


def _outcomes(x: tn.Tensor, cases: Cases) -> Iterator[tuple[str, bool]]:
    for name, (function, expected) in cases.items():
        for mode, run in ("eager", function), ("compiled", tn.jit(function)):
            try:
                found = run(x).tolist()
            except tn.MemoryError as error:
                found = error
            yield f"{name}, {mode}, gives {found}", found == expected
            tn.clear_buffer_cache()


def check() -> Iterator[tuple[str, bool]]:
    x = tn.zeros(COUNT, tn.bool).at[tn.asarray(PLACES)].set(True)
    yield from _outcomes(x, _on_bools())
    with tempfile.TemporaryDirectory() as folder:
        tn.save(Path(folder, "x.npy"), x)
        yield "a file keeps every element", tn.all(tn.load(Path(folder, "x.npy")) == x).item()
    tn.clear_buffer_cache()
    yield from _outcomes(tn.astype(x, tn.float32), _on_floats())
