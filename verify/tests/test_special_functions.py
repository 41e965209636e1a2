"""What test_accuracy.py leaves: special values, exact results, and derivatives in the tails."""

import mpmath as mp
import numpy as np
import pytest

import tenfold as tn

EPSILON = 2.0**-52


@pytest.mark.parametrize("order", [0, 1, 2, 5, 20])
def test_polygamma_keeps_its_bound_on_both_sides(order):
    x = np.concatenate([np.geomspace(1e-6, 1e9, 40), -np.geomspace(1e-6, 300.3, 40), [-0.5, -7.5]])
    with mp.workdps(60):
        for at, found in zip(x.tolist(), tn.polygamma(order, x).tolist(), strict=True):
            exact, mirrored = mp.psi(order, at), abs(mp.psi(order, 1 - at)) if at < 0 else 0
            assert abs(found - exact) <= (8 + 4 * order) * EPSILON * (abs(exact) + mirrored), at


def test_poles_and_the_ends_of_domains_have_their_special_values():
    x = tn.asarray([0.0, -0.0, -2.0, np.inf, np.nan])
    np.testing.assert_array_equal(tn.digamma(x), [-np.inf, np.inf, np.nan, np.inf, np.nan])
    np.testing.assert_array_equal(tn.polygamma(1, x), [np.inf, np.inf, np.inf, 0, np.nan])
    np.testing.assert_array_equal(tn.lgamma(x), [np.inf, np.inf, np.inf, np.inf, np.nan])
    np.testing.assert_array_equal(tn.erfinv([-1, 1, 1.5, 0]), [-np.inf, np.inf, np.nan, 0])
    np.testing.assert_array_equal(tn.log_ndtr([-np.inf, np.inf, np.nan]), [-np.inf, 0, np.nan])
    np.testing.assert_array_equal(tn.xlogy(0, [0, -1, np.inf, np.nan]), [0, 0, 0, np.nan])
    with pytest.raises(tn.ArgumentError, match="from 0 to 20"):
        tn.polygamma(-1, x)


@pytest.mark.parametrize("wrap", [lambda f: f, tn.jit], ids=["eager", "compiled"])
def test_powers_of_the_base_have_whole_logarithms(wrap):
    assert wrap(tn.log10)(tn.asarray([float(10**k) for k in range(23)])).tolist() == list(range(23))
    assert wrap(tn.log2)(tn.asarray(np.ldexp(1.0, np.arange(-1074, 1024)))).tolist() == list(
        range(-1074, 1024)
    )


TAILS = [
    ("log_ndtr", lambda x: mp.log(mp.ncdf(x)), [-1e8, -300, -5.1, -4.9, 0, 6]),
    ("asin", mp.asin, [1e-12, 1 - 2**-40]),
    ("acos", mp.acos, [1e-12, 2**-40 - 1]),
    ("atanh", mp.atanh, [1e-12, 1 - 2**-40]),
    ("asinh", mp.asinh, [1e-12, -1e90]),
    ("acosh", mp.acosh, [1 + 2**-40, 1e90]),
    ("atan", mp.atan, [1e-12, 1e40]),
    ("tan", mp.tan, [1e-12, 1.5707]),
    ("erfinv", mp.erfinv, [1e-12, 1 - 2**-40]),
    ("lgamma", lambda x: mp.loggamma(x).real, [1e-12, 1, -2.25, 1e12]),
]


@pytest.mark.parametrize(("name", "exact", "points"), TAILS, ids=[row[0] for row in TAILS])
def test_three_derivatives_keep_their_relative_accuracy(name, exact, points):
    function = getattr(tn, name)
    for order in (1, 2, 3):
        function = tn.grad(function)
        for x in points:
            with mp.workdps(200):
                expected = float(
                    mp.diff(exact, mp.mpf(x), order, h=mp.mpf(10) ** -45 * max(abs(x), 1))
                )
            assert function(float(x)).item() == pytest.approx(expected, rel=1e-10, abs=0), (
                order,
                x,
            )


def test_an_angle_has_its_slopes_at_any_scale():
    for scale in (1e-200, 1e200):
        slopes = tn.grad(tn.atan2, (0, 1))(3 * scale, 4 * scale)
        assert [y.item() * scale for y in slopes] == pytest.approx(
            [4 / 25, -3 / 25], rel=1e-15, abs=0
        )
