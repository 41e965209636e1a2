"""What one process of a run is to do, and what it gives back."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from verify.coverage import Table

T = TypeVar("T")

PARTS = ("values", "layouts", "transforms", "dynamic", "linalg")

# The files in a job's folder.
JOB, SCRIPT, OUTCOME = "job.pickle", "current.py", "outcome.pickle"


@dataclass(frozen=True)
class Job:
    seed: int
    seconds: float
    device: str = "cpu"
    on_stand_in: bool = False
    index: int = 0
    count: int = 1
    """How many jobs share the cells of this device."""
    parts: tuple[str, ...] = PARTS
    compiles: bool = True
    with_jax: bool = True
    stops_at_first: bool = False

    @property
    def place(self) -> str:
        return "stand-in" if self.on_stand_in else self.device

    def share_of(self, cells: Sequence[T]) -> Sequence[T]:
        return cells[self.index :: self.count]


@dataclass
class Outcome:
    failures: int = 0
    tables: list[Table] = field(default_factory=list)
    filled_after: float | None = None
    """The seconds until it had tried every cell of its share, if it came so far."""
