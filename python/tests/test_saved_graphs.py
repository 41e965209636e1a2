"""A graph that is saved and loaded means what its function did, under every transform."""

import collections
import ctypes
import dataclasses
import math
from pathlib import Path

import numpy as np
import pytest

import tenfold as tn

SAMPLES = Path(__file__).parents[2] / "runtime" / "tests" / "files" / "samples"
N = tn.symbol("n")
VECTOR = tn.Spec(tn.float64, (N,))
X = np.array([0.5, 2.0, 1.25])


@pytest.fixture
def reloaded(tmp_path):
    def reload(function, *specs, extensions=(), **options):
        tn.save_graph(tmp_path / "graph", tn.trace_graph(function, *specs), **options)
        return tn.load_graph(tmp_path / "graph", extensions=extensions)

    return reload


def running_sum(name="samples.running_sum"):
    return tn.Extension(
        name,
        version=3,
        shape=lambda x, scale: x,
        cpu=lambda x, scale: scale * np.cumsum(x),
        linear=[[0]],
    )


@pytest.mark.parametrize("folder", sorted(SAMPLES.iterdir()), ids=lambda folder: folder.name)
def test_the_sample_of_each_version_loads(folder):
    graph = tn.load_graph(folder / "graph.tfg", extensions=[running_sum()])
    k = tn.asarray(1, dtype=tn.int32)
    result = graph(tn.asarray(X), k)
    waves, columns, partial, doubled, chosen, sums = (np.asarray(y) for y in result["steps"])
    assert waves == pytest.approx(np.exp(X) * np.sin(X) + np.log1p(X) / np.cos(X), rel=1e-14, abs=0)
    assert columns.tolist() == [3.75 * sum(range(column + 1, 17)) for column in range(16)]
    assert partial.tolist() == [0, 0.5, 2.25]
    # The scan ends at 2.375, and each step doubles 1 more than the value.
    assert doubled == 3.375 * 32 - 1
    assert chosen.tolist() == [0.5, 12, 1.25]
    assert sums.tolist() == [0.25, 1.25, 1.875]
    assert np.asarray(result["softmax"]) == pytest.approx(
        np.exp(X) / np.exp(X).sum(), rel=1e-15, abs=0
    )
    slope = tn.jvp(lambda x: graph(x, k)["steep"], (tn.asarray(X),), (tn.ones(3),))[1]
    assert float(slope) == 10 * X.sum()


COMPOSITES = [
    *(tn.sigmoid, tn.silu, tn.softplus, tn.gelu, tn.gelu_tanh, tn.tanh),
    *(tn.softmax, tn.log_softmax, tn.logsumexp, tn.layer_norm, tn.rms_norm),
    lambda x: tn.masked_softmax(x, x > 1),
    lambda x: tn.where(x > 1, tn.masked_log_softmax(x, x > 1), 0),
    lambda x: tn.logaddexp(x, 1 / x),
    lambda x: x[tn.argmax(x)] * x[tn.argmin(x)],
]


@pytest.mark.parametrize("function", COMPOSITES)
def test_a_composites_saved_gradient_keeps_its_values_and_derivatives(function, reloaded):
    slope = tn.grad(lambda x: tn.sum(function(x) * x))
    graph = reloaded(slope, tn.Spec(tn.float64, (3,)))
    x = tn.asarray(X)
    assert graph(x).tolist() == slope(x).tolist()
    assert np.allclose(tn.jacfwd(graph)(x), tn.jacfwd(slope)(x), rtol=1e-14, atol=1e-15)


def test_a_composite_keeps_its_own_derivative(reloaded):
    # The stable formula has a kink at 0.
    assert float(tn.grad(reloaded(tn.softplus, tn.Spec(tn.float64, ())))(0.0)) == 0.5


