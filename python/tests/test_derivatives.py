import copy
import gc
import inspect
import math
import pickle
import threading
import weakref

import numpy as np
import pytest
from numpy.testing import assert_allclose

import tenfold as tn

X = np.array([0.5, -1.0, 2.0])
V = np.array([1.0, 2.0, -3.0])


def cubes(x):
    """The sum of cubes."""
    return tn.sum(x**3)


def test_grad_takes_tensors_arrays_and_numbers():
    for x in (X, tn.asarray(X)):
        assert_allclose(tn.grad(cubes)(x), 3 * X**2)
    assert tn.grad(tn.sin)(0.0).item() == 1
    assert tn.grad(cubes)(np.float32(2)).dtype is tn.float32


def test_a_python_float_does_not_widen_the_function():
    value, gradient = tn.value_and_grad(lambda c: tn.sum(c * tn.ones(3, tn.float32)))(2.0)
    assert (value.dtype, value.item(), gradient.item()) == (tn.float32, 6, 3)


@pytest.mark.parametrize(
    ("argnums", "expected"),
    [(1, 10), (-1, 6), ((0,), (15,)), ((2, 0), (6, 15)), ([1, -2], (10, 10)), ((), ())],
)
def test_argnums_chooses_and_orders_the_gradients(argnums, expected):
    assert tn.grad(lambda a, b, c: a * b * c, argnums)(2.0, 3.0, 5.0) == expected


def test_other_arguments_arrive_as_they_are():
    others = [object(), X, 3, [1.0]]

    def f(x, *rest, key):
        assert all(a is b for a, b in zip((*rest, key), others, strict=True))
        return x * rest[2]

    for transform in (tn.grad, tn.jacfwd, tn.jacrev):
        assert transform(f)(1.0, *others[:3], key=others[3]).item() == 3


def test_auxiliary_outputs_are_not_differentiated_and_can_be_read():
    note = [object(), 3]

    def f(x):
        return x**3, {"twice": 2 * x, "note": note}

    (value, aux), gradient = tn.value_and_grad(f, has_aux=True)(2.0)
    assert (value.item(), gradient.item(), aux["twice"].item()) == (8, 12, 4)
    assert aux["note"] is note
    for transform in (tn.grad, tn.jacfwd, tn.jacrev, tn.hessian):
        assert transform(f, has_aux=True)(2.0) == (12, aux)
    assert tn.jvp(f, (2.0,), (1.0,), has_aux=True) == (8, 12, aux)
    _, pullback, given = tn.vjp(f, 2.0, has_aux=True)
    assert (pullback(1.0), given) == ((12,), aux)


def test_complex_gradients_need_no_conjugate_for_descent():
    z = 1 + 2j
    assert_allclose(tn.grad(lambda z: abs(z) ** 2)(z), 2 * z)
    for transform in (tn.grad, tn.jacfwd, tn.jacrev):
        assert_allclose(transform(lambda z: z**3, holomorphic=True)(z), 3 * z**2)
    assert_allclose(tn.hessian(lambda z: z**3, holomorphic=True)(z), 6 * z)
    assert_allclose(tn.vjp(lambda w: z * w, 1j)[1](1j)[0], z.conjugate() * 1j)


def test_jvp_and_vjp_work_on_trees_in_which_none_is_zero():
    def f(p, c):
        return {"product": p["a"] * p["b"], "sum": [p["a"] + c]}

    primals = ({"a": 2.0, "b": 3.0}, 5.0)
    value, tangent = tn.jvp(f, primals, ({"b": 10.0, "a": 1.0}, None))
    assert (value, tangent) == ({"product": 6, "sum": [7]}, {"product": 23, "sum": [1]})
    _, pullback = tn.vjp(f, *primals)
    assert pullback({"sum": [10.0], "product": 1.0}) == ({"a": 13, "b": 2}, 10)
    assert pullback({"sum": None, "product": 2.0}) == ({"a": 6, "b": 4}, 0)


def test_a_pullback_outlives_its_function_and_serves_other_threads_and_transforms():
    def f(x):
        return x * x

    alive = weakref.ref(f)
    _, pullback = tn.vjp(f, X)
    del f
    assert alive() is None
    results = []
    thread = threading.Thread(target=lambda: results.append(pullback(V)[0]))
    thread.start()
    thread.join()
    assert_allclose(results[0], 2 * X * V)
    assert_allclose(tn.jit(pullback)(V)[0], 2 * X * V)
    assert_allclose(tn.vmap(pullback)(np.eye(3))[0], np.diag(2 * X))


def test_hvp_gives_one_tree_for_one_primal_and_else_a_tuple():
    assert_allclose(tn.hvp(cubes, (X,), (V,)), 6 * X * V)
    assert tn.hvp(lambda a, b: a * a * b, (2.0, 3.0), (1.0, 10.0)) == (46, 4)


@pytest.mark.parametrize("jacobian", [tn.jacfwd, tn.jacrev])
def test_a_jacobian_is_a_tree_of_results_of_trees_of_arguments(jacobian):
    def f(p, c):
        return {"scaled": c * p["x"][:2], "total": tn.sum(p["x"]) * p["y"]}

    blocks = jacobian(f, (0, 1))({"x": X, "y": 2.0}, 3.0)
    assert tn.tree_map(lambda block: block.tolist(), blocks) == {
        "scaled": ({"x": [[3, 0, 0], [0, 3, 0]], "y": [0, 0]}, [0.5, -1]),
        "total": ({"x": [2, 2, 2], "y": 1.5}, 0),
    }


