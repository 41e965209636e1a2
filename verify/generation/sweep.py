"""Programs that between them call every entry on one dtype."""

import random
from collections.abc import Iterator

import numpy as np

from verify.dtypes import DType
from verify.entries.entry import Entry
from verify.entries.table import FAMILIES, REFERENCES
from verify.generation import shapes
from verify.generation.builder import TAME_DATA, WILD_DATA, Builder
from verify.generation.choices import Choices
from verify.program import Program, Value
from verify.reference.bounds import is_undecided

# Ops of these families fuse when they share an operand, so many calls cost few kernels.
ELEMENTWISE = ("arithmetic", "functions", "logic", "bits")


def _says_something(value: Value) -> bool:
    with np.errstate(all="ignore"):
        return bool((~is_undecided(value.bounds) & ~np.isnan(value.bounds.low)).any())


def _exercise(builder: Builder, entry: Entry, x: Value) -> list[Value]:
    """Draws calls until one has a result that is worth checking."""
    while True:
        results = entry.add_to(builder, x) if entry.accepts(x) else ()
        if any(map(_says_something, results)):
            return list(results)
        x = builder.input(shapes.tiny(builder.choices), x.dtype)


def sweep(dtype: DType, seed: int) -> Iterator[Program]:
    choices = Choices(random.Random(seed).randrange)
    for name, family in FAMILIES.items():
        for data in [TAME_DATA, WILD_DATA] if name in ELEMENTWISE else [TAME_DATA | WILD_DATA]:
            builder = Builder(choices, REFERENCES, data)
            x = builder.input((5, choices.one_of([17, 33, 35])), dtype)
            entries = [entry for entry in family if dtype in entry.dtypes]
            outputs = [value for entry in entries for value in _exercise(builder, entry, x)]
            if outputs:
                yield builder.finish(outputs)
