"""Einsum over random networks: with diagonals, hyper-edges, ellipses and broadcasting."""

from typing import Any

import numpy as np

from verify.dtypes import EVERY, INEXACT
from verify.entries.entry import Entry, has_axes
from verify.generation.builder import Builder
from verify.generation.choices import Choices
from verify.program import Call, Value, call
from verify.reference import einsum
from verify.reference.bounds import Bounds, undecided_where

_LETTERS = "ijkabcmnpqrstuvwxyzABCαβγλ中文"

# A label is its position in the list of extents. The reference visits every combination of them.
Labels = list[Any]


def _own_labels(choices: Choices, x: Value, extents: list[int]) -> Labels:
    labels = []
    for extent in x.shape:
        if not (extent in extents and choices.chance(25)):
            extents.append(extent)
            labels.append(len(extents) - 1)
        else:
            labels.append(extents.index(extent))
    return labels


def _network(builder: Builder, x: Value) -> tuple[list[tuple[Value, Labels]], list[int]]:
    choices, extents = builder.choices, list[int]()
    terms = [(x, _own_labels(choices, x, extents))]
    extents += builder.shape(choices.integer(0, 3), builder.room(x.size))
    for _ in range(choices.weighted({1: 5, 0: 2, 2: 3, 3: 2, 4: 1})):
        labels = choices.some_of(range(len(extents)), at_least=1)[:3]
        if labels and extents[labels[0]] <= 9 and choices.chance(10):
            shape, labels = [extents[labels[0]]] * 2, labels[:1] * 2
        else:
            shape = [1 if choices.chance(8) else extents[label] for label in labels]
        terms.append((builder.tensor(tuple(shape), builder.like(x, EVERY)), labels))
    return choices.shuffled(terms), extents


def _with_ellipsis(labels: Labels, hidden: int) -> Labels:
    return [... if label == hidden else label for label in labels]


def _text(choices: Choices, inputs: list[Labels], output: Labels | None, grouped: bool) -> str:
    first = choices.below(len(_LETTERS))

    def spell(labels: Labels) -> str:
        return "".join("..." if x is ... else _LETTERS[(first + x) % len(_LETTERS)] for x in labels)

    terms = [spell(labels) for labels in inputs]
    if grouped and len(terms) > 2:
        start = choices.below(len(terms) - 1)
        terms[start], terms[start + 1] = f"({terms[start]}", f"{terms[start + 1]})"
    text = choices.one_of([",", ", "]).join(terms)
    return text if output is None else f"{text}->{spell(output)}"


def _order(choices: Choices, operands: int) -> dict[str, Any]:
    if operands < 3 or not choices.chance(40):
        return {}
    path = [tuple(choices.shuffled(range(left))[:2]) for left in range(operands, 1, -1)]
    return {"optimize": choices.one_of([path, False])}


def _sliced(choices: Choices, text: str, operands: list[Value]) -> str:
    """Up to three labels of short axes."""
    longest: dict[Any, int] = {}
    for x, labels in zip(operands, einsum.parse(text, *operands)[1], strict=True):
        for label, extent in zip(labels, x.shape, strict=True):
            longest[label] = max(longest.get(label, 0), extent)
    short = [label for label, extent in longest.items() if isinstance(label, str) and extent <= 5]
    return "".join(choices.shuffled(short)[: choices.integer(1, 3)])


def _einsum(builder: Builder, x: Value) -> Call:
    choices = builder.choices
    terms, extents = _network(builder, x)
    operands, inputs = [operand for operand, _ in terms], [labels for _, labels in terms]
    used = sorted({label for labels in inputs for label in labels})
    output: Labels = choices.some_of(used)
    if output and extents[output[0]] <= min(builder.room(x.size), 9) and choices.chance(12):
        output.insert(choices.below(len(output) + 1), output[0])
    once = [h for h in output if all(labels.count(h) <= 1 for labels in [*inputs, output])]
    if once and choices.chance(25):
        hidden = choices.one_of(once)
        *inputs, output = (_with_ellipsis(labels, hidden) for labels in [*inputs, output])
    implicit, options = choices.chance(20), _order(choices, len(operands))
    if not choices.chance(15):
        text = _text(choices, inputs, None if implicit else output, choices.chance(30))
        if choices.chance(25):
            options["sliced"] = _sliced(choices, text, operands)
        return call(text, *operands, **options)
    interleaved = [item for pair in zip(operands, inputs, strict=True) for item in pair]
    return call(*interleaved, *[output] * (not implicit), **options)


def _scaled(builder: Builder, x: Value) -> Call:
    """A product with a vector, put together again from its mantissa and exponent."""
    vector = builder.tensor(x.shape[-1:], [x.dtype])
    sliced = builder.choices.one_of(["", "i"] if x.shape[-1] <= 9 else [""])
    parts = f"tn.einsum_scaled('...i,i', {{0}}, {{1}}, sliced='{sliced}')"
    return Call((x, vector), template=f"(lambda m, e: m * tn.astype(2.0**e, m.dtype))(*{parts})")


def _product_with_vector(x: Bounds, vector: Bounds) -> Bounds:
    """Putting it together could overflow, and an element far below the largest is lost."""
    sizes = np.abs(np.concatenate([np.ravel(end) for y in (x, vector) for end in (y.low, y.high)]))
    is_moderate = ((sizes == 0) | ((sizes > 1e-8) & (sizes < 1e8))).all()
    result = einsum.einsum("...i,i", x, vector)
    return undecided_where(np.full(result.shape, not is_moderate), result)


EINSUM_SCALED = Entry(
    "einsum_scaled", _product_with_vector, _scaled, INEXACT, has_axes(1), weight=1
)
EINSUM = Entry("einsum", einsum.einsum, _einsum, fits=lambda x: x.ndim <= 8, weight=8)
