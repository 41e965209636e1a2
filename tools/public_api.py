"""Holds the public API to the lists in api/. With --write, it brings the lists up to date.

A line that goes or changes breaks programs that were written against a release.
"""

import argparse
import ast
import difflib
import importlib.util
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from clang.cindex import AccessSpecifier, Cursor, CursorKind, Diagnostic, Index, TokenKind

ROOT = Path(__file__).resolve().parents[1]
UNIT = "public_api.cpp"
CLASSES = {
    CursorKind.CLASS_DECL,
    CursorKind.STRUCT_DECL,
    CursorKind.CLASS_TEMPLATE,
    CursorKind.CLASS_TEMPLATE_PARTIAL_SPECIALIZATION,
    CursorKind.ENUM_DECL,
}
FUNCTIONS = {
    CursorKind.FUNCTION_DECL,
    CursorKind.FUNCTION_TEMPLATE,
    CursorKind.CXX_METHOD,
    CursorKind.CONSTRUCTOR,
    CursorKind.CONVERSION_FUNCTION,
}
OTHER_DECLARATIONS = {
    CursorKind.FIELD_DECL,
    CursorKind.VAR_DECL,
    CursorKind.ENUM_CONSTANT_DECL,
    CursorKind.TYPE_ALIAS_DECL,
    CursorKind.TYPE_ALIAS_TEMPLATE_DECL,
    CursorKind.TYPEDEF_DECL,
    CursorKind.CONCEPT_DECL,
    CursorKind.USING_DECLARATION,
}
HIDDEN = (AccessSpecifier.PRIVATE, AccessSpecifier.PROTECTED)
TRANSPARENT = {CursorKind.LINKAGE_SPEC, CursorKind.UNEXPOSED_DECL, CursorKind.FRIEND_DECL}
FOR_PICKLE = {"tenfold.Jitted.__init__", "tenfold.Transformed.__init__"}


def _head(cursor: Cursor) -> str:
    """The text of a declaration up to its body or its member initialisers, on one line."""
    has_body = cursor.kind in CLASSES | FUNCTIONS
    text, depth, end = "", 0, None
    for token in cursor.get_tokens():
        word = token.spelling
        if token.kind == TokenKind.COMMENT:
            continue
        starts_body = word == "{" or (word == ":" and cursor.kind in FUNCTIONS)
        if has_body and depth == 0 and starts_body:
            break
        depth += (word == "(") - (word == ")")
        text += word if end in (None, token.extent.start.offset) else f" {word}"
        end = token.extent.end.offset
    return re.sub(r"\binline |(?<=\() ", "", text)


def _declarations(parent: Cursor, scope: str) -> Iterator[str]:
    for cursor in parent.get_children():
        if cursor.location.file is None or cursor.location.file.name != UNIT:
            continue
        is_friend = CursorKind.FRIEND_DECL in (cursor.kind, parent.kind)
        if cursor.access_specifier in HIDDEN and not is_friend:
            continue
        name = "" if cursor.is_anonymous() else cursor.spelling
        inner = "::".join(filter(None, (scope, name)))
        if cursor.kind == CursorKind.UNEXPOSED_DECL and _head(cursor).startswith("template"):
            yield f"{scope or 'tenfold'}: {_head(cursor)}"
        elif cursor.kind in TRANSPARENT:
            yield from _declarations(cursor, scope)
        elif cursor.kind == CursorKind.NAMESPACE and name != "detail":
            yield from _declarations(cursor, inner)
        elif cursor.kind in CLASSES and cursor.is_definition():
            yield f"{scope or 'C'}: {_head(cursor)}"
            yield from _declarations(cursor, inner)
        elif cursor.kind in FUNCTIONS | OTHER_DECLARATIONS:
            head = _head(cursor)
            if cursor.kind == CursorKind.FIELD_DECL:
                head = re.sub(r"^(\w+) (\w+, )+", r"\1 ", head)
            is_internal = "detail::" in head and "template" not in head
            if not is_internal and (not is_friend or name.startswith("operator")):
                yield f"{scope or 'C'}: {head}"