def test_a_hessian_has_a_block_for_each_pair_of_leaves():
    (xx, xc), (cx, cc) = tn.hessian(lambda x, c: c * c * cubes(x), (0, 1))(X, 2.0)
    assert_allclose(xx, np.diag(24 * X))
    assert_allclose(xc, 12 * X**2)
    assert_allclose(cx, 12 * X**2)
    assert_allclose(cc, 2 * np.sum(X**3))
    assert tn.hessian(lambda x: [x[:2] ** 2])(X)[0].shape == (2, 3, 3)


def forward(f):
    return lambda x: tn.jvp(f, (x,), (1.0,))[1]


@pytest.mark.parametrize("outer", [tn.grad, forward])
@pytest.mark.parametrize("inner", [tn.grad, forward])
def test_nested_derivatives_keep_their_perturbations_apart(outer, inner):
    assert outer(lambda x: x * inner(lambda y: x + y)(1.0))(1.0).item() == 1
    assert outer(lambda x: x * inner(lambda y: x * y)(x))(3.0).item() == 6


@pytest.mark.parametrize(
    "program",
    [
        "jit(vmap(grad(grad(f))))",
        "vmap(grad(jit(forward(f))))",
        "vmap(forward(grad(jit(f))))",
        "vmap(jit(hessian(f)))",
        "vmap(grad(checkpoint(grad(f))))",
        "grad(lambda x: sum(vmap(grad(f))(x)))",
        "lambda x: diagonal(jacrev(jit(vmap(forward(f))))(x))",
    ],
)
def test_transforms_nest_in_any_order(program):
    second = eval(program, {**vars(tn), "forward": forward, "f": lambda x: x * x * x * x})
    assert_allclose(second(X), 12 * X**2)


def test_derivatives_nest_deeply():
    f = tn.exp
    for _ in range(8):
        f = tn.grad(f)
    assert_allclose(f(1.0), math.e)


def test_nesting_without_end_is_an_error():
    f = tn.sin
    for _ in range(5000):
        f = tn.no_grad(f)
    with pytest.raises(RecursionError):
        f(1.0)

    def endless(x):
        return tn.grad(endless)(x)

    with pytest.raises(tn.ArgumentError, match="more than 256 deep"):
        endless(1.0)
    assert tn.is_grad_enabled()
    assert tn.grad(tn.sin)(0.0).item() == 1


@pytest.mark.parametrize("stop", [tn.stop_gradient, tn.detach])
def test_a_whole_tree_can_be_held_constant(stop):
    assert tn.grad(lambda x: x * stop({"a": [x * x]})["a"][0])(3.0).item() == 9


def test_eager_grad_may_branch_on_comparisons_and_stopped_values():
    def f(x):
        return x * x * float(tn.stop_gradient(x)) if x > 0 else -x

    assert [tn.grad(f)(x).item() for x in (3.0, -3.0)] == [18, -1]


def test_updating_a_differentiated_argument_is_local():
    def f(x):
        x[0] = 0
        x *= x
        return tn.sum(x)

    x = tn.asarray(X)
    assert tn.grad(f)(x).tolist() == [0, -2, 4]
    assert x.tolist() == X.tolist()


@tn.grad
def slope(x):
    return x * x


TRANSFORMS = [tn.grad, tn.value_and_grad, tn.jacfwd, tn.jacrev, tn.hessian, tn.vmap]
TRANSFORMS += [tn.checkpoint, tn.no_grad, tn.custom_jvp, tn.custom_vjp]


@pytest.mark.parametrize("transform", TRANSFORMS)
def test_a_transformed_function_keeps_its_name_and_can_be_collected(transform):
    g = transform(cubes)
    assert (g.__name__, g.__doc__) == ("cubes", "The sum of cubes.")
    assert str(inspect.signature(g)) == "(x)"
    assert repr(g).startswith(transform.__name__)

    def make():
        cyclic = transform(lambda x: cyclic(x))
        return weakref.ref(cyclic)

    alive = make()
    gc.collect()
    assert alive() is None


def test_a_transformed_function_can_be_copied_and_pickled():
    assert copy.deepcopy(slope) is slope
    assert pickle.loads(pickle.dumps(tn.vmap(tn.grad(pow), (0, None))))(X, 2).tolist() == [1, -2, 4]


def test_a_transformed_method_counts_self_as_argument_0():
    class Model:
        weight = 3.0

        @tn.checkpoint
        def loss(self, x):
            return self.weight * x * x

        gradient = tn.grad(loss, argnums=1)
        gradients = tn.vmap(gradient, (None, 0))

    assert Model().gradient(2.0).item() == 12
    assert_allclose(Model().gradients(X), 6 * X)


def test_graph_of_shows_the_ops_of_a_derivative():
    text = tn.graph_of(tn.grad(lambda x, name: tn.sin(x)), 1.0, name=object())
    assert "cos" in text
    assert "exp" not in text
    assert "exp" in tn.graph_of(tn.jit(lambda x, n: tn.exp(x[:n]), static_argnums=1), X, 2)
