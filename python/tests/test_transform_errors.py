"""Each transform refuses misuse with the fix, and works afterwards."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import tenfold as tn

X = np.array([1.0, 2.0])


def in_rule(f):
    g = tn.custom_vjp(lambda x: x)
    g.defvjp(lambda x: (x, None), lambda _, cotangent: (f(cotangent),))
    return tn.jit(tn.grad(lambda x: x * g(x)))(1.0)


# Each calls a function with a stand-in of rank 0.
RUNNERS = {
    "grad": lambda f: tn.grad(f)(1.0),
    "jvp": lambda f: tn.jvp(f, (1.0,), (1.0,)),
    "vjp": lambda f: tn.vjp(f, 1.0),
    "hessian": lambda f: tn.hessian(f)(1.0),
    "vmap": lambda f: tn.vmap(f)(X),
    "jit": lambda f: tn.jit(f)(1.0),
    "checkpoint": lambda f: tn.jit(tn.checkpoint(f))(1.0),
    "cond": lambda f: tn.jit(lambda x: tn.cond(x > 0, f, f, x))(1.0),
    "scan": lambda f: tn.scan(lambda c, x: (c, f(x)), None, X),
    "while_loop": lambda f: tn.while_loop(lambda c: c < 0, f, 1.0),
    "rule": in_rule,
}
each_transform = pytest.mark.parametrize("run", RUNNERS.values(), ids=RUNNERS)


@each_transform
def test_an_exception_passes_through_and_leaves_the_modes_alone(run):
    error = KeyError("mine")

    def fail(x):
        raise error

    with pytest.raises(KeyError) as caught:
        run(fail)
    assert caught.value is error
    assert caught.traceback[-1].name == "fail"
    assert tn.is_grad_enabled()
    assert not tn.ones(1).is_traced


@each_transform
def test_an_escaped_stand_in_says_to_return_it(run):
    escaped = []
    run(lambda x: escaped.append(x) or x)
    for use in (tn.sin, lambda x: tn.grad(lambda y: x * y)(1.0), tn.jit(tn.sin)):
        with pytest.raises(tn.ArgumentError, match=r"escaped.*return it"):
            use(escaped[0])


@each_transform
def test_a_captured_tensor_refuses_a_stand_in(run):
    total = tn.ones(1)

    def accumulate(x):
        total[0] = x
        return x

    with pytest.raises(tn.ArgumentError, match="captures"):
        run(accumulate)
    assert total.tolist() == [1]


@pytest.mark.parametrize("name", ["vmap", "jit", "checkpoint", "scan", "while_loop"])
def test_branching_on_a_traced_value_says_to_use_cond(name):
    with pytest.raises(tn.ArgumentError, match=r"cond\(\)"):
        RUNNERS[name](lambda x: x if x > 0 else -x)


def test_a_stand_in_cannot_be_used_on_another_thread():
    with ThreadPoolExecutor(1) as pool, pytest.raises(tn.ArgumentError, match="another thread"):
        tn.grad(lambda x: pool.submit(tn.sin, x).result())(1.0)


def test_threads_run_their_own_transforms():
    with ThreadPoolExecutor(4) as pool:
        results = pool.map(lambda k: tn.hessian(lambda x: k * x**3)(1.0).item(), range(40))
    assert list(results) == [6 * k for k in range(40)]


def test_the_end_is_silent_with_daemon_threads_inside_transforms(run_program):
    program = """
        import threading
        started = threading.Barrier(3)
        def forever(*_):
            started.wait()
            while True:
                pass
        f = tn.custom_vjp(lambda x: x)
        f.defvjp(lambda x: (x, None), forever)
        threading.Thread(target=f(tn.ones(()).requires_grad_()).backward, daemon=True).start()
        threading.Thread(target=tn.vmap(tn.grad(forever)), args=[tn.ones(2)], daemon=True).start()
        started.wait()
    """
    assert run_program(program) == ""


def test_an_exception_in_a_rule_leaves_the_tape_recording():
    f = tn.custom_vjp(lambda x: x)
    f.defvjp(lambda x: (x, None), lambda _, g: 1 / 0)
    x = tn.ones(()).requires_grad_()
    with pytest.raises(ZeroDivisionError):
        (x + f(x)).backward()
    assert (tn.is_grad_enabled(), x.grad) == (True, None)


@pytest.mark.parametrize(
    ("program", "error", "message"),
    [
        ("grad(sin)(X)", tn.ShapeError, "sum"),
        ("grad(lambda x: (x, x))(1.0)", tn.DTypeError, "scalar.*has_aux"),
        ("grad(lambda x: None)(1.0)", tn.DTypeError, "scalar.*None"),
        ("grad(lambda x: x > 0)(1.0)", tn.DTypeError, "grad"),
        ("grad(sin)(1j)", tn.DTypeError, "holomorphic"),
        ("grad(sin)(1)", tn.DTypeError, "integer.*make it a float"),
        ("grad(sin, 1)(0, {'n': arange(2)})", tn.DTypeError, r"argument 1\['n'\].*integer"),
        ("jvp(sin, (1,), (1,))", tn.DTypeError, "integer"),
        ("grad(sin, has_aux=True)(1.0)", tn.ArgumentError, r"pair \(value, aux\)"),
        ("grad(sin)(x=1.0)", tn.ArgumentError, "by position"),
        ("grad(sin, -2)(1.0)", tn.ArgumentError, "argnums has -2"),
        ("grad(sin, 0.5)", tn.DTypeError, "integer"),
        ("grad(3)", tn.DTypeError, "expected a function"),
        ("Transformed('grad', sin, ())", tn.ArgumentError, "call the transform itself"),
        ("fori_loop(0, 2, lambda i, c: [1, 2][i], 0)", tn.ArgumentError, "asarray"),
        ("grad(float)(1.0)", tn.ArgumentError, "stop_gradient"),
        ("jvp(sin, X, X)", tn.DTypeError, r"write \(x,\)"),
        ("jvp(sin, (X,), (X, X))", tn.ArgumentError, r"\(\*, \*\).*\(\*,\)"),
        ("vjp(sin, X)[1]((X,))", tn.ArgumentError, "one cotangent like"),
    ],
)
def test_misuse_is_refused_with_the_fix(program, error, message):
    with pytest.raises(error, match=message):
        eval(program, {**vars(tn), "X": X})


@pytest.mark.parametrize("function", [np.sin, np.sum, np.linalg.norm, np.asarray])
@pytest.mark.parametrize(
    ("transform", "reason"),
    [(tn.jit, "no value yet"), (tn.jacrev, "carries a derivative"), (tn.vmap, "mapped by vmap")],
)
def test_numpy_on_a_traced_tensor_points_to_tenfolds_function(function, transform, reason):
    with pytest.raises(tn.ArgumentError, match=rf"tn\.sin for np\.sin: this tensor .*{reason}"):
        transform(lambda x: function(x))(X)