def test_symbols_constraints_and_hints_are_kept(tmp_path):
    other = tn.Spec(tn.float64, (tn.symbol("m"),))
    traced = tn.trace_graph(lambda x, y: tn.concat([x + y, x]), VECTOR, other, hints={"n": 77})
    tn.save_graph(tmp_path / "first", traced)
    graph = tn.load_graph((tmp_path / "first").read_bytes())
    assert (str(graph), graph.inputs, graph.outputs) == (str(traced), traced.inputs, traced.outputs)
    assert graph(tn.ones(2), tn.ones(2)).tolist() == [2, 2, 1, 1]
    with pytest.raises(tn.ShapeError, match="add"):
        graph(tn.ones(2), tn.ones(3))

    tn.save_graph(tmp_path / "second", graph)
    assert (tmp_path / "second").read_bytes() == (tmp_path / "first").read_bytes()
    unhinted = tn.trace_graph(lambda x, y: tn.concat([x + y, x]), VECTOR, other)
    tn.save_graph(tmp_path / "third", unhinted)
    assert (tmp_path / "third").read_bytes() != (tmp_path / "first").read_bytes()


def test_constants_keep_every_bit_and_are_stored_once(reloaded, tmp_path):
    bits = np.random.default_rng(0).integers(-(2**63), 2**63, 10_000)
    first, second = (tn.asarray(bits.view(np.float64)) for _ in range(2))
    results = reloaded(lambda: (first, second, first[::-1]))()
    expected = [bits, bits, bits[::-1]]
    assert all(
        (np.asarray(y).view(np.int64) == x).all() for y, x in zip(results, expected, strict=True)
    )
    assert (tmp_path / "graph").stat().st_size < 2.1 * bits.nbytes


def test_control_flow_can_be_differentiated_mapped_and_compiled(reloaded):
    def product(x):
        def step(carry, item):
            return tn.cond(item > 1, lambda: carry * item, lambda: carry), None

        return tn.checkpoint(lambda y: tn.scan(step, tn.ones(()), y, reverse=True)[0])(x)

    graph = reloaded(product, VECTOR)
    assert tn.grad(graph)(tn.asarray(X)).tolist() == [0, 1.25, 2]
    assert tn.vmap(graph)(tn.asarray([X, 2 * X])).tolist() == [2.5, 10]
    assert float(tn.compile_graph(graph)(tn.asarray([3.0, 0.5, 4.0, 2.0]))) == 24


def with_jvp_rule():
    """Its rule says that it is its own derivative, times 3."""
    f = tn.custom_jvp(lambda x: tn.exp(x))
    f.defjvp(lambda primals, tangents: (f(*primals), 3 * f(*primals) * tangents[0]))
    return f


def with_vjp_rule():
    f = tn.custom_vjp(lambda x: tn.exp(x))
    f.defvjp(lambda x: (f(x), f(x)), lambda y, cotangent: (3 * y * cotangent,))
    return f


@pytest.mark.parametrize("make", [with_jvp_rule, with_vjp_rule])
@pytest.mark.parametrize("depth", [0, 1, 2, 3])
def test_custom_rules_are_kept_to_a_depth_and_then_refused(make, depth, reloaded):
    graph = reloaded(make(), VECTOR, rule_depth=depth)
    derivative = graph
    for order in range(depth + 1):
        assert np.allclose(derivative(tn.asarray(X)), 3**order * np.exp(X), rtol=1e-15, atol=0)
        derivative = tn.grad(lambda x, f=derivative: tn.sum(f(x)))
    with pytest.raises(tn.UnsupportedError, match=f"rule_depth = {depth}"):
        derivative(tn.asarray(X))
    if depth > 0:
        pushed = tn.jvp(tn.vmap(graph), (tn.zeros((2, 1)),), (tn.ones((2, 1)),))[1]
        assert pushed.tolist() == [[3], [3]]


