"""The figures here are made up: they test the arithmetic and the checks, and time no GPU."""

import time

import numpy as np
import pytest

from perf.gpu import table
from perf.gpu.measure import OUT_OF_TIME, Contestant, measure
from perf.results import Cell, agree, check, sketch
from perf.workloads import Size

LIBRARIES = ["tenfold", "jax", "torch-compile"]


def row_of(*seconds):
    cells = (
        Cell(seconds=s, bytes=10**9, checked=True) if s else Cell(OUT_OF_TIME) for s in seconds
    )
    return dict(zip(LIBRARIES, cells, strict=False))


def test_a_row_gives_the_ratio_to_the_best_peer_and_the_share_of_a_copy():
    words = table.body("name", row_of(0.001, 0.003, 0.002), LIBRARIES, 4e12).split()
    assert words == ["name", "1.0000", "3.0000", "2.0000", "2.00", "25%"]


def test_the_mean_is_geometric_and_says_what_it_leaves_out():
    rows = {"a": row_of(1, 8, None), "b": row_of(2, 1), "c": row_of(None, 1, 1)}
    assert table.footing(rows, 1e12).splitlines() == [
        "a, torch-compile: out of time",
        "c, tenfold: out of time",
        "Tenfold agrees with a peer on 2 of 3",
        "geometric mean of 2 ratios, of 3 workloads: 2.00",
    ]


def test_with_no_gpu_no_figure_is_shown():
    row = row_of(0.001, 0.003)
    assert table.body("name", row, LIBRARIES, None).split() == ["name", "agrees", "agrees", "-"]
    assert "mean" not in table.footing({"name": row}, None)


@pytest.mark.parametrize(
    "spoil",
    [
        np.transpose,
        np.conj,
        lambda x: x.astype(np.complex64),
        lambda x: x * (1 + 1e-8),
        lambda x: np.where(np.arange(x.size).reshape(x.shape) == 7, np.nan, x),
        lambda x: np.where(np.arange(x.size).reshape(x.shape) == 7, 0, x),
    ],
)
def test_sketches_tell_a_wrong_result_from_rounding(spoil):
    x = np.random.default_rng(1).standard_normal((500, 1000)).view(np.complex128)
    assert agree([sketch(x * (1 + 1e-13))], [sketch(x)])
    assert not agree([sketch(spoil(x))], [sketch(x)])


def test_a_result_that_differs_from_all_others_is_an_error():
    results = ([sketch(np.full(3, value))] for value in (1.0, 2.0, 2.0))
    row = {name: Cell(results=r) for name, r in zip(LIBRARIES, results, strict=True)}
    check(row)
    assert [cell.checked for cell in row.values()] == [False, True, True]
    assert row["tenfold"].error == "its result differs from that of jax and torch-compile"
    assert not table.passed(row)


def test_a_library_vouches_for_itself_only_if_no_other_ran():
    def checked(values):
        row = {name: Cell(results=[sketch(np.full(3, x))]) for name, x in values.items()}
        check(row)
        return [cell.checked for cell in row.values()]

    ours = {"tenfold": 1.0, "tenfold-eager": 1.0}
    assert checked(ours) == [True, True]
    assert checked(ours | {"jax": 2.0, "numpy": 2.0}) == [False, False, True, True]


def test_a_worker_is_timed_and_one_that_fails_or_hangs_is_reported(tmp_path, monkeypatch):
    (tmp_path / "jax.py").write_text("raise ImportError('this one is broken')")
    (tmp_path / "torch.py").write_text("import time; time.sleep(600)")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=":")
    contestants = [Contestant(name, "cpu") for name in ("tenfold-eager", "jax", "torch-compile")]
    start = time.monotonic()
    [row] = measure(
        ["fusion/softmax_f32"], contestants, Size.SMALL, rounds=1, seconds=8, logs=tmp_path
    ).values()
    assert time.monotonic() - start < 30
    ours, broken, hung = row.values()
    assert (ours.error, ours.checked, ours.bytes) == (None, False, 2 * 7 * 100 * 4)
    assert ours.seconds > 0
    assert (broken.error, hung.error) == ("ImportError: this one is broken", OUT_OF_TIME)
