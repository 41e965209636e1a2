"""Writes docs/ops.md from the op table, the composites, the public headers and the built module."""

import argparse
import ast
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import tenfold as tn

ROOT = Path(__file__).resolve().parents[1]
PAGE = ROOT / "docs" / "ops.md"
OP_TABLE = ROOT / "runtime" / "src" / "primitives" / "op.h"
COMPOSITES = ROOT / "runtime" / "src" / "ops"

# The public functions of each op that has no function of its own name, or has further ones.
FUNCTIONS = {
    "full": "full zeros ones",
    "iota": "iota arange",
    "less": "less greater",
    "less_equal": "less_equal greater_equal",
    "shift_left": "bitwise_left_shift",
    "shift_right": "bitwise_right_shift",
    "cumsum": "cumulative_sum",
    "cumprod": "cumulative_prod",
    "permute_dims": "permute_dims moveaxis matrix_transpose",
    "reshape": "reshape expand_dims squeeze",
    "broadcast": "broadcast_to broadcast_in_dim",
    "slice": "slice flip",
    "concat": "concat stack",
    "gather": "gather take take_along_axis dynamic_slice",
    "scatter": "scatter dynamic_update_slice",
    "dot_general": "dot_general matmul tensordot einsum",
    "argsort": "argsort sort top_k",
    "polygamma": "polygamma digamma",
}

# What makes each op that no function stands for.
ORIGINS = {
    "size": "A [symbolic size](shapes.md) that is used as a value",
    "chain_multiply": "Derivatives",
    "threefry": "[Random numbers](random.md)",
    "recurrence": "Derivatives of `cumulative_prod`",
    "check_index": "Indexing by a tensor",
    "read_size": "[Sizes that depend on data](data-dependent-sizes.md)",
    "to": "`x.to(device)`",
    "composite": "[Composites](#composites)",
    "barrier": "`checkpoint`",
    "call": "`jit`, control flow, custom rules and [extension ops](extensions.md)",
    "result": "Each result of a `call`",
    "chain_divide": "Derivatives",
    "logistic_density": "Derivatives of `sigmoid`",
    "sech_squared": "Derivatives of `tanh`",
    "logsumexp_weights": "Derivatives of `logsumexp`",
    **{f"{f}_gain": f"Derivatives of `{f}`" for f in ("layer_norm", "rms_norm")},
    **{f"{f}_slope": f"Derivatives of `{f}`" for f in ("asin", "asinh", "acosh", "atanh")},
    **{f"complex_{f}": f"`{f}` of complex numbers" for f in ("asin", "acos", "acosh", "atanh")},
}

# How to call a function that takes more than tensors like `x`.
CALLS: dict[str, Callable[[tn.Tensor], Any]] = {
    "astype": lambda x: tn.astype(x, x.dtype),
    "bitcast": lambda x: tn.bitcast(x, x.dtype),
    "polygamma": lambda x: tn.polygamma(1, x),
    "masked_softmax": lambda x: tn.masked_softmax(x, x == x),
    "masked_log_softmax": lambda x: tn.masked_log_softmax(x, x == x),
}

# In the order of the bits of the op table's `Accepts`.
KINDS = {"bool": tn.bool, "integer": tn.int64, "float": tn.float64, "complex": tn.complex128}
RESULTS = {
    "Same": "The same",
    "Bool": "Bool",
    "Index": "`int64`",
    "RealPart": "Real",
    "Complex": "Complex",
    "Stated": "As stated",
}

