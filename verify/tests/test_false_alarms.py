"""Right results that the harness could take for faults, and like faults that it must still see."""

import mpmath
import numpy as np
import pytest

import tenfold as tn
from verify.check import Failure
from verify.dtypes import FLOAT32
from verify.dynamic.cases import Case
from verify.dynamic.check import TRANSFORMS
from verify.dynamic.session import VALUES, Session
from verify.entries.table import REFERENCES
from verify.generation.builder import TAME_DATA, Builder
from verify.generation.choices import Choices
from verify.program import call
from verify.tests.planted import Planted
from verify.tests.test_planted_transform_faults import with_slope
from verify.transforms import agreement, claims, routes
from verify.transforms.chaos import is_chaotic
from verify.transforms.differences import Estimate
from verify.transforms.trial import Trial

EPSILON = float(np.finfo(np.float32).eps)


def program_of(build, *expressions):
    builder = Builder(Choices(lambda _: 0), REFERENCES, TAME_DATA)
    return builder.finish([build(builder, *map(builder.given, expressions))])


def passes(program, checks=claims.EAGER_CHECKS, library=tn, seeds=range(4)):
    """The count of the elements of each trial."""
    outcomes = [Trial(program, library, seed).run(check) for seed in seeds for check in checks]
    for failure in (each for each in outcomes if isinstance(each, Failure)):
        raise failure
    return outcomes


def off_by(share, name):
    function = getattr(tn, name)
    wrong = with_slope(function, lambda x: tn.jvp(function, (x,), (tn.ones_like(x),))[1] * share)
    return Planted(**{name: lambda x: function(x) + (wrong(x) - tn.stop_gradient(function(x)))})


def acosh_of_cosh(b, z):
    return b.apply("acosh", b.apply("cosh", z))


def test_the_rounding_of_a_value_that_shaken_inputs_do_not_move_is_allowed_for():
    z = "np.array([0.018807105311289256 - 0.011521146119571288j, 0.002 + 0.001j, 0.03 - 0.01j])"
    counts = passes(program_of(acosh_of_cosh, z), [claims.JVP])
    assert sum(count.widened for count in counts) > 0
    with pytest.raises(Failure):
        passes(program_of(acosh_of_cosh, z), [claims.JVP], off_by(1e-8, "cosh"))


def tangent_with_conditioning(program):
    trial = Trial(program, tn, 0)
    trial.run(claims.JVP)
    p = trial.scope["p"]
    conditioning = trial._conditioning(claims.Claim("routes.jvp(p)", claims.TANGENT))
    return np.asarray(p.tangents()[0]), np.asarray(routes.jvp(p)[0]), conditioning


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_terms_of_a_derivative_that_cancel_on_one_route_may_leave_roundings_on_another(dtype):
    x = f"np.geomspace(1e-3, 0.1, 50, dtype='{dtype}')"
    program = program_of(lambda b, x: b.apply("divide", x, x), x)
    u, found, conditioning = tangent_with_conditioning(program)
    x, epsilon = program.inputs[0].array, float(np.finfo(dtype).eps)

    def compared(got):
        return agreement.compare(
            [got], [Estimate(found, np.zeros(()))], epsilon, conditioning, True
        )

    count = compared(u / x - u * x / x**2)
    assert count.widened > 0 and not count.skipped
    assert isinstance(compared(32 * epsilon * u / x), agreement.Disagreement)


def test_noise_inside_a_well_conditioned_program_widens_no_tolerance():
    def chain(b, x):
        for op in ("sin", "exp", "tanh", "log1p"):
            x = b.apply(op, x)
        return x

    *_, conditioning = tangent_with_conditioning(program_of(chain, "np.linspace(0.1, 1.3, 40)"))
    runs = np.array([conditioning.noisy(seed + 1)[0] for seed in range(agreement.SHAKES)])
    scatter = np.abs(runs - runs[0]).max()
    assert 0 < agreement.SCATTER_FACTOR * scatter <= agreement.ROUNDINGS * np.finfo(float).eps


