"""An einsum that saves its progress, on one process."""

import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import tenfold as tn

EQUATION = "ab,bc,cd->ad"
A, B, C = (np.arange(m * n * 1.0).reshape(m, n) - 4 for m, n in [(2, 3), (3, 4), (4, 5)])
WEIGHTS = np.arange(10.0).reshape(2, 5)
GRADIENTS = WEIGHTS @ (B @ C).T, A.T @ WEIGHTS @ C.T, (A @ B).T @ WEIGHTS
PATH = [(0, 1), (0, 1)]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.npz"


def opened(path, equation=EQUATION, operands=(A, B, C), **changes):
    options = {"optimize": PATH, "sliced": "cab", "cotangent": WEIGHTS} | changes
    return tn.EinsumRun(path, equation, *operands, **options)


def check_finished(run):
    assert_array_equal(run.value(), A @ B @ C, strict=True)
    for found, expected in zip(run.gradients(), GRADIENTS, strict=True):
        assert_array_equal(found, expected, strict=True)


@pytest.mark.parametrize("step", [1, 7, 100])
def test_a_run_that_is_opened_again_after_each_step_gives_the_whole_result(path, step):
    for done in range(0, 24, step):
        run = opened(path)
        assert (run.slices_done, run.slices) == (done, 24)
        assert run.advance(slices=step) == (done + step >= 24)
    check_finished(run)
    check_finished(opened(path))
    assert [file.name for file in path.parent.iterdir()] == [path.name]


def test_a_time_limit_does_at_least_one_slice(path):
    run = opened(path)
    assert not run.advance(seconds=0) and run.slices_done == 1
    assert not run.advance(seconds=1e9, slices=4) and run.slices_done == 5
    assert run.advance(seconds=1e9) and run.advance(seconds=0)
    check_finished(run)


def test_a_process_that_is_killed_loses_only_what_it_had_not_saved(path):
    program = f"""
import os, tenfold as tn
run = tn.EinsumRun({str(path)!r}, "i,i", tn.arange(100.0), tn.arange(100.0))
run.advance(slices=30)
os.kill(os.getpid(), {signal.SIGKILL.value})
"""
    assert (
        subprocess.run([sys.executable, "-c", program], check=False).returncode == -signal.SIGKILL
    )
    run = tn.EinsumRun(path, "i,i", tn.arange(100.0), tn.arange(100.0))
    assert run.slices_done == 30 and run.advance()
    assert run.value() == 99 * 100 * 199 / 6


def test_labels_are_sliced_until_there_are_enough(tmp_path):
    counts = [
        tn.EinsumRun(tmp_path / str(least), EQUATION, A, B, C, min_slices=least).slices
        for least in (1, 2, 16, 1000)
    ]
    assert counts[0] == 1 and 2 <= counts[1] <= 5 and 16 <= counts[2] < counts[3] == 2 * 3 * 4 * 5


@pytest.mark.parametrize("dtype", [np.bool_, np.int8, np.float16, np.complex64])
@pytest.mark.parametrize("least", [1, 16])
def test_a_run_keeps_any_dtype_through_its_file(path, dtype, least):
    operands = [x.astype(dtype) for x in (A, B, C)]
    while not (run := tn.EinsumRun(path, EQUATION, *operands, min_slices=least)).advance(slices=7):
        pass
    assert_array_equal(run.value(), np.einsum(EQUATION, *operands), strict=True)


def test_gradients_have_their_operands_dtypes(path):
    operands = A.astype(np.float16), B.astype(np.int32), C * 1j
    run = opened(path, operands=operands, cotangent=WEIGHTS * 1j)
    assert run.advance()
    expected = GRADIENTS[0].astype(np.float16), np.zeros_like(operands[1]), GRADIENTS[2] * 1j
    for found, gradient in zip(run.gradients(), expected, strict=True):
        assert_array_equal(found, gradient, strict=True)


def test_diagonals_ellipses_and_empty_labels(tmp_path):
    def finished(name, *arguments, **options):
        tn.EinsumRun(tmp_path / name, *arguments, **options).advance(slices=1)
        run = tn.EinsumRun(tmp_path / name, *arguments, **options)
        assert run.advance()
        return run

    run = finished("a", "...j->...jj", A, cotangent=[np.eye(3)] * 2)
    assert_array_equal(run.value(), [np.diag(row) for row in A])
    assert_array_equal(run.gradients()[0], np.ones_like(A))
    run = finished("b", np.ones((2, 0)), [-5, 7], [-5], cotangent=np.ones(2))
    assert (run.value().tolist(), run.gradients()[0].shape) == ([0, 0], (2, 0))


