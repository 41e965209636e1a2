"""Einsum in slices, within a limit on memory, and beyond the range of floats."""

import itertools
import math

import numpy as np
import pytest

import tenfold as tn

both_ways = pytest.mark.parametrize("run", [lambda f: f, tn.jit], ids=["eager", "compiled"])


def whole_numbers(equation, extents, dtype=np.float64):
    rng = np.random.default_rng(0)
    terms = equation.partition("->")[0].split(",")
    return [rng.integers(-3, 4, [extents[c] for c in term]).astype(dtype) for term in terms]


def lattice(side, bond):
    """Interleaved shapes and labels of a square lattice."""
    for row, column in itertools.product(range(side), repeat=2):
        site = 2 * (row * side + column)
        bonds = {
            site: column + 1 < side,
            site - 2: column > 0,
            site + 1: row + 1 < side,
            site + 1 - 2 * side: row > 0,
        }
        labels = [label for label, is_there in bonds.items() if is_there]
        yield from ((bond,) * len(labels), labels)


@pytest.mark.parametrize("dtype", [np.float64, np.complex64, np.int32, np.bool_])
@pytest.mark.parametrize("equation", ["ab,bcc,cd,bde->da", "ab->b", "ab,cd->cabd"])
def test_every_choice_of_labels_gives_the_same_result(equation, dtype):
    operands = whole_numbers(equation, dict(zip("abcde", [2, 3, 4, 3, 2], strict=True)), dtype)
    expected = np.einsum(equation, *operands)
    labels = sorted(set(equation) & set("abcde"))
    for count in range(1, len(labels) + 1):
        for sliced in itertools.combinations(labels, count):
            found = tn.einsum(equation, *operands, sliced=sliced[::-1])
            np.testing.assert_array_equal(found, expected, strict=True)


def test_a_sliced_label_may_broadcast_and_fill_a_diagonal():
    a, b = np.arange(6.0).reshape(2, 3), np.array([[2.0], [5.0]])
    np.testing.assert_array_equal(tn.einsum("ij,ij->jj", a, b, sliced="ij"), np.diag(b[:, 0] @ a))
    assert tn.einsum(a, [7, -1], [-1], sliced=[-1, 7]).tolist() == [3, 5, 7]


def test_one_compilation_serves_every_number_of_slices():
    product = tn.jit(lambda a, b: tn.einsum("ij,jk->ik", a, b, sliced="ij"), dynamic=True)
    for sizes in [(2, 3, 4), (5, 2, 3), (3, 7, 2)]:
        a, b = whole_numbers("ij,jk", dict(zip("ijk", sizes, strict=True)))
        np.testing.assert_array_equal(product(a, b), a @ b)


def test_what_no_slice_changes_is_computed_once():
    shapes, path = [(5, 6), (6, 7), (7, 3), (3,)], [(0, 1), (0, 2), (0, 1)]
    plan = tn.einsum_path("ab,bc,cd,d->a", *shapes, optimize=path, sliced="d")
    assert (plan.sliced, plan.slices) == (("d",), 3)
    # The last step of a slice is a product, which is then added to the sum.
    assert [step.flops for step in plan.steps] == [2 * 5 * 6 * 7, 3 * 2 * 5 * 7, 3 * (5 + 5)]
    assert "in 3 slices of [d]" in repr(plan)
    with tn.Profiler() as profiler:
        tn.einsum("ab,bc,cd,d->a", *map(tn.ones, shapes), optimize=plan)
    assert sum(row.calls for row in profiler.rows() if row.name == "dot_general") == 1 + 3


@pytest.mark.parametrize("differentiable", [False, True])
def test_a_plan_keeps_its_limit_and_slices_no_label_that_it_need_not(differentiable):
    whole = tn.einsum_path(*lattice(8, 4), [], differentiable=differentiable)
    limit = whole.memory / 30
    plan = tn.einsum_path(
        *lattice(8, 4), [], memory_limit=limit, differentiable=differentiable, trials=4
    )
    assert plan.peak_size < plan.memory <= limit and not whole.sliced
    for label in plan.sliced:
        fewer = [int(other) for other in plan.sliced if other != label]
        assert (
            tn.einsum_path(
                *lattice(8, 4), [], optimize=plan.path, sliced=fewer, differentiable=differentiable
            ).memory
            > limit
        )


