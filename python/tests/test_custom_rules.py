import functools
import gc
import pickle
import weakref

import numpy as np
import pytest
from numpy.testing import assert_allclose

import tenfold as tn

X = np.array([1.0, 2.0])

# The rules give `scale` times the true derivative, which shows that they are used.


@functools.partial(tn.custom_jvp, nondiff_argnums=(0,))
def forward_product(scale, x, y=3.0):
    return x * y


@forward_product.defjvp
def push(scale, primals, tangents):
    (x, y), (dx, dy) = primals, tangents
    return forward_product(scale, x, y), scale * (dx * y + x * dy)


@functools.partial(tn.custom_vjp, nondiff_argnums=(0,))
def reverse_product(scale, x, y=3.0):
    return x * y


reverse_product.defvjp(
    lambda scale, x, y: (reverse_product(scale, x, y), {"x": x, "y": y}),
    lambda scale, saved, g: (scale * g * saved["y"], scale * g * saved["x"]),
)

each_kind = pytest.mark.parametrize("product", [forward_product, reverse_product])


@each_kind
def test_a_rule_serves_every_mode(product):
    def square(x):
        return product(10, x, x)

    assert square(3.0).item() == 9
    assert tn.grad(square)(3.0).item() == 60
    assert tn.jvp(square, (3.0,), (1.0,)) == (9, 60)
    assert tn.grad(tn.grad(square))(3.0).item() == 20
    assert tn.vmap(tn.grad(square))(X).tolist() == [20, 40]
    assert tn.grad(lambda x: tn.sum(tn.vmap(square)(x)))(X).tolist() == [20, 40]
    x = tn.asarray(3.0).requires_grad_()
    square(x).backward()
    assert x.grad.item() == 60


@each_kind
def test_a_rule_is_called_long_after_the_trace_that_met_it(product):
    jitted = tn.jit(lambda x, scale: product(scale, x, x))
    assert jitted(3.0, 10.0).item() == 9
    gc.collect()
    assert tn.grad(jitted, (0, 1))(3.0, 10.0) == (60, 0)
    assert tn.jit(tn.grad(jitted))(3.0, 2.0).item() == 12


@each_kind
def test_keywords_and_defaults_become_positions(product):
    assert tn.grad(lambda x: product(10, x))(1.0).item() == 30
    assert tn.grad(lambda y: product(y=y, x=2.0, scale=10))(1.0).item() == 20
    with pytest.raises(TypeError, match="missing"):
        product(10)


def test_trees_match_by_key_and_none_is_a_zero_cotangent():
    f = tn.custom_vjp(lambda p, label: {"sum": p["a"] + p["b"], "label": label})
    f.defvjp(
        lambda p, label: ({"label": label, "sum": p["a"] + p["b"]}, None),
        lambda _, g: ({"b": None, "a": 7 * g["sum"]}, None),
    )
    for wrap in (lambda g: g, tn.jit):
        assert tn.grad(wrap(lambda p: f(p, "x")["sum"]))({"a": 1.0, "b": 2.0}) == {"a": 7, "b": 0}


def test_a_bwd_that_forgets_to_return_is_refused():
    f = tn.custom_vjp(lambda x: 2 * x)
    f.defvjp(lambda x: (2 * x, ()), lambda *_: None)
    with pytest.raises(tn.ArgumentError, match="bwd returned None"):
        tn.grad(f)(1.0)
    f.defvjp(lambda x: (2 * x, ()), lambda *_: (None,))
    assert tn.grad(f)(1.0) == 0


def test_a_function_with_a_rule_may_read_its_argument():
    f = tn.custom_jvp(lambda x: np.sin(np.asarray(x)))
    f.defjvp(lambda p, t: (f(*p), tn.cos(p[0]) * t[0]))
    assert_allclose(tn.hessian(f)(1.0), -np.sin(1.0))


def test_a_residual_does_not_go_on_borrowing():
    memory = np.array([1.0, 2.0])
    borrowed = tn.asarray(memory, copy=False)
    f = tn.custom_vjp(lambda x, y: x * y)
    f.defvjp(lambda x, y: (x * y, (y, borrowed)), lambda saved, g: (g * saved[0] * saved[1], None))
    _, pullback = tn.vjp(lambda x: f(x, borrowed), X)
    memory[:] = 0
    assert pullback(np.ones(2))[0].tolist() == [1, 4]


