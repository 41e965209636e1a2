import math

import numpy as np
import pytest

import tenfold as tn


def operands(*shapes):
    return [np.arange(math.prod(shape)).reshape(shape) % 7 - 2.0 for shape in shapes]


@pytest.mark.parametrize(
    ("equation", "shapes"),
    [
        ("ij,jk", [(2, 3), (3, 4)]),
        ("...j, ...j -> ...", [(2, 1, 3), (4, 3)]),
        ("aabcbd->ba", [(2, 2, 3, 4, 3, 2)]),
        ("abab,bb->a", [(2, 3, 2, 3), (3, 3)]),
        ("ij,jk->ki", [(2, 3), (1, 4)]),
        ("ab,bc,cd,da->", [(2, 3), (3, 0), (0, 2), (2, 2)]),
        ("ij,jk->ik", [(3, 0), (0, 2)]),
    ],
)
@pytest.mark.parametrize("run", [lambda f: f, tn.jit], ids=["eager", "compiled"])
def test_equations_agree_with_numpy(equation, shapes, run):
    arrays = operands(*shapes)
    result = run(lambda *a: tn.einsum(equation, *a))(*arrays)
    assert result.tolist() == np.einsum(equation, *arrays).tolist()


def test_labels_may_be_any_character_or_integer():
    a, b = operands((2, 3), (3, 4))
    expected = (a @ b).tolist()
    assert tn.einsum("α𝒿,𝒿中->α中", a, b).tolist() == expected
    assert tn.einsum(a, [-5, 10**12], b, (10**12, np.int8(3))).tolist() == expected
    assert tn.einsum(a, [..., 0], b, [0, 1], [1, ...]).T.tolist() == expected


def test_hundreds_of_labels_contract():
    shear = tn.asarray([[1, 1], [0, 1]])
    chain = [item for i in range(300) for item in (shear, [i, i + 1])]
    assert tn.einsum(*chain, [0, 300]).tolist() == [[1, 300], [0, 1]]


@pytest.mark.parametrize(
    ("optimize", "path"),
    [
        (True, [(1, 2), (0, 1)]),
        ("optimal", [(1, 2), (0, 1)]),
        (False, [(0, 1), (0, 1)]),
        ("left_to_right", [(0, 1), (0, 1)]),
        ([(0, 2), (0, 1)], [(0, 2), (0, 1)]),
        (["einsum_path", (0, 2), [0, 1]], [(0, 2), (0, 1)]),
    ],
)
def test_every_way_to_choose_an_order_is_followed(optimize, path):
    a, b, c = operands((9, 9), (9, 9), (9,))
    plan = tn.einsum_path("ij,jk,k", a, b.shape, tn.asarray(c), optimize=optimize)
    assert [tuple(sorted(step)) for step in plan.path] == path
    for choice in (optimize, plan):
        assert tn.einsum("ij,jk,k", a, b, c, optimize=choice).tolist() == (a @ b @ c).tolist()


def test_a_plan_reports_its_costs():
    plan = tn.einsum_path("ij,jk->ik", (2, 3), (3, 4))
    assert (plan.flops, plan.peak_size, plan.sliced) == (2 * 2 * 3 * 4, 8, ())
    assert plan.steps[0].equation in str(plan)


def test_strict_catches_a_bond_of_size_one():
    with pytest.raises(tn.ShapeError, match="'j'"):
        tn.einsum("ij,j", tn.ones((2, 3)), tn.ones(1), strict=True)


@pytest.mark.parametrize(
    ("optimize", "error", "words"),
    [
        ("fastest", tn.ArgumentError, "'fastest' is unknown"),
        ([(0, 5)], tn.ArgumentError, "positions from 0 to 1"),
        ([0, 1], tn.DTypeError, "a tuple of positions for each step"),
        (3, tn.DTypeError, "a path or a plan"),
    ],
)
def test_a_bad_order_is_refused(optimize, error, words):
    with pytest.raises(error, match=words):
        tn.einsum("i,i", tn.ones(2), tn.ones(2), optimize=optimize)


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ((), tn.ArgumentError, "give an equation"),
        (([1.0],), tn.ArgumentError, "each followed by its labels"),
        (([1.0], "i"), tn.DTypeError, "integer labels"),
        (([1.0], [-(2**63)]), tn.ArgumentError, "a label must be greater"),
        (("i",), tn.ArgumentError, "at least one operand"),
    ],
)
def test_malformed_arguments_are_refused(arguments, error, words):
    with pytest.raises(error, match=words):
        tn.einsum(*arguments)
