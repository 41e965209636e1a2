import collections
import copy
import dataclasses
import enum
import gc
import inspect
import math
import pickle
import weakref

import numpy as np
import pytest

import tenfold as tn

Pair = collections.namedtuple("Pair", "first second")


@dataclasses.dataclass(frozen=True)
class Settings:
    scale: float


class Colour(enum.Enum):
    RED = 1
    BLUE = 2


class Collides:
    def __init__(self, value):
        self.value = value

    def __hash__(self):
        return 0

    def __eq__(self, other):
        return self.value == other.value


def test_a_function_is_traced_once_for_each_type_of_arguments():
    shapes = []

    @tn.jit
    def double(x):
        """Doubles."""
        shapes.append(x.shape)
        return x + x

    for x in (tn.ones(2), np.arange(2.0), tn.ones(3), tn.ones(2)):
        assert double(x).tolist() == (2 * x).tolist()
    assert shapes == [(2,), (3,)]
    statistics = double.cache_statistics()
    assert (statistics.entries, statistics.hits, statistics.misses) == (2, 2, 2)
    double.clear_cache()
    assert double.cache_statistics().entries == 0
    assert (double.__name__, double.__doc__) == ("double", "Doubles.")
    assert str(inspect.signature(double)) == "(x)"


def test_arguments_and_results_keep_their_nesting():
    def f(tree, *, extra):
        assert tree["pair"].second is None
        return {"b": [tree["pair"].first, ()], "a": Pair(extra[0], None), 3: "text", 4: 1.5}

    jitted = tn.jit(f)
    for value in (1, 2):
        result = jitted({"pair": Pair(tn.asarray(value), None)}, extra=[np.float32(-value)])
        assert list(result) == ["b", "a", 3, 4]
        assert result == {"b": [value, ()], "a": (-value, None), 3: "text", 4: 1.5}
        assert result["a"].first.dtype is tn.float32


def test_different_nestings_of_the_same_leaves_do_not_share_a_trace():
    identity = tn.jit(lambda *args, **kwargs: (args, kwargs))
    x = tn.asarray(1)
    trees = [x, [x], (x,), [[x]], [x, None], [None, x], Pair(x, None), {"a": x}, {"b": x}, {0: x}]
    for tree in [*trees, {False: x}, {0.0: x}]:
        assert repr(identity(tree)) == repr(((tree,), {}))
    assert [tn.jit(tn.astype)(x, to).dtype for to in (tn.bool, tn.int32)] == [tn.bool, tn.int32]
    assert repr(identity("a", x)) == repr((("a", x), {}))
    assert repr(identity(a=x)) == repr(((), {"a": x}))


def test_python_numbers_are_traced_and_weak_but_numpys_are_not():
    scale = tn.jit(lambda x, c: x * (c + 1))
    x = tn.ones(1, dtype=tn.float32)
    assert [scale(x, c).tolist() for c in (1.0, 2.0)] == [[2], [3]]
    assert scale.cache_statistics().misses == 1
    assert scale(x, 1.0).dtype is tn.float32
    assert scale(x, np.float64(1)).dtype is tn.float64


@pytest.mark.parametrize(
    "program",
    [
        "tn.einsum(',i', c, x)",
        "tn.stack([c, x[0]])",
        "tn.layer_norm(x, c)",
        "tn.asarray(c) * x",
        "tn.asarray([c, x[0]])",
        "tn.exp(c) * x",
        "tn.real(c) * x",
        "tn.reshape(c, ()) * x",
        "tn.copy(c) * x",
        "-(c**2) * x",
        "abs(c) * x",
    ],
)
def test_a_number_promotes_alike_whether_or_not_it_is_traced(program):
    f, x = eval("lambda c, x: " + program), tn.ones(2, dtype=tn.float32)
    assert f(2.0, x).dtype is tn.jit(f)(2.0, x).dtype


def static_values():
    numbers = [0, 0.0, -0.0, False, 0j, complex(0, -0.0), -1, -2, 2**64, 2**65, math.nan]
    numbers += [np.float32(0), np.float32(-0.0), np.float64(0), np.float64(-0.0), np.int32(0)]
    return [
        *numbers,
        *[(number,) for number in numbers],
        *[frozenset([0.0]), frozenset([-0.0]), Settings(0.0), Settings(-0.0), [0], {0: 0}],
        *[((), 0), (0, ()), Pair(0, ()), ("a", "b"), ("ab", ""), "0", b"0", "\u0100", "\0\1", None],
        *[np.zeros(2), np.zeros((2, 1)), tn.zeros(2), tn.ones(2), slice(0), slice(0.0)],
        *[Colour.RED, Colour.BLUE, Collides(1), Collides(2), tn.int32, tn.int64, tn.exp, int, len],
    ]


def test_static_values_share_a_trace_exactly_if_type_and_bits_are_equal():
    seen = []
    f = tn.jit(lambda value: seen.append(value), static_argnums=0)
    values = static_values()
    for value in values + static_values():
        f(value)
    assert list(map(id, seen)) == list(map(id, values))


def test_what_a_static_container_holds_beside_its_items_is_part_of_the_key():
    total = tn.jit(lambda x, masked: x * float(masked.sum()), static_argnums=1)
    masks = [[0, 1], [1, 0]]
    assert [total(1.0, np.ma.array([1.0, 2.0], mask=mask)).item() for mask in masks] == [1, 2]

    missing = tn.jit(lambda table: repr(table["key"]), static_argnums=0)
    assert [missing(collections.defaultdict(kind)) for kind in (int, list)] == ["0", "[]"]

    class Settings(dict):
        def __init__(self, label):
            self.label = label

    traced = []
    label = tn.jit(lambda settings: traced.append(1) or settings.label, static_argnums=0)
    assert [label(Settings(text)) for text in "aba"] == ["a", "b", "a"]
    assert len(traced) == 2


