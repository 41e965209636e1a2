"""tenfold/c_api.h, through ctypes. The tests of an installed prefix build C and Fortran on it."""

import ctypes
from ctypes import byref, c_char_p, c_int, c_int64, c_size_t, c_void_p
from pathlib import Path

import numpy as np
import pytest

import tenfold as tn

OK, SHAPE, DTYPE, INDEX, ARGUMENT, FILE = 0, 1, 2, 3, 4, 9
NUMBERS = ["bool", "int32", "int64", "float32", "float64", "complex64", "complex128"]


class Buffer(ctypes.Structure):
    _fields_ = (("data", c_void_p), ("size", c_size_t), ("dtype", c_int))


class Spec(ctypes.Structure):
    _fields_ = (
        *((name, c_int) for name in ("dtype", "rank", "is_donated")),
        ("size", c_int64),
        ("shape", c_int64 * 64),
    )


C = ctypes.CDLL(str(Path(tn.__file__).parents[2] / "lib" / "libtenfold_runtime.so"))
C.tenfold_error_message.restype = C.tenfold_symbol_name.restype = c_char_p
C.tenfold_input_count.restype = C.tenfold_output_count.restype = c_size_t
C.tenfold_symbol_count.restype = c_size_t


def sizes(*values):
    return (c_int64 * len(values))(*values), c_size_t(len(values))


def buffers(*arrays):
    items = [Buffer(x.ctypes.data, x.size, NUMBERS.index(x.dtype.name) + 1) for x in arrays]
    return (Buffer * len(items))(*items), c_size_t(len(items))


def failure(status):
    return status, C.tenfold_error_message().decode()


def saved(folder, executable):
    tn.save_executable(folder / "saved.tfx", executable, targets=["baseline"])
    return folder / "saved.tfx"


def load(path):
    handle = c_void_p()
    assert C.tenfold_load_executable(bytes(path), byref(handle)) == OK
    return handle


def workspace_of(executable, *values):
    handle = c_void_p()
    assert C.tenfold_make_workspace(executable, *sizes(*values), 0, byref(handle)) == OK
    return handle


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    specs = tn.Spec(tn.float64, ("n", 2)), tn.Spec(tn.int32, ("k",))
    rows = tn.compile(lambda x, i: (x[i], x + 1), *specs, donate_argnums=0)
    return saved(tmp_path_factory.mktemp("c"), rows)


@pytest.fixture
def rows(path):
    handle = load(path)
    yield handle
    C.tenfold_free_executable(handle)


def test_it_describes_its_inputs_outputs_and_symbols(rows):
    def describe(function, number, *values):
        spec = Spec()
        assert function(rows, c_size_t(number), *sizes(*values), byref(spec)) == OK
        return NUMBERS[spec.dtype - 1], spec.shape[: spec.rank], spec.size, spec.is_donated

    counts = C.tenfold_input_count, C.tenfold_output_count, C.tenfold_symbol_count
    assert [count(rows) for count in counts] == [2, 2, 2]
    assert [C.tenfold_symbol_name(rows, c_size_t(i)) for i in range(3)] == [b"n", b"k", None]
    assert describe(C.tenfold_input_spec, 0) == ("float64", [-1, 2], -1, 1)
    assert describe(C.tenfold_input_spec, 1, 3, 5) == ("int32", [5], 5, 0)
    assert describe(C.tenfold_output_spec, 0, 3, 5) == ("float64", [5, 2], 10, 0)
    assert C.tenfold_input_spec(rows, c_size_t(2), *sizes(), byref(Spec())) == INDEX
    assert C.tenfold_input_spec(rows, c_size_t(0), *sizes(3, -1), byref(Spec())) == SHAPE


