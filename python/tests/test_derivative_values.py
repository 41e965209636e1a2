"""Derivatives against mpmath and closed forms, where textbook rules lose them."""

import functools
from math import inf

import mpmath as mp
import numpy as np
import pytest

import tenfold as tn

ORDERS = 3
NEAR_ZERO = [0, 2.0**-40, -(2.0**-40)]
TAILS = [*NEAR_ZERO, 0.25, -3, 9, -9, 30, -30, 75, -75]
SCALES = [2.0**-30, 0.25, 7, 2.0**30]

mode = pytest.mark.parametrize("compiled", [False, True], ids=["eager", "jit"])


def run(function, compiled, *arguments):
    return (tn.jit(function) if compiled else function)(*arguments)


def sigmoid(x):
    return 1 / (1 + mp.exp(-x))


def gelu_tanh(x):
    return x * sigmoid(mp.sqrt(8 / mp.pi) * (x + mp.mpf("0.044715") * x**3))


# Each has the function, its definition and its arguments. Those that decay as a Gaussian or faster
# magnify the rounding of their argument, and so have a wider tolerance.
FUNCTIONS = {
    "expm1": (tn.expm1, mp.expm1, TAILS),
    "log": (tn.log, mp.log, SCALES),
    "log1p": (tn.log1p, mp.log1p, [*NEAR_ZERO, 2.0**-20 - 1, 2.0**30]),
    "sqrt": (tn.sqrt, mp.sqrt, SCALES),
    "rsqrt": (tn.rsqrt, lambda x: 1 / mp.sqrt(x), SCALES),
    "power": (lambda x: x**-0.75, lambda x: x**-0.75, SCALES),
    "tanh": (tn.tanh, mp.tanh, TAILS),
    "sigmoid": (tn.sigmoid, sigmoid, TAILS),
    "softplus": (tn.softplus, lambda x: mp.log1p(mp.exp(x)), TAILS),
    "silu": (tn.silu, lambda x: x * sigmoid(x), TAILS),
    "logaddexp": (lambda x: tn.logaddexp(0, -x), lambda x: mp.log1p(mp.exp(-x)), TAILS),
    "erf": (tn.erf, mp.erf, [*NEAR_ZERO, 0.25, -3, 9, 25]),
    "erfc": (tn.erfc, mp.erfc, [*NEAR_ZERO, 0.25, -3, 9, 25]),
    "gelu": (tn.gelu, lambda x: x * mp.ncdf(x), [*NEAR_ZERO, 0.25, -3, 9, -9, -30]),
    "gelu_tanh": (tn.gelu_tanh, gelu_tanh, [*NEAR_ZERO, 0.25, -3, 9, -9, -18]),
}
STEEP = {"gelu", "gelu_tanh"}


@functools.cache
def exact_derivatives(name):
    _, definition, points = FUNCTIONS[name]
    # A finite difference must resolve 1e-280 beside 1.
    with mp.workdps(800):
        step = mp.mpf(10) ** -150
        return [
            [float(mp.chop(mp.diff(definition, x, order, h=step), 1e-290)) for x in points]
            for order in range(1, ORDERS + 1)
        ]


def forward(function):
    return lambda x: tn.jvp(function, (x,), (tn.ones_like(x),))[1]


def reverse(function):
    return tn.grad(lambda x: tn.sum(function(x)))


@mode
@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("name", FUNCTIONS)
def test_three_derivatives_have_relative_accuracy_at_zero_and_in_the_tails(name, dtype, compiled):
    function, _, points = FUNCTIONS[name]

    def derivatives(x):
        first = reverse(function)
        return first(x), forward(first)(x), reverse(forward(first))(x)

    x = np.array(points, dtype)
    found = np.array([np.asarray(y) for y in run(derivatives, compiled, tn.asarray(x))])
    exact, info = np.array(exact_derivatives(name)), np.finfo(dtype)
    ulps = 16 + (4 * x**2 if name in STEEP else 0)
    assert found.dtype == dtype
    np.testing.assert_array_less(abs(found - exact), ulps * info.eps * abs(exact) + info.tiny)


def exact_softmax(x):
    return [mp.exp(item) / mp.fsum(map(mp.exp, x)) for item in x]


def exact_rms_norm(x):
    return [item / mp.sqrt(mp.fsum(y * y for y in x) / len(x) + 1e-5) for item in x]


