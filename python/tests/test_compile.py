import numpy as np
import pytest

import tenfold as tn

MATRIX, VECTOR = tn.Spec(tn.float64, ("n", "m")), tn.Spec(tn.float64, ("m",))


@pytest.fixture(scope="module")
def product():
    return tn.compile(lambda a, x: tn.sum(a * x, axis=1), MATRIX, VECTOR)


def test_an_executable_describes_itself(product):
    assert isinstance(product, tn.Executable)
    assert product.inputs == (MATRIX, VECTOR)
    assert product.outputs == (tn.Spec(tn.float64, [tn.symbol("n")]),)
    assert (product.symbols, product.donated, product.device) == (("n", "m"), (), "cpu")
    assert product.sizes_for([(2, 3), (3,)]) == {"n": 2, "m": 3}
    assert product.output_shapes({"n": 2, tn.symbol("m"): 3}) == ((2,),)
    assert repr(product) == "<Executable (float64[n, m], float64[m]) -> (float64[n])>"


@pytest.mark.parametrize("shape", [(3, 4), (1, 1), (0, 2), (2, 0), (33, 65)])
def test_it_serves_every_size(product, shape):
    a, x = np.arange(np.prod(shape), dtype=float).reshape(shape), np.arange(float(shape[1]))
    assert product(a, x).tolist() == (a @ x).tolist()
    assert product(x=x, a=tn.asarray(a.T.copy()).T).tolist() == (a @ x).tolist()
    assert tn.Executable.__call__(product, a, x)[0].tolist() == (a @ x).tolist()


def test_specs_nest_and_examples_numbers_and_static_values_serve_as_specs():
    def f(layer, scale, mode):
        return {mode: layer["w"] * scale + layer["b"][0]}

    spec = {"w": tn.Spec(tn.float32, "n"), "b": [np.float32(0)]}
    compiled = tn.compile(f, spec, 1.0, "y", static_argnums=2)
    layer = {"w": tn.ones(2, dtype=tn.float32), "b": [1]}
    result = compiled(layer, 3.0, "y")["y"]
    assert (result.dtype, result.tolist()) == (tn.float32, [4, 4])
    with pytest.raises(tn.ArgumentError, match=r"compiled for the arguments .*'y'.*'z'"):
        compiled(layer, 3.0, "z")


def test_a_jitted_function_brings_its_static_and_donated_arguments():
    jitted = tn.jit(lambda x, kind: x + kind(2), static_argnums=1, donate_argnums=0)
    compiled = tn.compile(jitted, VECTOR, float)
    jitted.clear_cache()
    assert compiled.donated == (0,)
    assert compiled(tn.zeros(2), float).tolist() == [2, 2]


def test_wrong_arguments_are_refused(product):
    with pytest.raises(tn.ShapeError, match="m = 3"):
        product(tn.ones((2, 3)), tn.ones(4))
    with pytest.raises(tn.DTypeError, match="input 1 is int64"):
        product(tn.ones((2, 3)), tn.arange(3))
    with pytest.raises(tn.ArgumentError, match="compiled for"):
        product(tn.ones((2, 3)))
    with pytest.raises(tn.DTypeError, match="a symbol or its name"):
        product.output_shapes({0: 2})


def test_transforms_see_through_it(product):
    a = tn.asarray([[1.0, 2.0], [3.0, 4.0]])
    assert tn.grad(lambda x: tn.sum(product(a, x)))(tn.ones(2)).tolist() == [4, 6]
    assert tn.vmap(product, in_axes=(None, 0))(a, tn.eye(2)).tolist() == [[1, 3], [2, 4]]
    assert tn.jit(product, dynamic=True)(a, tn.ones(2)).tolist() == [3, 7]


def test_run_writes_the_callers_arrays(product):
    workspace = tn.Workspace(product, {"n": 2, "m": 3})
    a, y = np.arange(6.0).reshape(2, 3), np.zeros(2)
    product.run([a, tn.ones(3)], [y], workspace)
    assert y.tolist() == [3, 12]
    workspace.resize({"n": 3, "m": 2})
    y = np.zeros(3)
    product.run([a.ravel(), np.ones(2)], [y], workspace)
    assert (y.tolist(), workspace.sizes) == ([1, 5, 9], {"n": 3, "m": 2})


@pytest.mark.parametrize(
    ("a", "y", "error"),
    [
        (np.ones((3, 2)), np.zeros(2), tn.ShapeError),
        (np.ones((3, 2)).T, np.zeros(2), tn.ArgumentError),
        (np.ones((2, 3), "float32"), np.zeros(2), tn.DTypeError),
        (np.ones((2, 3), "uint8"), np.zeros(2), tn.DTypeError),
        (np.ones((2, 3)), np.zeros(3), tn.ShapeError),
        (np.ones((2, 3)), np.broadcast_to(np.zeros(2), 2), tn.ArgumentError),
        (np.ones((2, 3)), tn.zeros(2), tn.ArgumentError),
    ],
)
def test_run_refuses_a_wrong_array_before_it_writes(product, a, y, error):
    with pytest.raises(error):
        product.run([a, np.ones(3)], [y], tn.Workspace(product, {"n": 2, "m": 3}))
    assert not np.any(y)


def test_explain_counts_work_at_the_hints():
    assert tn.explain(tn.negative, VECTOR).flops == 256
    report = tn.explain(tn.compile(lambda a, x: -(a @ x), MATRIX, VECTOR, hints={"n": 3, "m": 5}))
    assert (report.flops, report.bytes) == (2 * 15 + 3, 8 * (15 + 5 + 3 + 2 * 3))


def test_explain_takes_specs_and_executables():
    assert "float64[n, m]" in tn.explain(tn.exp, MATRIX).graph
    assert tn.explain(tn.compile(tn.negative, VECTOR, hints={"m": 10})).peak_bytes == 80
    assert "float64[x_0]" in tn.explain(tn.jit(lambda x: -x, dynamic=True), tn.ones(3)).graph
