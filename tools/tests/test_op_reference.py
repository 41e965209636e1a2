import re

import op_reference
import pytest

import tenfold as tn


def test_the_page_is_current():
    written = op_reference.PAGE.read_text("utf-8")
    assert written.splitlines() == op_reference.page().splitlines(), "run tools/op_reference.py"


def test_every_listed_composite_is_found():
    sources = "".join(path.read_text("utf-8") for path in op_reference.COMPOSITES.glob("*.cpp"))
    lists = re.findall(r"_composites\(\) \{(.*?);", sources, re.DOTALL)
    # find_composite knows chain_divide with no list.
    assert len(op_reference.composites()) == "".join(lists).count("&") + 1


def test_every_note_is_for_an_op():
    ops = {op.name for op in op_reference.primitives()} | set(op_reference.composites())
    assert {*op_reference.FUNCTIONS, *op_reference.ORIGINS} <= ops


def test_the_functions_of_an_elementwise_primitive_or_a_composite_trace_to_it():
    public = op_reference.modules()["tenfold"]
    elementwise = {op.name for op in op_reference.primitives() if op.op_class == "Elementwise"}

    def traces_to(op, function, dtype):
        try:
            graph = tn.graph_of(lambda x: op_reference.call(function, x), tn.ones(2, dtype))
        except tn.DTypeError:
            return False
        return f" = {op}(" in graph

    # The sample calls of these two convert to the same dtype, which needs no op.
    for op in elementwise - {"astype", "bitcast"} | set(op_reference.composites()):
        for name in op_reference.functions_of(op, public):
            assert any(traces_to(op, public[name], d) for d in op_reference.KINDS.values()), name


def test_an_op_that_no_function_has_the_name_of_needs_a_note():
    with pytest.raises(LookupError, match="put cbrt in FUNCTIONS or ORIGINS"):
        op_reference.functions_of("cbrt", {})
