import collections
import copy
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import tenfold as tn


def leaf(*values):
    return tn.asarray([float(value) for value in values]).requires_grad_()


def test_gradients_add_up_until_they_are_cleared():
    x = tn.asarray([1.0, 2.0])
    assert not x.requires_grad
    assert x.requires_grad_() is x
    assert (x.requires_grad, x.grad) == (True, None)
    for total in ([2, 4], [4, 8]):
        tn.sum(x * x).backward()
        assert x.grad.tolist() == total
    x.grad *= 0.5
    assert x.grad.tolist() == [2, 4]
    x.grad = None
    assert x.grad is None
    x.grad = np.ones(2)
    tn.sum(x).backward()
    assert x.grad.tolist() == [2, 2]
    x.clear_grad()
    assert x.grad is None
    assert not x.requires_grad_(False).requires_grad


def test_a_seed_is_the_cotangent_under_either_name():
    x = leaf(1, 2)
    (x * x).backward([1.0, 10.0])
    (x * x).backward(gradient=np.array([100.0, 0.0]))
    assert x.grad.tolist() == [202, 40]


def test_a_tape_is_freed_unless_it_is_retained():
    x = leaf(3)
    y = tn.sum(x * x)
    y.backward(retain_graph=True)
    y.backward()
    with pytest.raises(tn.ArgumentError, match="retain_graph"):
        y.backward()
    assert x.grad.tolist() == [12]


def test_create_graph_gives_higher_orders():
    x = leaf(2)
    tn.sum(x**4).backward(create_graph=True)
    first, x.grad = x.grad, None
    tn.sum(first).backward()
    assert (first.tolist(), x.grad.tolist()) == ([32], [48])


def cube_with_slope(slope):
    cube = tn.custom_vjp(lambda x: x * x * x)
    cube.defvjp(lambda x: (cube(x), x), lambda x, g: (slope(x) * g,))
    return cube


@pytest.mark.parametrize("slope", [lambda x: 3 * x * x, tn.jit(lambda x: 3 * x * x)])
def test_create_graph_differentiates_a_rule(slope):
    x = leaf(2)
    tn.sum(cube_with_slope(slope)(x) ** 2).backward(create_graph=True)
    first, x.grad = x.grad, None
    tn.sum(first).backward()
    assert (first.tolist(), x.grad.tolist()) == ([6 * 2**5], [30 * 2**4])


def test_create_graph_refuses_a_rule_that_reads_its_operand():
    cube = cube_with_slope(lambda x: tn.asarray(3 * np.asarray(x) ** 2))
    x = leaf(2)
    y = tn.sum(cube(x))
    with pytest.raises(tn.ArgumentError, match="carries a derivative"):
        y.backward(create_graph=True)
    y.backward()
    assert x.grad.tolist() == [12]


def test_requires_grad_can_be_assigned_and_is_printed():
    x = tn.ones(1)
    x.requires_grad = True
    tn.sum(3 * x).backward()
    assert x.grad.tolist() == [3]
    assert repr(x).endswith(", requires_grad=True)")
    x.requires_grad = False
    assert repr(x) == repr(tn.ones(1))


def test_numpy_leaves_a_call_to_another_library_that_claims_it():
    class Claiming:
        def __array_function__(self, *_):
            return "claimed"

    assert np.concatenate([tn.ones(1), Claiming()]) == "claimed"
    assert np.concatenate([tn.ones(1), np.zeros(1)]).tolist() == [1, 0]


@pytest.mark.parametrize("detach", [tn.detach, tn.Tensor.detach, tn.no_grad(lambda x: x * 1)])
def test_a_detached_value_is_a_constant(detach):
    x = leaf(3)
    tn.sum(x * detach(x)).backward()
    assert x.grad.tolist() == [3]


def test_no_grad_nests_and_survives_exceptions():
    paused = tn.no_grad()

    @paused
    def fail():
        assert not tn.is_grad_enabled()
        raise KeyError

    with paused:
        with pytest.raises(KeyError), paused:
            fail()
        assert not (leaf(1) * 2).requires_grad
        assert tn.grad(tn.sin)(0.0).item() == 1
    with pytest.raises(KeyError):
        fail()
    assert tn.is_grad_enabled()


