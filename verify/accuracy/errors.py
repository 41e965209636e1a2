"""Arguments with their exact results, and how far the library's are from those."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import mpmath as mp
import numpy as np

from verify.accuracy.domains import Draw
from verify.accuracy.functions import function_of
from verify.devices import fetch
from verify.dtypes import Array
from verify.reference.bounds import join_parts
from verify.reference.rounding import WIDE, ulp, widen

MODES: dict[str, Callable[[Any, Any], Any]] = {
    "eager": lambda tn, f: f,
    "compiled": lambda tn, f: tn.jit(f),
}


@dataclass(frozen=True)
class Sample:
    name: str
    dtype: str
    arguments: list[Array]
    exact: Array
    """In long double, and so within a thousandth of a float64's last place."""
    unit: Array
    """One ULP, or more where the bound grows, so that the bound is always as many of these."""


@dataclass(frozen=True)
class Worst:
    error: float
    arguments: tuple[complex, ...]
    found: complex
    exact: complex


def _long(x: Any) -> Any:
    fraction, exponent = mp.frexp(x)
    head = float(fraction)
    return np.ldexp(WIDE(head) + float(fraction - head), max(min(exponent, 16000), -16000))


def draw_sample(name: str, dtype: str, count: int, seed: int = 0) -> Sample:
    """Real results may overflow. Complex ones that would are left out."""
    function, info = function_of(name, dtype), np.finfo(dtype)
    with np.errstate(all="ignore"):
        drawn = function.arguments(Draw(np.random.default_rng(seed), info, count))
        arguments = [x.astype(dtype) for x in drawn]
    rows = []
    with mp.workprec(function.bits):
        for row in zip(*arguments, strict=True):
            found = function.exact(*(mp.mpmathify(x.item()) for x in row))
            value, size = found if isinstance(found, tuple) else (found, abs(found))
            rows.append([_long(mp.re(value)), _long(mp.im(value)), _long(size)])
    real, imag, size = np.array(rows).T
    is_complex = "complex" in dtype
    kept = (size >= function.least) & (size < (info.max if is_complex else np.inf))
    if kept.sum() < 0.8 * count:
        raise ValueError(f"the domain of {name} gives too few results that {dtype} can hold")
    unit = ulp(np.minimum(size, info.max), info.dtype)
    if function.growth:
        unit = unit * (1 + function.growth(arguments[0].astype(float)) / function.bound)
    exact = join_parts(real, imag) if is_complex else real
    return Sample(name, dtype, [x[kept] for x in arguments], exact[kept], unit[kept])


def worst_error(library: Any, sample: Sample, mode: str) -> Worst:
    call = function_of(sample.name, sample.dtype).call
    function = call(library) if call else getattr(library, sample.name)
    found = fetch(MODES[mode](library, function)(*map(library.asarray, sample.arguments)))
    ends = [widen(found), sample.exact]
    if "complex" not in sample.dtype:
        # Infinity counts as the number after the greatest.
        beyond = np.ldexp(WIDE(1), np.finfo(sample.dtype).maxexp)
        ends = [np.clip(each, -beyond, beyond) for each in ends]
    with np.errstate(all="ignore"):
        errors = np.abs(ends[0] - ends[1]) / sample.unit
        errors = np.where(np.isnan(errors), np.inf, errors)
        at = int(np.argmax(errors))
        arguments = tuple(x[at].item() for x in sample.arguments)
        exact = (complex if np.iscomplexobj(sample.exact) else float)(sample.exact[at])
        return Worst(float(errors[at]), arguments, found[at].item(), exact)
