"""The controls of the caches in memory, the log, and the disk cache as new processes see it."""

import os
import subprocess
import sys
import weakref

import numpy as np
import pytest

import tenfold as tn


def make_traces():
    f = tn.jit(lambda x: x.T)
    return lambda n: f(tn.ones((n, 2))).shape == (2, n)


def make_derivatives():
    f = tn.jit(lambda a, b: a @ b)
    return lambda n: tn.grad(f)(tn.ones(n), tn.ones(n)).tolist() == [1] * n


def make_einsum_plans():
    return lambda n: tn.einsum("ij,jk,ki", *[tn.ones((n, n))] * 3).item() == n**3


def make_kernels():
    return lambda n: tn.jit(lambda x: x * x + 1)(tn.ones(n)).tolist() == [2] * n


def make_specialisations():
    f = tn.jit(lambda a: a @ a, dynamic=True)
    return lambda n: f(tn.ones(n)).item() == n


def make_buffers():
    return lambda n: tn.sum(tn.arange(n * 100_000) > 0).item() == n * 100_000 - 1


# Each makes work that puts something else into its cache for each n, and checks its own result.
USERS = {
    "traces": make_traces,
    "derivatives": make_derivatives,
    "einsum_plans": make_einsum_plans,
    "kernels": make_kernels,
    "specialisations": make_specialisations,
    "buffers": make_buffers,
}


@pytest.fixture(params=USERS)
def cache(request):
    limit = tn.cache_statistics(request.param).limit_bytes
    tn.clear_cache(request.param)
    yield request.param
    tn.set_cache_limit(request.param, limit)


def test_every_cache_is_tested_here_or_needs_a_gpu_or_cpp():
    assert set(tn.all_caches()) == {*USERS, "extension_plans", "kernel_sources", "gpu_buffers"}


def test_a_cache_counts_its_entries_hits_and_misses_and_can_be_cleared(cache):
    work, empty = USERS[cache](), tn.cache_statistics(cache)
    assert (empty.entries, empty.bytes) == (0, 0)
    assert all(map(work, [2, 3, 4]))
    filled = tn.cache_statistics(cache)
    assert filled.entries >= 2
    assert filled.bytes > 0
    assert filled.misses > empty.misses
    assert all(map(work, [2, 3, 4]))
    again = tn.cache_statistics(cache)
    assert again.hits > filled.hits
    assert (again.misses, again.entries) == (filled.misses, filled.entries)
    tn.clear_cache(cache)
    assert tn.cache_statistics(cache).bytes == 0
    assert all(map(work, [2, 3, 4]))
    assert tn.cache_statistics(cache).misses > again.misses


def test_a_cache_keeps_to_its_limit_and_results_do_not_change(cache):
    work = USERS[cache]()
    assert all(map(work, [2, 3, 4]))
    filled = tn.cache_statistics(cache)
    for limit in filled.bytes * 2 // 3, 0:
        tn.set_cache_limit(cache, limit)
        for n in 2, 3, 4:
            statistics = tn.cache_statistics(cache)
            assert statistics.bytes <= statistics.limit_bytes == limit
            assert work(n)
    assert tn.cache_statistics(cache).evictions > filled.evictions


def test_everything_works_with_no_cache_at_all(run_program):
    program = """
        f = tn.jit(lambda x: tn.einsum("i,i,i", x, x, x), dynamic=True)
        for _ in range(2):
            f(tn.ones(2))
            print(tn.cache_statistics().bytes > 0, tn.vmap(tn.grad(f))(tn.ones((2, 3))).tolist())
            tn.set_cache_limits(0)
    """
    assert run_program(program) == "".join(f"{b} {[[3.0] * 3] * 2}\n" for b in (True, False))


def test_a_trace_counts_its_own_constants_and_clearing_frees_that():
    f = tn.jit(lambda x: x @ tn.asarray(np.arange(100_000.0)))
    f(tn.ones(100_000))
    assert f.cache_statistics().bytes >= 800_000
    assert tn.cache_statistics().bytes == sum(tn.cache_statistics(c).bytes for c in tn.all_caches())
    tn.clear_caches()
    assert f.cache_statistics().entries == tn.cache_statistics().bytes == 0


