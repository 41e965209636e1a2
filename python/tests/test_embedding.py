"""The module inside a Python process: threads, forks, settings, types and the end."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from mypy import api as mypy

import tenfold as tn


def update(x):
    x += 1


@pytest.mark.parametrize(
    "compute", [tn.exp, tn.sum, lambda x: x * x, lambda x: x @ x, update, tn.jit(tn.sum)]
)
def test_other_threads_run_during_a_computation(compute):
    """With no switches between threads but those asked for, only `compute` can let one in."""
    x, go, ran = tn.ones((300, 300)), threading.Event(), []
    compute(x)  # A first call may let threads in while it compiles.
    thread = threading.Thread(target=lambda: go.wait() and ran.append(True))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        thread.start()
        go.set()
        assert any(compute(x) is NotImplemented or ran for _ in range(100_000))
    finally:
        sys.setswitchinterval(interval)
        thread.join()


@pytest.mark.parametrize("wrap", ["", "tn.jit"])
@pytest.mark.parametrize(
    "loop",
    [
        "tn.while_loop(lambda y: y > 0, lambda y: y + 1, x)",
        "tn.fori_loop(0, 2**60, lambda _, y: y + 1, x)",
        "tn.fori_loop(0, 2**60, lambda _, y: tn.fori_loop(0, 3, lambda _, z: z + y, y), x)",
    ],
)
def test_a_signal_ends_an_endless_loop(run_program, wrap, loop):
    program = f"""
        import signal

        f = {wrap}(lambda x: tn.cond(x > 0, lambda x: {loop}, lambda x: x, x))
        f(-1.0)
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        signal.setitimer(signal.ITIMER_REAL, 0.2)
        try:
            f(1.0)
        except KeyboardInterrupt:
            print(f(-2.0).item())
    """
    assert run_program(program) == "-2.0\n"


def test_updates_from_several_threads_all_count_and_readers_see_whole_values():
    x = tn.zeros(100_000)

    def work(_):
        for _ in range(20):
            update(x)
            snapshot = tn.asarray(x)
            assert tn.min(snapshot) == tn.max(snapshot)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    assert tn.all(x == 80)


def test_threads_may_make_their_first_calls_while_the_cache_is_cleared():
    f = tn.jit(lambda x: {"sum": tn.sum(x * x)})

    def work(n):
        f.clear_cache()
        return f(tn.full(n % 3 + 1, 2.0))["sum"].item()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(24))) == [4, 8, 12] * 8


def test_a_forked_child_can_compute(run_program):
    program = """
        import os, warnings
        warnings.simplefilter("ignore", DeprecationWarning)
        tn.set_num_threads(2)
        def work():
            x = tn.ones((400, 400))
            return tn.sum(x @ x).item() == tn.jit(lambda x: tn.sum(x * 400))(x).item() == 400**3
        assert work()
        if os.fork() == 0:
            os._exit(0 if work() else 1)
        print(os.wait()[1])
    """
    assert run_program(program) == "0\n"


def test_the_end_is_silent_with_objects_alive_and_daemon_threads_at_work(run_program):
    program = """
        import collections, ctypes, threading, numpy as np
        Result = collections.namedtuple("Result", "value")
        borrowed = tn.asarray(np.ones(100_000), copy=False)
        exported = np.asarray(borrowed)
        f = tn.jit(lambda x: Result(x + borrowed))
        f(1.0)
        ctypes.pythonapi.Py_IncRef(ctypes.py_object([f, borrowed]))
        started = threading.Barrier(3)
        def forever(step):
            started.wait()
            while True:
                step()
        tracing = tn.jit(lambda: forever(lambda: None))
        threading.Thread(target=forever, args=[lambda: f(tn.sum(borrowed))], daemon=True).start()
        threading.Thread(target=tracing, daemon=True).start()
        started.wait()
    """
    assert run_program(program) == ""


def test_the_buffer_cache_can_be_watched_limited_and_cleared():
    statistics = tn.buffer_cache_statistics
    x = tn.ones((300, 300))
    tn.jit(lambda x: tn.exp(-tn.einsum("ij,jk,kl", x, x, x)))(x)
    assert statistics().entries > 0
    tn.clear_buffer_cache()
    assert (statistics().entries, statistics().bytes) == (0, 0)
    limit = statistics().limit_bytes
    tn.set_buffer_cache_limit(12345)
    assert statistics().limit_bytes == 12345
    tn.set_buffer_cache_limit(limit)


def test_the_stub_types_a_users_program(tmp_path, monkeypatch):
    program = tmp_path / "program.py"
    program.write_text(
        "import numpy as np\n"
        "import tenfold as tn\n"
        "@tn.jit\n"
        "def f(x: tn.Tensor) -> tn.Tensor:\n"
        "    return tn.sum(2 * x[0] + np.ones(2), axis=(0,), dtype=tn.bool, keepdims=True)\n"
        "shape: tuple[int, ...] = f(tn.asarray([[1j]])).shape\n"
        "tn.sum(f(1.0), keepdims='yes')\n"
        "value, gradient = tn.jit(tn.value_and_grad(f, (0,)))(1.0)\n"
        "rows: tn.Tensor = tn.vmap(tn.checkpoint(static_argnums=1)(f), (0, None))(1.0)\n"
        "total, _ = tn.scan(lambda c, x: (c + x, None), 0.0, rows)\n"
        "with tn.no_grad():\n"
        "    rows.requires_grad_().grad = None\n"
        "custom = tn.custom_jvp(f)\n"
        "@custom.defjvp\n"
        "def rule(p: tuple[tn.Tensor], t: tuple[tn.Tensor]) -> tuple[tn.Tensor, tn.Tensor]:\n"
        "    return custom(*p), t[0]\n"
    )
    monkeypatch.setenv("MYPYPATH", str(Path(tn.__file__).parents[1]))
    monkeypatch.chdir(tmp_path)
    report, _, _ = mypy.run(["--strict", "--no-error-summary", program.name])
    [line] = report.splitlines()
    assert line.startswith('program.py:7: error: Argument "keepdims"')