def test_the_file_s_plan_replaces_a_search_and_strides_do_not_matter(path):
    opened(path).advance(slices=3)
    run = opened(
        path, "ab, bc, cd -> ad", (tn.asarray(A.T.copy()).T, B, C), optimize=True, sliced=""
    )
    assert (run.slices_done, run.plan.sliced) == (3, ("c", "a", "b")) and run.advance()
    check_finished(run)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"equation": "ab,bc,cd->da", "cotangent": WEIGHTS.T}, "another equation"),
        ({"operands": (A, B, np.nextafter(C, 99))}, "other operands"),
        ({"operands": (A, B.view(np.int64), C)}, "other operands"),
        ({"cotangent": WEIGHTS + 1}, "another cotangent"),
        ({"cotangent": None}, "another cotangent"),
        ({"optimize": [(1, 2), (0, 1)]}, "another path"),
        ({"sliced": "d"}, "does not slice the label 'd'"),
        ({"memory_limit": 5}, "memory_limit is 5"),
    ],
)
def test_the_file_of_another_run_is_refused_and_kept(path, changes, words):
    opened(path).advance(slices=3)
    before = path.read_bytes()
    with pytest.raises(tn.FileError, match=f"run.npz.*{words}"):
        opened(path, **changes)
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [
        ("version", 2, "version 2"),
        ("format", np.zeros(3, np.uint8), "not an einsum run"),
        ("operands", np.zeros(3, np.uint64), "damaged"),
        ("slices_done", 25, "25 of 24"),
        ("slices_done", -1, "damaged"),
        ("slices_done", 0, "damaged"),
        ("slices_done", 1.0, "damaged"),
        ("path", [[0, 7], [0, 1]], "damaged"),
        ("path", [[0, 2**40]], "damaged"),
        ("path", np.zeros((2, 0), np.int64), "damaged"),
        ("sliced", np.frombuffer(b"z", np.uint8), "damaged"),
        ("value", np.zeros(3), "damaged"),
        ("gradient_1", None, "damaged"),
    ],
)
def test_a_file_with_a_wrong_entry_is_refused(path, name, value, words):
    opened(path).advance(slices=3)
    entries = dict(np.load(path)) | {name: value}
    np.savez(path, **{key: item for key, item in entries.items() if item is not None})
    with pytest.raises(tn.FileError, match=words):
        opened(path)


def test_a_file_that_is_cut_altered_or_of_another_kind_is_refused(path):
    run = opened(path)
    run.advance()
    whole = path.read_bytes()
    place = whole.index((A @ B @ C).tobytes())
    tn.save(path.with_suffix(".npy"), tn.ones(3))
    altered = whole[:place] + b"\1" + whole[place + 1 :]
    for contents in b"", whole[:-1], whole[:500], altered, path.with_suffix(".npy").read_bytes():
        path.write_bytes(contents)
        with pytest.raises(tn.FileError, match=r"run\.npz"):
            opened(path)
        assert path.read_bytes() == contents


def test_a_file_of_version_1_is_still_read(path):
    shutil.copy(Path(__file__).with_name("einsum_run_1.npz"), path)
    # The result's label is the slowest, so ten slices are a = 0, c < 3, and then c = 3, b = 0.
    first_row = A[0] @ B[:, :3] @ C[:3] + A[0, 0] * B[0, 3] * C[3]
    assert_array_equal(np.load(path)["value"], [first_row, np.zeros(5)])
    run = opened(path)
    assert run.slices_done == 10 and run.advance()
    check_finished(run)


def test_borrowed_operands_are_copied(path):
    a = A.copy()
    run = opened(path, operands=(tn.asarray(a, copy=False), B, C))
    a[:] = 0
    assert run.advance()
    check_finished(run)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda p: opened(p / "below"), tn.FileError, "No such file"),
        (lambda p: opened(p.parent), tn.FileError, "EinsumRun"),
        (lambda p: opened(p, "ab,bc"), tn.ArgumentError, "was given 3"),
        (lambda p: opened(p, min_slices=0), tn.ArgumentError, "at least 1"),
        (lambda p: opened(p, cotangent=1.0), tn.ShapeError, r"the result has \[2, 5\]"),
        (lambda p: opened(p, cotangent=WEIGHTS * 1j), tn.DTypeError, "the result is float64"),
        (lambda p: tn.EinsumRun(p, "i->", [1], cotangent=1), tn.DTypeError, "no derivative"),
        (lambda p: tn.EinsumRun(p, "i", tn.ones(2).requires_grad_()), tn.UnsupportedError, "tape"),
        (lambda p: tn.grad(lambda x: tn.EinsumRun(p, "", x))(1.0), tn.UnsupportedError, "outside"),
        (lambda p: tn.jit(lambda: opened(p))(), tn.UnsupportedError, "cannot be traced"),
    ],
)
def test_bad_arguments_leave_no_file(path, call, error, words):
    with pytest.raises(error, match=words):
        call(path)
    assert not path.exists()


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda run: run.advance(seconds=np.nan), "a number from 0"),
        (lambda run: run.advance(slices=0), "at least 1"),
        (lambda run: run.value(), "only 0 of 24 slices"),
        (lambda run: run.advance() and run.gradients(), "no cotangent"),
    ],
)
def test_bad_calls_are_refused(path, call, words):
    with pytest.raises(tn.ArgumentError, match=words):
        call(opened(path, cotangent=None))
