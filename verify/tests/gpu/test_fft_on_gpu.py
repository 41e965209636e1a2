"""cuFFT, against NumPy."""

import numpy as np
import pytest

import tenfold as tn
from verify.standin.counters import counters
from verify.tests.gpu.mirrored import GPU, check_mirrors, placed

FROM_REAL = ["rfft", "ihfft", "rfftn"]


def operand(name, shape, precision=np.float64):
    real, imaginary = np.random.default_rng(0).standard_normal((2, *shape)).astype(precision)
    return real if name in FROM_REAL else real + 1j * imaginary


def check(found, expected, x):
    assert (found.device, found.shape, found.dtype.name) == (
        GPU,
        expected.shape,
        expected.dtype.name,
    )
    error = np.linalg.norm(np.asarray(found.to("cpu")) - expected)
    assert error <= 20 * np.finfo(x.dtype).eps * np.linalg.norm(expected)


def check_call(name, x, **options):
    tensor = placed(x)
    check(getattr(tn.fft, name)(tensor, **options), getattr(np.fft, name)(x, **options), x)
    assert np.array_equal(tensor.to("cpu"), x)


@pytest.mark.parametrize("precision", [np.float32, np.float64])
@pytest.mark.parametrize("name", ["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"])
def test_a_transform_of_one_axis_is_numpys(name, precision):
    # A spectrum that is drawn at random is not Hermitian, and 131 needs a larger work area.
    for n in (1, 2, 7, 64, 131):
        for norm in ("backward", "ortho"):
            check_call(name, operand(name, (3, n), precision), n=n, norm=norm)
    check_call(name, operand(name, (3, 6, 4), precision), axis=1)


@pytest.mark.parametrize("name", ["fftn", "ifftn", "rfftn", "irfftn"])
def test_a_transform_of_several_axes_is_numpys(name):
    for shape in [(5, 6), (3, 4, 5), (2, 3, 4, 5), (2, 3, 2, 3, 4), (4, 1, 6), (3, 5, 1)]:
        axes = tuple(range(len(shape)))
        check_call(name, operand(name, shape), s=shape, axes=axes)
        check_call(name, operand(name, (3, *shape)), s=shape, axes=[axis + 1 for axis in axes])
    check_call(name, operand(name, (4, 3, 6)), axes=(2, 0), norm="forward")


def test_real_numbers_need_not_be_aligned_as_complex_ones_are():
    x = operand("rfft", (17,))
    check(tn.fft.rfft(placed(x)[1:]), np.fft.rfft(x[1:]), x)


def test_a_batch_may_be_empty():
    assert tn.fft.rfft(tn.zeros((0, 4), device=GPU)).shape == (0, 3)


@pytest.mark.parametrize("mode", [lambda f: f, tn.jit], ids=["eager", "jit"])
def test_vmap_and_grad_give_what_they_do_on_the_cpu(mode):
    def blurred(x):
        return tn.fft.irfftn(tn.fft.rfftn(x) * tn.fft.rfftfreq(6, device=x.device), x.shape)

    x = operand("rfft", (2, 3, 6))
    assert check_mirrors(tn.vmap(blurred), x, mode=mode) == [GPU]
    assert check_mirrors(tn.grad(lambda x: tn.sum(blurred(x) ** 2)), x, mode=mode) == [GPU]


def test_lengths_may_be_symbolic():
    there_and_back = tn.jit(lambda x: tn.fft.irfft(tn.fft.rfft(x), x.shape[0]), dynamic=True)
    for n in (6, 9):
        x = operand("rfft", (n,))
        check(there_and_back(placed(x)), x, x)


def test_the_host_does_not_wait_and_plans_may_be_dropped():
    x = operand("rfft", (4, 6))
    tensor = placed(x)
    tn.fft.irfftn(tn.fft.rfftn(tensor))
    before = counters()
    found = tn.fft.irfftn(tn.fft.rfftn(tensor))
    assert before is None or counters().waits == before.waits
    tn.clear_cache("extension_plans")
    check(found, x, x)


@pytest.mark.parametrize("length", [67, 134, 8191, 100_000])
def test_long_transforms_equal_numpys(length):
    x = np.random.default_rng(0).normal(size=length)
    found = tn.fft.fft(tn.asarray(x, device="cuda")).to("cpu")
    np.testing.assert_allclose(found, np.fft.fft(x), rtol=0, atol=1e-14 * length**0.5)
