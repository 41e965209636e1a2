import array
import ctypes
import gc
import weakref

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import tenfold as tn

DTYPES = ["bool", "int32", "int64", "float32", "float64", "complex64", "complex128"]


class OldProducer:
    """Speaks DLPack as it was before 1.0, and nothing else."""

    def __init__(self, source):
        self.source = source

    def __dlpack__(self, stream=None):
        return self.source.__dlpack__()

    def __dlpack_device__(self):
        return self.source.__dlpack_device__()


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(
    "view",
    [
        lambda a: a,
        lambda a: a.T,
        lambda a: a[::-1, 1::2],
        lambda a: a[:0],
        lambda a: a[1, 2],
        lambda a: np.broadcast_to(a[0], (2, 4)),
        lambda a: a.astype(a.dtype.newbyteorder()),
        lambda a: a[1:2, 1:2].reshape((1,) * 64),
    ],
)
def test_arrays_of_any_layout_make_the_round_trip(dtype, view):
    source = view(np.arange(12).reshape(3, 4).astype(dtype))
    result = np.asarray(tn.asarray(source))
    assert result.dtype.type is np.dtype(dtype).type
    assert result.shape == source.shape
    assert result.tolist() == source.tolist()


@pytest.mark.parametrize(
    "source",
    [
        True,
        3,
        -0.5,
        2j,
        [],
        [[], []],
        [True, False],
        [True, 2],
        [2**63 - 1, -(2**63)],
        [[1, 2.5], (3, 4)],
        [1, 2.0, 3j],
        [np.float32(1), np.float32(2)],
        [np.float32(1), 2.0],
        [[1, 2], np.array([3, 4], np.int32)],
        range(3),
        np.float32(0.1),
        np.float64(0.1),
        np.bool_(True),
        array.array("f", [1, 2]),
        memoryview(np.arange(3)),
        (ctypes.c_double * 2)(1, 2),
    ],
    ids=lambda source: type(source).__name__,
)
def test_python_data_gets_the_dtype_and_shape_that_numpy_gives(source):
    assert_array_equal(np.asarray(tn.asarray(source)), np.asarray(source), strict=True)


def test_a_stated_dtype_is_reached_without_losing_bits():
    assert tn.asarray([2**62 + 1, 1.5], dtype=tn.int64).tolist() == [2**62 + 1, 1]
    assert tn.asarray([10**30], dtype=tn.float64).tolist() == [1e30]
    assert tn.asarray(np.array([255], np.uint8), dtype=tn.float32).tolist() == [255.0]
    assert tn.asarray(np.array([np.nan], np.float16), dtype=tn.int32).tolist() == [0]
    assert tn.asarray([0, 0.5], dtype=bool).tolist() == [False, True]


def test_lists_may_hold_tensors():
    x = tn.asarray([1.0, 2.0])
    assert tn.asarray([[x[1], 0], x]).tolist() == [[2.0, 0.0], [1.0, 2.0]]


@pytest.mark.parametrize(
    ("source", "dtype", "message"),
    [
        (np.zeros(2, np.longdouble), None, "float128"),
        (np.datetime64("2020-01-01"), None, "datetime64"),
        ("1.5", tn.float64, "U3"),
        ([1.0, None], tn.float64, "NoneType"),
        ({1: 2}, None, "dict"),
        ([2**63], None, "int64"),
        (10**400, tn.float64, "too large"),
        ([2**31], tn.int32, "int32"),
        ([1j], tn.float64, "complex"),
        (1.0, "nonsense", "not a dtype"),
        (1.0, np.clongdouble, "complex256"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_what_no_dtype_holds_is_refused(source, dtype, message):
    with pytest.raises(tn.DTypeError, match=message):
        tn.asarray(source, dtype=dtype)


@pytest.mark.parametrize("source", [[[1, 2], [3]], [1, [2]], [[1], 2], [np.ones(2), np.ones(3)]])
def test_ragged_lists_are_refused(source):
    with pytest.raises(tn.ShapeError, match="ragged"):
        tn.asarray(source)


@pytest.mark.parametrize("start", [[], [np.ones(2)]])
def test_a_list_that_holds_itself_is_refused(start):
    cycle = list(start)
    cycle += [cycle, cycle]
    with pytest.raises(tn.ShapeError):
        tn.asarray(cycle)


def test_fields_of_packed_records_are_copied_and_never_borrowed():
    records = np.array([(1, 2.5), (3, 4.5)], dtype=[("tag", "i1"), ("value", "f8")])
    assert tn.asarray(records["value"]).tolist() == [2.5, 4.5]
    with pytest.raises(tn.ArgumentError, match="copy"):
        tn.asarray(records["value"], copy=False)


def test_foreign_memory_is_copied_unless_borrowing_is_asked_for():
    source = np.zeros(3)
    copied, borrowed = tn.asarray(source), tn.asarray(source, copy=False)
    detached, result = tn.asarray(borrowed, copy=True), borrowed + 0
    source[0] = 7
    assert [x.tolist()[0] for x in (copied, borrowed, detached, result)] == [0, 7, 0, 0]


def test_an_update_never_writes_borrowed_memory():
    source = np.zeros(3)
    x, y = tn.asarray(source, copy=False), tn.asarray(source, copy=False)
    x += 1
    y[0] = 1
    assert not source.any()


def test_a_view_keeps_borrowed_memory_alive_and_then_lets_it_go():
    source = np.arange(4.0)
    alive = weakref.ref(source)
    view = tn.asarray(source, copy=False)[2:]
    del source
    gc.collect()
    assert alive() is not None
    assert view.tolist() == [2, 3]
    del view
    assert alive() is None


@pytest.mark.parametrize(
    ("source", "dtype"),
    [([1.0], None), (1.0, None), (np.ones(1), tn.float32), (np.ones(1, ">f8"), None)],
)
def test_borrowing_is_refused_where_a_copy_is_needed(source, dtype):
    with pytest.raises(ValueError, match="copy=False"):
        tn.asarray(source, dtype=dtype, copy=False)


@pytest.mark.parametrize("export", [np.asarray, np.from_dlpack])
def test_an_export_shares_memory_is_read_only_and_keeps_its_value(export):
    x = tn.arange(4.0)
    exported = export(x)
    assert np.shares_memory(exported, export(x))
    with pytest.raises(ValueError, match="read-only"):
        exported[0] = 1
    with pytest.raises(ValueError, match="WRITEABLE"):
        exported.flags.writeable = True
    x += 10
    x[0] = -1
    del x
    assert exported.tolist() == [0, 1, 2, 3]


def test_numpy_can_ask_for_a_writable_copy():
    x = tn.zeros(2)
    for copy in (np.array(x), np.from_dlpack(x, copy=True), np.asarray(x, np.float32)):
        copy[0] = 1
    assert x.tolist() == [0, 0]


def test_the_old_protocol_gets_a_copy_and_is_understood():
    x = tn.arange(3.0)
    exported = np.from_dlpack(OldProducer(x))
    assert exported.tolist() == [0, 1, 2]
    assert not np.shares_memory(exported, np.asarray(x))
    with pytest.raises(BufferError, match="read-only"):
        x.__dlpack__(copy=False)
    assert tn.from_dlpack(OldProducer(np.arange(2))).tolist() == [0, 1]
