"""Times the smallest calls from Python: eager ops beside NumPy's, and a jitted one beside JAX's."""

import importlib
import timeit
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import tenfold as tn

STATEMENTS = [
    "a + b",
    "a * 2.0",
    "-a",
    "a < b",
    "xp.exp(a)",
    "xp.maximum(a, b)",
    "xp.where(mask, a, b)",
    "m + row",
    "xp.sum(a)",
    "m @ m",
    "xp.einsum('ij,jk->ik', m, m)",
    "xp.reshape(a, (2, 4))",
    "xp.concat([a, b])",
    "m.T",
    "a[2:5]",
    "a[3]",
    "a[::-1]",
    "a[None]",
    "m[..., 0]",
    "m[1, 2]",
    "m.reshape(2, 8)",
    "a.real",
]


def nanoseconds(*timers: Callable[[int], float]) -> list[float]:
    """They take turns, and the best round of each counts."""
    calls = 5000
    return list(
        np.min([[timer(calls) for timer in timers] for _ in range(15)], axis=0) / calls * 1e9
    )


def names(xp: Any) -> dict[str, Any]:
    values = {"a": np.arange(8.0), "b": np.ones(8), "m": np.eye(4), "row": np.ones(4)}
    values["mask"] = values["a"] < 3
    return {"xp": xp} | {name: xp.asarray(value) for name, value in values.items()}


def main() -> None:
    print(f"{'nanoseconds':32}{'Tenfold':>9}{'peer':>9}{'ratio':>7}")

    def show(what: str, ours: float, theirs: float) -> None:
        print(f"{what:32}{ours:9.0f}{theirs:9.0f}{theirs / ours:7.2f}")

    for statement in STATEMENTS:
        show(
            statement,
            *nanoseconds(*(timeit.Timer(statement, globals=names(xp)).timeit for xp in (tn, np))),
        )
    jax = importlib.import_module("jax")
    jax.config.update("jax_enable_x64", True)
    calls = [
        partial(library.jit(lambda a, b: a + b), xp.ones(8), xp.ones(8))
        for library, xp in ((tn, tn), (jax, jax.numpy))
    ]
    show(
        "jit(add)(a, b), against JAX", *nanoseconds(*(timeit.Timer(call).timeit for call in calls))
    )


if __name__ == "__main__":
    main()