def test_a_rule_may_take_and_give_integers(reloaded):
    f = tn.custom_vjp(lambda k, x: (k + 1, k * x))
    f.defvjp(lambda k, x: (f(k, x), k), lambda k, cotangents: (None, -k * cotangents[1]))
    graph = reloaded(f, tn.Spec(tn.int64, ()), tn.Spec(tn.float64, ()))
    assert float(tn.grad(lambda x: graph(tn.asarray(4), x)[1])(1.0)) == -4


def test_extension_ops_are_given_to_the_loader(reloaded, tmp_path):
    saved, given = running_sum(), running_sum()
    graph = reloaded(lambda x: saved(x, scale=2.0)[0], VECTOR, extensions=[given])
    assert graph(tn.asarray(X)).tolist() == [1, 5, 7.5]
    with pytest.raises(tn.ArgumentError, match=r"'samples\.running_sum', which is missing"):
        tn.load_graph(tmp_path / "graph")
    with pytest.raises(tn.ArgumentError, match="two different extension ops"):
        reloaded(lambda x: saved(*given(x, scale=1.0), scale=1.0), VECTOR)


Pair = collections.namedtuple("Pair", "left right")


@dataclasses.dataclass
class Layer:
    weight: object
    name: str


@dataclasses.dataclass
class Scaled:
    weight: object
    scale: int = dataclasses.field(metadata={"static": True})


SCALAR = tn.Spec(tn.float64, ())


def test_trees_come_back_as_plain_containers(reloaded):
    def function(layer, pair, scale):
        constants = (None, "text", tn.float32, tn.cpu())
        return {(1, 2): [Layer(layer.weight * scale, layer.name)], 2: Pair(pair.right, constants)}

    graph = reloaded(function, Layer(SCALAR, "first"), Pair(SCALAR, SCALAR), SCALAR)
    for layer in Layer(2.0, "first"), {"name": "first", "weight": 2.0}:
        result = graph(layer, Pair(0.0, 7.0), 3.0)
        assert tn.tree_map(float, result) == {
            (1, 2): [{"weight": 6, "name": "first"}],
            2: (7, (None, "text", tn.float32, tn.cpu())),
        }
    with pytest.raises(tn.ArgumentError, match="second"):
        graph(Layer(2.0, "second"), (0.0, 7.0), 3.0)


def test_a_static_value_that_differs_or_cannot_be_checked_is_refused(tmp_path):
    def function(layer, powers, activation):
        return activation(layer.weight * layer.scale) ** sum(powers)

    traced = tn.trace_graph(function, Scaled(SCALAR, 3), (1, 1), tn.abs, static_argnums=(1, 2))
    tn.save_graph(tmp_path / "graph", traced)
    graph = tn.load_graph(tmp_path / "graph")
    assert float(graph({"weight": -2.0}, (1, 1), None)) == 36
    for arguments in (
        ({"weight": -2.0}, (1, 2), None),
        ({"weight": -2.0}, (1, 1), tn.exp),
        (Scaled(-2.0, 4), (1, 1), None),
    ):
        with pytest.raises(tn.ArgumentError, match="the function that was traced"):
            graph(*arguments)


def test_an_argument_that_the_function_updates_is_updated(reloaded):
    def advance(position, velocity):
        position += 2 * velocity
        return tn.sum(position)

    graph = reloaded(advance, VECTOR, VECTOR)
    position = tn.zeros(2)
    for function, expected in (graph, 2), (tn.compile_graph(graph), 4):
        assert float(function(position, tn.ones(2))) == 2 * expected
        assert position.tolist() == [expected, expected]


@pytest.mark.parametrize(
    ("traced", "other"),
    [(0.0, -0.0), ((1, 2), (1.0, 2)), ([(0.0,)], [(-0.0,)]), ((1,), (True,)), (math.nan, 1.0)],
)
def test_a_static_value_counts_by_its_type_and_sign(traced, other):
    graph = tn.trace_graph(lambda x, _: 2 * x, VECTOR, traced, static_argnums=1)
    assert graph(tn.ones(1), traced).tolist() == [2]
    with pytest.raises(tn.ArgumentError, match="static values"):
        graph(tn.ones(1), other)


