"""Strategies for matrices with a chosen spectrum."""

from dataclasses import dataclass
from enum import Enum
from typing import Any

import numpy as np
from hypothesis import strategies as st

from verify.dtypes import Array

DTYPES = ("float64", "complex128", "float32", "complex64")
TRAITS = ("ties", "deficient", "wide", "tall", "complex", "single", "scaled", "aligned")

# Values are drawn from these with repeats, so two are either tied or well apart.
LEVELS = (3.0, 2.0, 1.25, 0.5)


class Form(Enum):
    """What a function needs of its matrix."""

    ANY = "any"
    SQUARE = "square"
    INVERTIBLE = "invertible"
    HERMITIAN = "Hermitian"
    POSITIVE = "positive definite"
    DIAGONALISABLE = "diagonalisable"


@dataclass(frozen=True)
class Matrix:
    """All that is needed to make a matrix again."""

    form: Form
    shape: tuple[int, int]
    dtype: str
    spectrum: tuple[float, ...]
    """The singular values or eigenvalues before scaling, from the greatest magnitude down."""
    is_aligned: bool
    """Whether its vectors lie along the axes, which makes ties and zeros exact."""
    scale: float
    seed: int

    @property
    def is_complex(self) -> bool:
        return self.dtype.startswith("complex")

    @property
    def rank(self) -> int:
        return sum(value != 0 for value in self.spectrum)

    def cuts(self) -> list[int]:
        """The ranks at which there is a gap in magnitude, or nothing but zeros is left."""
        sizes = [*np.abs(self.spectrum), 0]
        return [k for k in range(1, len(sizes)) if sizes[k - 1] - sizes[k] > 0.1]

    def traits(self) -> list[str]:
        m, n = self.shape
        found = {
            "ties": len(set(self.spectrum)) < len(self.spectrum),
            "deficient": self.rank < len(self.spectrum),
            "wide": m < n,
            "tall": m > n,
            "complex": self.is_complex,
            "single": self.dtype in DTYPES[2:],
            "scaled": self.scale != 1,
            "aligned": self.is_aligned,
        }
        return [name for name, holds in found.items() if holds]

    def noise(self, stream: int, shape: tuple[int, ...] | None = None) -> Array:
        """Numbers of its dtype and of about size 1, the same for the same stream."""
        generator = np.random.default_rng([self.seed, stream])
        parts = generator.uniform(-1, 1, (2, *(self.shape if shape is None else shape)))
        return np.asarray(parts[0] + 1j * parts[1] if self.is_complex else parts[0], self.dtype)

    def unscaled(self) -> Array:
        m, n = self.shape
        k = len(self.spectrum)
        left = self._unitary(m, 0)[:, :k]
        if self.form is Form.DIAGONALISABLE:
            left = left @ (np.eye(m) + np.triu(self.noise(1), 1) / 2)
            right = np.linalg.inv(left)
        elif self.form in (Form.HERMITIAN, Form.POSITIVE):
            right = left.conj().T
        else:
            right = self._unitary(n, 1)[:k]
        return np.asarray((left * self.spectrum) @ right, self.dtype)

    def _unitary(self, order: int, stream: int) -> Array:
        noise = self.noise(stream, (order, order)).astype(complex if self.is_complex else float)
        if not self.is_aligned:
            return np.asarray(np.linalg.qr(noise).Q)
        units: Any = [1, -1, 1j, -1j] if self.is_complex else [1.0, -1.0]
        generator = np.random.default_rng([self.seed, stream])
        return np.asarray(generator.permutation(np.eye(order)) * generator.choice(units, order))


def _scales(dtype: str) -> tuple[float, ...]:
    """Powers of two, which scale exactly, and whose squares underflow or overflow."""
    exponent = 560 if dtype in DTYPES[:2] else 80
    return 1.0, 2.0**-exponent, 2.0**exponent


@st.composite
def matrices(draw: st.DrawFn, form: Form, scaled: bool = True, longest: int = 4) -> Matrix:
    m = draw(st.integers(2, longest))
    n = draw(st.integers(2, longest)) if form is Form.ANY else m
    levels: tuple[float, ...] = (
        LEVELS if form in (Form.INVERTIBLE, Form.POSITIVE) else (*LEVELS[:3], 0.0, 0.0)
    )
    if form in (Form.HERMITIAN, Form.DIAGONALISABLE):
        levels = (*levels, -0.5, -2.5)
    k = min(m, n)
    values = draw(st.lists(st.sampled_from(levels), min_size=k, max_size=k).filter(any))
    dtype = draw(st.sampled_from(DTYPES))
    return Matrix(
        form,
        (m, n),
        dtype,
        tuple(sorted(values, key=abs, reverse=True)),
        draw(st.booleans()),
        draw(st.sampled_from(_scales(dtype))) if scaled else 1.0,
        draw(st.integers(0, 99)),
    )
