"""dot_general, matmul and tensordot."""

from verify.dtypes import EVERY
from verify.entries.entry import Entry, has_axes
from verify.generation import shapes
from verify.generation.builder import Builder
from verify.program import Call, Value, call
from verify.reference import contractions


def _partner(builder: Builder, x: Value, paired: list[int]) -> tuple[Value, list[int]]:
    """A tensor with the extents of these axes of `x` among others, and where it has them."""
    choices = builder.choices
    if choices.chance(15) and x.size <= builder.room(x.size):
        return x, paired
    extents = [x.shape[axis] for axis in paired]
    extents += builder.shape(choices.one_of([1, 0, 1, 2]), builder.room(x.size))
    order = choices.shuffled(range(len(extents)))
    partner = builder.tensor(tuple(extents[source] for source in order), builder.like(x, EVERY))
    return partner, [order.index(source) for source in range(len(paired))]


def _dot_general(builder: Builder, x: Value) -> Call:
    choices = builder.choices
    left = choices.some_of(range(x.ndim), at_least=choices.chance(90))
    partner, right = _partner(builder, x, left)
    split = len(left) - choices.below(len(left) + 1) * choices.chance(60)
    sides = choices.shuffled([(x, left), (partner, right)])
    contracting = tuple(tuple(axes[:split]) for _, axes in sides)
    batch = tuple(tuple(axes[split:]) for _, axes in sides)
    options = {name: True for name in ("conjugate_lhs", "conjugate_rhs") if choices.chance(40)}
    return call(*(operand for operand, _ in sides), (contracting, batch), **options)


def _tensordot(builder: Builder, x: Value) -> Call:
    if builder.choices.chance(40):
        count = builder.choices.integer(0, x.ndim)
        shape = x.shape[x.ndim - count :] + builder.shape(1, builder.room(x.size))
        return call(x, builder.tensor(shape, builder.like(x, EVERY)), axes=count)
    left = builder.choices.some_of(range(x.ndim))
    partner, right = _partner(builder, x, left)
    return call(x, partner, axes=(tuple(left), tuple(right)))


def _matmul(builder: Builder, x: Value) -> Call:
    choices, on_left = builder.choices, builder.choices.chance(50)
    inner = x.shape[0 if x.ndim == 1 else -2 if on_left else -1]
    shape: tuple[int, ...] = (inner,)
    if not choices.chance(20):
        # The work may exceed the room for elements, since only the result is kept.
        room = min(builder.room(x.size // max(inner, 1)), 8 * builder.room(x.size))
        outer = choices.one_of([builder.extent(room), min(choices.integer(3, 130), room)])
        batch = shapes.broadcastable(choices, x.shape[:-2])
        shape = (*batch, outer, inner) if on_left else (*batch, inner, outer)
    partner = builder.tensor(shape, builder.like(x, EVERY))
    operands = (partner, x) if on_left else (x, partner)
    return Call(operands, template=choices.one_of(["{0} @ {1}", None]))


CONTRACTIONS = [
    Entry("matmul", contractions.matmul, _matmul, fits=has_axes(1), weight=4),
    Entry("dot_general", contractions.dot_general, _dot_general, weight=4),
    Entry("tensordot", contractions.tensordot, _tensordot),
]