INTRODUCTION = """\
# Op reference

<!-- tools/op_reference.py writes this page. Change that or its sources, and run it. -->

You call [functions](#functions). They come down to [primitives](#elementwise-primitives) and
[composites](#composites), whose names appear in `graph_of`, `explain` and profiles.

## Functions

These are Python's signatures, with the first sentence of each docstring. C++ has the same names,
with [most options in a struct](cpp.md), and its header states the contract. A function with no
header is Python's alone. Classes, `custom_jvp` among them, are on the pages of their topics.
"""
ELEMENTWISE = """\
## Elementwise primitives

A function promotes its operands to a [dtype](dtypes.md) that its primitive takes, or uses other
ops, so it may take more than the primitive does. "Any" is bool, integer, float or complex, and
"stored" adds [your own element types](dtypes.md#your-own-element-types).
"""
COMPOSITE = """\
## Composites

A composite is a formula of primitives that keeps its name until just before fusion, so that it can
have a derivative rule or an eager kernel of its own.
"""


class Primitive(NamedTuple):
    name: str
    op_class: str
    operands: str
    takes: str
    result: str


class Function(NamedTuple):
    name: str
    parameters: str
    required: int
    summary: str


def _kinds(names: Sequence[str]) -> str:
    return "Any" if len(names) == len(KINDS) else ", ".join(names).capitalize()


def primitives() -> Iterator[Primitive]:
    source = OP_TABLE.read_text(encoding="utf-8")
    accepts = source.partition("enum class Accepts")[2].partition("};")[0]
    dtypes = {}
    for name, terms in re.findall(r"(\w+) = ([\d |]+),", accepts):
        bits = sum(map(int, terms.split("|")))
        kinds = [kind for place, kind in enumerate(KINDS) if bits >> place & 1]
        dtypes[name] = "Stored" if bits >> len(KINDS) else _kinds(kinds)
    for row in re.findall(r"^  X\((.*)\)", source, re.MULTILINE):
        _, name, op_class, operands, takes, result, *_ = re.split(r",\s*", row)
        yield Primitive(
            name.strip('"'),
            re.sub(r"\B([A-Z])", r" \1", op_class).capitalize().replace(" scatter", ", scatter"),
            "Any number" if operands == "-1" else operands,
            dtypes[takes],
            RESULTS[result],
        )


def composites() -> dict[str, bool]:
    """Whether each is elementwise. A definition that is a template may choose between two names."""
    definition = re.compile(r"^constexpr Composite \w+(.*?);$", re.MULTILINE | re.DOTALL)
    return {
        name: bool(re.search(r"(unary|binary)_composite|is_elementwise = true", text))
        for source in COMPOSITES.glob("*.cpp")
        for text in definition.findall(source.read_text(encoding="utf-8"))
        for name in re.findall(r'"(\w+)"', text)
    }


def _function(node: ast.FunctionDef) -> Function:
    arguments = node.args
    positional = [*arguments.posonlyargs, *arguments.args]
    for argument in (*positional, *arguments.kwonlyargs, arguments.vararg, arguments.kwarg):
        if argument:
            argument.annotation = None
    paragraphs = (ast.get_docstring(node) or "").split("\n\n")
    shows_usage = len(paragraphs) > 1 and paragraphs[0].startswith(f"`{node.name}(")
    paragraph = " ".join(paragraphs[1 if shows_usage else 0].split())
    sentence = re.split(r"(?<=[^.]\.) (?=[A-Z`±])", paragraph)[0]
    required = len(positional) - len(arguments.defaults)
    return Function(node.name, ast.unparse(arguments), required, sentence)


def modules() -> dict[str, dict[str, Function]]:
    """The functions of each module's stub. Of overloads, the first counts."""
    found: dict[str, dict[str, Function]] = {}
    for stub in sorted(Path(tn.__file__).parent.glob("*.pyi")):
        functions = found.setdefault(f"tenfold.{stub.stem}".removesuffix(".__init__"), {})
        for node in ast.parse(stub.read_text(encoding="utf-8")).body:
            if isinstance(node, ast.FunctionDef) and not node.name.startswith("_"):
                functions.setdefault(node.name, _function(node))
    return found