@pytest.mark.parametrize(
    "transform",
    [
        tn.jit,
        tn.grad,
        tn.vmap,
        tn.checkpoint,
        lambda f: lambda x: tn.fori_loop(0, 2, lambda _, c: f(c), x),
    ],
)
def test_no_grad_inside_a_transform_is_refused_not_ignored(transform):
    def frozen(x):
        with tn.no_grad():
            return tn.sum(x * x)

    for f in (frozen, tn.no_grad(tn.sum)):
        with pytest.raises(tn.ArgumentError, match=r"no_grad.*stop_gradient"):
            transform(f)(leaf(1, 2))
    assert tn.is_grad_enabled()
    with pytest.raises(tn.ArgumentError, match="did not enter"):
        tn.no_grad().__exit__(None, None, None)


def test_no_grad_belongs_to_one_thread():
    paused, inside, checked = tn.no_grad(), threading.Event(), threading.Event()

    def pause():
        with paused:
            inside.set()
            checked.wait()
        return tn.is_grad_enabled()

    with ThreadPoolExecutor(1) as pool:
        other = pool.submit(pause)
        inside.wait()
        seen = tn.is_grad_enabled()
        with paused:
            checked.set()
            assert other.result()
    assert seen


def test_threads_add_to_one_leaf():
    x = leaf(1, 2)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda k: tn.sum(k * x * x).backward(), range(100)))
    assert x.grad.tolist() == [9900, 19800]


def subtract(p, step):
    p -= step


def assign(p, step):
    p[:] = p - step


def multiply(p, step):
    p @= tn.diag(1 - step / p)


@pytest.mark.parametrize("update", [subtract, assign, multiply, tn.jit(subtract)])
def test_a_leaf_is_updated_only_under_no_grad_and_stays_a_leaf(update):
    p = leaf(4, 8)
    for _ in range(2):
        p.grad = None
        tn.sum(p * p).backward()
        with pytest.raises(tn.ArgumentError, match="no_grad"):
            update(p, 0.25 * p.grad)
        with tn.no_grad():
            update(p, 0.25 * p.grad)
    assert (p.tolist(), p.grad.tolist()) == ([1, 2], [4, 8])


def test_a_refused_write_back_changes_no_argument():
    @tn.jit
    def step(count, p):
        count += 1
        p -= 1

    count, p = tn.zeros(1), leaf(5)
    with pytest.raises(tn.ArgumentError, match="no_grad"):
        step(count, p)
    assert (count.tolist(), p.tolist()) == ([0], [5])


def test_updates_of_other_tensors_are_recorded():
    x, total = leaf(1, 2), tn.zeros(2)
    total += x * x
    total[0] = 5 * x[1]
    tn.sum(total).backward()
    assert x.grad.tolist() == [0, 9]


def test_transformed_functions_are_recorded():
    traces = []

    @tn.jit
    def cubes(x):
        traces.append(x)
        return tn.sum(x * x * x)

    for f, expected in [
        (cubes, [3, 12]),
        (cubes, [3, 12]),
        (lambda x: tn.sum(tn.grad(cubes)(x)), [6, 12]),
        (lambda x: tn.sum(tn.vmap(lambda a: a * x[1])(x)), [2, 5]),
        (lambda x: tn.scan(lambda c, a: (c * a, None), 1.0, x)[0], [2, 1]),
    ]:
        x = leaf(1, 2)
        f(x).backward()
        assert x.grad.tolist() == expected
    assert len(traces) == 1


@pytest.mark.parametrize(
    ("program", "expected"),
    [
        ("tn.asarray(c)", 1),
        ("tn.asarray(c, dtype=tn.float32, copy=True)", 1),
        ("tn.from_dlpack(c)", 1),
        ("tn.asarray([[c, 1.0], (2 * c, np.float64(1))])", 3),
        ("tn.full(3, c)", 3),
        ("tn.full_like(tn.ones(3), c)", 3),
        ("tn.pad(tn.ones(1), 2, constant_values=c)", 4),
        ("tn.clip(tn.arange(5.0), max=c)", 2),
        ("np.ones(3) * c", 3),
        ("copy.copy(c) + copy.deepcopy(2 * c)", 3),
    ],
)
def test_conversions_keep_the_derivative(program, expected):
    f = eval(f"lambda c: tn.sum({program})", {"tn": tn, "np": np, "copy": copy})
    c = tn.asarray(2.5).requires_grad_()
    f(c).backward()
    assert c.grad.item() == tn.grad(f)(2.5).item() == expected


