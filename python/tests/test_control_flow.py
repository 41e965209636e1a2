import numpy as np
import pytest
from numpy.testing import assert_allclose

import tenfold as tn

X = np.array([2.0, 3.0, 5.0])
both_ways = pytest.mark.parametrize("wrap", [lambda f: f, tn.jit], ids=["eager", "jit"])


@both_ways
def test_cond_chooses_a_branch_and_matches_dicts_by_key(wrap):
    @wrap
    def f(x):
        return tn.cond(
            x > 0,
            lambda a, _: {"p": a * a, "q": 1.0},
            lambda a, name: {"q": a * len(name), "p": -a},
            x,
            "ab",
        )

    assert [f(3.0), f(-3.0)] == [{"p": 9, "q": 1}, {"p": 3, "q": -6}]
    assert tn.vmap(tn.grad(lambda x: f(x)["p"]))(np.array([3.0, -3.0])).tolist() == [6, -1]


def test_cond_takes_a_python_bool_and_differentiates_its_captures():
    assert tn.grad(lambda x: tn.cond(False, lambda: x, lambda: x**3))(2.0).item() == 12


@both_ways
def test_while_loop_runs_until_its_condition_fails(wrap):
    @wrap
    def steps(n):
        def step(state):
            n = state["n"]
            return {"count": state["count"] + 1, "n": tn.where(n % 2 == 0, n // 2, 3 * n + 1)}

        return tn.while_loop(lambda state: state["n"] != 1, step, {"n": n, "count": 0})["count"]

    assert steps(27).item() == 111
    assert tn.vmap(steps)(np.array([1, 6])).tolist() == [0, 8]


def test_while_loop_has_forward_mode_and_names_the_way_to_reverse_mode():
    def power(x):
        return tn.while_loop(lambda y: y < 100, lambda y: y * x, 1.0)

    assert tn.jvp(power, (5.0,), (1.0,)) == (125, 75)
    with pytest.raises(tn.Error, match="scan"):
        tn.grad(power)(5.0)


@both_ways
def test_fori_loop_counts_from_lower_to_upper(wrap):
    assert wrap(lambda n: tn.fori_loop(2, n, lambda i, p: p * i, 1))(6).item() == 120
    cube = wrap(lambda x: tn.fori_loop(0, 3, lambda _, p: p * x, 1.0))
    assert tn.grad(cube)(2.0).item() == 12


@both_ways
def test_fori_loop_takes_unsigned_bounds_but_not_beside_signed_ones(wrap):
    count = wrap(lambda lower, upper: tn.fori_loop(lower, upper, lambda _, n: n + 1, 0))
    lower, upper = (tn.asarray(np.uint64(2**63 + offset)) for offset in (-1, 2))
    assert count(lower, upper).item() == 3
    assert count(upper, lower).item() == 0
    with pytest.raises(tn.DTypeError, match="no integer dtype holds both"):
        count(tn.asarray(np.uint64(0)), tn.asarray(np.int64(3)))


@both_ways
def test_scan_carries_and_stacks_trees(wrap):
    def step(carry, x):
        total = carry[0] + x["a"] * x["b"]
        return (total, None), {"total": total, "one": 1}

    carry, ys = wrap(lambda xs: tn.scan(step, (0.0, None), xs))({"a": X, "b": X})
    assert (carry, ys["total"].tolist(), ys["one"].tolist()) == ((38, None), [4, 13, 38], [1] * 3)


def test_scan_runs_in_reverse_or_for_a_length():
    assert tn.scan(lambda c, x: (c + x, c), 0.0, X, reverse=True)[1].tolist() == [8, 5, 0]
    assert tn.scan(lambda c, x: (2 * c, x), 1, None, 10) == (1024, None)
    assert tn.scan(lambda c, x: (c, x), None, X[:0])[1].shape == (0,)


def test_a_number_as_a_carry_takes_the_dtype_of_the_body():
    total, _ = tn.scan(lambda c, x: (c + x, None), 0, X.astype(np.float32))
    assert (total.dtype, total.item()) == (tn.float32, 10)
    assert tn.fori_loop(0, 1, lambda i, c: 0.5, np.float32(1)).dtype is tn.float32


@pytest.mark.parametrize("checkpoints", [None, 2])
def test_scan_is_differentiated_twice(checkpoints):
    def power(x):
        return tn.scan(lambda c, _: (c * x, None), 1.0, length=7, checkpoints=checkpoints)[0]

    assert_allclose(tn.grad(power)(2.0), 7 * 2**6)
    assert_allclose(tn.hessian(power)(2.0), 42 * 2**5)


@pytest.mark.parametrize("checkpoints", [10**9, 2**62])
def test_more_checkpoints_than_symbolic_steps_take_no_memory(checkpoints):
    def product(x):
        ones = tn.ones(1000)
        return tn.sum(tn.scan(lambda c, r: (c * r, None), ones, x, checkpoints=checkpoints)[0])

    gradient = tn.jit(tn.grad(product), dynamic=True)
    assert gradient(X).tolist() == [15000, 10000, 6000]
    assert gradient(np.ones(700)).tolist() == [1000] * 700


@pytest.mark.parametrize(
    "wrap",
    [tn.checkpoint, tn.jit, lambda f: tn.jit(tn.checkpoint(f)), lambda f: tn.grad(tn.jit(f))],
    ids=["checkpoint", "jit", "both", "grad"],
)
def test_a_captured_index_fails_inside_a_nested_trace_only_if_that_runs(wrap):
    index = tn.asarray(5)

    def guarded(runs):
        return tn.cond(runs, lambda: tn.sum(wrap(lambda x: x[index])(X)), lambda: -1.0)

    def looped(count):
        return tn.fori_loop(0, count, lambda _, y: y + wrap(lambda x: x[index])(y), X)

    assert guarded(False).item() == -1
    assert looped(tn.asarray(0)).tolist() == X.tolist()
    with pytest.raises(IndexError, match="index 5"):
        guarded(True)


def test_updating_a_carry_leaves_the_initial_value_alone():
    def body(i, x):
        x[i] = i
        return x

    start = tn.ones(3)
    assert tn.fori_loop(0, 3, body, start).tolist() == [0, 1, 2]
    assert start.tolist() == [1, 1, 1]


def test_checkpoint_keeps_derivatives_and_passes_static_arguments():
    @tn.checkpoint(static_argnums=1)
    def powers(x, count, scale=1.0):
        return [scale * x**n for n in range(count)]

    assert tn.grad(lambda x: powers(x, 4)[-1])(2.0).item() == 12
    assert tn.grad(lambda c: powers(2.0, count=3, scale=c)[-1])(1.0).item() == 4
    assert "checkpoint" in tn.graph_of(lambda x: powers(x, 3), 2.0)


@pytest.mark.parametrize(
    ("program", "message"),
    [
        ("scan(lambda c, x: (concat([c, c]), x), X, X)", r"shape \[6\].*shape \[3\].*pad"),
        ("fori_loop(0, 2, lambda i, c: {'a': c['a'][1:]}, {'a': X})", r"\[2\] at \['a'\]"),
        ("while_loop(lambda c: True, lambda c: astype(c, float32), X)", "float32.*astype"),
        ("while_loop(lambda c: True, lambda c: [c[0]], (1,))", r"\[\*\].*\(\*,\)"),
        ("while_loop(lambda c: (c, c), lambda c: c, 1)", "one bool"),
        ("while_loop(lambda c: c > 0, lambda c: c, X)", "while_loop.*scalar"),
        ("scan(lambda c, x: c, 0.0, X)", r"pair \(carry, y\)"),
        ("scan(lambda c, x: (c, x), 0.0)", "length"),
        ("scan(lambda c, x: (c, x), object(), X)", "the carry is a object"),
        ("scan(3, 0.0, X)", "expected a function"),
        ("jit(lambda p: cond(p, lambda: (1, 'a'), lambda: (1, 'b')))(True)", r"differs at \[1\]"),
        ("jit(lambda p: cond(p, lambda: X, lambda: X[1:]))(True)", "both branches"),
        ("cond(X, lambda: 1, lambda: 2)", "cond.*scalar"),
        ("checkpoint(sin, static_argnums='x')", "integer"),
    ],
)
def test_misuse_is_refused_with_the_cause(program, message):
    with pytest.raises(tn.Error, match=message):
        eval(program, {**vars(tn), "X": X})


def test_options_that_are_numbers_can_be_given_in_a_differentiated_branch():
    def branch(x):
        return tn.std(x, correction=1) ** 2 + tn.var(x) + tn.layer_norm(x, epsilon=0)[1]

    def either(x):
        return tn.cond(x[0] < x[1], branch, tn.sum, x)

    value, slope = tn.jvp(either, (tn.asarray([1.0, 3.0]),), (tn.asarray([0.0, 1.0]),))
    assert (value.item(), slope.item()) == pytest.approx((2 + 1 + 1, 2 + 1), rel=1e-14, abs=0)
