import numpy as np
import pytest
from numpy.testing import assert_array_equal

import tenfold as tn

ARRAY = np.arange(24.0).reshape(2, 3, 4)
KEYS = [
    np.s_[1],
    np.s_[np.int8(-1), 2, -4],
    np.s_[()],
    np.s_[None],
    np.s_[..., None, 1],
    np.s_[::-1, 1:, 3:0:-2],
    np.s_[-(10**30) : 10**30, :: 10**30, :: -(10**30)],
    np.s_[np.int64(1) :],
    np.s_[[1, 0]],
    np.s_[[]],
    np.s_[:, (0, 2)],
    np.s_[0, :, [3, 1]],
    np.s_[[[0], [1]], [2, 0]],
    np.s_[np.array(1), 0],
    np.s_[..., np.array([3, 0], np.uint8)],
    np.s_[..., np.array([-1], np.int16)],
    np.s_[:, [True, False, True]],
    np.s_[ARRAY % 5 == 0],
    np.s_[True],
    np.s_[0, False],
    np.s_[np.True_],
]


@pytest.mark.parametrize("key", KEYS, ids=range(len(KEYS)))
def test_reading_and_writing_agree_with_numpy(key):
    x, selected = tn.asarray(ARRAY), ARRAY[key]
    assert_array_equal(np.asarray(x[key]), selected, strict=True)
    expected = ARRAY.copy()
    expected[key] = -selected
    assert x.at[key].set(-selected).tolist() == expected.tolist()
    assert x.at[key].add(-2 * selected).tolist() == expected.tolist()
    x[key] = -selected
    assert x.tolist() == expected.tolist()


def test_tensors_serve_as_indexes_and_bounds():
    x = tn.arange(5)
    assert x[x > 2].tolist() == x[tn.asarray([3, 4])].tolist() == x[x[3] :].tolist() == [3, 4]


def test_of_duplicates_the_last_write_wins_and_every_addition_counts():
    x = tn.zeros(2)
    assert x.at[[1, 1]].set([5, 6]).tolist() == [0, 6]
    assert x.at[[1, 1]].add([5, 6]).tolist() == [0, 11]


@pytest.mark.parametrize(
    "key",
    [
        2,
        -3,
        10**30,
        [0, 2],
        [10**30],
        np.array([2**64 - 1], np.uint64),
        1.0,
        "a",
        [0.5],
        (0, 0, 0, 0),
        (..., ...),
        [True],
    ],
    ids=repr,
)
def test_a_bad_index_is_an_index_error_and_changes_nothing(key):
    x = tn.asarray(ARRAY)
    with pytest.raises(tn.IndexError):
        x[key]
    with pytest.raises(tn.IndexError):
        x[key] = 0
    assert x.tolist() == ARRAY.tolist()


def test_assignment_changes_that_object_and_no_view():
    x = tn.zeros((2, 2))
    same, view, held = x, x[0], {"x": tn.zeros(1)}
    x[0, 1] = 5
    x[1] += 2
    held["x"][0] = 1
    assert (same.tolist(), view.tolist(), held["x"].tolist()) == ([[0, 5], [2, 2]], [0, 0], [1])


def test_assignment_may_read_the_tensor_that_it_updates():
    x = tn.arange(4)
    x[1:] = x[:-1]
    assert x.tolist() == [0, 0, 1, 2]


@pytest.mark.parametrize(
    "statement", ["x[0][1] = 1", "x[0][1] += 1", "x.T[0] = 1", "x.real[0] = 1", "x[:][:] = 1"]
)
def test_assignment_through_a_temporary_is_refused(statement):
    with pytest.raises(tn.ArgumentError, match="temporary"):
        exec(statement, {"x": tn.zeros((2, 2))})


def test_an_element_keeps_its_value_and_one_of_borrowed_memory_follows_it():
    memory = np.arange(6.0)
    own, borrowed = tn.asarray(memory), tn.asarray(memory, copy=False)
    kept, viewed, last = own[2], borrowed[2], own.reshape(2, 3).T[2, 1]
    own[2] = 7.0
    memory[2] = 9.0
    assert (kept.item(), viewed.item(), last.item()) == (2.0, 9.0, 5.0)
    assert kept.shape == last.shape == ()