def test_an_executable_gives_its_graph_with_its_trees():
    compiled = tn.compile(lambda pair: {"sum": pair[0] + pair[1]}, [VECTOR, VECTOR])
    graph = tn.traced_graph(tn.compile_graph(tn.traced_graph(compiled)))
    assert graph([tn.ones(1), tn.ones(1)])["sum"].tolist() == [2]


def test_arguments_that_do_not_fit_are_refused(reloaded):
    graph = reloaded(lambda x: x * math.pi, tn.Spec(tn.float32, (N, 2)))
    with pytest.raises(tn.DTypeError, match=r"float32\[n, 2\]"):
        graph(tn.ones((3, 2)))
    for shape in (2,), (3, 3):
        with pytest.raises(tn.ShapeError):
            graph(tn.ones(shape, dtype=tn.float32))
    with pytest.raises(tn.ArgumentError):
        graph()


def test_every_cut_and_every_flipped_bit_is_refused(reloaded, tmp_path):
    reloaded(lambda x: x + tn.asarray([1.0]), VECTOR)
    whole = (tmp_path / "graph").read_bytes()
    for place in range(len(whole)):
        with pytest.raises(tn.FileError, match="cut short"):
            tn.load_graph(whole[:place])
        for bit in range(8):
            altered = bytearray(whole)
            altered[place] ^= 1 << bit
            with pytest.raises(tn.FileError, match="altered"):
                tn.load_graph(altered)


def resealed(file):
    """The file, with the checksums of its header made right again."""

    class Digest(ctypes.Structure):
        _fields_ = (("low", ctypes.c_uint64), ("high", ctypes.c_uint64))

    xxh3 = ctypes.CFUNCTYPE(Digest, ctypes.c_char_p, ctypes.c_size_t)(
        ("XXH3_128bits", ctypes.CDLL("libxxhash.so.0"))
    )
    pool = file[64:]
    header = file[:40] + bytes(xxh3(pool, len(pool)))
    return header + bytes(xxh3(header, len(header)))[:8] + pool


@pytest.mark.parametrize(
    ("sound", "malformed"),
    [
        (b'"updated": [0]', b'"updated": [9]'),
        (b'"updated": [0]', b'"updated":[-1]'),
        (b'"updated": [0]', b'"updated": [0,'),
        (b'"updated": [0]', b'"updates": [0]'),
        (b'"updated": [0]', b'"updated":  0 '),
        (b'"abcdefgh"]', b'["tensor"]]'),
        (b'"name", "abcdefgh"]', b'"name"            ]'),
    ],
)
def test_trees_that_do_not_fit_their_graph_are_refused(reloaded, tmp_path, sound, malformed):
    def function(x):
        x += 1
        return {"twice": 2 * x, "name": "abcdefgh"}

    reloaded(function, VECTOR)
    whole = (tmp_path / "graph").read_bytes()
    assert resealed(whole) == whole and whole.count(sound) == 1
    with pytest.raises(tn.FileError, match="malformed"):
        tn.load_graph(resealed(whole.replace(sound, malformed)))(tn.ones(2))


def test_a_file_of_the_other_kind_or_none_is_refused(tmp_path):
    with pytest.raises(tn.FileError, match="use load_executable"):
        tn.load_graph(SAMPLES / "1" / "baseline.tfx")
    for source in None, 3:
        with pytest.raises(tn.DTypeError, match="expected a path"):
            tn.load_graph(source)
    with pytest.raises(tn.DTypeError, match="what compile or trace_graph returns"):
        tn.save_graph(tmp_path / "graph", tn.jit(tn.exp))
    with pytest.raises(OSError, match="absent"):
        tn.load_graph(tmp_path / "absent")
    with pytest.raises(tn.FileError, match="cannot write"):
        tn.save_graph(tmp_path / "absent" / "graph", tn.trace_graph(tn.exp, VECTOR))
