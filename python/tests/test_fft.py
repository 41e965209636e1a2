"""Fourier transforms, against NumPy's in long double."""

import numpy as np
import pytest

import tenfold as tn

ONE_AXIS = ["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"]
SEVERAL_AXES = ["fftn", "ifftn", "rfftn", "irfftn"]
FROM_REAL = ["rfft", "ihfft", "rfftn"]
TO_REAL = ["irfft", "hfft", "irfftn"]
PRECISIONS = [np.float32, np.float64]


def operand(name, shape, precision=np.float64):
    real, imaginary = np.random.default_rng(0).standard_normal((2, *shape)).astype(precision)
    return real if name in FROM_REAL else real + 1j * imaginary


def check(name, x, function=None, **options):
    found = np.asarray((function or getattr(tn.fft, name))(x, **options))
    wide = x.astype(np.result_type(x, np.longdouble))
    expected = getattr(np.fft, name)(wide, **options)
    assert found.dtype == (x.real.dtype if name in TO_REAL else np.result_type(x, np.complex64))
    assert found.shape == expected.shape
    error = np.linalg.norm((found - expected).ravel())
    assert error <= 6 * np.finfo(x.dtype).eps * np.linalg.norm(expected.ravel()), (x.shape, options)


@pytest.mark.parametrize("precision", PRECISIONS)
@pytest.mark.parametrize("name", ONE_AXIS)
def test_every_short_length_alone_and_in_a_batch(name, precision):
    for n in range(1, 300):
        for rows in (1, 11):
            check(name, operand(name, (rows, n // 2 + 1 if name in TO_REAL else n), precision), n=n)


@pytest.mark.parametrize("precision", PRECISIONS)
@pytest.mark.parametrize("name", ["fft", "ifft", "rfft", "irfft"])
def test_long_lines_with_any_factors(name, precision):
    for n in (1024, 2 * 1009, 8 * 1009, 3**7, 10007, 127 * 131, 30030, 2**16, 65537):
        for rows in (1, 5):
            check(name, operand(name, (rows, n // 2 + 1 if name in TO_REAL else n), precision), n=n)


@pytest.mark.parametrize("precision", PRECISIONS)
@pytest.mark.parametrize("name", ONE_AXIS)
def test_any_axis_length_and_normalisation(name, precision):
    for shape in [(6, 5, 37), (70, 3, 2), (2, 130, 9), (10500, 3)]:
        x = operand(name, shape, precision)
        for axis in range(len(shape)):
            for n, norm in [(None, "backward"), (3, "ortho"), (shape[axis] + 7, "forward")]:
                check(name, x, n=n, axis=axis, norm=norm)


@pytest.mark.parametrize("precision", PRECISIONS)
@pytest.mark.parametrize("name", SEVERAL_AXES)
def test_several_axes_in_any_order(name, precision):
    x = operand(name, (5, 18, 3, 34), precision)
    check(name, x)
    check(name, operand(name, (200, 130), precision))
    check(name, x.T[::-1, ::2])
    for axes in [(0,), (1, 3), (3, 1), (2, 0, -1), (1, 0)]:
        check(name, x, axes=axes, norm="ortho")
        check(name, x, s=(7, 4, 5)[: len(axes)], axes=axes, norm="forward")


def test_lengths_name_the_last_axes_and_minus_one_keeps_an_extent():
    x = operand("fftn", (3, 4, 5))
    assert tn.fft.fftn(x, s=(-1, 7)).shape == (3, 4, 7)
    assert tn.fft.rfftn(x.real, s=(2, -1)).shape == (3, 2, 3)
    assert tn.fft.irfftn(x, s=(-1, -1)).shape == (3, 4, 5)
    assert tn.fft.fftn(x, axes=()).tolist() == x.tolist()


def test_integers_count_as_float64_and_a_batch_may_be_empty():
    assert tn.fft.fft([1, 0, 0, 0]).tolist() == [1, 1, 1, 1]
    assert tn.fft.rfft([True, True]).dtype == tn.complex128
    assert tn.fft.irfft(tn.ones(3, tn.float32)).dtype == tn.float32
    assert tn.fft.rfftn(tn.zeros((0, 4, 6)), axes=(1, 2)).shape == (0, 4, 4)
    assert tn.fft.fft(tn.zeros((2, 0)), n=2).tolist() == [[0, 0], [0, 0]]


@pytest.mark.parametrize("n", [8, 9, 256, 257])
def test_the_ends_of_a_real_spectrum_are_exactly_real(n):
    ends = [0, -1] if n % 2 == 0 else [0]
    spectrum = np.array(tn.fft.rfft(operand("rfft", (n,))))
    assert not spectrum.imag[ends].any()
    signal = tn.fft.irfft(spectrum, n).tolist()
    spectrum.imag[ends] = np.nan
    assert tn.fft.irfft(spectrum, n).tolist() == signal


@pytest.mark.parametrize("name", ["fft", "rfft", "irfft"])
@pytest.mark.parametrize("axis", [0, 1])
def test_a_nan_spoils_only_its_own_line(name, axis):
    x = operand(name, (13, 13))
    clean = np.asarray(getattr(tn.fft, name)(x, axis=axis))
    x[12, 12] = np.nan
    found = np.asarray(getattr(tn.fft, name)(x, axis=axis))
    assert np.array_equal(np.delete(found, 12, 1 - axis), np.delete(clean, 12, 1 - axis))
    assert np.isnan(np.take(found, 12, 1 - axis)).all()


def test_bits_do_not_depend_on_the_thread_count():
    def results():
        shapes = [(3 * 2**15,), (50021,), (3, 2**15), (301, 250)]
        cases = [(name, shape) for name in SEVERAL_AXES for shape in shapes]
        return [np.asarray(getattr(tn.fft, n)(operand(n, shape))).tobytes() for n, shape in cases]

    before = tn.num_threads()
    try:
        tn.set_num_threads(1)
        alone = results()
        tn.set_num_threads(5)
        assert results() == alone
    finally:
        tn.set_num_threads(before)


def test_the_baseline_instruction_set(run_program, monkeypatch):
    monkeypatch.setenv("TENFOLD_CPU", "baseline")
    run_program("""
        import numpy as np
        for dtype, tolerance in (("float32", 1e-6), ("float64", 2e-15)):
            for shape in [(n,) for n in (*range(1, 140), 1009, 4096)] + [(9, 7), (34, 3, 18)]:
                x = np.random.default_rng(0).standard_normal(shape).astype(dtype)
                for name in ("fftn", "rfftn"):
                    expected = getattr(np.fft, name)(x.astype(np.longdouble))
                    found = getattr(tn.fft, name)(x)
                    error = np.linalg.norm(np.asarray(found) - expected)
                    assert error < tolerance * np.linalg.norm(expected)
                error = np.linalg.norm(np.asarray(tn.fft.irfftn(found, shape)) - x)
                assert error < tolerance * np.linalg.norm(x)
    """)


def test_plans_are_cached_and_can_be_dropped():
    tn.clear_cache("extension_plans")
    x = operand("fft", (5000,))
    expected = tn.fft.fft(x).tolist()
    first = tn.cache_statistics("extension_plans")
    assert first.entries == 1 and first.bytes > 5000
    tn.fft.fft(x)
    second = tn.cache_statistics("extension_plans")
    assert (second.hits, second.misses) == (first.hits + 1, first.misses)
    tn.clear_cache("extension_plans")
    assert tn.fft.fft(x).tolist() == expected


@pytest.mark.parametrize("n", [1, 2, 7, 8])
def test_frequencies_and_shifts_are_numpys(n):
    for name in ("fftfreq", "rfftfreq"):
        found = getattr(tn.fft, name)(n, d=0.3)
        np.testing.assert_allclose(found, getattr(np.fft, name)(n, 0.3), rtol=1e-15, strict=True)
        assert getattr(tn.fft, name)(n, dtype=tn.float32).dtype == tn.float32
    x = np.arange(3 * n).reshape(3, n)
    for name in ("fftshift", "ifftshift"):
        for axes in (None, 1, (0,)):
            expected = getattr(np.fft, name)(x, axes)
            assert getattr(tn.fft, name)(x, axes=axes).tolist() == expected.tolist()


@pytest.mark.parametrize("n", [1, 2, 5, 6])
@pytest.mark.parametrize("name", ONE_AXIS + SEVERAL_AXES)
def test_reverse_mode_is_the_adjoint(name, n):
    options = {"n": n, "axis": 0} if name in ONE_AXIS else {"s": (3, n), "axes": (0, 1)}
    x = operand(name, (4, 5))
    y, pullback = tn.vjp(lambda x: getattr(tn.fft, name)(x, norm="ortho", **options), x)
    w = operand("rfft" if name in TO_REAL else "fft", y.shape)
    (found,) = pullback(tn.asarray(w))
    expected = np.zeros_like(x)
    for place in np.ndindex(x.shape):
        for unit in (1,) if name in FROM_REAL else (1, 1j):
            basis = np.zeros_like(x)
            basis[place] = unit
            column = getattr(np.fft, name)(basis, norm="ortho", **options)
            expected[place] += unit * np.vdot(w, column).real
    np.testing.assert_allclose(found, expected, atol=1e-14, strict=True)


def test_parsevals_theorem_gives_the_hessian():
    def energy(x):
        return tn.sum(tn.fft.irfft(tn.fft.rfft(x) * 2, 6) ** 2) + tn.sum_squares(tn.fft.fft(x))

    hessian = tn.hessian(energy)(operand("rfft", (6,)))
    np.testing.assert_allclose(hessian, (8 + 12) * np.eye(6), atol=1e-13)


def test_one_trace_differentiates_a_signal_of_any_length():
    traces = []

    def slope(x):
        traces.append(x.shape)
        n = x.shape[0]
        return tn.fft.irfft(tn.fft.rfft(x) * 1j * tn.fft.rfftfreq(n) * n, n)

    compiled = tn.jit(lambda x: tn.vjp(slope, x)[1](x)[0], dynamic=True)
    for n in (8, 9, 100, 1001):
        t = 2 * np.pi * np.arange(n) / n
        # The adjoint of d/dt is its negative.
        np.testing.assert_allclose(compiled(np.sin(3 * t)), -3 * np.cos(3 * t), atol=1e-11)
    assert len(traces) == 1


def test_a_saved_program_finds_the_ops(tmp_path):
    spec = tn.Spec(tn.float64, (tn.symbol("n"),))
    function = tn.trace_graph(lambda x: tn.fft.irfft(tn.fft.rfft(x), x.shape[0]), spec)
    tn.save_graph(tmp_path / "f", function)
    x = operand("rfft", (9,))
    np.testing.assert_allclose(tn.load_graph(tmp_path / "f")(x), x, atol=1e-14)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x: tn.fft.fft(x, n=0), tn.ShapeError, "fft: the length of a transform is 0"),
        (lambda x: tn.fft.ifft(x, n=-1), tn.ShapeError, "transform is -1"),
        (lambda x: tn.fft.irfft(x[:, :1]), tn.ShapeError, "irfft: the length of a transform is 0"),
        (lambda x: tn.fft.fft(x[0, 0]), tn.ShapeError, r"axis -1 is out of range for shape \[\]"),
        (lambda x: tn.fft.fftn(x, axes=(1, -1)), tn.ShapeError, "axis 1 is given twice"),
        (lambda x: tn.fft.fftn(x, s=(2,), axes=(0, 1)), tn.ShapeError, "1 lengths for 2 axes"),
        (lambda x: tn.fft.rfftn(x, axes=()), tn.ShapeError, "at least one axis"),
        (lambda x: tn.fft.rfft(x * 1j), tn.DTypeError, "complex128, but must be real"),
        (lambda x: tn.fft.fft(x, norm="unit"), tn.ArgumentError, "norm is 'unit'"),
        (lambda x: tn.fft.fft(x, n=2**55), tn.MemoryError, ""),
        (lambda x: tn.fft.fftfreq(0), tn.ShapeError, "at least 1"),
        (lambda x: tn.fft.fftfreq(2, d=0), tn.ArgumentError, "between samples is 0"),
        (lambda x: tn.fft.rfftfreq(2, dtype=tn.int32), tn.DTypeError, "int32"),
        (lambda x: tn.fft.fftshift(x, axes=2), tn.ShapeError, "fftshift: axis 2"),
    ],
)
def test_bad_arguments_are_refused_with_the_cause(call, error, message):
    with pytest.raises(error, match=message or None):
        call(tn.ones((2, 3)))
