"""Ops that are defined in Python."""

import gc
import subprocess
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import tenfold as tn


def like_first(first, *_others, **_attributes):
    return first


def cumulative_sum(x, *, reverse):
    return np.cumsum(x[..., ::-1], -1)[..., ::-1] if reverse else np.cumsum(x, -1)


CUMSUM = tn.Extension(
    "test.cumsum",
    shape=like_first,
    cpu=cumulative_sum,
    linear=[[0]],
    transpose=lambda c: c.op(c.cotangents[0], reverse=not c.attributes["reverse"]),
    batch=lambda c: c.op(*c.operands, **c.attributes),
)


def solve_jvp(context):
    (a, _), (da, db), (x,) = context.operands, context.tangents, context.results
    side = 0 if db is None else db
    return context.op(a, side if da is None else side - (da @ x[..., None])[..., 0])


SOLVE = tn.Extension(
    "test.solve",
    shape=lambda _a, b: b,
    cpu=lambda a, b: np.linalg.solve(a, b[..., None])[..., 0],
    linear=[[1]],
    jvp=solve_jvp,
    transpose=lambda c: (None, *c.op(tn.conj(c.operands[0].mT), c.cotangents[0])),
    batch=lambda c: c.op(*c.batched_operands),
)


def cumsum(x):
    return CUMSUM(x, reverse=False)[0]


def unary(cpu, **options):
    op = tn.Extension("test.op", cpu=cpu, **({"shape": like_first} | options))
    return lambda x, **attributes: op(x, **attributes)[0]


@pytest.mark.parametrize("wrap", [lambda f: f, tn.jit], ids=["eager", "jit"])
def test_a_linear_op_has_its_matrix_for_a_jacobian(wrap):
    x = tn.asarray([1.0, 2.0, 3.0])
    lower = np.tril(np.ones((3, 3)))
    assert wrap(cumsum)(x[::-1]).tolist() == [3, 5, 6]
    assert wrap(tn.jacfwd(cumsum))(x).tolist() == lower.tolist()
    assert wrap(tn.jacrev(cumsum))(x).tolist() == lower.tolist()
    hessian = wrap(tn.hessian(lambda y: tn.sum(cumsum(y) ** 2)))(x)
    assert hessian.tolist() == (2 * lower.T @ lower).tolist()


@pytest.mark.parametrize("unit", [1, 1 + 2j])
def test_a_solve_is_differentiated_through_itself(unit):
    a, b = np.array([[2 * unit, 1.0], [0.5, 4.0]]), np.array([1.0, -3.0 * unit])
    x = np.linalg.solve(a, b)
    adjoint = np.linalg.solve(a.conj().T, 2 * x)

    def loss(a, b):
        return tn.sum(tn.abs(SOLVE(a, b)[0]) ** 2)

    leaves = [tn.asarray(a).requires_grad_(), tn.asarray(b).requires_grad_()]
    loss(*leaves).backward()
    gradient = tn.grad(loss, (0, 1))
    for da, db in [gradient(a, b), tn.jit(gradient)(a, b), [leaf.grad for leaf in leaves]]:
        np.testing.assert_allclose(da, -np.outer(adjoint, x.conj()), rtol=1e-13)
        np.testing.assert_allclose(db, adjoint, rtol=1e-13)
    tn.gradcheck(SOLVE, (a, b))


@pytest.mark.parametrize("checkpoints", [None, 2])
def test_an_op_works_inside_control_flow(checkpoints):
    def power(a):
        def step(x, _):
            return tn.cond(a > 0, lambda: SOLVE(a * tn.eye(1), x)[0], lambda: x), None

        return tn.scan(step, tn.ones(1), None, length=5, checkpoints=checkpoints)[0][0]

    assert tn.jit(power)(2.0) == 2**-5
    assert tn.jit(tn.grad(power))(2.0) == -5 * 2**-6
    assert tn.grad(tn.grad(power))(2.0) == 30 * 2**-7


def test_an_op_may_have_several_results_and_no_operand():
    op = tn.Extension(
        "test.table",
        version=3,
        shape=lambda n, dtype: [tn.TensorSpec(dtype, (n,)), tn.TensorSpec(tn.bool, ())],
        cpu=lambda n, dtype: (np.arange(n, dtype=dtype.name), n > 2),
    )
    for numbers, flag in [op(n=3, dtype=tn.int32), tn.jit(lambda: op(n=3, dtype=tn.int32))()]:
        assert (numbers.dtype, numbers.tolist(), flag.tolist()) == (tn.int32, [0, 1, 2], True)
    assert (op.name, op.version) == ("test.table", 3)


def test_attributes_arrive_with_their_types_and_bits():
    seen = []
    op = unary(lambda x, **attributes: seen.append(attributes) or x)
    op(1.0, a=True, b=-(2**63), c=-0.0, d=1j, e="é\0", f=np.dtype("f4"), g=[np.int32(1), 2.0], h=())
    expected = dict(a=True, b=-(2**63), c=-0.0, d=1j, e="é\0", f=tn.float32, g=(1, 2.0), h=())  # noqa: C408
    assert repr(seen) == repr([expected])


