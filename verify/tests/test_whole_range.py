"""Each arithmetic op and function, on far more hard operands than random programs give it."""

import pytest

import tenfold
from verify.check import find_failure
from verify.dtypes import INEXACT, INTEGERS
from verify.entries.table import ENTRIES, FAMILIES, REFERENCES
from verify.generation.inputs import plain_input
from verify.modes import MODES
from verify.program import Program, Step, Value, call, evaluate
from verify.prune import prune

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

BINARY = ["multiply", "divide", "floor_divide", "remainder", "pow", "maximum", "logaddexp"]
BINARY += [
    "atan2",
    "hypot",
    "xlogy",
    "copysign",
    "nextafter",
    "bitwise_left_shift",
    "bitwise_right_shift",
]
UNARY = ["abs", "sign", "floor", "ceil", "trunc", "round"]
UNARY += [e.name for e in FAMILIES["functions"] if e.name not in (*BINARY, "polygamma")]
KINDS = ["ordinary", "any scale", "any scale", "special", "near special", "near special"]


def operand(name, dtype, kinds, seed):
    """A row for each kind of data."""
    rows = f"samples.sample(kind, {dtype.name!r}, (1500,), {seed} + row)"
    return plain_input(name, f"np.array([{rows} for row, kind in enumerate({kinds})])")


def assert_accurate_over_the_whole_range(library, dtype, names):
    inputs = [operand("x", dtype, KINDS * 3, 0)]
    if names is BINARY:
        inputs.append(operand("y", dtype, ["ordinary"] * 6 + KINDS + KINDS[::-1], 100))
    what = call(*(each.value for each in inputs))
    steps = [
        Step(name, dtype, what, Value(f"{name}_result", evaluate(REFERENCES[name], what)))
        for name in names
        if dtype in ENTRIES[name].dtypes
    ]
    program = Program(tuple(inputs), tuple(steps), tuple(step.results[0] for step in steps))
    if failure := find_failure(program, MODES, library):
        raise prune(failure)


@pytest.mark.parametrize("names", [UNARY, BINARY], ids=["unary", "binary"])
@pytest.mark.parametrize("dtype", INEXACT + INTEGERS, ids=str)
def test_ops_are_accurate_over_the_whole_range(dtype, names):
    assert_accurate_over_the_whole_range(tenfold, dtype, names)
