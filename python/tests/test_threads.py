"""Scopes of threads, the host's own parallel-for, and forks under other Python threads."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import tenfold as tn


def total():
    x = tn.ones((400, 400))
    return tn.sum(x @ (x + 1)).item()


TOTAL = 2 * 400**3


def test_a_scope_sets_the_count_of_its_own_thread():
    before = tn.num_threads()
    with ThreadPoolExecutor(1) as pool, tn.ThreadScope(before + 1):
        with tn.ThreadScope(1):
            assert tn.num_threads() == 1
        assert tn.num_threads() == before + 1
        assert pool.submit(tn.num_threads).result() == before
    assert tn.num_threads() == before


def test_bad_scopes_are_refused():
    with pytest.raises(tn.ArgumentError, match="ThreadScope: the count is 0"):
        tn.ThreadScope(0)
    with pytest.raises(tn.DTypeError, match="ThreadScope"):
        tn.ThreadScope(2, "pool")
    with pytest.raises(tn.ArgumentError, match="did not enter"):
        tn.ThreadScope(2).__exit__(None, None, None)


def test_work_runs_on_the_hosts_pool():
    counts = set()
    with ThreadPoolExecutor(2) as pool:

        def parallel_for(count, task):
            counts.add(count)
            list(pool.map(task, range(count)))

        with tn.ThreadScope(3, parallel_for):
            assert total() == TOTAL
    assert max(counts) == 3


def test_a_parallel_for_that_fails_or_keeps_its_task_does_no_harm():
    tasks, threads = [], []

    def forgets_to_wait(count, task):
        tasks.append(task)
        threads.append(threading.Thread(target=task, args=[0]))
        threads[-1].start()

    def fails(count, task):
        forgets_to_wait(count, task)
        raise LookupError("no pool")

    with tn.ThreadScope(2, fails), pytest.raises(LookupError, match="no pool"):
        total()
    with tn.ThreadScope(2, forgets_to_wait):
        assert total() == TOTAL
    for task, thread in zip(tasks, threads, strict=True):
        task(1)
        thread.join()
    assert total() == TOTAL


def test_with_a_parallel_for_the_library_starts_no_thread(run_program):
    program = """
        import os
        calls = []
        tn.set_num_threads(4)
        tn.set_parallel_for(lambda count, task: calls.extend(map(task, range(count))))
        x = tn.ones((400, 400))
        assert tn.jit(lambda x: tn.sum((x + 1) @ x))(x).item() == 2 * 400**3
        names = [open(f"/proc/self/task/{n}/comm").read() for n in os.listdir("/proc/self/task")]
        print(len(calls) >= 4, "tenfold\\n" in names)
    """
    assert run_program(program) == "True False\n"


def test_children_work_while_other_threads_trace_compile_and_log(run_program):
    program = """
        import itertools, os, signal, threading, warnings
        warnings.simplefilter("ignore", DeprecationWarning)
        tn.set_cache_dir(None)
        tn.set_log_topics("all")
        tn.set_log_callback(lambda topic, message: None)
        f = tn.jit(tn.grad(lambda x: tn.sum(x * x)))
        leaf = tn.ones(50_000).requires_grad_()
        def work(n):
            tn.sum(leaf * 2).backward()
            x = tn.ones((150, 150))
            return tn.sum(f(tn.ones(n))).item() == 2 * n and tn.sum(x @ x).item() == 150**3
        sizes = itertools.count(2)
        latest = 2
        def forever():
            global latest
            while work(latest := next(sizes)):
                pass
            os._exit(3)
        for _ in range(2):
            threading.Thread(target=forever, daemon=True).start()
        for _ in range(4):
            if (child := os.fork()) == 0:
                signal.alarm(200)
                os._exit(0 if work(latest) else 1)
            print(os.waitpid(child, 0)[1], flush=True)
    """
    assert run_program(program) == "0\n" * 4


def test_a_child_can_use_a_module_that_another_thread_was_importing(run_program):
    program = """
        import os, signal, sys, threading, warnings
        warnings.simplefilter("ignore", DeprecationWarning)
        importing = threading.Event()
        class Watcher:
            def find_spec(self, name, *_):
                importing.set()
        sys.meta_path.insert(0, Watcher())
        threading.Thread(target=lambda: tn.asarray([[1.0]]).__array__()).start()
        assert importing.wait(100)
        if (child := os.fork()) == 0:
            signal.alarm(100)
            os._exit(0 if tn.ones(2).__array__().sum() == 2 else 1)
        print(os.waitpid(child, 0)[1])
    """
    assert run_program(program) == "0\n"


def test_a_child_refuses_a_tensor_that_was_in_the_middle_of_an_update(run_program):
    program = """
        import os, threading, warnings
        warnings.simplefilter("ignore", DeprecationWarning)
        x = tn.zeros(100_000)
        inside, forked = threading.Event(), threading.Event()
        def pause(count, task):
            inside.set()
            forked.wait()
        def update():
            with tn.ThreadScope(2, pause):
                x.__iadd__(1)
        threading.Thread(target=update).start()
        inside.wait()
        if os.fork() == 0:
            try:
                tn.sum(x)
            except tn.ArgumentError as error:
                print("forked" in str(error), flush=True)
            os._exit(0)
        os.wait()
        forked.set()
        print(tn.sum(x).item())
    """
    assert run_program(program) == "True\n100000.0\n"


@pytest.mark.parametrize(
    ("m", "n", "k"), [(1500, 1400, 1100), (3100, 2900, 250), (2900, 3100, 250)]
)
def test_a_product_that_is_cut_into_several_calls_is_exact(m, n, k):
    draw = np.random.default_rng(0).integers
    a, b = (draw(-3, 4, s) + 1j * draw(-3, 4, s) for s in [(m, k), (k, n)])
    probe = draw(1, 100, n)
    with tn.ThreadScope(1):
        product = tn.asarray(a, dtype=tn.complex64) @ tn.asarray(b, dtype=tn.complex64)
    assert np.array_equal(np.asarray(product) @ probe, a @ (b @ probe))


@pytest.mark.parametrize("shares", [False, True], ids=["its own", "the same file"])
def test_the_hosts_blas_keeps_its_threads(run_program, shares):
    """A build tree links to the OpenBLAS of that package, which a host may have loaded too."""
    program = f"""
        import ctypes, numpy{", scipy_openblas32" if shares else ""}
        mapped = open("/proc/self/maps").read().split()
        paths = {{path for path in mapped if "libscipy_openblas" in path}}
        def call(path, name, *arguments):
            suffix = "64_" if "openblas64_" in path else ""
            return ctypes.CDLL(path)[f"scipy_openblas_{{name}}{{suffix}}"](*arguments)
        for path in paths:
            call(path, "set_num_threads", 3)
        tn.set_num_threads(2)
        x = tn.ones((400, 400))
        assert tn.sum(x @ x).item() == 400**3
        print([call(path, "get_num_threads") for path in paths])
    """
    assert run_program(program) == ("[3, 3]\n" if shares else "[3]\n")
