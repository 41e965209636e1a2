"""Searching for plans, and drawing, saving and exchanging them."""

import json
import re
from pathlib import Path

import numpy as np
import opt_einsum
import pytest

import tenfold as tn

CHAIN = ("ij,jk,kl->il", (10, 100), (100, 5), (5, 50))
VERSION_1 = Path(__file__).with_name("einsum_plan_1.json")


def ring(count, seed=0):
    """An equation and small whole operands, each of which meets its neighbours and one more."""
    label = opt_einsum.get_symbol
    terms = [
        label(i) + label((i + 1) % count) + label(count + i % (count // 2)) for i in range(count)
    ]
    rng = np.random.default_rng(seed)
    return ",".join(terms) + "->" + label(0), [rng.integers(-2, 3, (3, 3, 3)) for _ in terms]


@pytest.mark.parametrize("minimize", ["flops", "memory", "time"])
@pytest.mark.parametrize("count", [12, 24])
def test_a_searched_plan_gives_the_right_values_and_the_costs_that_opt_einsum_counts(
    minimize, count
):
    equation, operands = ring(count)
    plan = tn.einsum_path(equation, *operands, minimize=minimize, trials=4, seed=1)
    _, info = opt_einsum.contract_path(equation, *operands, optimize=plan.path)
    assert (plan.flops, plan.peak_size) == (info.opt_cost, info.largest_intermediate)
    expected = opt_einsum.contract(equation, *operands, optimize="greedy")
    assert expected.any()
    np.testing.assert_array_equal(tn.einsum(equation, *operands, optimize=plan), expected)


def test_the_plans_of_other_libraries_are_followed():
    equation, operands = ring(12)
    path, info = opt_einsum.contract_path(equation, *operands, optimize="greedy")

    class Tree:
        def get_path(self):
            return path

    for given in (path, info, Tree()):
        assert tn.einsum_path(equation, *operands, optimize=given).flops == info.opt_cost


def test_the_other_form_of_the_path_means_the_same_to_opt_einsum():
    equation, operands = ring(24)
    plan = tn.einsum_path(equation, *operands)
    linear = opt_einsum.paths.ssa_to_linear(plan.ssa_path)
    assert [sorted(step) for step in linear] == [sorted(step) for step in plan.path]
    assert tn.einsum_path(*CHAIN).ssa_path == [(0, 1), (3, 2)]
    assert tn.einsum_path("ii", (3, 3)).ssa_path == [(0,)]


def test_progress_goes_on_until_the_callback_says_false():
    equation, operands = ring(24)
    reports = []
    plan = tn.einsum_path(equation, *operands, trials=5, progress=reports.append)
    assert reports[-1].trials == 5 and reports[-1].flops >= plan.flops
    assert re.fullmatch(r"5 trials in [\d.]+ s: .* flops, largest result .*", repr(reports[-1]))
    reports.clear()
    tn.einsum_path(equation, *operands, time_limit=1e6, progress=lambda p: bool(reports.append(p)))
    assert len(reports) == 1
    with pytest.raises(ZeroDivisionError):
        tn.einsum_path(equation, *operands, trials=5, progress=lambda _: 1 / 0)


def test_ctrl_c_ends_a_long_search(run_program):
    printed = run_program("""
        import os, signal, threading
        signal.signal(signal.SIGINT, signal.default_int_handler)
        operands = [x for i in range(90) for x in ((2, 2, 2), [i, (i + 1) % 90, 90 + i % 45])]
        threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            tn.einsum_path(*operands, time_limit=1e6)
        except KeyboardInterrupt:
            print("stopped")
    """)
    assert printed == "stopped\n"


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"minimize": "size"}, tn.ArgumentError, "use 'flops', 'memory' or 'time'"),
        ({"time_limit": -1}, tn.ArgumentError, "time_limit is -1"),
        ({"time_limit": "long"}, tn.DTypeError, "number of seconds"),
        ({"trials": -1}, tn.ArgumentError, "trials is -1"),
        ({"progress": 3}, tn.DTypeError, "einsum_path"),
        ({"optimize": False, "trials": 3}, tn.ArgumentError, "optimize fixes the order"),
    ],
)
def test_bad_options_are_refused(options, error, words):
    with pytest.raises(error, match=words):
        tn.einsum_path(*CHAIN, **options)


def test_a_drawing_has_each_step_and_its_parts():
    dot = tn.einsum_path('i","k,k\\->i\\', *CHAIN[1:]).graphviz
    assert re.findall(r"(\d) -> (\d)", dot) == [("0", "3"), ("1", "3"), ("3", "4"), ("2", "4")]
    assert r'label="i\",\"k->ik\n1e+04 flops, 50 elements"' in dot
    assert r"ik,k\\->i\\\n" in dot


def test_a_saved_plan_is_the_same_again(tmp_path):
    equation, operands = ring(60)
    plan = tn.einsum_path(equation, *operands)
    tn.save_einsum_plan(tmp_path / "plan.json", plan)
    loaded = tn.load_einsum_plan(tmp_path / "plan.json")
    assert (repr(loaded), loaded.path, loaded.flops) == (repr(plan), plan.path, plan.flops)
    assert json.loads((tmp_path / "plan.json").read_bytes())["path"] == [*map(list, plan.path)]


def test_a_file_of_version_1_loads():
    plan = tn.load_einsum_plan(VERSION_1)
    assert [sorted(step) for step in plan.path] == [[0, 1], [0, 1]]
    assert (plan.flops, plan.peak_size) == (2 * (10 * 100 * 5 + 10 * 5 * 50), 10 * 50)
    assert repr(plan) == repr(tn.einsum_path(*CHAIN))


def changed(**fields):
    return json.dumps(json.loads(VERSION_1.read_text()) | fields)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "is damaged"),
        (VERSION_1.read_text()[:-9], "is damaged"),
        ("[" * 100_000, "nests more deeply"),
        ("[1]", "not an einsum plan"),
        (changed(version=2), "has version 2"),
        (changed(path=[[0, 1.5], [0, 1]]), "holds 1.5, which is not a position"),
        (changed(path=[[0, 2**32], [0, 1]]), "not a position"),
        (changed(path=[[0, 1], [0, 2]]), "step 1 .* distinct positions below 2"),
        (changed(path=[0, 1]), "is damaged"),
        (changed(steps=[]), "2 steps and the table 0"),
        (changed(flops=-1), "a cost is -1"),
    ],
    ids=lambda value: value[:20],
)
def test_a_wrong_file_is_refused(tmp_path, text, words):
    (tmp_path / "plan.json").write_text(text)
    with pytest.raises(tn.FileError, match=f"load_einsum_plan: .*plan.json.*{words}"):
        tn.load_einsum_plan(tmp_path / "plan.json")