def test_a_batch_label_is_sliced_first_since_that_repeats_nothing():
    batched = [
        item
        for shape, labels in zip(*[lattice(4, 6)] * 2, strict=True)
        for item in ((4, *shape), [-1, *labels])
    ]
    whole = tn.einsum_path(*batched, [-1], trials=4)
    limit = tn.einsum_path(*batched, [-1], optimize=whole.path, sliced=[-1]).memory
    plan = tn.einsum_path(*batched, [-1], optimize=whole.path, memory_limit=limit)
    assert (plan.sliced, plan.flops) == (("-1",), whole.flops)


def test_a_given_path_is_kept_and_a_saved_plan_stays_sliced(tmp_path):
    equation, path = "ab,bc,cd->ad", [(0, 1), (0, 1)]
    operands = whole_numbers(equation, {"a": 40, "b": 2, "c": 40, "d": 2})
    plan = tn.einsum_path(equation, *operands, optimize=path, memory_limit=1000)
    assert plan.sliced and [sorted(step) for step in plan.path] == [[0, 1], [0, 1]]
    tn.save_einsum_plan(tmp_path / "plan", plan)
    loaded = tn.load_einsum_plan(tmp_path / "plan")
    assert repr(tn.einsum_path(equation, *operands, optimize=loaded)) == repr(plan)
    np.testing.assert_array_equal(
        tn.einsum(equation, *operands, optimize=loaded), np.einsum(equation, *operands)
    )


@pytest.mark.parametrize("mode", ["value", "grad", "tape", "jit+grad"])
@pytest.mark.usefixtures("measures_memory")
def test_the_memory_that_is_measured_keeps_to_the_limit(run_program, mode):
    printed = run_program(f"""
        import numpy as np
        arguments = {list(lattice(5, 12))}
        rng = np.random.default_rng(0)
        tensors = [tn.asarray(rng.random(shape) / 72) for shape in arguments[::2]]

        def status(name):
            [line] = [line for line in open("/proc/self/status") if line.startswith(name)]
            return int(line.split()[1]) * 1024

        def measure(limit):
            def value(xs):
                given = [item for pair in zip(xs, arguments[1::2]) for item in pair]
                return tn.einsum(*given, [], memory_limit=limit, differentiable="{mode}" != "value")

            def tape(xs):
                leaves = [tn.copy(x).requires_grad_() for x in xs]
                value(leaves).backward()
                return [x.grad for x in leaves]

            ways = {{"value": value, "grad": tn.grad(value), "tape": tape}}
            ways["jit+grad"] = tn.jit(ways["grad"])
            ways["{mode}"](tensors)
            before = status("VmRSS")
            open("/proc/self/clear_refs", "w").write("5")
            results = tn.tree_leaves(ways["{mode}"](tensors))
            return status("VmHWM") - before, np.concatenate([np.ravel(x) for x in results])

        tn.set_buffer_cache_limit(0)
        (sliced, found), (whole, expected) = measure(2**20), measure(None)
        np.testing.assert_allclose(found, expected, rtol=1e-11)
        print(sliced, whole, sum(x.size for x in tensors) * 8)
    """)
    sliced, whole, operands = map(int, printed.split())
    assert sliced <= 8 * 2**20 + 2 * operands < whole / 2


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"memory_limit": 0}, tn.ArgumentError, "at least 1 element"),
        ({"memory_limit": math.nan}, tn.ArgumentError, "at least 1 element"),
        ({"memory_limit": "1 GB"}, tn.DTypeError, "a number of elements"),
        ({"memory_limit": 2}, tn.ArgumentError, "still needs"),
        ({"sliced": "z"}, tn.ArgumentError, "no label 'z'"),
        ({"sliced": 3}, tn.DTypeError, "a sequence of labels"),
    ],
)
def test_bad_options_are_refused(options, error, words):
    with pytest.raises(error, match=words):
        tn.einsum("ij,jk,kl", *[tn.ones((4, 4))] * 3, **options)


