"""`python -m verify`: how it shares its time and its cells, and what it reports."""

import sys
from collections import Counter
from itertools import repeat

import pytest

import tenfold
from verify import __main__ as command
from verify import standin
from verify.long_run import processes
from verify.long_run.job import Job, Outcome
from verify.long_run.plan import Plan
from verify.long_run.report import Report
from verify.long_run.schedule import Schedule
from verify.long_run.worker import perform
from verify.tests.planted import Planted, assert_shows_the_fault


def test_fillers_go_first_and_in_order_and_searches_share_the_rest_by_weight():
    done = []

    def work(name, *times):
        return (done.append(name) for _ in repeat(None, *times))

    fillers, searches = [work("a", 45), work("b", 45)], {work("x"): 3, work("y"): 1}
    schedule = Schedule(fillers, searches, 0.9, clock=lambda: len(done))
    assert list(schedule.failures(490)) == []
    assert [name for name in done if name in "ab"] == ["a"] * 45 + ["b"] * 45
    assert schedule.filled_after == pytest.approx(100, abs=2)
    assert Counter(done[:50])["a"] == 45
    assert Counter(done)["x"] == pytest.approx(300, abs=2)


def filled(job):
    plan = Plan(job, tenfold, lambda *_: None)
    assert not any(failure for filler in plan.fillers for failure in filler)
    return Outcome(tables=plan.tables())


def test_jobs_fill_every_cell_between_them_and_not_alone():
    report = Report()
    for index in range(2):
        job = Job(0, 0, index=index, count=2, parts=("values", "layouts"), compiles=False)
        report.add(job, filled(job))
        assert bool(report.empty_cells) == (index == 0)
    assert "empty cells: 0\n" in report.summary()
    rows = [line.split() for line in report.in_full().splitlines()]
    assert ["cpu:", "values", "eager", "saved", "graph"] in rows
    assert all(int(n) > 0 for n in next(row for row in rows if row[:2] == ["scan", "bool"])[2:])


def test_a_job_stops_at_its_first_failure_and_gives_its_script(tmp_path, monkeypatch):
    library, scripts = Planted(cos=tenfold.sin), []
    job = Job(0, 600, parts=("values",), compiles=False, stops_at_first=True)
    assert perform(job, library, tmp_path / "script", scripts.append).failures == 1
    assert_shows_the_fault(*scripts, library, monkeypatch)


def test_a_short_run_reports_its_empty_cells_and_fails_if_they_must_be_full(tmp_path, capfd):
    arguments = ["--minutes", "0.002", "--seed", "0", "--no-jax", "--values-only"]
    assert command.main([*arguments, "--jobs", "2", "--tables", str(tmp_path / "tables")]) == 0
    summary = capfd.readouterr().out
    assert "cpu: values" in summary and "failures: 0" in summary and len(summary) < 1000
    assert "saved executable" in (tmp_path / "tables").read_text()
    assert command.main([*arguments, "--require-full"]) == 1


@pytest.mark.parametrize(
    ("ending", "how"),
    [
        ("os.kill(os.getpid(), 9)", "ended with Killed"),
        # It dates its script back, since a short patience could run out before Python has started.
        ("os.utime(path, (0, time.time() - 301)); signal.pause()", "hung for 300 s"),
    ],
)
def test_a_job_that_dies_or_hangs_is_a_failure(ending, how, monkeypatch, capfd):
    leave = "path = sys.argv[1] + '/current.py'; open(path, 'w').write('the script')"
    worker = (sys.executable, "-S", "-c", f"import os, signal, sys, time; {leave}; {ending}")
    monkeypatch.setattr(processes, "WORKER", worker)
    assert command.main(["--stop-at-first"]) == 1
    output = capfd.readouterr().out
    assert f"{how}, in or after\nthe script" in output and "stopped at the first failure" in output


def test_the_minutes_are_shared_among_the_jobs_and_the_stand_in(monkeypatch):
    monkeypatch.setattr(standin, "environment", dict)
    monkeypatch.delenv(standin.CHOICE, raising=False)
    options = command._parser().parse_args(["--minutes", "60", "--jobs", "2", "--stand-in", "0.25"])
    assert [[(x.index, x.place, x.seconds) for x in jobs] for jobs in command._queues(options)] == [
        [(index, "cpu", 1350), (index, "stand-in", 450)] for index in range(2)
    ]