def test_a_method_may_have_a_rule():
    class Clip:
        limit = 0.5

        @functools.partial(tn.custom_vjp, nondiff_argnames="self")
        def __call__(self, x):
            return x

        __call__.defvjp(lambda self, x: (x, ()), lambda self, _, g: (tn.minimum(g, self.limit),))

    assert tn.grad(lambda x: 4 * Clip()(x))(1.0).item() == 0.5


def doubling_rule(primals, tangents):
    return primals[0], 2 * tangents[0]


def test_pickling_keeps_the_rule():
    f = tn.custom_jvp(abs)
    f.defjvp(doubling_rule)
    assert tn.grad(pickle.loads(pickle.dumps(f)))(1.0).item() == 2


def test_a_rule_lives_as_long_as_what_needs_it():
    def make():
        f = tn.custom_vjp(lambda x: x)

        def backward(_, g):
            return (f(3 * g),)

        f.defvjp(lambda x: (f(x), None), backward)
        return tn.vjp(f, 1.0)[1], tn.jit(f), weakref.ref(backward)

    pullback, jitted, alive = make()
    jitted(1.0)
    gc.collect()
    assert pullback(1.0) == (3,)
    del pullback, jitted
    gc.collect()
    gc.collect()
    assert alive() is None


def test_a_program_may_end_with_rules_alive(run_program):
    program = """
        f = tn.custom_vjp(lambda x: x)
        f.defvjp(lambda x: (x, [x, object()]), lambda _, g: (g,))
        jitted = tn.jit(f)
        kept = f(tn.ones(2).requires_grad_()), tn.vjp(f, 1.0), tn.graph_of(jitted, 1.0)
    """
    assert run_program(program) == ""


def test_gradcheck_tells_right_rules_from_wrong_ones():
    tn.gradcheck(lambda p, n: forward_product(1, p["x"], p["y"]) * n, ({"x": X, "y": X + 1}, 2))
    tn.gradcheck(tn.sin, [X], order=3, vmap=True, step=1e-5, tolerance=1e-6, seed=1)
    with pytest.raises(tn.NumericalError, match=r"argument 0\['x'\]"):
        tn.gradcheck(lambda p: reverse_product(2, p["x"], X), ({"x": X},))


def test_gradcheck_does_not_blame_a_right_rule_for_the_rounding_of_halves():
    with pytest.raises(tn.DTypeError, match="float16 has too few digits"):
        tn.gradcheck(tn.sin, [X.astype(np.float16)])


def with_jvp(rule):
    f = tn.custom_jvp(lambda x: x)
    f.defjvp(rule)
    return f


def with_vjp(forward, backward):
    f = tn.custom_vjp(lambda x: x)
    f.defvjp(forward, backward)
    return f


@pytest.mark.parametrize(
    ("f", "message"),
    [
        (tn.custom_jvp(tn.sin), r"custom_jvp\(sin\).*defjvp"),
        (tn.custom_vjp(tn.sin), "defvjp"),
        (with_jvp(lambda p, t: t[0]), r"pair \(value, tangent\)"),
        (with_jvp(lambda p, t: (p[0], t)), r"tangent .* \(\*,\), but the value has \*"),
        (with_jvp(lambda p, t: (p[0], t[0][1:])), r"shape \[1\]"),
        (with_jvp(lambda p, t: (p[0], tn.cos(p[0]))), "ignores the tangents"),
        (tn.jit(with_jvp(lambda p, t: (p, t))), "make them return the same"),
        (with_vjp(lambda x: x, print), r"pair \(value, residuals\)"),
        (with_vjp(lambda x: (x, None), lambda _, g: g), "return a tuple"),
        (with_vjp(lambda x: (x, None), lambda _, g: (g[0],)), r"shape \[\] at argument 0"),
    ],
)
def test_a_rule_that_does_not_fit_is_refused(f, message):
    with pytest.raises(tn.Error, match=message):
        tn.grad(lambda x: tn.sum(f(x)))(X)


def test_a_rule_may_ignore_its_tangents_only_to_give_zero():
    flat = with_jvp(lambda p, t: (p[0], tn.zeros_like(p[0])))
    assert tn.grad(flat)(2.0) == 0
    constant = with_vjp(lambda x: (x, x), lambda x, _: (tn.cos(x),))
    with pytest.raises(tn.ArgumentError, match="ignores the tangents or cotangents"):
        tn.jvp(constant, (2.0,), (1.0,))