def test_a_limit_that_leaves_countless_slices_of_no_work_is_refused():
    with pytest.raises(tn.ArgumentError, match="a few flops each"):
        tn.einsum_path("ij,jk,kl->il", *[(2000, 2000)] * 3, memory_limit=10_000)


def test_a_tropical_gradient_keeps_to_the_limit():
    def cell(i, j):
        return 2 * (i % 4 * 4 + j % 4)

    labels = [
        [cell(i, j), cell(i, j) + 1, cell(i + 1, j), cell(i, j + 1) + 1]
        for i in range(4)
        for j in range(4)
    ]

    def best(xs):
        operands = [item for pair in zip(xs, labels, strict=True) for item in pair]
        return tn.tropical.max_plus(*operands, [], memory_limit=2**22)

    for dtype, item in (tn.float64, 8), (tn.float32, 4):
        specs = [tn.Spec(dtype, (5,) * 4)] * 16
        assert tn.explain(tn.grad(best), specs).peak_bytes <= item * 2**22


@both_ways
@pytest.mark.parametrize("sliced", [[], [0, 20]])
@pytest.mark.parametrize(("dtype", "beta"), [("float64", 30.0), ("float32", 4.0)])
def test_the_free_energy_of_a_cold_ising_ring_and_its_derivative(run, sliced, dtype, beta):
    sites = 40

    def log_partition(beta):
        bond = tn.exp(beta * tn.asarray([[1, -1], [-1, 1]], dtype=dtype))
        ring = [item for i in range(sites) for item in (bond, [i, (i + 1) % sites])]
        mantissa, exponent = tn.einsum_scaled(*ring, [], sliced=sliced)
        return tn.log(mantissa) + exponent * math.log(2)

    value, slope = run(tn.value_and_grad(log_partition))(tn.asarray(beta, dtype=dtype))
    t = math.tanh(beta)
    expected = sites * math.log(2 * math.cosh(beta)) + math.log1p(t**sites)
    assert expected > math.log(np.finfo(dtype).max)
    energy = sites * (t + t ** (sites - 1)) / (1 + t**sites)
    np.testing.assert_allclose(
        [value.item(), slope.item()], [expected, energy], 40 * np.finfo(dtype).eps
    )


@both_ways
@pytest.mark.parametrize(("output", "expected"), [("", 1.5), ("i", [0, 1.5])])
def test_a_slice_of_zeros_does_not_set_the_scale(run, output, expected):
    operands = [[2.0**1000, 2.0**-1000]] * 3 + [[0.0, 3.0]]
    contract = run(lambda *xs: tn.einsum_scaled("i,i,i,i->" + output, *xs, sliced="i"))
    mantissa, exponent = contract(*map(tn.asarray, operands))
    assert (mantissa.tolist(), exponent.item(), exponent.dtype) == (expected, -2999, tn.int64)


def test_scaling_takes_any_dtype_and_special_values():
    mantissa, exponent = tn.einsum_scaled("i,i", [3, 4], [3, 4])
    assert (mantissa.item(), mantissa.dtype, exponent.item()) == (25 / 16, tn.float64, 4)
    mantissa, exponent = tn.einsum_scaled("i,i", *[[2.0**600 * 1j]] * 2)
    assert (mantissa.item(), exponent.item()) == (-1, 1200)
    assert tn.einsum_scaled("ii->i", [[2.0**-1000, 2.0**1000], [0, 0]])[0].tolist() == [1, 0]
    assert tn.einsum_scaled("i,i", [math.inf], [2.0])[0].item() == math.inf
    assert tn.einsum_scaled("i->", tn.ones(0))[0].item() == 0
