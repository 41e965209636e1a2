"""Whole random programs."""

from verify.dtypes import BOOL, COMPLEX64, COMPLEX128, FLOAT32, FLOAT64, INT32, INT64
from verify.entries.indexing import CHECKED
from verify.entries.table import REFERENCES
from verify.generation import shapes
from verify.generation.builder import TAME_DATA, WILD_DATA, Builder
from verify.generation.choices import Choices
from verify.generation.motifs import MOTIFS
from verify.program import Program

DTYPE_WEIGHTS = {FLOAT64: 5, FLOAT32: 6, INT64: 1, INT32: 2, COMPLEX128: 2, COMPLEX64: 2, BOOL: 1}


def _stray(builder: Builder) -> None:
    """Ends the program with an index that is out of range."""
    indexable = [x for x in builder.values if x.ndim and x.size]
    if indexable:
        builder.strays = True
        builder.choices.one_of(CHECKED).add_to(builder, builder.recent(indexable))


def random_program(choices: Choices, scales: shapes.Scales = shapes.SCALES) -> Program:
    builder = Builder(choices, REFERENCES, WILD_DATA if choices.chance(35) else TAME_DATA)
    scale = choices.weighted(scales)
    builder.input(scale(choices), choices.weighted(DTYPE_WEIGHTS))
    most_steps = 8 if scale is shapes.round_threading else 20
    while not builder.steps or (len(builder.steps) < most_steps and choices.chance(85)):
        x = builder.recent(builder.values)
        choices.weighted(MOTIFS)(builder, x)
    # An output that is also read, is an input, or is returned twice tests the plan of memory.
    extras = [choices.one_of(builder.values) for _ in range(choices.weighted({0: 4, 1: 2, 2: 1}))]
    outputs = builder.unread() + extras
    if choices.chance(4):
        _stray(builder)
    return builder.finish(outputs)
