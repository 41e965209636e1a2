import copy
import operator
import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import tenfold as tn

ARITHMETIC = ["add", "sub", "mul", "truediv", "floordiv", "mod", "pow"]
COMPARISONS = ["eq", "ne", "lt", "le", "gt", "ge"]


def test_attributes_describe_the_array():
    x = tn.zeros((2, 3, 4), dtype=tn.float32)
    assert (x.shape, x.ndim, x.size, len(x), x.device) == ((2, 3, 4), 3, 24, 2, "cpu")
    assert x.dtype is tn.float32
    assert (x.T.shape, x.mT.shape, x.reshape(6, -1).shape) == ((4, 3, 2), (2, 4, 3), (6, 4))


def test_dtypes_and_numpys_stand_for_each_other():
    assert tn.float32 == np.float32
    assert np.dtype(tn.complex64) == np.complex64
    assert tn.int32 != tn.int64
    assert tn.float64 not in (None, "nonsense", np.uint8)
    assert {np.dtype("bool"): 1}[tn.bool] == 1
    assert tn.ones(1, dtype=np.int32).dtype is tn.int32
    assert pickle.loads(pickle.dumps(tn.bool)) is tn.bool


@pytest.mark.parametrize("dtype", ["bool", "int32", "float32", "complex64", "float64"])
@pytest.mark.parametrize("other", [True, 1, 1.0, 1j, np.int64, np.float32(1)])
def test_result_type_is_numpys(dtype, other):
    assert tn.result_type(tn.ones(1, dtype=dtype), other) == np.result_type(dtype, other)


def test_one_element_converts_to_python_numbers():
    assert (int(tn.asarray(-2.7)), float(tn.asarray(3)), complex(tn.asarray(2j))) == (-2, 3.0, 2j)
    assert [type(tn.asarray(v).item()) for v in (True, 1, 1.0, 1j)] == [bool, int, float, complex]
    assert not tn.asarray([0.0])
    assert "abc"[tn.asarray(1)] == "b"
    assert f"{tn.asarray(0.125):.2e} {tn.asarray(2)}" == "1.25e-01 2"


@pytest.mark.parametrize(
    ("convert", "value", "error"),
    [
        (bool, [1, 2], ValueError),
        (bool, [], ValueError),
        (float, 1j, TypeError),
        (operator.index, 1.0, TypeError),
        (operator.index, [1], TypeError),
        (len, 1, TypeError),
        (iter, 1, TypeError),
        (hash, 1, TypeError),
    ],
)
def test_conversions_with_no_meaning_are_refused(convert, value, error):
    with pytest.raises(error):
        convert(tn.asarray(value))


def test_iteration_gives_the_rows_of_the_value_at_its_start():
    x = tn.asarray([[1, 2], [3, 4]])
    rows = iter(x)
    x += 1
    assert [row.tolist() for row in rows] == [[1, 2], [3, 4]]
    assert 5 in x
    assert 1 not in x


def test_repr_shows_elements_and_dtype():
    assert repr(tn.asarray([[1, 2], [3, 4]])) == "tensor([[1, 2],\n        [3, 4]], dtype=int64)"


@pytest.mark.parametrize(
    "duplicate", [copy.copy, copy.deepcopy, tn.asarray, lambda x: pickle.loads(pickle.dumps(x))]
)
def test_a_duplicate_keeps_its_value_when_the_original_is_updated(duplicate):
    x = tn.asarray([[1, 2], [3, 4]], dtype=tn.int32).T
    other = duplicate(x)
    x += 1
    assert (other.tolist(), other.dtype) == ([[1, 3], [2, 4]], tn.int32)


@pytest.mark.parametrize("name", ARITHMETIC + COMPARISONS)
@pytest.mark.parametrize("dtype", ["int32", "float32"])
@pytest.mark.parametrize(
    "other", [2, 2.0, np.int64(2), np.float64(2), np.array([2, 1, 4], np.float32), [2, 1, 4]]
)
def test_operators_agree_with_numpy_on_either_side(name, dtype, other):
    op, a = getattr(operator, name), np.array([1, 2, 4], dtype)
    for result, expected in (
        (op(tn.asarray(a), other), op(a, other)),
        (op(other, tn.asarray(a)), op(other, a)),
    ):
        assert isinstance(result, tn.Tensor)
        assert_array_equal(np.asarray(result), expected, strict=True)


@pytest.mark.parametrize("name", ["and_", "or_", "xor"])
def test_bools_combine_with_bitwise_operators(name):
    op, a, b = getattr(operator, name), np.array([[False], [True]]), np.array([False, True])
    assert op(~tn.asarray(a), b).tolist() == op(~a, b).tolist()


def test_unary_and_matrix_operators():
    x = tn.asarray([[1, -2], [3, 4]])
    assert ((-x).tolist(), abs(+x).tolist()) == ([[-1, 2], [-3, -4]], [[1, 2], [3, 4]])
    assert ((x @ [1, 0]).tolist(), (np.array([1, 0]) @ x).tolist()) == ([1, 3], [1, -2])


def test_integers_beyond_int64_mix_only_with_floats():
    assert (tn.ones(1) * 10**20).tolist() == tn.maximum(10**20, tn.ones(1)).tolist() == [1e20]
    with pytest.raises(tn.DTypeError, match="does not fit 64 bits"):
        tn.arange(2) + 10**20


def test_other_types_get_their_turn():
    class Other:
        def __radd__(self, other):
            return "other"

    assert tn.ones(1) + Other() == "other"
    assert operator.eq(tn.ones(1), None) is False
    with pytest.raises(TypeError, match="unsupported operand"):
        tn.ones(1) - "text"


@pytest.mark.parametrize("name", [*ARITHMETIC, "matmul"])
def test_an_update_changes_that_object_and_no_view(name):
    op = getattr(operator, "i" + name)
    before, other = np.array([[4, 8], [2, 1]], np.float32), np.array([[2.0, 1.0], [1.0, 2.0]])
    x = tn.asarray(before)
    view = x[0]
    assert op(x, other) is x
    assert view.tolist() == before[0].tolist()
    assert_array_equal(np.asarray(x), op(before, other), strict=True)


@pytest.mark.parametrize(
    ("op", "other", "error"),
    [
        (operator.iadd, 0.5, tn.DTypeError),
        (operator.iadd, [[1], [2]], tn.ShapeError),
        (operator.imatmul, [1, 2], tn.ShapeError),
        (operator.imatmul, np.eye(2), tn.DTypeError),
    ],
)
def test_an_update_that_would_change_shape_or_kind_fails_and_leaves_the_value(op, other, error):
    x = tn.asarray([1, 2])
    with pytest.raises(error):
        op(x, other)
    assert x.tolist() == [1, 2]