def headers() -> dict[str, str]:
    """The header that declares each C++ function most often, by its name in Python's spelling."""
    places: dict[str, list[str]] = {}
    for path in sorted(ROOT.glob("*/include/tenfold/**/*.h")):
        header = path.as_posix().rpartition("/include/tenfold/")[2]
        if header.startswith("detail/"):
            continue
        scopes: list[str] = []
        for line in path.read_text(encoding="utf-8").splitlines():
            if opened := re.fullmatch(r"namespace ([\w: ]+) \{", line):
                scopes.append(opened[1].replace("::", "."))
            elif line.startswith("}  // namespace"):
                scopes.pop()
            elif declared := re.match(r"[\w\[][^(=]*? (\w+)\(", line):
                places.setdefault(".".join([*scopes, declared[1]]), []).append(header)
    return {name: max(found, key=found.count) for name, found in places.items()}


def functions_of(op: str, public: dict[str, Function]) -> list[str]:
    names = [] if op in ORIGINS else FUNCTIONS.get(op, op).split()
    if missing := [name for name in names if name not in public]:
        raise LookupError(f"there is no function {missing[0]}; put {op} in FUNCTIONS or ORIGINS")
    return names


def call(function: Function, x: tn.Tensor) -> Any:
    if function.name in CALLS:
        return CALLS[function.name](x)
    return getattr(tn, function.name)(*[x] * function.required)


def _taken_by(function: Function) -> str:
    taken = []
    for kind, dtype in KINDS.items():
        try:
            call(function, tn.ones(2, dtype))
        except tn.DTypeError:
            continue
        taken.append(kind)
    return _kinds(taken)


def _table(titles: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [titles, ["---"] * len(titles), *rows]
    cells = ([cell.replace("|", r"\|") for cell in line] for line in lines)
    return "".join(f"| {' | '.join(line)} |\n" for line in cells)


def _as_markdown(text: str) -> str:
    """Keeps the operators of a formula from being read as emphasis or tags."""
    return re.sub(r"`[^`]*`|[*<~]", lambda m: m[0] if len(m[0]) > 1 else f"\\{m[0]}", text)


def _index(module: str, functions: Iterable[Function], declared: dict[str, str]) -> str:
    def header(function: Function) -> str:
        name = declared.get(f"{module}.{function.name}")
        return f"`{name}`" if name else ""

    ordered = sorted(functions, key=lambda f: (not header(f), header(f), f.name))
    rows = [(f"`{f.name}({f.parameters})`", header(f), _as_markdown(f.summary)) for f in ordered]
    return f"### `{module}`\n\n" + _table(("Function", "Header", "Summary"), rows)


def page() -> str:
    indexes, declared, ops = modules(), headers(), list(primitives())
    public = indexes["tenfold"]

    def source(op: str) -> str:
        return ORIGINS.get(op) or ", ".join(f"`{name}`" for name in functions_of(op, public))

    def taken(op: str) -> str:
        names = functions_of(op, public)
        return _taken_by(public[names[0]]) if names else ""

    elementwise = [
        (f"`{op.name}`", op.operands, op.takes, op.result, source(op.name), taken(op.name))
        for op in ops
        if op.op_class == "Elementwise"
    ]
    others = [
        (f"`{op.name}`", op.op_class, op.operands, op.takes, op.result, source(op.name))
        for op in ops
        if op.op_class != "Elementwise"
    ]
    named = [
        (f"`{name}`", "Elementwise" if is_elementwise else "General", source(name), taken(name))
        for name, is_elementwise in sorted(composites().items())
    ]
    parts = [
        INTRODUCTION,
        *(_index(module, found.values(), declared) for module, found in indexes.items()),
        ELEMENTWISE,
        _table(("Op", "Operands", "Takes", "Result", "From", "The function takes"), elementwise),
        "## Other primitives\n",
        _table(("Op", "Class", "Operands", "Takes", "Result", "From"), others),
        COMPOSITE,
        _table(("Op", "Class", "From", "The function takes"), named),
    ]
    return "\n".join(parts)


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    PAGE.write_text(page(), encoding="utf-8")
