"""The time and memory of a first call, for a program and for one ten times as long."""

import multiprocessing
import os
import time
from collections.abc import Callable, Iterator
from typing import Any

import tenfold as tn
from verify.endurance.resident import resident_megabytes

# Sorting and the like add a logarithm, and a larger graph leaves the processor's caches.
MOST_GROWTH = 16


def _chain(length: int, x: tn.Tensor) -> tn.Tensor:
    for _ in range(length):
        x = tn.sin(x) + 0.5 * tn.roll(x, 1)
    return tn.sum(x)


def _ops(count: int) -> Any:
    return tn.jit(lambda x: _chain(count, x))(tn.ones(2000))


def _gradient(count: int) -> Any:
    return tn.jit(tn.grad(lambda x: _chain(count, x)))(tn.ones(2000))


def _stencil(count: int) -> Any:
    def smoothed(u: tn.Tensor) -> tn.Tensor:
        for _ in range(count):
            u = tn.concat([u[:1], 0.5 * (u[2:] + u[:-2]), u[-1:]])
        return u

    return tn.jit(smoothed, dynamic=True)(tn.ones(2000))


def _unlike_steps(count: int) -> Any:
    """Each step has an index of its own, and so a kernel, unless all are few enough for one."""

    def recurrence(x: tn.Tensor) -> tn.Tensor:
        y = x
        for i in range(1, count):
            y = y.at[i].set(0.5 * y[i - 1] + x[i])
        return tn.sum(y)

    return tn.jit(tn.grad(recurrence))(tn.ones(count))


def _arguments(count: int) -> Any:
    return tn.jit(lambda xs: [2 * x + 1 for x in xs])([tn.ones(5) for _ in range(count)])


def _operands(count: int) -> Any:
    def product(*matrices: tn.Tensor) -> tn.Tensor:
        labelled = [part for i, m in enumerate(matrices) for part in (m, [i, i + 1])]
        return tn.einsum(*labelled, [0, count])

    return tn.jit(product)(*(tn.eye(4) for _ in range(count)))


def _loops(count: int) -> Any:
    def in_turn(x: tn.Tensor) -> tn.Tensor:
        for _ in range(count):
            x = tn.fori_loop(0, 3, lambda _, y: tn.sin(y), x)
        return tn.sum(x)

    return tn.jit(tn.grad(in_turn))(tn.ones(8))


def _steps(count: int) -> Any:
    def last(x: tn.Tensor) -> tn.Tensor:
        return tn.sum(tn.scan(lambda y, _: (tn.sin(y), None), x, None, length=count)[0])

    return tn.jit(tn.grad(last))(tn.ones(8))


PROGRAMS: dict[str, tuple[Callable[[int], Any], int]] = {
    "unrolled steps": (_ops, 1000),
    "unrolled steps, differentiated": (_gradient, 500),
    "unlike steps, differentiated": (_unlike_steps, 60),
    "steps of a stencil with a symbolic size": (_stencil, 100),
    "arguments": (_arguments, 2000),
    "einsum operands": (_operands, 1000),
    "loops in a row, differentiated": (_loops, 100),
    "steps of a scan, differentiated": (_steps, 100_000),
}


def _cost(name: str, count: int) -> tuple[float, float]:
    """Processor seconds, and the rise in peak megabytes, in a process that has compiled once."""
    tn.jit(tn.cos)(tn.ones(3) + 1)
    before, start = resident_megabytes(peak=True), time.process_time()
    PROGRAMS[name][0](count)
    return time.process_time() - start, max(resident_megabytes(peak=True) - before, 1)


def check() -> Iterator[tuple[str, bool]]:
    os.environ |= {"TENFOLD_CACHE_DIR": "off", "TENFOLD_NUM_THREADS": "1"}
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        for name, (_, count) in PROGRAMS.items():
            small, large = (pool.apply(_cost, (name, n)) for n in (count, 10 * count))
            line = (
                f"{count} {name} take {small[0]:.2f} s and {small[1]:.0f} MB;"
                f" ten times as many, {large[0]:.2f} s and {large[1]:.0f} MB"
            )
            yield line, all(b <= MOST_GROWTH * a for a, b in zip(small, large, strict=True))
