"""Einsum's two notations."""

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import Any

from verify.reference.bounds import Bounds
from verify.reference.contractions import contract


def _parse_term(text: str) -> list[Any]:
    before, dots, after = text.partition("...")
    return [*before, *([...] if dots else []), *after]


def _spell_out(labels: Sequence[Any], unlabelled: int) -> list[Hashable]:
    """Names the axes of an ellipsis by their distance from its end, where broadcasting aligns."""
    named: list[Hashable] = []
    for label in labels:
        named += [(..., axis) for axis in range(-unlabelled, 0)] if label is ... else [label]
    return named


def parse(*arguments: Any) -> tuple[Sequence[Any], list[list[Hashable]], list[Hashable]]:
    """The operands, the labels of each and those of the result, with no ellipsis."""
    if isinstance(arguments[0], str):
        text = "".join(character for character in arguments[0] if character not in " ()")
        left, arrow, right = text.partition("->")
        operands, inputs = arguments[1:], [_parse_term(term) for term in left.split(",")]
        output = _parse_term(right) if arrow else None
    else:
        operands, inputs = arguments[:-1:2], list(arguments[1::2])
        output = arguments[-1] if len(arguments) % 2 else None
    if output is None:
        uses = Counter(label for labels in inputs for label in labels if label is not ...)
        output = [..., *sorted(label for label, count in uses.items() if count == 1)]
    unlabelled = [
        x.ndim - len(labels) + 1 if ... in labels else 0
        for x, labels in zip(operands, inputs, strict=True)
    ]
    spelt = [_spell_out(labels, count) for labels, count in zip(inputs, unlabelled, strict=True)]
    return operands, spelt, _spell_out(output, max(unlabelled))


def einsum(*arguments: Any, optimize: object = None, sliced: object = None) -> Bounds:
    """The bounds hold for every order of contraction, so parentheses and the options are moot."""
    del optimize, sliced
    return contract(*parse(*arguments))
