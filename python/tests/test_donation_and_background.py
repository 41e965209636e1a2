from functools import partial

import numpy as np
import pytest

import tenfold as tn


def step(state, by):
    return {"w": state["w"] * 2 + by}


@pytest.fixture(params=["jit", "compile"])
def donating(request):
    if request.param == "jit":
        return tn.jit(step, dynamic=True, donate_argnums=0)
    spec = tn.Spec(tn.float64, "n")
    return tn.compile(step, {"w": spec}, spec, donate_argnums=0)


def test_a_donated_tensor_cannot_be_used_again(donating):
    w, by = tn.arange(3.0), tn.ones(3)
    assert donating({"w": w}, by)["w"].tolist() == [1, 3, 5]
    for use in (
        lambda: w + 1,
        lambda: w.shape,
        lambda: np.asarray(w),
        lambda: donating({"w": w}, by),
    ):
        with pytest.raises(tn.ArgumentError, match="was donated"):
            use()
    assert by.tolist() == [1, 1, 1]


def in_place(call):
    """The call's results, and whether it has freed no large buffer, as it would a donated one."""
    tn.clear_buffer_cache()
    # Each thread has some scratch.
    with tn.ThreadScope(2):
        return call(), tn.buffer_cache_statistics().bytes < 500_000


@pytest.mark.parametrize("shared", [False, True])
def test_the_result_lies_in_the_donated_memory_unless_that_was_exported(donating, shared):
    w, by = tn.arange(100_003.0), tn.ones(100_003)
    if shared:
        np.asarray(w)
    result, is_reused = in_place(lambda: donating({"w": w}, by))
    assert is_reused != shared
    np.testing.assert_array_equal(result["w"], 2 * np.arange(100_003) + 1)


UPDATES = {
    "rows": lambda xp, w, v: (w * 3 + v[0], v),
    "row sums": lambda xp, w, v: (w - xp.sum(w * v, axis=1, keepdims=True), v),
    "momentum": lambda xp, w, v: (w - (v * 2 + w), v * 2 + w),
}


@pytest.mark.parametrize("dynamic", [False, True])
@pytest.mark.parametrize(
    ("name", "dtype"), [("rows", "float32"), ("row sums", "float64"), ("momentum", "complex64")]
)
def test_an_update_in_place_is_made_once_where_tiles_and_vectors_overlap(name, dtype, dynamic):
    f = tn.jit(lambda w, v: UPDATES[name](tn, w, v), dynamic=dynamic, donate_argnums=(0, 1))
    large = (1001, 203)
    for shape in [large, *[(3, 2), (5, 7), (3, 20_011), (9001, 5)] * dynamic]:
        arrays = np.random.default_rng(0).integers(-4, 5, (2, *shape)).astype(dtype)
        arrays *= 1 + 2j if arrays.dtype.kind == "c" else 1
        results, is_reused = in_place(partial(f, *map(tn.asarray, arrays)))
        assert is_reused or shape != large
        np.testing.assert_array_equal(results, UPDATES[name](np, *arrays))


def test_views_exports_and_borrowed_memory_keep_their_values(donating):
    by, first, second, array = tn.ones(3), tn.arange(3.0), tn.arange(3.0), np.arange(3.0)
    view, exported = first[:2], np.asarray(second)
    for w in (first, second, tn.asarray(array, copy=False), array):
        assert donating({"w": w}, by)["w"].tolist() == [1, 3, 5]
    assert (view.tolist(), exported.tolist(), array.tolist()) == ([0, 1], [0, 1, 2], [0, 1, 2])


def test_a_tensor_that_is_passed_twice_is_read_before_it_is_written():
    f = tn.jit(lambda a, b: a + b[::-1], donate_argnums=0)
    x = tn.arange(1000.0)
    assert set(f(x, x).tolist()) == {999}


def test_a_call_that_is_refused_takes_nothing(donating):
    w = tn.arange(3.0)
    with pytest.raises(tn.ShapeError):
        donating({"w": w}, tn.ones(4))
    assert w.tolist() == [0, 1, 2]


def test_nothing_is_donated_under_a_transform_or_from_the_tape(donating):
    w, leaf = tn.arange(3.0), tn.arange(3.0).requires_grad_()
    assert tn.grad(lambda by: tn.sum(donating({"w": w}, by)["w"]))(w).tolist() == [1, 1, 1]
    tn.sum(donating({"w": leaf}, w)["w"]).backward()
    assert (w.tolist(), leaf.grad.tolist()) == ([0, 1, 2], [2, 2, 2])


def test_a_donated_argument_that_is_updated_has_its_new_value():
    @tn.jit(donate_argnums=0)
    def advance(x):
        x += 1

    x = tn.zeros(3)
    advance(x)
    advance(x=x)
    assert x.tolist() == [2, 2, 2]


def test_results_are_right_before_and_after_the_background_compile():
    f = tn.jit(lambda x: tn.sum((x - 0.5) * x * 2), dynamic=True, background=True)
    for _ in range(2):
        assert float(f(tn.arange(4.0))) == 22
        assert tn.grad(f)(tn.arange(3.0)).tolist() == [-1, 3, 7]
        tn.wait_for_compiles()


def test_the_process_may_fork_and_end_while_the_background_compiles(run_program):
    printed = run_program("""
        import os, random, warnings
        warnings.simplefilter("ignore", DeprecationWarning)

        def start():
            # No cache has a kernel with this constant.
            shift = random.getrandbits(40)
            f = tn.jit(lambda x: tn.sum(tn.exp(x) + shift) - 4 * shift, background=True)
            assert float(f(tn.zeros(4))) == 4
            return f

        f = start()
        if (child := os.fork()) == 0:
            tn.wait_for_compiles()
            os._exit(int(f(tn.zeros(4))))
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
        kept = [start() for _ in range(3)]
    """)
    assert printed == "4\n"
