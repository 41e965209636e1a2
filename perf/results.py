"""What each library made of a workload, and whether the libraries agree."""

from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np

from perf.workloads.workload import Array

SAMPLED_ELEMENTS = 1 << 12


@dataclass
class Cell:
    """What became of one workload with one library."""

    error: str | None = None
    seconds: float | None = None
    first_seconds: float | None = None
    """Of the first call, which compiles."""
    bytes: int = 0
    """Of the arguments and results: the least that any program must move."""
    checked: bool = False
    results: list[dict[str, Any]] = field(default_factory=list, repr=False)


# By library. The first is Tenfold.
Row: TypeAlias = dict[str, Cell]


def sketch(array: Array) -> dict[str, Any]:
    """Enough of a result to tell it from a wrong one: its norm, and elements at fixed places."""
    flat = array.reshape(-1)
    count = min(flat.size, SAMPLED_ELEMENTS)
    sample = flat[np.random.default_rng(0).choice(flat.size, count, replace=False)]
    return {
        "shape": array.shape,
        "dtype": array.dtype.name,
        "norm": float(np.sqrt(np.sum(np.abs(flat) ** 2, dtype=np.float64))),
        "sample": [*sample.real.tolist(), *sample.imag.tolist()],
    }


def agree(first: list[dict[str, Any]], second: list[dict[str, Any]]) -> bool:
    def close(a: dict[str, Any], b: dict[str, Any]) -> bool:
        if (a["shape"], a["dtype"]) != (b["shape"], b["dtype"]):
            return False
        tolerance = 1e-10 if np.finfo(a["dtype"]).bits == 64 else 2e-4
        return all(
            np.linalg.norm(np.subtract(a[key], b[key])) <= tolerance * np.linalg.norm(b[key])
            for key in ("norm", "sample")
        )

    return len(first) == len(second) and all(map(close, first, second))


def check(row: Row) -> None:
    """A result stands if another library's agrees with it, and is wrong if all others differ.
    A library's other mode, as "tenfold-eager" is to "tenfold", counts only if nothing else ran."""
    ran = {name: cell for name, cell in row.items() if cell.error is None}
    for name, cell in ran.items():
        strangers = [other for other in ran if other.split("-")[0] != name.split("-")[0]]
        others = strangers or [other for other in ran if other != name]
        cell.checked = any(agree(cell.results, ran[other].results) for other in others)
        if others and not cell.checked:
            cell.error = f"its result differs from that of {' and '.join(others)}"
