"""Writes the type stubs of the built package into its folder, which is the only argument."""

import ast
import builtins
import importlib
import re
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from nanobind.stubgen import StubGen

# As in NumPy, == gives an array and a tensor has no hash, which `object` does not allow for.
HEADER = """# mypy: disable-error-code="override, assignment"
import builtins
import typing
import numpy.typing
import tenfold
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


def named_tuple(kind: type[Any]) -> ast.stmt:
    """nanobind would show its fields as untyped. All of them are tensors."""
    body = [repr(kind.__doc__), *(f"{field}: tenfold.Tensor" for field in kind._fields)]
    return ast.parse(f"class {kind.__name__}(typing.NamedTuple): {'; '.join(body)}").body[0]


def type_slot_properties(stub: ast.Module) -> None:
    """A property that is a slot of its type has no signature. All of them give tensors."""
    for kind in (node for node in stub.body if isinstance(node, ast.ClassDef)):
        for place, node in enumerate(kind.body):
            if isinstance(node, ast.AnnAssign) and "getset_descriptor" in ast.unparse(node):
                name = ast.unparse(node.target)
                source = f"@property\ndef {name}(self) -> tenfold.Tensor: ..."
                kind.body[place] = ast.parse(source).body[0]


def stub_of(module: ModuleType) -> str:
    # nanobind takes a name that ends in an underscore, such as requires_grad_, for a private one.
    generator = StubGen(module, include_private=True)
    generator.put(module)
    stub = ast.parse(generator.get())
    for place, node in enumerate(stub.body):
        if isinstance(node, ast.ClassDef) and hasattr(kind := vars(module)[node.name], "_fields"):
            stub.body[place] = named_tuple(kind)
    type_slot_properties(stub)
    # Named tuples have been written again, without what this was imported for.
    stub.body = [node for node in stub.body if ast.unparse(node) != "import _collections"]
    qualify_builtins(stub, set(vars(module)) & set(vars(builtins)))
    annotate_variadic_parameters(stub)
    return HEADER + re.sub(r"PathLike(?!\[)", "PathLike[str]", ast.unparse(stub)) + "\n"


def main() -> None:
    package = Path(sys.argv[1])
    sys.path.insert(0, str(package.parent))
    module = importlib.import_module(package.name)
    (package / "__init__.pyi").write_text(stub_of(module), encoding="utf-8")
    for name, part in vars(module).items():
        if isinstance(part, ModuleType) and part.__name__ == f"{package.name}.{name}":
            (package / f"{name}.pyi").write_text(stub_of(part), encoding="utf-8")
    (package / "py.typed").touch()


if __name__ == "__main__":
    main()