def test_clearing_frees_a_static_argument():
    class Key:
        pass

    key = Key()
    f, alive = tn.jit(lambda x, _: x, static_argnums=1), weakref.ref(key)
    f(1.0, key)
    del key
    tn.clear_caches()
    assert alive() is None


def test_bad_names_and_limits_are_refused():
    with pytest.raises(tn.ArgumentError, match=r"no cache 'plans'; there are traces, "):
        tn.clear_cache("plans")
    with pytest.raises(TypeError):
        tn.set_cache_limit("traces", -1)
    with pytest.raises(tn.ArgumentError, match="no topic 'compiles'"):
        tn.set_log_topics("compiles")
    with pytest.raises(tn.DTypeError, match="set_log_callback"):
        tn.set_log_callback(3)


FIRST_CALL = """
import tenfold as tn
f = tn.jit(tn.grad(lambda x: tn.sum(x * x * x)), dynamic={dynamic})
assert f(tn.full({size}, 2.0)).tolist() == [12] * {size}
counts = tn.disk_cache_statistics()
print(counts.hits, counts.misses, counts.entries, "alide" in open("/proc/self/maps").read())
"""


def new_process(source, **settings):
    done = subprocess.run(
        [sys.executable, "-c", source],
        env={k: str(v) for k, v in (os.environ | settings).items() if v is not None},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip(), done.stderr


@pytest.mark.parametrize("dynamic", [False, True])
def test_a_warm_process_needs_neither_halide_nor_a_linker(tmp_path, dynamic):
    program = FIRST_CALL.format(dynamic=dynamic, size=5)
    assert new_process(program, TENFOLD_CACHE_DIR=tmp_path) == ("0 1 1 True", "")
    assert new_process(program, TENFOLD_CACHE_DIR=tmp_path, PATH="") == ("1 0 1 False", "")


def test_code_for_another_instruction_set_is_not_taken(tmp_path):
    with open("/proc/cpuinfo") as processor:
        if " avx2" not in processor.read():
            pytest.skip("this processor has only one instruction set")
    program = FIRST_CALL.format(dynamic=False, size=64)
    assert new_process(program, TENFOLD_CACHE_DIR=tmp_path, TENFOLD_CPU="avx2")[0] == "0 1 1 True"
    counts, _ = new_process(program, TENFOLD_CACHE_DIR=tmp_path, TENFOLD_CPU="baseline")
    assert counts == "0 1 2 True"


def test_the_environment_chooses_the_folder(tmp_path):
    def folder(**settings):
        unset = {"TENFOLD_CACHE_DIR": None, "XDG_CACHE_HOME": None, "HOME": tmp_path}
        return new_process("import tenfold; print(tenfold.cache_dir())", **unset | settings)[0]

    assert folder(TENFOLD_CACHE_DIR="off") == "None"
    assert folder(XDG_CACHE_HOME=tmp_path / "xdg") == str(tmp_path / "xdg/tenfold")
    assert folder(XDG_CACHE_HOME="relative") == str(tmp_path / ".cache/tenfold")
    assert list(tmp_path.iterdir()) == []


def test_the_log_goes_to_the_standard_error_and_a_wrong_topic_stops_nothing(tmp_path):
    program = FIRST_CALL.format(dynamic=False, size=5)
    _, log = new_process(program, TENFOLD_CACHE_DIR=tmp_path, TENFOLD_LOG="compile,disc")
    complaint, compiled = log.splitlines()
    assert "no topic 'disc'" in complaint
    assert compiled.startswith("tenfold compile: a kernel for the CPU (")


def test_the_disk_cache_can_be_moved_limited_and_cleared(run_program, tmp_path):
    program = f"""
        import sys
        topics = []
        def log(topic, message):
            topics.append(topic)
            raise LookupError
        sys.unraisablehook = lambda _: None
        tn.set_log_topics("disk_cache")
        tn.set_log_callback(log)
        tn.set_cache_dir({str(tmp_path)!r})
        for n in 2, 3:
            assert tn.jit(lambda x: x * x + 1)(tn.ones(n)).tolist() == [2] * n
        full = tn.disk_cache_statistics()
        tn.set_disk_cache_limit(full.bytes - 1)
        limited = tn.disk_cache_statistics()
        tn.clear_disk_cache()
        print(full.entries, limited.entries, tn.disk_cache_statistics().entries, set(topics))
    """
    assert run_program(program) == "2 1 0 {'disk_cache'}\n"
