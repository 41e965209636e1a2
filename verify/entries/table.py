"""Every op that the harness knows, in families."""

from collections.abc import Sequence

from verify.dtypes import EVERY, DType
from verify.entries.contractions import CONTRACTIONS
from verify.entries.convolution import CONV
from verify.entries.creation import CREATION
from verify.entries.dynamic_sizes import DYNAMIC_SIZES
from verify.entries.einsum import EINSUM, EINSUM_SCALED
from verify.entries.elementwise import ARITHMETIC, BITS, FUNCTIONS, LOGIC
from verify.entries.entry import Entry
from verify.entries.fourier import FOURIER
from verify.entries.gather_scatter import GATHER_SCATTER
from verify.entries.indexing import CHECKED, DYNAMIC_SLICES, SLICING
from verify.entries.linalg import LINALG
from verify.entries.movement import ASSEMBLIES, VIEWS
from verify.entries.narrow import NARROW
from verify.entries.ordering import ORDERING
from verify.entries.random import RANDOM
from verify.entries.reductions import NORMALISATIONS, REDUCTIONS
from verify.entries.repetition import REPETITION
from verify.entries.sparse import SPARSE
from verify.entries.tropical import TROPICAL
from verify.unrolled import CONTROL

FAMILIES: dict[str, list[Entry]] = {
    "arithmetic": ARITHMETIC,
    "functions": FUNCTIONS,
    "logic": LOGIC,
    "bits": [*BITS, *NARROW],
    "random": RANDOM,
    "ordering": ORDERING,
    "views": [*VIEWS, *SLICING, *REPETITION],
    "assemblies": [*ASSEMBLIES, *DYNAMIC_SIZES],
    "reductions": REDUCTIONS,
    "normalisations": NORMALISATIONS,
    "indexing": [*CHECKED, *DYNAMIC_SLICES, *GATHER_SCATTER],
    "contractions": [*CONTRACTIONS, EINSUM, EINSUM_SCALED],
    "linalg": LINALG,
    "creation": CREATION,
    "signals": [*FOURIER, CONV, SPARSE, *TROPICAL],
}

ENTRIES = {entry.name: entry for family in FAMILIES.values() for entry in family}
REFERENCES = {name: entry.reference for name, entry in ENTRIES.items()}

# The dtypes of every op that a program can have.
OPS: dict[str, Sequence[DType]] = {name: entry.dtypes for name, entry in ENTRIES.items()}
OPS |= dict.fromkeys(CONTROL, EVERY)
TYPED_OPS = [(op, dtype) for op, dtypes in OPS.items() for dtype in dtypes]