@pytest.mark.parametrize(
    "build",
    [
        lambda b, x: b.apply("copysign", x, x),
        lambda b, x: b.apply("hypot", *[b.apply("square", x)] * 2),
        lambda b, x: b.apply("sort", x, axis=0),
        lambda b, x: b.apply("clip", x, b.apply("multiply", x, -2.0), 0.0),
        lambda b, x: b.apply("where", x, b.apply("multiply", x, 3.0), x),
    ],
    ids=["copysign", "hypot", "sort", "clip", "where"],
)
def test_a_singular_point_that_is_straight_along_the_tangent_is_skipped_alone(build):
    program = program_of(build, "np.array([-1.0, 0, 0, 0, 2])")
    passes(program)
    assert all(count.skipped == 3 for count in passes(program, [claims.JVP]))


def iterated_sine(factor, steps):
    """v ← sin(factor v²) is chaotic if the factor is large, until v falls into the trap at 0."""

    def build(b, x):
        index, carry = b.value(b.given("np.array(0)").bounds), b.value(x.bounds)

        def step():
            return [b.apply("sin", b.apply("multiply", b.apply("square", carry), factor))]

        what = call(0, steps, b.block([index, [carry]], step), [x])
        return b.record("fori_loop", FLOAT32, what, [x.bounds])[0]

    return program_of(build, "np.linspace(0.9, 1.1, 300, dtype='float32')")


def complaints(program, route, library):
    case = Case(program.inputs, None, {})
    session = Session(program, route, library, lambda *_: None)
    with np.errstate(all="ignore"):
        return list(session.complaints(case, with_static=False)), session.counts


def with_sine_in_jit(scale):
    """Dynamic functions run eagerly, but with another sine."""
    factors = [1.0]

    def jit(function, dynamic):
        def run(*arguments):
            factors[0] = scale
            results = function(*arguments)
            factors[0] = 1.0
            return results

        return run

    return Planted(jit=jit, sin=lambda x: tn.sin(x) * factors[0])


def test_a_chaotic_loop_is_skipped_though_its_runs_end_alike():
    (route,) = (each for each in TRANSFORMS if each.name == "dynamic mapped")
    found, counts = complaints(iterated_sine(16.0, 66), route, with_sine_in_jit(1 - EPSILON))
    assert not found and counts["elements skipped"] > 0
    found, _ = complaints(iterated_sine(1.5, 66), route, with_sine_in_jit(1 - 2**-14))
    assert found


def test_only_a_loop_that_loses_its_digits_is_chaotic():
    assert is_chaotic(iterated_sine(16.0, 66), {}, EPSILON)
    assert not is_chaotic(iterated_sine(16.0, 2), {}, EPSILON)
    assert not is_chaotic(iterated_sine(1.5, 66), {}, EPSILON)


def times_its_shortened_self(b, x):
    return b.apply("multiply", x, b.apply("pad", x, [(1, -2)]))


def test_a_dynamic_function_need_not_broadcast_an_extent_that_is_one_less_than_another():
    program = program_of(times_its_shortened_self, "np.array([3.0, 4.0])")
    assert not complaints(program, VALUES, tn)[0]


def test_any_other_refusal_by_a_dynamic_function_is_a_fault():
    def jit(function, dynamic):
        def refuse(*_):
            raise tn.ShapeError("multiply: extents arg0_0 and arg0_0 - 1 differ")

        return refuse

    program = program_of(lambda b, x: b.apply("multiply", x, x), "np.array([3.0, 4.0, 5.0])")
    session = Session(program, VALUES, Planted(jit=jit), lambda *_: None)
    assert "ShapeError" in next(session.complaints(Case(program.inputs, None, {}), False)).summary


@pytest.mark.parametrize(
    ("op", "order"),
    [("lgamma", -1), ("digamma", 0), ("polygamma", 1), ("polygamma", 2), ("polygamma", 3)],
)
def test_the_peer_has_the_derivatives_of_gamma_functions_below_zero(op, order):
    jax = pytest.importorskip("jax", reason="only the long run installs JAX")
    from verify.transforms.peer_ops import peer_op

    def function(x):
        return peer_op(op)(*[order] * (op == "polygamma"), x).sum()

    x = np.array([-130.3, -13.147125244140625, -0.7, -0.48, 2.5])
    curvature = jax.jit(jax.grad(lambda x: jax.grad(function)(x).sum()))(x)
    expected = [float(mpmath.psi(order + 2, at)) for at in x]
    np.testing.assert_allclose(curvature, expected, rtol=1e-13)