@pytest.mark.parametrize("value", [None, [[1]], {}, tn.ones(()), np.ones(2), 2**64])
def test_other_attributes_are_refused(value):
    with pytest.raises(tn.DTypeError, match=r"test\.op: attribute 'k'|does not fit"):
        unary(np.negative)(1.0, k=value)


def test_a_kernel_may_keep_its_arrays_but_not_write_to_them():
    kept = []
    op = unary(lambda x: kept.append(x) or x)
    f = tn.jit(lambda x: op(x + 1) * 2)
    for value in range(3):
        f(tn.full(1000, float(value)))
    assert [set(array) for array in kept] == [{1}, {2}, {3}]
    with pytest.raises(ValueError, match="read-only"):
        unary(lambda x: np.negative(x, out=x))(tn.ones(2))


def test_a_kernel_may_call_jitted_functions():
    op = unary(tn.jit(lambda x: x * x))
    assert tn.jit(lambda x: op(x) + op(tn.asarray(3.0)))(2.0) == 13


def test_an_exception_passes_through_a_compiled_loop_as_it_is():
    error = KeyError("too large")

    def kernel(x):
        if x > 10:
            raise error
        return 2 * x

    op = unary(kernel)
    f = tn.jit(lambda x: tn.fori_loop(0, 3, lambda _, y: op(y), x))
    with pytest.raises(KeyError) as caught:
        f(tn.asarray(4.0))
    assert caught.value is error
    assert f(tn.asarray(1.0)) == 8


@pytest.mark.parametrize(
    ("options", "kind", "message"),
    [
        ({"cpu": None}, tn.UnsupportedError, "test.op: this op has no cpu kernel"),
        ({"cpu": 3}, tn.DTypeError, "cpu kernel: expected a function"),
        ({"cpu": lambda x: (x, x)}, tn.ArgumentError, "returned 2 arrays"),
        ({"cpu": lambda _: None}, tn.ArgumentError, "result 0 holds nothing"),
        ({"cpu": lambda x: x[:1]}, tn.ShapeError, r"is float64\[1\], but must be float64\[2\]"),
        ({"cpu": np.float32}, tn.DTypeError, r"is float32\[2\]"),
        ({"shape": lambda x: x.shape}, tn.DTypeError, "must return a TensorSpec"),
        ({"shape": lambda _: ()}, tn.ArgumentError, "gave no result"),
        ({"shape": lambda x: tn.TensorSpec(x.dtype, -1)}, tn.ShapeError, "negative extent"),
        ({"linear": [0]}, tn.DTypeError, r"as in \[\[0\], \[1\]\]"),
        ({"version": 0}, tn.ArgumentError, "version is 0"),
        ({}, tn.UnsupportedError, "test.op: this op has no jvp rule"),
        ({"linear": [[0]]}, tn.UnsupportedError, "test.op: this op has no transpose rule"),
        ({"jvp": lambda _: None}, tn.ArgumentError, r"jvp rule returned None.*\[None\]"),
        ({"jvp": lambda c: c.tangents * 2}, tn.ArgumentError, "but gave 2"),
    ],
)
def test_a_faulty_op_gets_an_error_that_says_why(options, kind, message):
    with pytest.raises(kind, match=message):
        tn.grad(lambda x: tn.sum(unary(**({"cpu": np.negative} | options))(x)))(tn.ones(2))


def test_a_context_is_a_copy_that_may_be_kept():
    kept = []
    op = tn.Extension(
        "test.add",
        shape=like_first,
        cpu=np.add,
        linear=[[0, 1]],
        transpose=lambda c: kept.append(c) or c.cotangents * 2,
        batch=lambda c: kept.append(c) or c.op(*c.batched_operands),
    )
    assert tn.grad(lambda y: op(1.0, y)[0])(2.0) == 1
    assert tn.vmap(lambda y: op(1.0, y)[0])(tn.ones(3)).tolist() == [2, 2, 2]
    transpose, batch = kept
    assert (transpose.wanted, transpose.operands) == ((False, True), (None, None))
    assert (batch.batched, batch.batch_size) == ((False, True), 3)
    assert {*batch.operand_specs, *batch.result_specs} == {tn.TensorSpec(tn.float64, ())}
    assert {transpose.op, batch.op} == {op}
    assert op != CUMSUM


def test_a_compiled_function_keeps_an_op_for_as_long_as_it_needs_it():
    kernels = []

    @tn.jit
    def f(x):
        def kernel(y):
            return -y

        kernels.append(weakref.ref(kernel))
        return unary(kernel)(x)

    f(0.0)
    gc.collect()
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda i: float(f(float(i))), range(40))) == list(range(0, -40, -1))
        pool.submit(f.clear_cache).result()
    assert [kernel() for kernel in kernels] == [None]


def test_python_exits_cleanly_while_a_thread_runs_a_kernel():
    program = """
import threading, tenfold as tn
started = threading.Event()
op = tn.Extension("a", shape=lambda x: x, cpu=lambda x: started.set() or -x, linear=[[0]])
taped = op(tn.ones(2).requires_grad_())
started.clear()
def work():
    while True:
        op(tn.ones(1000))
threading.Thread(target=work, daemon=True).start()
started.wait()
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, check=False)
    assert (done.returncode, done.stderr) == (0, b"")
