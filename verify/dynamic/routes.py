"""Transforms of a program's function that ask nothing of sizes but through its tensors' shapes.

Each gives a function of the same arguments, of which the first `count` are tensors.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

from verify.custom_rules import inexact_positions, of_some

Function = Callable[..., list[Any]]


def _direction(tn: Any, like: Any) -> Any:
    """It differs from element to element, and is never near 0."""
    places = tn.reshape(tn.arange(math.prod(like.shape)), like.shape)
    return tn.astype((places % 7 - 3.5) / 2, like.dtype)


def _inexact(values: Sequence[Any]) -> list[Any]:
    return [values[k] for k in inexact_positions(values)]


def gradient(tn: Any, function: Function, count: int) -> Function:
    def loss(*arguments: Any) -> Any:
        terms = (tn.real(_direction(tn, y) * y) for y in _inexact(function(*arguments)))
        return sum(tn.sum(z + z * z / 2) for z in terms)

    def route(*arguments: Any) -> list[Any]:
        return list(tn.grad(loss, tuple(inexact_positions(arguments[:count])))(*arguments))

    return route


def tangent(tn: Any, function: Function, count: int) -> Function:
    def route(*arguments: Any) -> list[Any]:
        free = inexact_positions(arguments[:count])
        primals = tuple(arguments[k] for k in free)
        restricted = of_some(lambda *every: _inexact(function(*every)), arguments, free)
        return list(tn.jvp(restricted, primals, tuple(_direction(tn, x) for x in primals))[1])

    return route


def items_like(xp: Any, x: Any) -> list[Any]:
    """They have the same elements in other places, so indexes stay in range."""
    return [x, xp.roll(x, 1), xp.flip(x)] if x.ndim else [x] * 3


def mapped(tn: Any, function: Function, count: int, batch_varies: bool = False) -> Function:
    def route(*arguments: Any) -> list[Any]:
        free = [k for k in range(count) if arguments[k].ndim]
        length = arguments[free[0]].shape[0] % 3 + 2 if batch_varies else 3
        stacks = (tn.stack(items_like(tn, arguments[k])) for k in free)
        batches = [tn.take(stack, tn.arange(length) % 3, axis=0) for stack in stacks]
        return list(tn.vmap(of_some(function, arguments, free))(*batches))

    return route
