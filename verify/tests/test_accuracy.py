"""Every maths function against mpmath, eager and compiled, over its whole range."""

import functools
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import tenfold as tn
from verify.accuracy import __main__ as command
from verify.accuracy.errors import MODES, Worst, draw_sample, worst_error
from verify.accuracy.functions import CASES, function_of
from verify.accuracy.table import excesses, markdown
from verify.dtypes import INEXACT
from verify.entries.table import FAMILIES
from verify.tests.planted import Planted

ROOT = Path(__file__).parents[2]

sample = functools.cache(functools.partial(draw_sample, count=400))


def assert_accurate(library, name, dtype, mode):
    worst = worst_error(library, sample(name, dtype), mode)
    assert worst.error <= function_of(name, dtype).bound, worst


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(("name", "dtype"), CASES)
def test_a_function_keeps_its_error_bound(name, dtype, mode):
    assert_accurate(tn, name, dtype, mode)


def test_every_function_is_swept_on_every_dtype_that_it_takes():
    entries = FAMILIES["functions"]
    wanted = {(e.name, dtype.name) for e in entries for dtype in INEXACT if dtype in e.dtypes}
    assert wanted <= {(name.partition("(")[0], dtype) for name, dtype in CASES}


@pytest.mark.parametrize(
    ("name", "dtype", "wrong"),
    [
        ("exp", "float64", lambda x: tn.exp(x) * (1 + 2**-51)),
        ("log", "complex64", lambda z: tn.log(z) * (1 + 2**-21)),
        ("cosh", "float32", lambda x: (tn.exp(x) + tn.exp(-x)) / 2),
        ("exp", "float32", lambda x: tn.exp(tn.minimum(x, 88.7))),
        ("lgamma", "float64", lambda x: tn.lgamma(abs(x))),
        ("gelu", "float64", lambda x: x * (1 + tn.erf(x / 2**0.5)) / 2),
        ("sqrt", "float64", lambda x: tn.where(x < 1e-308, np.nan, tn.sqrt(x))),
    ],
    ids=["real", "complex", "early overflow", "no overflow", "below zero", "tail", "NaN"],
)
def test_a_planted_error_is_over_the_bound(name, dtype, wrong):
    with pytest.raises(AssertionError, match="Worst"):
        assert_accurate(Planted(**{name: wrong}), name, dtype, "eager")


def test_a_process_measures_on_the_instruction_set_that_it_is_given():
    assert command.runs_here("baseline")
    errors = command.measure([sample("exp", "float32")], "baseline")
    assert all(0.4 < errors["exp", "float32", mode].error <= 2 for mode in MODES)
    with pytest.raises(subprocess.CalledProcessError):
        command.measure([sample("exp", "float32")], "none")


def test_the_table_shows_where_instruction_sets_differ_and_what_is_over_its_bound():
    fine = {(*case, mode): Worst(0.5, (1.0,), 0, 0) for case in CASES for mode in MODES}
    errors = {"a": fine, "b": fine | {("exp", "float64", "eager"): Worst(2.01, (7.0,), 0, 0)}}
    assert "| `exp` | 2 | 0.5 | 0.5 | 0.5 / **2.1** | 0.5 |" in markdown(errors)
    (line,) = excesses(errors)
    assert line.startswith("exp, float64, eager, b: 2.01 ULP, over 2, at (7.0,)")


def test_the_coefficients_are_what_their_script_fits():
    script = ROOT / "codegen/tools/fit_coefficients.py"
    fitted = subprocess.run([sys.executable, script], check=True, capture_output=True, text=True)
    assert fitted.stdout == (ROOT / "runtime/src/cpu/loops/coefficients.h").read_text()
