"""The ways of running a program. Each must keep to the same bounds."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from verify.devices import OnDevice, fetch

Function = Callable[..., Any]


@dataclass(frozen=True)
class Mode:
    name: str
    function: str
    """Python for a function that takes the arguments of `f` and gives its results."""


EAGER = Mode("eager", "f")
COMPILED = Mode("compiled", "tn.jit(f)")
DONATED = Mode("donated", "modes.donated(tn, f)")
SAVED_GRAPH = Mode("saved graph", "modes.saved_graph(tn, f)")
SAVED_EXECUTABLE = Mode("saved executable", "modes.saved_executable(tn, f)")
MODES = (EAGER, COMPILED)


def _made_at_first_call(make: Callable[..., Function]) -> Function:
    made: list[Function] = []

    def run(*arguments: Any) -> Any:
        if not made:
            made.append(make(*arguments))
        return made[0](*arguments)

    return run


def donated(tn: Any, function: Function) -> Function:
    """Donates a copy of every tensor, since memory that anything else can see is not reused."""

    def make(*arguments: Any) -> Function:
        tensors = tuple(k for k, x in enumerate(arguments) if hasattr(x, "shape"))
        jitted = tn.jit(function, donate_argnums=tensors)
        return lambda *given: jitted(
            *(tn.asarray(np.array(fetch(x))) if k in tensors else x for k, x in enumerate(given))
        )

    return _made_at_first_call(make)


def _through_file(save: Callable[[Path], None], load: Callable[[Path], Function]) -> Function:
    with tempfile.TemporaryDirectory() as folder:
        save(Path(folder, "f"))
        return load(Path(folder, "f"))


def reloaded_graph(tn: Any, graph: Any) -> Function:
    return _through_file(lambda path: tn.save_graph(path, graph), tn.load_graph)


def reloaded_executable(tn: Any, graph: Any) -> Function:
    """On the CPU it is for the baseline, whose generated code no other mode is likely to run."""
    targets = None if isinstance(tn, OnDevice) else ["baseline"]
    save = partial(tn.save_executable, f=graph, targets=targets)
    return _through_file(save, tn.load_executable)


def saved_graph(tn: Any, function: Function) -> Function:
    return _made_at_first_call(lambda *x: reloaded_graph(tn, tn.trace_graph(function, *x)))


def saved_executable(tn: Any, function: Function) -> Function:
    return _made_at_first_call(lambda *x: reloaded_executable(tn, tn.trace_graph(function, *x)))