def test_a_workspace_runs_at_new_sizes_and_outlives_the_executable(path):
    executable, contents = c_void_p(), path.read_bytes()
    length = c_size_t(len(contents))
    assert C.tenfold_load_executable_bytes(contents, length, byref(executable)) == OK
    workspace = workspace_of(executable, 1, 1)
    C.tenfold_free_executable(executable)
    assert C.tenfold_resize_workspace(workspace, *sizes(3, 2)) == OK
    x, i, picked = np.arange(6.0), np.int32([2, 0]), np.zeros(4)
    assert C.tenfold_run(workspace, *buffers(x, i), *buffers(picked, x)) == OK
    assert (picked.tolist(), x.tolist()) == ([4, 5, 0, 1], [1, 2, 3, 4, 5, 6])
    C.tenfold_free_workspace(workspace)


def test_every_dtype_has_its_number(tmp_path):
    arrays = [np.ones(2, name) for name in NUMBERS]
    executable = load(saved(tmp_path, tn.compile(lambda xs: xs, [*map(tn.asarray, arrays)])))
    workspace, copies = workspace_of(executable), [*map(np.zeros_like, arrays)]
    assert C.tenfold_run(workspace, *buffers(*arrays), *buffers(*copies)) == OK
    np.testing.assert_array_equal(copies, 1)
    C.tenfold_free_workspace(workspace)
    C.tenfold_free_executable(executable)


def test_a_wrong_call_gives_a_status_and_a_message(rows):
    workspace = workspace_of(rows, 3, 2)
    x, i, picked, y = np.arange(6.0), np.int32([2, 3]), np.zeros(4), np.zeros(6)
    unknown = buffers(x, i)
    unknown[0][0].dtype += 256
    for inputs, status, words in [
        (buffers(x), ARGUMENT, "the number of inputs is 1, but must be 2"),
        ((None, c_size_t(2)), ARGUMENT, "null"),
        (buffers(x[1:], i), SHAPE, "input 0 has 5 elements"),
        (buffers(x, x[:2]), DTYPE, "input 1 holds float64"),
        (unknown, DTYPE, "no known dtype"),
        (buffers(x, i), INDEX, "index 3"),
    ]:
        assert not y.any()
        found, message = failure(C.tenfold_run(workspace, *inputs, *buffers(picked, y)))
        assert found == status
        assert words in message
    assert C.tenfold_resize_workspace(workspace, *sizes(3)) == SHAPE
    C.tenfold_free_workspace(workspace)


def test_a_failure_leaves_a_null_handle(rows, path, tmp_path):
    handle = c_void_p(1)
    status, message = failure(C.tenfold_load_executable(bytes(tmp_path / "no"), byref(handle)))
    assert (status, handle.value) == (FILE, None)
    assert str(tmp_path / "no") in message
    assert C.tenfold_load_executable_bytes(path.read_bytes(), c_size_t(99), byref(handle)) == FILE
    handle = c_void_p(1)
    assert C.tenfold_make_workspace(rows, *sizes(3, 2), -1, byref(handle)) == ARGUMENT
    assert handle.value is None


def test_null_is_an_error_and_no_crash(rows, path):
    handle, none = c_void_p(), c_size_t(0)
    statuses = [
        C.tenfold_load_executable(None, byref(handle)),
        C.tenfold_load_executable(bytes(path), None),
        C.tenfold_load_executable_bytes(None, c_size_t(8), byref(handle)),
        C.tenfold_input_spec(None, none, *sizes(), byref(Spec())),
        C.tenfold_output_spec(rows, none, *sizes(), None),
        C.tenfold_make_workspace(None, *sizes(), 0, byref(handle)),
        C.tenfold_make_workspace(rows, None, c_size_t(2), 0, byref(handle)),
        C.tenfold_make_workspace(rows, *sizes(1, 1), 0, None),
        C.tenfold_resize_workspace(None, *sizes()),
        C.tenfold_run(None, None, none, None, none),
    ]
    assert set(statuses) == {ARGUMENT}
    assert (C.tenfold_input_count(None), C.tenfold_symbol_name(None, none)) == (0, None)
    C.tenfold_free_workspace(None)
    C.tenfold_free_executable(None)
