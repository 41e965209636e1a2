"""Likely slips: an edge, a sign, a forgotten case, a rule for finite numbers."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Bug:
    name: str
    file: str
    right: str
    """Text that the file has just once."""
    wrong: str


def _family(prefix: str, folder: str, *rows: tuple[str, str, str, str]) -> list[Bug]:
    return [Bug(f"{prefix}: {name}", f"{folder}/{file}", *edit) for name, file, *edit in rows]


EAGER_KERNELS = _family(
    "eager",
    "runtime/src/cpu",
    (
        "the overlap of a sum's last vector counts twice",
        "loops/isa/fold_loops.cpp",
        "lane < static_cast<Part>(width - tail)",
        "lane < static_cast<Part>(width - tail - 1)",
    ),
    (
        "a reversed reduction starts one step late",
        "reduction.cpp",
        "if (stride < 0) start += (extent - 1) * stride;",
        "if (stride < 0) start += (extent - 2) * stride;",
    ),
    (
        "a broadcast operand is not repeated anew",
        "elementwise.cpp",
        "if (std::exchange(repeated[i], operands[i]) != operands[i]) {",
        "if (std::exchange(repeated[i], operands[i]) == nullptr) {",
    ),
    (
        "a transposition skips its ragged last block",
        "traversal/box_copy.cpp",
        "next_column < columns; next_column += side",
        "next_column + side <= columns; next_column += side",
    ),
    (
        "a window that sticks out is dropped whole",
        "indexing/scatter.cpp",
        "start > component.extent - component.window) fit = Fit::Partly;",
        "start > component.extent - component.window) fit = Fit::Outside;",
    ),
    (
        "the most negative index is refused",
        "indexing/check_index.cpp",
        "if (index < -extent || index >= extent) {",
        "if (index <= -extent || index >= extent) {",
    ),
    (
        "a running sum turns infinity into NaN",
        "scan.cpp",
        "return sum - (excess == excess ? excess : Real{});",
        "return sum - excess;",
    ),
)

GENERATED_KERNELS = _family(
    "generated",
    "codegen/src/halide",
    (
        "a reduction's mask lets one more lane in",
        "pipeline/reduction.cpp",
        "select(lane >= lanes - tail, value",
        "select(lane >= lanes - tail - 1, value",
    ),
    (
        "a pad's edge is off by one",
        "pipeline/tile_pipeline.cpp",
        "index_expr(index, point) >= 0;",
        "index_expr(index, point) > 0;",
    ),
    (
        "integer division truncates",
        "maths/integer_primitives.cpp",
        "select(rounded_up, quotient - 1, quotient)",
        "quotient",
    ),
    (
        "an edge's run is read from its first lane",
        "statement/load_edges_whole.cpp",
        "lanes->base + static_cast<int>(low)",
        "lanes->base + static_cast<int>(lanes->offsets[0])",
    ),
    (
        "transposed rows are taken to be dense",
        "statement/store_in_runs.cpp",
        "is_const(index_.stride, width_) ? lanes : std::min(width_, lanes);",
        "lanes;",
    ),
)

PASSES = _family(
    "pass",
    "graph/src/passes",
    (
        "x + 0 is x",
        "simplify.cpp",
        "if (holds(graph, y, -0.0)) return x;",
        "if (holds(graph, y, 0.0)) return x;",
    ),
    (
        "any divisor becomes a reciprocal",
        "simplify.cpp",
        "std::abs(std::frexp(value, &exponent)) != 0.5 ||",
        "!std::isnormal(std::frexp(value, &exponent)) ||",
    ),
    (
        "permutations are composed backwards",
        "move_views.cpp",
        "axes = compose(axes_of(graph[x]), axes);",
        "axes = compose(axes, axes_of(graph[x]));",
    ),
    (
        "a slice of a slice forgets the first step",
        "move_views.cpp",
        "slice.starts[axis] * first.steps[axis];",
        "slice.starts[axis];",
    ),
    (
        "nodes are merged whatever their attributes",
        "rewrite.cpp",
        "node.operands, to_string(node.attributes()));",
        "node.operands, to_string(node.type));",
    ),
    (
        "an index check that nothing reads is dead",
        "remove_dead_code.cpp",
        "id < graph.input_count || node.can_fail()",
        "id < graph.input_count",
    ),
    (
        "a window is padded on the wrong side",
        "fixed_windows.cpp",
        "window.around.low.push_back(start);\n    window.around.high.push_back(rest - start);",
        "window.around.high.push_back(start);\n    window.around.low.push_back(rest - start);",
    ),
)

FUSION = _family(
    "fusion",
    "schedules/src",
    (
        "a permutation maps by its inverse",
        "fusion/index_maps.cpp",
        "result[node.get<AxesAttributes>().axes[i]] = position[i];",
        "result[i] = position[node.get<AxesAttributes>().axes[i]];",
    ),
    (
        "interior padding shows the array",
        "fusion/index_maps.cpp",
        "conditions[0].push_back(remainder(shifted, spread.step) * -1);",
        "",
    ),
    (
        "a gather clamps to one short of its last start",
        "fusion/lower_group.cpp",
        "integer(narrow(last), common)",
        "integer(narrow(last - 1), common)",
    ),
    (
        "an unrolled sum does not start from zero",
        "fusion/lower_group.cpp",
        "(node.is(Op::Sum) || node.is(Op::Prod))",
        "node.is(Op::Prod)",
    ),
    (
        "loops merge although a stride differs",
        "kernel/simplify_loops.cpp",
        "sum.coefficient(outer) == sum.coefficient(inner) * kernel.extents[inner];",
        "surely_at_most(sum.coefficient(inner) * kernel.extents[inner], sum.coefficient(outer));",
    ),
)

MEMORY = [
    *_family(
        "memory",
        "schedules/src",
        (
            "a buffer is reused while it is still read",
            "memory/hosts.cpp",
            "last[old] == step && ",
            "",
        ),
        (
            "a shifted operand is overwritten",
            "cpu/in_place.cpp",
            "(!value.operands.empty() || value.index != kernel.outputs[output].index);",
            "!value.operands.empty();",
        ),
        (
            "a vector that moves back overwrites its input",
            "cpu/in_place.cpp",
            "scheduled.tile[schedule.vector_loop] % schedule.lanes == 0",
            "true",
        ),
        (
            "a donated argument is overwritten too soon",
            "memory/overwrites.cpp",
            "return last_read_[argument] < first_write_[result];",
            "return true;",
        ),
    ),
    *_family(
        "memory",
        "runtime/src/executable",
        (
            "a life ends at its first use",
            "arena.cpp",
            "ending_[lives_[id].last].push_back(id);",
            "ending_[lives_[id].first].push_back(id);",
        ),
        (
            "lives that only touch may share bytes",
            "arena.cpp",
            "lives_[other.id].first <= lives_[next.id].last &&",
            "lives_[other.id].first < lives_[next.id].last &&",
        ),
    ),
]

RULES = _family(
    "rule",
    "autodiff/src",
    (
        "a complex pullback does not conjugate",
        "rules/elementwise.cpp",
        "chain_multiply(cotangent, conj(partial))",
        "chain_multiply(cotangent, partial)",
    ),
    (
        "NaN beats zero",
        "rules/elementwise.cpp",
        ": chain_multiply(cotangent, partial);",
        ": multiply(cotangent, partial);",
    ),
    (
        "ties do not share a gradient",
        "rules/reductions.cpp",
        "along_rows(use, cotangent / count)",
        "along_rows(use, cotangent)",
    ),
    (
        "log10 has the slope of log2",
        "rules/elementary.cpp",
        "std::numbers::log10e / x",
        "std::numbers::log2e / x",
    ),
    (
        "a slope is a constant to higher orders",
        "rules/elementary.cpp",
        "return 0.5 / y;",
        "return 0.5 / bind(Op::StopGradient, {}, {y});",
    ),
    (
        "a conjugated operand of a contraction stays plain",
        "rules/contraction.cpp",
        "complex && own.conjugated == other.conjugated",
        "complex && !other.conjugated",
    ),
    (
        "a batch is padded with its first fill value",
        "batching/batching_rules.cpp",
        "with_item_rank(operands_[1], x.ndim() - 1));",
        "x.size(0) == 0 ? make_scalar(0, x.dtype()) : unstack(operands_[1])[0]);",
    ),
)

BUGS = [*EAGER_KERNELS, *GENERATED_KERNELS, *PASSES, *FUSION, *MEMORY, *RULES]
