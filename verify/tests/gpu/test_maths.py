"""The prelude's functions: their accuracy, and the CPU's results at special values."""

import numpy as np
import pytest

import tenfold
from verify.accuracy.functions import CASES, COMPLEX
from verify.devices import OnDevice, fetch
from verify.dtypes import EVERY, INEXACT, INTEGERS, part_dtype
from verify.reference.bounds import join_parts, same_bits
from verify.samples import special_values
from verify.tests import test_accuracy as accuracy
from verify.tests import test_whole_range as whole_range
from verify.tests.real_compilers import assert_nvrtc_compiles_what_has_run

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

GPU = OnDevice(tenfold, "cuda")


# Fused kernels call the same functions, and the next test holds those to the reference.
@pytest.mark.parametrize(("name", "dtype"), CASES)
def test_a_function_keeps_its_error_bound(name, dtype):
    accuracy.assert_accurate(GPU, name, dtype, "eager")


@pytest.mark.parametrize("names", [whole_range.UNARY, whole_range.BINARY], ids=["unary", "binary"])
@pytest.mark.parametrize("dtype", INEXACT + INTEGERS, ids=str)
def test_ops_are_accurate_over_the_whole_range(dtype, names):
    whole_range.assert_accurate_over_the_whole_range(GPU, dtype, names)


def edges(dtype):
    if dtype.kind == "b":
        return np.array([False, True])
    if dtype.kind != "c":
        return special_values(dtype)
    parts = np.array([0, 0.5, 1, 3, np.inf, np.nan], part_dtype(dtype))
    return join_parts(*np.meshgrid(*[np.concatenate([parts, -parts])] * 2)).ravel()


def on_both(function, *arrays):
    return [fetch(function(*map(library.asarray, arrays))) for library in (GPU, tenfold)]


@pytest.mark.parametrize("dtype", EVERY, ids=str)
def test_conversions_give_the_bits_of_the_cpu(dtype):
    for target in (each for each in EVERY if dtype.kind != "c" or each.kind in "bc"):
        got, expected = on_both(lambda x, target=target: x.astype(target.name), edges(dtype))
        assert same_bits(got, expected).all(), target


@pytest.mark.parametrize("dtype", [d for d in INEXACT if d.kind == "c"], ids=str)
@pytest.mark.parametrize("name", COMPLEX)
def test_a_complex_function_has_the_infinities_and_nans_of_the_cpu(name, dtype):
    # The reference leaves some of these open, as C99 does, but the two devices should agree.
    x = edges(dtype)
    operands = np.meshgrid(x, x) if name in ("divide", "pow") else [x]
    got, expected = on_both(getattr(tenfold, name), *operands)
    for part in (np.real, np.imag):
        for kind in (np.isnan, np.isinf):
            wrong = kind(part(got)) != kind(part(expected))
            assert not wrong.any(), ([x[wrong] for x in operands], got[wrong], expected[wrong])


@pytest.mark.parametrize("dtype", [d for d in EVERY if d.kind in "if"], ids=str)
def test_constants_keep_every_bit_in_a_kernel(dtype):
    values = edges(dtype)

    def chosen(x):
        result = tenfold.zeros_like(x)
        for position, value in enumerate(values.tolist()):
            result = tenfold.where(x == position, value, result)
        return result

    got = tenfold.jit(chosen)(GPU.arange(len(values), dtype=dtype.name))
    assert same_bits(fetch(got), values).all()


def test_the_real_nvrtc_compiles_every_kernel_of_these_tests():
    assert_nvrtc_compiles_what_has_run()