def test_a_new_object_at_an_old_address_is_not_taken_for_the_old_one():
    f = tn.jit(lambda describe: describe(), static_argnums=0)
    assert [f(lambda n=n: str(n)) for n in range(20)] == [str(n) for n in range(20)]


def test_static_arguments_may_be_passed_by_position_or_name():
    def f(x, count, *, mode=0):
        return f"{count} {mode}"

    for options in ({"static_argnums": 1}, {"static_argnums": [-1]}, {"static_argnames": "count"}):
        jitted = tn.jit(**options)(f)
        assert (jitted(1.0, 2), jitted(1.0, count=3)) == ("2 0", "3 0")
    assert tn.jit(f, 1, static_argnames=["mode"])(1.0, 2, mode=5) == "2 5"


def test_each_instance_of_a_class_has_its_own_traces_and_can_die():
    class Layer:
        def __init__(self, weight):
            self.weight = tn.asarray(weight)

        @tn.jit
        def apply(self, x):
            return self.weight * x

    two, three = Layer(2.0), Layer(3.0)
    assert [layer.apply(5.0).item() for layer in (two, three, two)] == [10, 15, 10]
    assert len(tn.explain(two.apply, tn.ones(4)).kernels) == 1
    alive = weakref.ref(two)
    del two
    assert alive() is None


def test_a_class_that_only_holds_a_function_does_not_make_its_argument_static():
    class Namespace:
        double = tn.jit(lambda x: 2 * x)

    x = tn.asarray(1.0)
    assert Namespace.double(x).item() == 2
    x += 1
    assert Namespace.double(x).item() == 4


def test_a_jitted_function_in_a_cycle_is_collected():
    def make():
        jitted = tn.jit(lambda x, other: x if jitted else None, static_argnums=1)
        jitted(1.0, Collides(jitted))
        return weakref.ref(jitted)

    alive = make()
    gc.collect()
    assert alive() is None


@tn.jit
def halve(x):
    return x / 2


def test_a_jitted_function_can_be_copied_and_pickled():
    assert copy.deepcopy(halve) is halve
    power = pickle.loads(pickle.dumps(tn.jit(pow, static_argnums=1)))
    assert power(tn.asarray(3.0), 2).item() == 9


def test_what_is_captured_is_frozen():
    weight, memory = tn.ones(2), np.ones(2)
    borrowed = tn.asarray(memory, copy=False)
    f = tn.jit(lambda x: x + weight + borrowed)
    assert f(0.0).tolist() == [2, 2]
    weight += 1
    memory += 1
    assert f(0.0).tolist() == [2, 2]


def test_updates_inside_act_as_they_do_without_jit():
    @tn.jit
    def f(x, i):
        x += 1
        x[i] = 0
        return tn.asarray([x[0], x[1] + tn.jit(tn.sum)(x)])

    x = tn.asarray([1.0, 2.0])
    assert (f(x, 0).tolist(), x.tolist()) == ([0, 6], [0, 3])
    with pytest.raises(IndexError):
        f(x, 2)


def test_an_exception_in_the_function_passes_through_unchanged():
    error = KeyError("mine")

    def f(x, fails):
        if fails:
            raise error
        return x

    jitted = tn.jit(f, static_argnums=1)
    with pytest.raises(KeyError) as caught:
        tn.jit(lambda x: jitted(x, True))(1.0)
    assert caught.value is error
    assert caught.traceback[-1].name == "f"
    assert jitted(2.0, False).item() == 2


@pytest.mark.parametrize("read", [bool, float, np.asarray, tn.Tensor.tolist, tn.Tensor.item])
def test_a_traced_tensor_cannot_be_read(read):
    with pytest.raises(tn.ArgumentError, match="traced"):
        tn.jit(read)(tn.ones(()))


def test_misuse_is_refused_with_the_cause():
    cycle = []
    cycle.append(cycle)
    for call, message in [
        (lambda: tn.jit(3), "expected a function"),
        (lambda: tn.jit(lambda x: x, static_argnums=1), "static_argnums has 1"),
        (lambda: tn.jit(lambda x: x, static_argnames="y"), "no such parameter"),
        (lambda: tn.jit(lambda x: x)(object()), "static_argnums"),
        (lambda: tn.jit(tn.zeros)(3), "static_argnums"),
        (lambda: tn.jit(lambda: object())(), "the result"),
        (lambda: tn.jit(lambda x: 0, 0)(bytearray()), "hashable"),
        (lambda: tn.jit(lambda x: 0)(cycle), "holds itself"),
        (lambda: tn.jit(lambda x: 0, 0)(cycle), "holds itself"),
        (lambda: tn.explain(tn.exp, 1.0, device="tpu"), "tpu"),
    ]:
        with pytest.raises(tn.Error, match=message):
            call()


def test_explain_reports_kernels_and_memory():
    f = tn.jit(lambda x, axis: tn.softmax(x, axis), static_argnums=1)
    report = tn.explain(f, tn.ones((8, 100), dtype=tn.float32), axis=1)
    [kernel] = report.kernels
    assert kernel.generated
    assert "exp" in kernel.ops
    assert kernel.bytes == report.bytes == 2 * 3200
    assert kernel.flops >= 800
    assert report.peak_bytes >= 3200
    assert "exp" in report.graph
    assert report.graphviz.startswith("digraph")
    assert kernel.name in str(report)
    assert kernel.source
