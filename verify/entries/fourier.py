"""The functions of `fft`. An entry stands for several, and takes the name of one."""

from verify.dtypes import EVERY
from verify.entries.entry import Draw, Entry
from verify.generation.builder import Builder
from verify.program import Call, Value
from verify.reference import fourier


def _transform(*names: str) -> Draw:
    def draw(builder: Builder, x: Value) -> Call:
        choices = builder.choices
        name = choices.one_of(names)
        axes = choices.some_of(range(x.ndim), at_least=1)[: 3 if name.endswith("n") else 1]
        extents = [x.shape[axis] for axis in axes]
        lengths = None
        if choices.chance(40) or (name in fourier.TO_REAL and extents[-1] == 1):
            lengths = [max(extent + choices.integer(-2, 3), 1) for extent in extents]
        axes = [choices.signed(axis, x.ndim) for axis in axes]
        where = (lengths, axes) if name.endswith("n") else (lengths and lengths[0], axes[0])
        norm = choices.one_of(["backward", "ortho", "forward"])
        return Call((x, name, *where, norm), template="getattr(tn.fft, {1})({0}, {2}, {3}, {4})")

    return draw


def _shift(builder: Builder, x: Value) -> Call:
    name = builder.choices.one_of(["fftshift", "ifftshift"])
    axes = builder.choices.some_of(range(x.ndim), at_least=1)
    return Call((x, name, axes), template="getattr(tn.fft, {1})({0}, {2})")


def _has_lines(x: Value) -> bool:
    return x.ndim > 0 and x.size > 0


_REAL = [dtype for dtype in EVERY if dtype.kind != "c"]
_COMPLEX = _transform("fft", "ifft", "fftn", "ifftn")
_FROM_REAL = _transform("rfft", "ihfft", "rfftn")

FOURIER = [
    Entry("fft.complex", fourier.transform, _COMPLEX, fits=_has_lines),
    Entry("fft.from_real", fourier.transform, _FROM_REAL, _REAL, fits=_has_lines),
    Entry("fft.to_real", fourier.transform, _transform(*fourier.TO_REAL), fits=_has_lines),
    Entry("fft.shift", fourier.shift, _shift, fits=_has_lines, weight=1),
]
