"""What is printed. With no bandwidth there was no GPU, and no figure is shown."""

import statistics
from collections.abc import Sequence

from perf.gpu.measure import OUT_OF_TIME
from perf.results import Cell, Row

LEGEND = """\
Times are median milliseconds a call, with calls queued back to back and TF32 off.
ratio: the best peer's time over Tenfold's, so above 1 Tenfold is ahead.
copy: the bytes of the arguments and results over Tenfold's time, as a share of the device copy's
bandwidth. It is near 100% only for a workload that is bound by memory and takes one pass."""


def ratio(row: Row) -> float | None:
    ours, *peers = (cell.seconds for cell in row.values())
    times = [seconds for seconds in peers if seconds is not None]
    return min(times) / ours if ours is not None and times else None


def passed(row: Row) -> bool:
    ours = next(iter(row.values()))
    return ours.error is None and ours.checked


def entry(cell: Cell | None, with_figures: bool) -> str:
    if cell is None:
        return "-"
    if cell.error is not None:
        return OUT_OF_TIME if cell.error == OUT_OF_TIME else "FAILED"
    if not with_figures or cell.seconds is None:
        return "agrees" if cell.checked else "unchecked"
    return f"{1e3 * cell.seconds:.4f}" + ("" if cell.checked else " unchecked")


def line(first: str, entries: Sequence[str], *last: str) -> str:
    columns = [f"{text:>15}" for text in entries] + [f"{text:>8}" for text in last]
    return f"{first:38}" + "".join(columns)


def heading(libraries: Sequence[str], bandwidth: float | None) -> str:
    if bandwidth is None:
        return line("workload", libraries)
    return (
        f"device copy: {bandwidth / 1e9:.0f} GB/s, counting bytes read and written\n{LEGEND}\n\n"
        + line("workload", libraries, "ratio", "copy")
    )


def body(workload: str, row: Row, libraries: Sequence[str], bandwidth: float | None) -> str:
    entries = [entry(row.get(library), bandwidth is not None) for library in libraries]
    if bandwidth is None:
        return line(workload, entries)
    ours, against_best = row[libraries[0]], ratio(row)
    return line(
        workload,
        entries,
        "-" if against_best is None else f"{against_best:.2f}",
        "-" if ours.seconds is None else f"{ours.bytes / ours.seconds / bandwidth:.0%}",
    )


def footing(rows: dict[str, Row], bandwidth: float | None, peer: str = "a peer") -> str:
    lines = [
        f"{workload}, {library}: {cell.error}"
        for workload, row in rows.items()
        for library, cell in row.items()
        if cell.error is not None
    ]
    lines.append(f"Tenfold agrees with {peer} on {sum(map(passed, rows.values()))} of {len(rows)}")
    ratios = [value for value in map(ratio, rows.values()) if value is not None]
    if bandwidth is not None and ratios:
        mean = statistics.geometric_mean(ratios)
        lines.append(
            f"geometric mean of {len(ratios)} ratios, of {len(rows)} workloads: {mean:.2f}"
        )
    return "\n".join(lines)
