"""Ctrl-C ends long work. Work that went on would outlast the test, so none needs a stopwatch."""

import pytest

PROLOGUE = """
import signal, numpy as np
from concurrent.futures import ThreadPoolExecutor

# A job in the background starts with this signal ignored.
signal.signal(signal.SIGINT, signal.default_int_handler)

def interrupt(work):
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_REAL, 0.05)
    try:
        work()
    except KeyboardInterrupt:
        x = tn.ones((300, 300))
        assert tn.sum(x @ x).item() == 300**3
    else:
        raise AssertionError("it ran to its end")

def huge(*shape, dtype=tn.float64):
    return tn.broadcast_to(tn.ones((), dtype=dtype), shape)

def sliding(rows, columns, dtype=np.float64):
    line = np.ones(rows + columns, dtype)
    view = np.lib.stride_tricks.as_strided(line, (rows, columns), line.strides * 2)
    return tn.asarray(view, copy=False)
"""


@pytest.mark.parametrize("threads", [1, 3])
def test_huge_eager_ops_are_interrupted(run_program, threads):
    program = f"""
tn.set_num_threads({threads})
interrupt(lambda: tn.sum(huge(2**50)))
interrupt(lambda: tn.max(sliding(2**23, 2**23), axis=0))
interrupt(lambda: tn.argmax(huge(2**50)))
interrupt(lambda: tn.argmin(huge(2**45, 8), axis=0))
"""
    assert run_program(PROLOGUE + program) == ""


def test_work_on_the_hosts_threads_is_interrupted(run_program):
    program = """
with ThreadPoolExecutor(2) as pool:
    with tn.ThreadScope(2, lambda count, task: list(pool.map(task, range(count)))):
        interrupt(lambda: tn.sum(huge(2**50)))
"""
    assert run_program(PROLOGUE + program) == ""


def test_a_generated_kernel_is_interrupted(run_program):
    program = """
f = tn.jit(lambda go, x: tn.cond(go, lambda: tn.sum(tn.tanh(x[:, None] * x), axis=1), lambda: x))
x = tn.ones(2**22)
f(False, x)
interrupt(lambda: f(True, x))
print(f(False, x)[7].item())
"""
    assert run_program(PROLOGUE + program) == "1.0\n"


def test_handlers_run_in_the_middle_of_a_product(run_program):
    """After the call a handler would run once, however many signals had come."""
    program = """
tn.set_num_threads(1)
runs = []
def handler(*_):
    runs.append(tn.sum(tn.ones(100_000)).item())
    if len(runs) == 3:
        signal.setitimer(signal.ITIMER_REAL, 0)
        raise KeyboardInterrupt
    signal.setitimer(signal.ITIMER_REAL, 0.02)
signal.signal(signal.SIGALRM, handler)
for dtype in tn.float64, tn.int64:
    x = tn.ones((5000, 5000), dtype=dtype)
    runs.clear()
    signal.setitimer(signal.ITIMER_REAL, 0.02)
    try:
        x @ x
    except KeyboardInterrupt:
        print(runs)
"""
    assert run_program(PROLOGUE + program) == f"{[100000.0] * 3}\n" * 2


def test_an_update_in_place_is_never_left_half_done(run_program):
    program = """
x = tn.zeros(2**22)
def update():
    global x
    while True:
        x += 1
for _ in range(5):
    interrupt(update)
    assert tn.min(x) == tn.max(x)
"""
    assert run_program(PROLOGUE + program) == ""


def test_a_long_compile_stops_between_kernels_and_keeps_those_it_made(run_program):
    program = """
tn.set_cache_dir(None)
def kernels(xs):
    return [tn.tanh(x) * x for x in xs]
xs = [tn.zeros(n) for n in range(2, 3000)]
tn.set_log_topics("compile")
tn.set_log_callback(lambda *_: signal.raise_signal(signal.SIGINT))
try:
    tn.jit(kernels)(xs)
except KeyboardInterrupt:
    tn.set_log_topics("")
    print(0 < tn.cache_statistics("kernels").entries < 1000, tn.jit(kernels)(xs[:1])[0].tolist())
"""
    assert run_program(PROLOGUE + program) == "True [0.0, 0.0]\n"