@pytest.mark.parametrize(
    "read",
    [
        lambda c: tn.linspace(0, c, 3),
        lambda c: tn.arange(c),
        lambda c: tn.layer_norm(tn.arange(3.0), epsilon=c),
        lambda c: tn.fft.fftfreq(4, d=c),
        lambda c: tn.linalg.vector_norm(tn.arange(3.0), ord=c),
        lambda c: tn.linalg.norm(tn.arange(3.0), ord=c),
        lambda c: tn.asarray(collections.deque([c, c])),
        lambda c: tn.jit(lambda x: "done", static_argnums=0)(c),
        lambda c: pickle.dumps(2 * c),
        np.sin,
        np.sum,
        np.linalg.norm,
        lambda c: np.dot(c, 2.0),
        lambda c: np.stack([np.ones(()), c]),
        lambda c: np.linalg.slogdet(tn.eye(2) * c),
        lambda c: np.where(True, c, 0.0),
        lambda c: np.add(tn.ones(()), c),
    ],
)
def test_a_step_that_would_lose_the_derivative_is_refused(read):
    c = tn.asarray(2.5).requires_grad_()
    with pytest.raises(tn.ArgumentError, match="detach"):
        read(c)
    with pytest.raises(tn.ArgumentError, match="stop_gradient"):
        tn.grad(read)(2.5)
    with tn.no_grad():
        read(c)


def test_a_taped_tensor_can_be_read_on_purpose():
    y = 2 * leaf(3)
    assert y.item() == float(y) == y.tolist()[0] == np.asarray(y)[0] == np.from_dlpack(y)[0] == 6
    assert np.isfinite(y).all()
    assert np.allclose(y, 6)
    assert (np.shape(y), np.argmax(y), np.zeros_like(y).tolist()) == ((1,), 0, [0])
    assert np.linalg.norm(y.detach()) == 6
    assert isinstance(np.sin(tn.ones(())), np.float64)
    assert np.add(np.ma.array([1, 2], mask=[0, 1]), tn.ones(2)).tolist() == [2, None]


@pytest.mark.parametrize(
    "same",
    [lambda w: w, lambda w: tn.astype(w, tn.float64), lambda w: tn.reshape(w, (1,)), lambda w: +w],
)
def test_jit_refuses_a_captured_leaf_even_under_no_grad(same):
    w = leaf(1)
    with tn.no_grad(), pytest.raises(tn.ArgumentError, match="pass it as an argument"):
        tn.jit(lambda x: x * same(w))(1.0)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_deep_copy_of_a_leaf_is_a_new_leaf(clone):
    x = leaf(3)
    x.grad = [1.0]
    y = clone(x)
    tn.sum(y * y).backward()
    assert (x.grad.tolist(), y.grad.tolist()) == ([1], [7])


def test_a_long_chain_needs_no_deep_stack(run_program):
    program = """
        import threading

        def main():
            x = tn.asarray(1.0).requires_grad_()
            for differentiate in (True, False):
                y = x
                for _ in range(500_000):
                    y = y + x
                if differentiate:
                    y.backward()
            print(x.grad.item())

        threading.stack_size(512 << 10)
        threading.Thread(target=main).start()
    """
    assert run_program(program) == "500001.0\n"


def generator():
    yield


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: leaf(1, 2).backward(), "seed"),
        (lambda: leaf(1, 2).backward([1.0]), "shape"),
        (lambda: leaf(1).backward([1.0], gradient=[1.0]), "only one"),
        (lambda: tn.ones(()).backward(), "requires_grad_"),
        (lambda: tn.arange(2).requires_grad_(), "integer"),
        (lambda: setattr(tn.ones(1), "grad", [1.0]), "only a leaf"),
        (lambda: tn.grad(lambda x: x.requires_grad_())(1.0), "use grad"),
        (lambda: (lambda w: tn.jit(lambda x: x * w)(1.0))(leaf(1)), "pass it as an argument"),
        (lambda: tn.no_grad(generator), "generator"),
        (lambda: tn.no_grad().__exit__(None, None, None), "did not enter"),
    ],
)
def test_misuse_is_refused_with_the_cause(call, message):
    with pytest.raises(tn.Error, match=message):
        call()
