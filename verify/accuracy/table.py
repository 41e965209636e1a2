"""The worst errors as Markdown, and those that are over their bounds as lines of text."""

import math
from collections.abc import Iterator, Mapping

from verify.accuracy.errors import MODES, Worst
from verify.accuracy.functions import COMPLEX, REAL, function_of

Errors = Mapping[str, Mapping[tuple[str, str, str], Worst]]
"""By instruction set, and then by function, dtype and mode."""


def _figure(error: float, bound: int) -> str:
    """Rounded up, so that it is a bound on what was seen."""
    text = f"{math.ceil(error * 10) / 10:g}" if error < 1e5 else f"{error:.0e}"
    return f"**{text}**" if error > bound else text


def markdown(errors: Errors) -> str:
    lines = [f"Where instruction sets differ, a cell has {' / '.join(errors)}."]
    for title, functions, dtypes in (
        ("Real", REAL, ("float32", "float64")),
        ("Complex", COMPLEX, ("complex64", "complex128")),
    ):
        columns = [(dtype, mode) for dtype in dtypes for mode in MODES]
        rows = [[title, "Bound", *map(" ".join, columns)], ["---"] * (len(columns) + 2)]
        for name, function in functions.items():
            rows.append([f"`{name}`", f"{function.bound}{function.remark}"])
            for column in columns:
                texts = [_figure(e[name, *column].error, function.bound) for e in errors.values()]
                rows[-1].append(" / ".join(texts) if len(set(texts)) > 1 else texts[0])
        lines += ["", *(f"| {' | '.join(row)} |" for row in rows)]
    return "\n".join(lines)


def excesses(errors: Errors) -> Iterator[str]:
    for instruction_set, own in errors.items():
        for (name, dtype, mode), worst in own.items():
            if worst.error > (bound := function_of(name, dtype).bound):
                yield (
                    f"{name}, {dtype}, {mode}, {instruction_set}: {worst.error:.3g} ULP, over "
                    f"{bound}, at {worst.arguments}: {worst.found} for {worst.exact}"
                )
