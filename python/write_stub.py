"""Writes the type stub of the built module into its folder, which is the only argument."""

import ast
import builtins
import importlib
import sys
from pathlib import Path

from nanobind.stubgen import StubGen

# As in NumPy, == gives an array and a tensor has no hash, which `object` does not allow for.
HEADER = """# mypy: disable-error-code="override, assignment"
import builtins
import typing
from collections.abc import Callable, Iterable, Sequence
from typing import Any
_Result = typing.TypeVar("_Result", covariant=True)
_Tree = typing.TypeVar("_Tree")
_Function = typing.TypeVar("_Function", bound=Callable[..., Any])
"""


def annotate_variadic_parameters(stub: ast.Module) -> None:
    for node in ast.walk(stub):
        if isinstance(node, ast.arguments):
            for parameter in filter(None, (node.vararg, node.kwarg)):
                parameter.annotation = parameter.annotation or ast.Name("typing.Any")


def qualify_builtins(stub: ast.Module, shadowed: set[str]) -> None:
    """The module defines `bool`, `complex` and others, which annotations must not pick up."""
    types = [base for node in stub.body if isinstance(node, ast.ClassDef) for base in node.bases]
    for node in ast.walk(stub):
        types += filter(None, (getattr(node, field, None) for field in ("annotation", "returns")))
    for expression in types:
        for node in ast.walk(expression):
            if isinstance(node, ast.Name) and node.id in shadowed:
                node.id = f"builtins.{node.id}"


def main() -> None:
    package = Path(sys.argv[1])
    sys.path.insert(0, str(package.parent))
    module = importlib.import_module(package.name)
    # nanobind takes a name that ends in an underscore, such as requires_grad_, for a private one.
    generator = StubGen(module, include_private=True)
    generator.put(module)
    stub = ast.parse(generator.get())
    qualify_builtins(stub, set(vars(module)) & set(vars(builtins)))
    annotate_variadic_parameters(stub)
    (package / "__init__.pyi").write_text(HEADER + ast.unparse(stub) + "\n", encoding="utf-8")
    (package / "py.typed").touch()


if __name__ == "__main__":
    main()
