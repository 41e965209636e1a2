"""Sound inputs for each target, from which the fuzzers start."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import tenfold as tn

EQUATIONS = [
    "ij,jk->ik\n23,32",
    "ij,(jk,kl)->il\n23,32,21",
    "...ab,...bα\n2123,132",
    "ii->i\n33",
    "i,i , -> ii\n2,2,",
    "ab,bc,cd,da,e\n22,22,22,22,0",
]


def _arrays() -> dict[str, Any]:
    return {
        "a": tn.arange(6.0).reshape(2, 3),
        "group/b": tn.asarray([1 + 2j], dtype=tn.complex64),
        "c": tn.asarray(True),
        "d": tn.zeros((0, 2), dtype=tn.int16),
    }


def _equation(folder: Path) -> None:
    for number, text in enumerate(EQUATIONS):
        (folder / str(number)).write_text(text, encoding="utf-8")


def _npy(folder: Path) -> None:
    for number, x in enumerate(_arrays().values()):
        tn.save(folder / f"{number}.npy", x)
    np.save(folder / "swapped.npy", np.ones((2, 3), ">f4", order="F"))


def _named(suffix: str, can_compress: bool) -> Callable[[Path], None]:
    def write(folder: Path) -> None:
        for compress in {False, can_compress}:
            tn.save(folder / f"{compress}.{suffix}", _arrays(), compress=compress)

    return write


def _plan(folder: Path) -> None:
    plan = tn.einsum_path("ab,bc,cd,da", *[(8, 8)] * 4, memory_limit=40)
    tn.save_einsum_plan(folder / "plan.json", plan)


def _run(folder: Path) -> None:
    run = tn.EinsumRun(folder / "run.npz", "ab,bc,ca", *[tn.ones((4, 4))] * 3, cotangent=1.0)
    run.advance(slices=2)
    # The same entries with no checksum over them, which a mutation would break.
    tn.save(folder / "run.safetensors", tn.load_all(folder / "run.npz"))


def _functions() -> list[Callable[..., Any]]:
    """Of a matrix and of indices. None needs a generated kernel, which would be run as code."""

    def loop(x: tn.Tensor, i: tn.Tensor) -> Any:
        return tn.scan(lambda carry, row: (carry @ x, row), x, x)

    def branch(x: tn.Tensor, i: tn.Tensor) -> Any:
        return tn.cond(tn.asarray(True), lambda: x @ x, lambda: x)

    return [
        lambda x, i: (x @ x.T, x[1:, ::2]),
        lambda x, i: (x.at[i].add(x[:2]), tn.cumulative_sum(x, axis=0), tn.argsort(i)),
        lambda x, i: (tn.linalg.qr(x), tn.concat([x] * 6)),
        loop,
        branch,
    ]


def _specs(rows: Any) -> tuple[Any, ...]:
    return tn.Spec(tn.float64, (rows, rows)), tn.Spec(tn.int64, (2,))


def _graph(folder: Path) -> None:
    def rich(x: tn.Tensor, i: tn.Tensor) -> Any:
        y = tn.while_loop(lambda y: tn.sum(y) < 9, lambda y: tn.softmax(y, 0) + y, x)
        z = tn.checkpoint(tn.jit(tn.sin))(tn.pad(x, 1)) * tn.arange(x.shape[0] + 2)
        return tn.cond(i[0] > 0, lambda: y, lambda: x[i[1]] * y), tn.grad(tn.max)(z)

    for number, function in enumerate([*_functions(), rich]):
        for rows in (3, tn.symbol("n")):
            graph = tn.trace_graph(function, *_specs(rows))
            tn.save_graph(folder / f"{number}{rows}.tfg", graph)


def _executable(folder: Path) -> None:
    for number, function in enumerate(_functions()):
        for rows in (40, tn.symbol("n")):
            path = folder / f"{number}{rows}.tfx"
            tn.save_executable(path, tn.compile(function, *_specs(rows)), targets=["baseline"])
            if b"\x7fELF" in path.read_bytes():
                path.unlink()


def _cache_entry(folder: Path) -> None:
    (folder / "body").write_bytes(b"\x03keyvalue")


SEEDS: dict[str, Callable[[Path], None]] = {
    "equation": _equation,
    "npy": _npy,
    "npz": _named("npz", can_compress=True),
    "safetensors": _named("safetensors", can_compress=False),
    "hdf5": _named("h5", can_compress=True),
    "plan": _plan,
    "run": _run,
    "graph": _graph,
    "executable": _executable,
    "cache_entry": _cache_entry,
}