def _expanded(headers: dict[str, str], names: Iterable[str]) -> str:
    """The headers as one text, with their own macros expanded and the standard ones left alone."""
    standard = re.compile(r"^#include <(?!tenfold/).*>\n", re.MULTILINE)
    included = sorted({line for text in headers.values() for line in standard.findall(text)})
    with tempfile.TemporaryDirectory() as folder:
        for name, text in headers.items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_text(standard.sub("", text), encoding="utf-8")
        return "".join(included) + subprocess.check_output(
            ["g++", "-E", "-P", "-xc++", "-std=c++20", f"-I{folder}", "-"],
            input="".join(f"#include <{name}>\n" for name in names),
            encoding="utf-8",
        )


def cpp_api(root: Path) -> Iterator[str]:
    """All that the installed headers declare outside `detail`. Members keep their order, on which
    designated initialisers and structured bindings depend."""
    headers = {
        str(path.relative_to(folder)): path.read_text(encoding="utf-8")
        for folder in (root / "include", *root.glob("*/include"))
        if not folder.parent.name.startswith(".")
        for path in folder.rglob("*.h")
    }
    names = sorted(name for name in headers if "detail" not in Path(name).parts)
    yield from (f"#include <{name}>" for name in names)
    # The library of Clang comes with none of a compiler's own headers.
    builtin = subprocess.check_output(["g++", "-print-file-name=include"], text=True).strip()
    unit = Index.create().parse(
        UNIT, ["-std=c++20", f"-isystem{builtin}"], [(UNIT, _expanded(headers, names))]
    )
    for problem in unit.diagnostics:
        if problem.severity >= Diagnostic.Error:
            raise RuntimeError(f"the public headers do not parse: {problem}")

    def place(line: str) -> tuple[str, str]:
        scope = line.partition(": ")[0]
        is_namespace = scope.startswith("tenfold") and scope.islower() and "_" not in scope
        return scope, line if is_namespace else ""

    yield from sorted(dict.fromkeys(_declarations(unit.cursor, "")), key=place)


def _stub_lines(body: Iterable[ast.stmt], scope: str) -> Iterator[str]:
    for node in body:
        name = getattr(node, "name", None) or ast.unparse(getattr(node, "target", node))
        if (name.startswith("_") and not name.endswith("__")) or f"{scope}.{name}" in FOR_PICKLE:
            continue
        if isinstance(node, ast.ClassDef):
            yield f"{scope}: class {name}({', '.join(map(ast.unparse, node.bases))})"
            yield from _stub_lines(node.body, f"{scope}.{name}")
        elif isinstance(node, ast.FunctionDef):
            marks = "".join(f"@{ast.unparse(mark)} " for mark in node.decorator_list)
            result = f" -> {ast.unparse(node.returns)}" if node.returns else ""
            yield f"{scope}: {marks}{name}({ast.unparse(node.args)}){result}"
        elif isinstance(node, ast.AnnAssign):
            yield f"{scope}: {name}: {ast.unparse(node.annotation)}"
        elif isinstance(node, ast.Assign):
            yield f"{scope}: {ast.unparse(node)}"
        elif isinstance(node, ast.ImportFrom):
            # A stub exports what it imports with `as`.
            exported = (each.asname for each in node.names if each.asname)
            yield from (f"{scope}: {own} = {node.module}.{own}" for own in exported)


def python_api(package: Path) -> Iterator[str]:
    for stub in sorted(package.glob("*.pyi")):
        scope = package.name + ("" if stub.stem == "__init__" else f".{stub.stem}")
        for line in _stub_lines(ast.parse(stub.read_text(encoding="utf-8")).body, scope):
            yield re.sub(r"\b(builtins|numpy\.typing|collections\.abc|typing)\.", "", line)


def differences(listed: Path, lines: Iterable[str]) -> list[str]:
    old = listed.read_text(encoding="utf-8").splitlines() if listed.exists() else []
    return list(difflib.unified_diff(old, list(lines), listed.name, "now", n=0, lineterm=""))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--write", action="store_true")
    writes = parser.parse_args().write
    found = importlib.util.find_spec("tenfold")
    if found is None or found.origin is None:
        parser.error("the Python package must be built, and in PYTHONPATH")
    lists = {"cpp.txt": cpp_api(ROOT), "python.txt": python_api(Path(found.origin).parent)}
    changes = []
    for name, lines in lists.items():
        if writes:
            (ROOT / "api" / name).write_text("\n".join([*lines, ""]), encoding="utf-8")
        else:
            changes += differences(ROOT / "api" / name, lines)
    if changes:
        print(*changes, "If nothing released has gone or changed, run it with --write.", sep="\n")
    return 1 if changes else 0


if __name__ == "__main__":
    sys.exit(main())
