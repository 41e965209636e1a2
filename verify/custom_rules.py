"""Functions whose derivatives come from rules of their own.

Each hides the function behind `stop_gradient` and gives its true derivative as the rule. So the
result behaves as the plain function at every order, unless a transform overlooks the rule.
"""

from collections.abc import Callable, Sequence
from typing import Any

Function = Callable[..., list[Any]]


def inexact_positions(values: Sequence[Any]) -> list[int]:
    """Those of the tensors that can have a derivative."""
    names = [getattr(getattr(x, "dtype", None), "name", "") for x in values]
    return [k for k, name in enumerate(names) if name.startswith(("float", "complex"))]


def of_some(
    function: Callable[..., Any], arguments: Sequence[Any], free: Sequence[int]
) -> Callable[..., Any]:
    """The function of the arguments at these positions, with the others fixed."""

    def restricted(*some: Any) -> Any:
        given = dict(zip(free, some, strict=True))
        return function(*(given.get(k, x) for k, x in enumerate(arguments)))

    return restricted


def _hidden(tn: Any, function: Function) -> Function:
    return lambda *arguments: [tn.stop_gradient(y) for y in function(*arguments)]


def with_jvp(tn: Any, function: Function) -> Any:
    def rule(primals: Sequence[Any], tangents: Sequence[Any]) -> Any:
        free = inexact_positions(primals)
        pairs = (tuple(group[k] for k in free) for group in (primals, tangents))
        return tn.jvp(of_some(function, primals, free), *pairs)

    custom = tn.custom_jvp(_hidden(tn, function))
    custom.defjvp(rule)
    return custom


def with_vjp(tn: Any, function: Function) -> Any:
    def backward(primals: Sequence[Any], cotangents: list[Any]) -> tuple[Any, ...]:
        free = inexact_positions(primals)
        _, pullback = tn.vjp(of_some(function, primals, free), *(primals[k] for k in free))
        found = dict(zip(free, pullback(cotangents), strict=True))
        return tuple(found.get(k) for k in range(len(primals)))

    custom = tn.custom_vjp(_hidden(tn, function))
    custom.defvjp(lambda *primals: (function(*primals), primals), backward)
    return custom
