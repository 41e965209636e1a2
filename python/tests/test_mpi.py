"""Several ranks, as whole programs. Most cases are in on_ranks."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import tenfold as tn
from verify import ranks
from verify.standin import build_folder

CASES = sorted(map(str, Path(__file__).with_name("on_ranks").glob("*_cases.py")))


def check_cases(count, which):
    done = ranks.run(
        count, sys.executable, "-m", "pytest", "-p", "no:cacheprovider", "-k", which, *CASES
    )
    assert done.returncode == 0 and done.stdout.count(" passed") == count, done.stdout + done.stderr


@pytest.mark.usefixtures("run_ranks")
@pytest.mark.parametrize(
    ("count", "which"), [(2, "not memory"), (3, "not compiled and not memory")]
)
def test_cases_pass_on_every_rank(count, which):
    check_cases(count, which)


@pytest.mark.usefixtures("run_ranks", "measures_memory")
def test_each_rank_keeps_to_the_limit_on_memory():
    check_cases(2, "memory")


def test_one_rank_does_all_the_work(run_ranks):
    program = """
        world = tn.mpi.Communicator()
        slope = tn.grad(lambda x: world.einsum("i,i", x, x, sliced="i"))(tn.asarray([1.0, 2.0]))
        print(world, world.all_reduce(slope).tolist(), tn.mpi.is_available())
    """
    assert run_ranks(program, 1) == ["<tenfold.mpi.Communicator: rank 0 of 1> [2.0, 4.0] True"]


def test_communicators_of_mpi4py_are_used_and_left_alone(run_ranks):
    program = """
        import pytest
        from mpi4py import MPI

        rank = MPI.COMM_WORLD.rank
        theirs = MPI.COMM_WORLD.Split(rank % 2, -rank)
        ours = tn.mpi.Communicator(theirs)
        assert (ours.rank, ours.size) == (theirs.rank, theirs.size)
        pending = theirs.irecv()
        total = ours.all_reduce(rank + 1).item()
        if ours.size == 2:
            ours.send(rank, 1) if ours.rank == 0 else ours.receive(0)
        theirs.send("untouched", theirs.rank)
        assert pending.wait() == "untouched"

        bridge = theirs.Create_intercomm(0, MPI.COMM_WORLD, 2 if rank == 1 else 1)
        for bad, error in [(bridge, ValueError), (MPI.COMM_NULL, ValueError), (MPI.INT, TypeError)]:
            with pytest.raises(error, match="Communicator: "):
                tn.mpi.Communicator(bad)
        theirs.Free()
        assert ours.all_reduce(1) == ours.size

        MPI.Finalize()
        for call in tn.mpi.Communicator, lambda: ours.all_reduce(1):
            with pytest.raises(tn.DeviceError, match="finalised"):
                call()
        print(f"{rank}: {total}\\n", end="")
    """
    assert run_ranks(program, 3) == ["0: 4", "1: 2", "2: 4"]


@pytest.mark.parametrize("start", ["", "from mpi4py import MPI"])
@pytest.mark.parametrize("end", ["raise SystemExit", "raise KeyError"])
def test_a_rank_that_exits_does_not_leave_the_others_waiting(run_ranks, start, end):
    program = f"""
        {start}
        first, second = tn.mpi.Communicator(), tn.mpi.Communicator()
        if first.rank == 1:
            {end}
        for call in lambda: second.receive(1), lambda: first.all_reduce(1):
            try:
                call()
            except tn.DeviceError as error:
                print(error, flush=True)
    """
    told = "Communicator: rank 1 has exited, or has let go of this communicator"
    assert run_ranks(program, fails=end == "raise KeyError") == [told, told]


def test_a_rank_that_exits_with_an_error_ends_ranks_that_never_ask(run_ranks):
    program = """
        import time

        world = tn.mpi.Communicator()
        assert world.rank == 0
        time.sleep(500)
        print("slept")
    """
    assert run_ranks(program, fails=True) == []


def test_other_threads_are_refused_if_mpi_serves_only_the_main_one(run_ranks):
    program = """
        from concurrent.futures import ThreadPoolExecutor
        import mpi4py

        mpi4py.rc.thread_level = "funneled"
        from mpi4py import MPI

        world = tn.mpi.Communicator(MPI.COMM_WORLD)
        print(repr(ThreadPoolExecutor().submit(world.all_reduce, 1).exception()))
        assert world.all_reduce(1) == 1
    """
    [error] = run_ranks(program, 1)
    assert error.startswith("UnsupportedError") and "only its main thread" in error


def test_mpi_is_not_loaded_before_it_is_used(run_program):
    assert "libmpi" not in run_program("print(open('/proc/self/maps').read())")


def test_without_the_component_all_else_works(tmp_path):
    shutil.copy(build_folder() / "lib" / "libtenfold_einsum.so", tmp_path)
    program = f"""
import pytest, tenfold as tn
assert not tn.mpi.is_available()
with pytest.raises(tn.UnsupportedError, match="TENFOLD_WITH_MPI=ON"):
    tn.mpi.Communicator()
run = tn.EinsumRun({str(tmp_path / "run")!r}, "i->", tn.ones(3))
assert run.advance() and run.value() == 3
"""
    # The component is sought beside this library.
    preloaded = f"{os.environ.get('LD_PRELOAD', '')} {tmp_path / 'libtenfold_einsum.so'}"
    alone = os.environ | {"LD_PRELOAD": preloaded}
    alone["LD_LIBRARY_PATH"] = str(build_folder() / "lib")
    subprocess.run([sys.executable, "-c", program], env=alone, check=True)


def test_only_a_communicator_is_taken():
    with pytest.raises(tn.DTypeError, match="a communicator of mpi4py"):
        tn.mpi.Communicator(0)
