"""What lies within each limit of the manual works, and what lies past it is refused cheaply."""

import os
import subprocess
import sys

import numpy as np
import pytest

import tenfold as tn

PRELUDE = """
import resource, struct, sys, tempfile
import tenfold as tn

def nest(wrap, depth):
    f = lambda x: x * 2
    for _ in range(depth):
        f = wrap(f)
    return f

def lists(depth):
    return [lists(depth - 1)] if depth else 1.0

def size(depth):
    return (3 * size(depth - 1) + 1) // 2 if depth else tn.symbol("n")

def layers(depth):
    graph = tn.trace_graph(lambda x: x, x)
    for _ in range(depth):
        graph = tn.trace_graph(tn.checkpoint(graph), x)

def load(start):
    with tempfile.NamedTemporaryFile() as file:
        file.write(start)
        file.truncate(1 << 32)
        file.flush()
        tn.load_all(file.name) if start[1:6] != b"NUMPY" else tn.load(file.name)

cond = lambda f: lambda x: tn.cond(x[0] > 0, f, lambda x: x, x)
scan = lambda f: lambda x: tn.scan(lambda c, _: (f(c), None), x, None, length=1)[0]
jvp = lambda f: lambda x: tn.jvp(f, (x,), (x,))[0]
labels = lambda count: [chr(0x4E00 + i) for i in range(count)]
x = tn.ones(3)
sys.setrecursionlimit(10**6)
pages = int(open("/proc/self/statm").read().split()[0])
resource.setrlimit(resource.RLIMIT_AS, (pages * resource.getpagesize() + (1 << 28), -1))
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
"""

REFUSALS = [
    ("tn.ones((1,) * 65)", "ShapeError", "limit of 64"),
    ("tn.ones((1,) * 10**6)", "ShapeError", "limit of 64"),
    ("tn.asarray(lists(65))", "ShapeError", "more than 64 deep"),
    ("tn.ones((2**31, 2**31))", "ShapeError", "overflows 64 bits"),
    ("tn.ones(2**30)", "MemoryError", "cannot allocate"),
    ("tn.einsum(','.join(labels(65)), *[x[:1]] * 65)", "ShapeError", "65 axes"),
    ("tn.jit(lambda t: t)(lists(10**4))", "ArgumentError", "more than 256 deep"),
    ("tn.jit(nest(cond, 5000))(x)", "ArgumentError", "more than 256 deep"),
    ("tn.jit(nest(scan, 5000))(x)", "ArgumentError", "more than 256 deep"),
    ("nest(tn.jit, 5000)(x)", "ArgumentError", "more than 256 deep"),
    ("nest(jvp, 5000)(x)", "ArgumentError", "more than 256 deep"),
    ("layers(5000)", "ArgumentError", "more than 256 deep"),
    ("size(1000)", "ShapeError", "too complex"),
    ("tn.polygamma(21, x)", "ArgumentError", "from 0 to 20"),
    ("tn.set_num_threads(1025)", "ArgumentError", "from 1 to 1024"),
    ("load(b'\\x93NUMPY\\2\\0' + struct.pack('<I', 2**31))", "FileError", "header"),
    ("load(struct.pack('<Q', 2**31) + b'{')", "FileError", ""),
]


def test_each_refusal_is_clear_within_256_megabytes():
    checks = "".join(
        f"try:\n    {statement}\nexcept tn.{kind} as error:\n"
        f"    assert {words!r} in str(error) and len(str(error)) < 400, error\n"
        f"else:\n    raise AssertionError({statement!r})\n"
        for statement, kind, words in REFUSALS
    )
    environment = os.environ | {"TENFOLD_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    done = subprocess.run(
        [sys.executable, "-c", PRELUDE + checks], env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr[-2000:]


def test_deep_control_flow_compiles_and_differentiates():
    def nested(depth, x):
        if depth == 0:
            return x * x
        return tn.cond(x > 0, lambda x: nested(depth - 1, x), lambda x: x, x)

    assert tn.jit(tn.grad(lambda x: nested(250, x)))(tn.asarray(3.0)).item() == 6


def test_operands_and_labels_have_no_limit():
    turn = tn.asarray([[0.0, -1.0], [1.0, 0.0]])
    operands = [part for i in range(20_001) for part in (turn, [i, i + 1])]
    assert tn.einsum(*operands, [0, 20_001]).tolist() == turn.tolist()
    assert tn.einsum("(" * 10**5 + "i,i" + ")" * 10**5, turn[0], turn[0]).item() == 1


def test_no_name_reaches_a_kernel():
    def forward(x):
        return tn.sum(tn.tanh(x) * x.shape[0], axis=0)

    forward.__name__ = forward.__qualname__ = 'users_function"); abort(); //'
    function = tn.custom_jvp(forward)
    function.defjvp(lambda primals, tangents: tn.jvp(forward, primals, tangents))
    spec = tn.Spec(tn.float64, (tn.symbol("users_size"), 5))
    for device in ("cpu", "cuda"):
        kernels = tn.explain(tn.grad(lambda x: function(x)[0]), spec, device=device).kernels
        assert any(kernel.generated for kernel in kernels)
        assert not any("users_" in kernel.source for kernel in kernels if kernel.generated)


@pytest.mark.parametrize("ending", ["npz", "safetensors"])
def test_no_name_of_a_tensor_becomes_a_path(tmp_path, ending):
    folder = tmp_path / "inner"
    folder.mkdir()
    names = ["../escaped", str(tmp_path / "absolute"), "$(touch run)"]
    path = folder / f"a b;$(c).{ending}"
    tn.save(path, dict.fromkeys(names, tn.ones(2)))
    assert sorted(tn.load_all(path)) == sorted(names)
    assert sorted(tmp_path.rglob("*")) == [folder, path]


def test_a_range_of_the_highest_integers():
    for ends in [(2**63 - 2, 2**63 + 2, 1), (2**64 - 1, 2**63 - 1, -(2**62)), (2**63, 5, 1)]:
        assert tn.arange(*ends, dtype=tn.uint64).tolist() == list(range(*ends))


def test_a_negative_count_in_compiled_code_is_named():
    with pytest.raises(tn.IndexError, match="repeat: a count is negative"):
        tn.jit(tn.repeat)(np.ones(3), np.array([1, -1, 2]))
    with pytest.raises(tn.IndexError, match="repeat: a count is negative, or"):
        tn.jit(tn.repeat)(np.ones(32), np.full(32, 2**59))
