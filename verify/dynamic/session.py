"""Calls one dynamic function at several sizes, and holds it to eager code and the reference."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from verify import source
from verify.check import Complaint, Witness, wrong_results
from verify.devices import OnDevice, fetch
from verify.dtypes import FLOAT64, Array
from verify.dynamic import routes
from verify.dynamic.cases import Case
from verify.program import Program, every_step
from verify.transforms import agreement
from verify.transforms.chaos import is_chaotic
from verify.transforms.differences import Estimate
from verify.transforms.noise import noisy_function
from verify.transforms.point import Point

_PRELUDE = """from verify.dynamic import routes
traces = []
def dynamic(function):
    return tn.jit(lambda *x: traces.append(1) or function(*x), dynamic=True)
def compiled():
    return tn.cache_statistics("kernels").misses"""

# The number of their results is an extent.
_OPS_THAT_FIX_A_SIZE = frozenset({"unstack"})

# How the log says that an extent which an op has made is 1, and has to broadcast.
_NEEDS_INTEGERS = re.compile(r"with symbols, .* == .*, but they are (1 and \d+|\d+ and 1)\b")

# An extent in a message, such as 2*arg0_1 - 1.
_EXTENT = re.compile(r"(?:arg\d+_\d+|\b\d+)(?: ?[-+*] ?(?:arg\d+_\d+|\d+))+")


@dataclass(frozen=True)
class Route:
    name: str
    got: str
    expected: str
    """Python for two functions. `count` is the number of tensors among the arguments."""
    differentiates: bool = False

    @property
    def transforms(self) -> bool:
        return self.expected != "f"


VALUES = Route("dynamic", "dynamic(f)", "f")
# The same, and then with symbols through a graph's file and an Executable's.
SAVED = Route("saved with symbols", "dynamic(f)", "f")


def _as_inexact(tensors: Sequence[Any]) -> list[Array]:
    arrays = map(fetch, tensors)
    return [x if x.dtype.kind in "fc" else x.astype(FLOAT64) for x in arrays]


def _names_an_extent_of_one(message: str, case: Case) -> bool:
    """Tracing refutes n == n - 1, though eager code broadcasts the two where n is 2."""
    shapes = enumerate(each.value.shape for each in case.inputs if not each.captured)
    sizes = {f"arg{k}_{axis}": n for k, shape in shapes for axis, n in enumerate(shape)}
    return any("arg" in text and eval(text, sizes) == 1 for text in _EXTENT.findall(message))


@contextmanager
def _reasons_for_traces(tn: Any) -> Iterator[list[str]]:
    lines, topics = list[str](), tn.log_topics()
    tn.set_log_callback(lambda _, line: lines.append(line))
    tn.set_log_topics("recompile")
    try:
        yield lines
    finally:
        tn.set_log_topics(topics)
        tn.set_log_callback(None)


def _with_symbols(program: Program) -> str:
    """Python for the arguments of `compile`, with a symbol for each extent not drawn as 1."""
    specs, hints = [], dict[str, int]()
    for x in (each.value for each in program.arguments):
        shape = [1 if extent == 1 else f"{x.name}_{axis}" for axis, extent in enumerate(x.shape)]
        hints |= {name: e for name, e in zip(shape, x.shape, strict=True) if isinstance(name, str)}
        specs.append(f"tn.Spec({x.name}.dtype, {shape}, {x.name}.device)")
    specs += [each.name for each in program.parameters]
    return ", ".join(["f", *specs, f"hints={hints}"])


class Session:
    """One dynamic function, and a script of all that has been done with it."""

    def __init__(self, program: Program, route: Route, library: Any, witness: Witness) -> None:
        self._program, self._route, self._tn, self._witness = program, route, library, witness
        self._scope = {**source.NAMESPACE, "tn": library, "routes": routes}
        self._arguments = source.argument_list(program)
        self._served: set[object] = set()
        self.script: list[str] = []
        self.counts = Counter[str]()
        self._run(source.definition(program), _PRELUDE, f"count = {len(program.arguments)}")
        self._run(f"run, plain = {route.got}, {route.expected}")

    def complaints(self, case: Case, with_static: bool) -> Iterator[Complaint]:
        self._run(*(source.spell_input(each) for each in case.inputs if not each.captured))
        call = f"results = run({self._arguments})\ntn.synchronize()"
        if self._error_of(f"expected = plain({self._arguments})\ntn.synchronize()"):
            self.counts["refused alike"] += 1
            guarded = "\n".join(f"    {line}" for line in call.splitlines())
            attempt = f"try:\n{guarded}\nexcept tn.Error:\n    results = None"
            if self._error_of(attempt) or self._scope["results"] is not None:
                yield Complaint(
                    "eager code refuses these sizes", f"{attempt}\nassert results is None"
                )
            self.script.append(attempt)
            return
        self._run("before = len(traces), compiled()")
        with _reasons_for_traces(self._tn) as reasons:
            error = self._error_of(call)
        if isinstance(error, self._tn.ShapeError) and _names_an_extent_of_one(str(error), case):
            self.counts["refused, as a symbol would have to broadcast"] += 1
            return
        if error:
            yield Complaint(f"{type(error).__name__}: {error}", call)
        self.script.append(call)
        self.counts["calls"] += 1
        yield from self._needless_work(case, reasons)
        yield from self._wrong(case)
        if self._route is SAVED:
            yield from self._wrong_when_saved(case)
        if self._route is VALUES:
            yield from self._wrong_when_compiled(case)
            if with_static:
                self._run(f"results = tn.jit(f)({self._arguments})")
                self.counts["static calls"] += 1
                yield from self._wrong(case)

    def _run(self, *lines: str) -> None:
        self.script += lines
        self._witness(*self.script)
        exec("\n".join(lines), self._scope)

    def _error_of(self, text: str) -> Exception | None:
        self._witness(*self.script, text)
        try:
            exec(text, self._scope)
        except Exception as error:
            return error
        return None

    def _needless_work(self, case: Case, reasons: Sequence[str]) -> Iterator[Complaint]:
        traces, kernels = self._scope["before"]
        traced = len(self._scope["traces"]) > traces
        is_familiar = case.degeneracy in self._served
        ops = {step.op for step in every_step(self._program.steps)}
        # A size that has come to broadcast, or to be empty, may need integers each time.
        is_ordinary = case.is_ordinary and not ops & _OPS_THAT_FIX_A_SIZE
        is_ordinary &= not any(map(_NEEDS_INTEGERS.search, reasons))
        if traced and is_familiar and is_ordinary:
            yield Complaint(f"it is traced again: {reasons}", "assert len(traces) == before[0]")
        # An empty array has no order of axes, and a GPU compiles one-op kernels as it meets them.
        may_compile = traced or isinstance(self._tn, OnDevice)
        may_compile |= not is_familiar and any(each.borrowed for each in case.inputs)
        if self._served and not may_compile and self._scope["compiled"]() > kernels:
            yield Complaint("a kernel is compiled again", "assert compiled() == before[1]")
        self.counts["calls that traced again"] += traced and bool(self._served)
        self._served.add(case.degeneracy)

    def _wrong(self, case: Case) -> Iterator[Complaint]:
        results, expected = self._scope["results"], self._scope["expected"]
        again = f"expected = plain({self._arguments})"
        if [(y.dtype, y.shape) for y in results] != [(y.dtype, y.shape) for y in expected]:
            types = "[(y.dtype, y.shape) for y in {}]"
            assertion = f"assert {types.format('results')} == {types.format('expected')}"
            yield Complaint("a result has the wrong type", f"{again}\n{assertion}")
        elif self._route.transforms:
            yield from self._disagreement(case, again)
        elif case.outputs is not None:
            self.counts["elements"] += sum(y.size for y in case.outputs)
            yield from wrong_results([fetch(y) for y in results], case.outputs)

    def _conditioning(self, case: Case, epsilon: float) -> agreement.Conditioning:
        program, scope = self._program, self._scope
        p = Point(self._tn, scope["f"], eval(f"[{self._arguments}]", scope), 0)
        captures = {each.value.name: each.array for each in case.inputs if each.captured}

        def at(other: Point) -> list[Array]:
            plain = eval(self._route.expected, scope | {"f": other.function})
            return _as_inexact(plain(*other.arguments))

        def has_chaos() -> bool:
            arrays = [each.array for each in case.inputs if not each.captured]
            batches = (routes.items_like(np, x) for x in arrays)
            items = [arrays] if self._route.differentiates else zip(*batches, strict=True)
            values = [each.value for each in program.arguments]
            given = (dict(zip(values, item, strict=True)) for item in items)
            return any(is_chaotic(program, each, epsilon) for each in given)

        return agreement.Conditioning(
            lambda size, seed: at(p.shaken(size, seed, captures)),
            lambda seed: at(replace(p, function=noisy_function(program, scope, seed))),
            has_chaos,
        )

    def _disagreement(self, case: Case, again: str) -> Iterator[Complaint]:
        values = [y for step in every_step(self._program.steps) for y in step.results]
        dtypes = {x.dtype for x in (*values, *(each.value for each in case.inputs))} | {FLOAT64}
        epsilon = max(float(np.finfo(dtype).eps) for dtype in dtypes if dtype.kind in "fc")
        expected = [Estimate(y, np.zeros(y.shape)) for y in _as_inexact(self._scope["expected"])]
        got = _as_inexact(self._scope["results"])
        conditioning = self._conditioning(case, epsilon)
        outcome = agreement.compare(got, expected, epsilon, conditioning, must_be_finite=True)
        if isinstance(outcome, agreement.Count):
            self.counts["elements"] += outcome.tight + outcome.widened
            self.counts["elements skipped"] += outcome.skipped
            return
        a, b = (source.fetched(f"{x}[{outcome.position}]") for x in ("results", "expected"))
        yield Complaint(
            f"result {outcome.position} differs from eager code's at {list(outcome.index)}",
            f"{again}\ngot, want = {a}[{outcome.index}], {b}[{outcome.index}]\n"
            f"assert abs(complex(got) - complex(want)) <= {outcome.tolerance}, (got, want)",
        )

    def _wrong_when_compiled(self, case: Case) -> Iterator[Complaint]:
        """Only an Executable runs the generated kernels with a symbol that is 1."""
        drawn = [each.value for each in self._program.arguments]
        given = [each.value for each in case.inputs if not each.captured]
        if all(x.shape.count(1) == y.shape.count(1) for x, y in zip(drawn, given, strict=True)):
            return
        call = f"results = tn.compile({_with_symbols(self._program)})({self._arguments})"
        error = self._error_of(call)
        if error is None:
            self.script.append(call)
            self.counts["calls of an Executable"] += 1
            yield from self._wrong(case)
        elif not isinstance(error, self._tn.ShapeError):
            # That one is for a symbol which would have to broadcast.
            yield Complaint(f"{type(error).__name__}: {error}", call)

    def _wrong_when_saved(self, case: Case) -> Iterator[Complaint]:
        """The file must refuse just those sizes that the graph refused before it was saved."""
        if "loaded" not in self._scope:
            trace = f"graph = tn.trace_graph({_with_symbols(self._program)})"
            save = "loaded = modes.reloaded_executable(tn, modes.reloaded_graph(tn, graph))"
            if error := self._error_of(f"{trace}\n{save}"):
                if "graph" in self._scope or not isinstance(error, self._tn.ShapeError):
                    yield Complaint(f"{type(error).__name__}: {error}", f"{trace}\n{save}")
                return
            self.script += [trace, save]
        call = f"results = loaded({self._arguments})\ntn.synchronize()"
        refusal = self._error_of(f"graph({self._arguments})\ntn.synchronize()")
        error = self._error_of(call)
        if type(error) is not type(refusal):
            summary = f"the file gives {error!r}, but the graph {refusal!r}"
            yield Complaint(summary, call if error else f"{call}\ngraph({self._arguments})")
        elif error is None:
            self.script.append(call)
            self.counts["calls of a saved Executable"] += 1
            yield from self._wrong(case)
