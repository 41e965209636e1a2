"""What a subject is given, and the table of them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from verify.dtypes import Array
from verify.linalg import reference
from verify.linalg.matrices import TRAITS, Form, Matrix


@dataclass(frozen=True)
class Side:
    """The library, or with none the reference, set up for one matrix."""

    matrix: Matrix
    library: Any
    is_reference: bool

    @property
    def linalg(self) -> Any:
        return reference if self.is_reference else self.library.linalg

    @property
    def scale(self) -> float:
        return self.matrix.scale

    def constant(self, x: Array) -> Any:
        return reference.precise(x) if self.is_reference else self.library.asarray(x)

    def conj(self, x: Any) -> Any:
        return np.conj(x) if self.is_reference else self.library.conj(x)

    def sum(self, x: Any) -> Any:
        return np.sum(x) if self.is_reference else self.library.sum(x)

    def varied(self, a: Any) -> Any:
        """A second operand that varies with the matrix, so that both have tangents."""
        return a * self.constant(self.matrix.noise(10)) + self.constant(
            self.matrix.noise(11) * self.scale
        )

    def adjoint(self, a: Any) -> Any:
        return self.conj(a).T

    def projector(self, vectors: Any) -> Any:
        return vectors @ self.adjoint(vectors)

    def pick(self, options: Any, stream: int = 0) -> Any:
        """One of these, the same on both sides."""
        return options[np.random.default_rng([self.matrix.seed, stream]).integers(len(options))]

    def cut(self) -> int:
        return int(self.pick(self.matrix.cuts()))

    def at_base(self, function: str) -> list[Array]:
        """What the library gives for the matrix. Equal pivots make the choice of one its own."""
        a = self.library.asarray(self.matrix.unscaled() * self.scale)
        return [np.asarray(x.to("cpu")) for x in getattr(self.library.linalg, function)(a)]


Observe = Callable[[Side, Any], list[Any]]


@dataclass(frozen=True)
class Subject:
    functions: tuple[str, ...]
    form: Form
    observe: Observe
    applies: Callable[[Matrix], bool]
    scaled: bool
    full_rank: bool
    """Whether it applies to no other matrices, though its form has them."""

    @property
    def traits(self) -> list[str]:
        """Those that its matrices can have."""
        lacks = {"wide", "tall"} if self.form is not Form.ANY else set()
        lacks |= set() if self.scaled else {"scaled"}
        if self.full_rank or self.form in (Form.INVERTIBLE, Form.POSITIVE):
            lacks.add("deficient")
        return [trait for trait in TRAITS if trait not in lacks]


SUBJECTS: dict[str, Subject] = {}


def subject(
    functions: str,
    form: Form = Form.ANY,
    applies: Callable[[Matrix], bool] = lambda _: True,
    scaled: bool = True,
    full_rank: bool = False,
) -> Callable[[Observe], Observe]:
    def add(observe: Observe) -> Observe:
        SUBJECTS[observe.__name__] = Subject(
            tuple(functions.split()), form, observe, applies, scaled, full_rank
        )
        return observe

    return add