ACTIVATIONS = {
    "silu": lambda x: x * mpmath.sigmoid(x),
    "softplus": lambda x: mpmath.log1p(mpmath.exp(x)),
    "gelu_tanh": lambda x: (
        x / 2 * (1 + mpmath.tanh(mpmath.sqrt(2 / mpmath.pi) * (x + 0.044715 * x**3)))
    ),
}


@pytest.mark.parametrize("op", ACTIVATIONS)
def test_the_peer_has_the_curvature_of_an_activation_that_is_nearly_straight(op):
    jax = pytest.importorskip("jax", reason="only the long run installs JAX")
    from verify.transforms.peer_ops import peer_op

    x = np.array([-4.6, 0.3, 4.636841041631021, 9.0])
    curvature = jax.vmap(jax.grad(jax.grad(peer_op(op))))(x)
    with mpmath.workdps(80):
        expected = [float(mpmath.diff(ACTIVATIONS[op], at, 2)) for at in x]
    np.testing.assert_allclose(curvature, expected, rtol=5e-14)


def test_the_peer_differentiates_xlogy_of_booleans():
    jax = pytest.importorskip("jax", reason="only the long run installs JAX")
    from verify.transforms.peer_ops import peer_op

    assert jax.grad(peer_op("xlogy"))(0.3, np.True_) == 0
    assert jax.grad(peer_op("xlogy"), 1)(np.True_, 0.25) == 4


def test_the_peer_pulls_a_pad_back_to_its_value_alone():
    jax = pytest.importorskip("jax", reason="only the long run installs JAX")
    from verify.transforms.peer_ops import peer_op

    _, pullback = jax.vjp(lambda value: peer_op("pad")(np.ones(2), [(1, 2, 1)], value), 7.0)
    # The value fills all but the second and the fourth place.
    assert pullback(2.0 ** np.arange(6)) == (1 + 4 + 16 + 32,)


def huge_values_less_their_mean(b, x):
    def summed(op, y, keepdims=True):
        return b.apply(op, y, axis=(0,), keepdims=keepdims)

    y = b.apply("subtract", summed("sum_squares", x), x)
    z = b.apply("add", summed("sum_squares", y), y)
    huge = b.apply("subtract", summed("sum", z), z)
    return summed("max", b.apply("subtract", summed("mean", huge), huge), keepdims=False)


def test_values_too_large_to_have_a_fraction_are_rounded_too():
    given = "samples.sample('ordinary', 'float32', (513, 513), 853).T"
    program = program_of(huge_values_less_their_mean, given)
    gradient = next(route for route in TRANSFORMS if route.name == "dynamic gradient")
    assert not complaints(program, gradient, tn)[0]


def test_terms_that_cancel_inside_one_rule_may_leave_their_rounding():
    def normalised(b, x, bias):
        return b.apply("layer_norm", x, bias=bias)

    column = "samples.sample('ordinary', 'float64', (40, 1), {})"
    program = program_of(normalised, column.format(1), column.format(2))
    assert sum(count.widened for count in passes(program, [claims.SECOND_ORDER])) > 0


def test_a_large_cotangent_that_a_softmax_cancels_may_leave_its_rounding():
    def square_of_a_constant(b, x):
        y = b.apply("softmax", x)
        return b.apply("add", y, b.apply("multiply", b.apply("sum", y), 100.0))

    program = program_of(square_of_a_constant, "np.array([[3.0, 1.0], [2.0, 3.0], [-3.0, 3.0]])")
    assert sum(count.widened for count in passes(program, [claims.SECOND_ORDER], seeds=range(40)))


def test_a_nan_may_meet_a_derivative_that_cancels_on_one_route_alone():
    def spoilt_one(b, z):
        return b.apply("multiply", b.apply("divide", z, z), np.nan)

    def sine_and_cosine(b, z):
        return b.apply("multiply", b.apply("sin", z), b.apply("cos", z))

    given = "samples.sample('ordinary', 'complex128', (5,), 67)"
    tangent = next(route for route in TRANSFORMS if route.name == "tangent of dynamic")
    assert not complaints(program_of(spoilt_one, given), tangent, tn)[0]
    assert complaints(program_of(sine_and_cosine, given), tangent, with_sine_in_jit(np.nan))[0]
