"""A jitted function treats numbers, and updates its arguments, as the plain function does."""

import pytest

import tenfold as tn


def test_augmented_assignment_leaves_a_numbers_other_names_alone():
    def elapsed(x, start):
        now = start
        now += 1.0
        return x * (now - start)

    assert tn.jit(elapsed)(tn.ones(2), 3.0).tolist() == [1, 1]


@pytest.mark.parametrize(
    ("program", "a", "b"),
    [
        ("a + b", True, True),
        ("a - b", False, True),
        ("-a * b", True, 3),
        ("(a > 0) + (b > 0)", 1.5, 2),
        ("a**-2 + b", 4, 0),
        ("a**3 // b", 3, -2),
        ("2.0**-a % b", 3, 1),
        ("a.real + b.imag", 0.5 + 1j, 2j),
    ],
)
def test_traced_numbers_follow_pythons_arithmetic(program, a, b):
    result = tn.jit(eval(f"lambda x, a, b: x * ({program})"))(tn.ones((), tn.float32), a, b)
    assert result.dtype is tn.float32
    assert result.item() == eval(program)


def test_an_integer_to_a_traced_power_is_refused():
    with pytest.raises(tn.DTypeError, match="make the base a float"):
        tn.jit(lambda x, k: x * 2**-k)(tn.ones(2), 3)


def test_updates_of_arguments_reach_the_caller_at_every_call():
    @tn.jit
    def step(state, rate):
        state["w"] -= rate
        state["count"][0] += 1

    state = {"w": tn.ones(2), "count": tn.zeros(2)}
    view = state["w"][:]
    step(state, 0.25)
    tn.jit(lambda inner: step(inner, 0.5))(state)
    assert state["w"].tolist() == [0.25, 0.25]
    assert state["count"].tolist() == [2, 0]
    assert view.tolist() == [1, 1]


def test_a_captured_tensor_refuses_a_traced_value_and_keeps_its_own():
    total = tn.ones(2)

    def accumulate(x):
        total[0] = x[0]

    with pytest.raises(tn.ArgumentError, match="captures"):
        tn.jit(accumulate)(tn.zeros(2))
    assert total.tolist() == [1, 1]


def test_a_tensor_made_inside_the_function_may_be_updated():
    def shifted(x):
        local = tn.asarray([1.0, 2.0])
        local += x
        return local

    assert tn.jit(shifted)(tn.ones(2)).tolist() == [2, 3]


def test_a_traced_option_says_to_make_it_static():
    with pytest.raises(tn.ArgumentError, match="static"):
        tn.jit(lambda x, e: tn.layer_norm(x, epsilon=e))(tn.ones(3), 1e-3)


@pytest.mark.parametrize("normalise", [tn.layer_norm, tn.jit(tn.layer_norm)])
def test_a_constant_row_normalises_to_zero(normalise):
    assert not tn.any(normalise(tn.full(1000, 12345.678, tn.float32)))
    assert not tn.any(normalise(tn.full(7, 1e8 + 0.1)))
