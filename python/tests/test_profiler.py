"""The profiler's counts, which are worked out by hand here, and its two reports."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import tenfold as tn


def profile(function, *arguments, **options):
    """The calls, bytes and flops of each row, on a second run."""
    function(*arguments)
    with tn.Profiler(**options) as profiler:
        function(*arguments)
    return {row.name: (row.calls, row.bytes, row.flops) for row in profiler.rows()}


def test_eager_ops_count_their_calls_bytes_and_flops():
    def f(a, b, row):
        return tn.sum(tn.tanh(tn.tanh(a @ b) + row).T, axis=0)

    assert profile(f, tn.ones((10, 20)), tn.ones((20, 30)), tn.ones(30)) == {
        "dot_general": (1, 8 * (200 + 600 + 300), 2 * 10 * 20 * 30),
        "tanh": (2, 2 * 8 * 600, 600),
        "add": (1, 8 * (300 + 30 + 300), 300),
        "sum": (1, 8 * (300 + 10), 300),
    }


def test_complex_arithmetic_counts_its_real_operations():
    z = tn.ones((5, 5), dtype=tn.complex64)
    assert profile(lambda: z * z @ z) == {
        "multiply": (1, 8 * 75, 6 * 25),
        "dot_general": (1, 8 * 75, 8 * 125),
    }


@pytest.mark.parametrize("scales", [{}, {"alpha": 2, "beta": 1}, {"alpha": 0, "beta": 1}])
def test_a_product_into_an_output_counts_once(scales):
    a, c = tn.ones((64, 64)), tn.zeros((64, 64))
    rows = profile(lambda: tn.compute_into(c, lambda: a @ a, **scales))
    assert rows["dot_general"] == (1, 3 * 8 * 64**2, 2 * 64**3)


def layer(a, b):
    return tn.sum(tn.tanh(a @ b), axis=1)


@pytest.mark.parametrize("dynamic", [False, True])
def test_compiled_steps_at_the_sizes_of_the_call(dynamic):
    f = tn.jit(layer, dynamic=dynamic)
    if dynamic:
        f(tn.ones((70, 80)), tn.ones((80, 90)))
    assert profile(f, tn.ones((100, 200)), tn.ones((200, 300))) == {
        "dot_general_0": (1, 8 * (20_000 + 60_000 + 30_000), 2 * 100 * 200 * 300),
        "fusion_1 tanh+sum": (1, 8 * (30_000 + 100), 2 * 30_000),
    }


def test_a_run_on_the_callers_buffers_and_a_loaded_executable(tmp_path):
    executable = tn.compile(lambda x: tn.sum(tn.tanh(x)), tn.Spec(tn.float32, (1000,)))
    expected = {"fusion_0 tanh+sum": (1, 4 * 1001, 2000)}
    x, y = np.ones(1000, np.float32), np.empty((), np.float32)
    assert profile(executable.run, [x], [y], tn.Workspace(executable)) == expected
    tn.save_executable(tmp_path / "file", executable)
    assert profile(tn.load_executable(tmp_path / "file"), tn.asarray(x)) == expected


def test_the_steps_of_a_loop_are_named_for_it_and_take_their_time_from_it():
    f = tn.jit(lambda x: tn.fori_loop(0, 7, lambda _, y: y @ x, x))
    x = tn.eye(100)
    f(x)
    with tn.Profiler() as profiler:
        f(x)
    [product] = [row for row in profiler.rows() if "dot_general" in row.name]
    [loop] = [row for row in profiler.rows() if product.name.startswith(row.name + ".body.")]
    assert (loop.calls, product.calls, product.flops) == (1, 7, 7 * 2 * 100**3)
    events = json.loads(profiler.chrome_trace())["traceEvents"]
    [outer] = [event for event in events if event["name"] == loop.name]
    inner = [event for event in events if event["name"] == product.name]
    assert all(outer["ts"] <= e["ts"] <= outer["ts"] + outer["dur"] - e["dur"] for e in inner)
    assert sum(event["dur"] for event in inner) == pytest.approx(1e6 * product.seconds)
    assert 0 < loop.seconds + product.seconds <= 1e-6 * outer["dur"]


def test_compiling_has_a_row(run_program):
    program = """
        tn.set_cache_dir(None)
        x = tn.ones(3)
        with tn.Profiler() as profiler:
            tn.jit(tn.tanh)(x)
        print(sorted((row.kind, row.name, row.calls) for row in profiler.rows()))
    """
    assert run_program(program) == "[('compiled', 'fusion_0 tanh', 1), ('compiler', 'halide', 1)]\n"


def test_it_records_only_while_it_is_on_and_one_at_a_time():
    x = tn.ones(3)
    profiler = tn.Profiler()
    tn.exp(x)
    with pytest.raises(tn.ArgumentError, match="another is recording"):
        tn.Profiler()
    assert [row.name for row in profiler.rows()] == ["exp"]
    profiler.stop()
    tn.sin(x)
    with tn.Profiler() as second:
        tn.cos(x)
        profiler.stop()
        tn.cos(x)
    assert [(row.name, row.calls) for row in profiler.rows() + second.rows()] == [
        ("exp", 1),
        ("cos", 2),
    ]


def test_every_thread_is_recorded_under_its_own_number():
    x, together = tn.ones(3), threading.Barrier(3)

    def work(_):
        together.wait()
        for _ in range(100):
            tn.exp(x)
        return threading.get_native_id()

    with tn.Profiler() as profiler, ThreadPoolExecutor(3) as pool:
        threads = list(pool.map(work, range(3)))
    events = json.loads(profiler.chrome_trace())["traceEvents"]
    assert sorted(event["tid"] for event in events) == sorted(threads * 100)


def test_the_trace_is_bounded_and_the_table_counts_all():
    x = tn.ones(3)
    with tn.Profiler(max_events=4) as profiler:
        for _ in range(10):
            tn.exp(x)
    trace = json.loads(profiler.chrome_trace())
    assert len(trace["traceEvents"]) == 4
    assert trace["otherData"]["dropped_events"] == profiler.dropped_events() == 6
    heading, line = (dict(enumerate(line.split())) for line in str(profiler).splitlines())
    cells = {heading[i]: cell for i, cell in line.items()}
    assert [cells[c] for c in ("share", "calls", "bytes", "flops", "name")] == [
        *("100.0%", "10", "480", "30", "exp")
    ]


def test_by_shape_gives_each_shape_its_own_row():
    x, y = tn.ones(2), tn.ones((3, 4), dtype=tn.float32)
    rows = profile(lambda: (tn.exp(x), tn.exp(y), tn.exp(x)), by_shape=True)
    assert rows == {"exp float64[2]": (2, 64, 4), "exp float32[3, 4]": (1, 96, 12)}


def test_an_op_that_throws_leaves_it_usable_and_has_its_event(tmp_path):
    def fails(_):
        raise LookupError

    op, x = tn.Extension("test.fails", shape=lambda x: x, cpu=fails), tn.ones(3)
    with tn.Profiler() as profiler:
        with pytest.raises(LookupError):
            op(x)
        tn.exp(x)
    profiler.save_chrome_trace(tmp_path / "trace.json")
    events = json.loads((tmp_path / "trace.json").read_bytes())["traceEvents"]
    assert [(e["name"], e["ph"]) for e in events[-2:]] == [("test.fails", "X"), ("exp", "X")]
    with pytest.raises(tn.FileError):
        profiler.save_chrome_trace(tmp_path / "missing" / "trace.json")