ROWS = {
    "softmax": (tn.softmax, exact_softmax, [1, 41, -2]),
    "log_softmax": (tn.log_softmax, lambda x: map(mp.log, exact_softmax(x)), [1, 41, -2]),
    "rms_norm": (tn.rms_norm, exact_rms_norm, [1e100, 4e100, -2e100]),
    "layer_norm": (
        tn.layer_norm,
        lambda x: exact_rms_norm([item - mp.fsum(x) / len(x) for item in x]),
        [1e-3, 4e-3, -2e-3],
    ),
}


@mode
@pytest.mark.parametrize("name", ROWS)
def test_each_entry_of_a_row_functions_hessian_has_relative_accuracy(name, compiled):
    function, definition, point = ROWS[name]
    weights = [0.5, 2.0, 0.0] if name != "log_softmax" else [0.0, 1.0, 0.0]
    hessian = tn.hessian(lambda x: tn.sum(function(x) * tn.asarray(weights)))
    units = np.eye(3, dtype=int)

    def loss(*x):
        return mp.fdot(list(definition(x)), weights)

    with mp.workdps(300):
        exact = [[float(mp.diff(loss, point, (a + b).tolist())) for a in units] for b in units]
    found = run(hessian, compiled, tn.asarray(point, dtype=tn.float64))
    np.testing.assert_allclose(found, exact, rtol=1e-12)


def masked_rows(t):
    return t * tn.asarray([[1.0, 3.0], [2.0, 5.0]]) + tn.asarray([[0.0], [-inf]])


def overwritten(t):
    values = t ** tn.asarray([1.0, 2.0, 3.0])
    # The places depend on the argument, so that compiled code cannot know them.
    places = tn.where(values > 0, tn.asarray([1, 0, 1]), 0)
    return tn.sum(tn.zeros(2).at[places].set(values))


def shifted_block(t):
    start = tn.astype(t, tn.int64)
    block = tn.dynamic_update_slice(tn.ones(3) * t, tn.ones(2) * t * t, [start])
    return tn.sum(block * tn.asarray([1.0, 10.0, 100.0]))


# Each has a function, an argument, and the first and second derivatives there.
CLOSED_FORMS = {
    "polynomial at zero": (lambda x: tn.sum(x ** tn.arange(4.0)), 0, 1, 2),
    "mixed partial": (lambda p: tn.grad(lambda x: x**p)(tn.asarray(4.0)), 0, 0.25, np.log(2)),
    "product with zeros": (lambda x: tn.prod(x + tn.asarray([0.0, 3.0, 0.0])), 0, 0, 6),
    "untaken branch": (lambda x: tn.where(x > 0, tn.sqrt(x), x * x), -1, -2, 2),
    "ties": (lambda x: tn.max(x * x * tn.asarray([2.0, 1.0, 2.0, 2.0])), 3, 12, 4),
    "impossible state": (lambda t: tn.logaddexp(tn.logsumexp(masked_rows(t)[1]), t * t), 3, 6, 2),
    "unread masked row": (lambda t: tn.softmax(masked_rows(t))[0, 1], 0, 0.5, 0),
    "conjugation": (lambda t: tn.imag(tn.exp(t * (1 + 2j))), 0, 2, 4),
    "duplicate writes": (overwritten, 2, 16, 14),
    "clamped start": (shifted_block, 5, 1101, 220),
}


@mode
@pytest.mark.parametrize("name", CLOSED_FORMS)
def test_a_smooth_function_built_from_awkward_parts_has_its_derivatives(name, compiled):
    function, point, first, second = CLOSED_FORMS[name]

    def derivatives(x):
        slope = tn.grad(function)
        return slope(x), forward(function)(x), tn.grad(slope)(x), forward(slope)(x)

    found = [y.item() for y in run(derivatives, compiled, tn.asarray(float(point)))]
    np.testing.assert_allclose(found, [first, first, second, second], rtol=1e-14)


@pytest.mark.parametrize(
    ("dtype", "scale"),
    [("float32", 1e-25), ("float32", 1e20), ("float64", 1e-200), ("float64", 1e200)],
)
@pytest.mark.parametrize("run", [lambda f: f, tn.jit], ids=["eager", "compiled"])
def test_a_deviation_and_its_gradient_hold_where_the_variance_leaves_the_range(dtype, scale, run):
    value, gradient = run(tn.value_and_grad(tn.std))(tn.asarray([scale, 3 * scale], dtype=dtype))
    np.testing.assert_allclose([value.item() / scale, *gradient.tolist()], [1, -0.5, 0.5], 1e-6)
