import collections
import dataclasses
import functools
from collections.abc import Callable

import numpy as np
import pytest

import tenfold as tn

Pair = collections.namedtuple("Pair", "first second")


@dataclasses.dataclass(frozen=True, slots=True)
class Layer:
    weight: tn.Tensor
    bias: tn.Tensor | None = None
    activation: Callable = dataclasses.field(default=tn.square, metadata={"static": True})

    def __post_init__(self):
        assert np.all(np.asarray(self.weight) > 0)

    @tn.jit
    def __call__(self, x):
        return self.activation(self.weight * x + (0 if self.bias is None else self.bias))


class Scaled:
    def __init__(self, value, power):
        self.value, self.power = value, power


tn.register_pytree_node(
    Scaled, lambda s: ([s.value], s.power), lambda power, children: Scaled(*children, power)
)


def test_a_gradient_has_the_containers_of_its_argument():
    tree = [
        Pair(1.0, None),
        collections.OrderedDict(b=(2.0,), a="text"),
        collections.defaultdict(list, c=3.0),
    ]
    gradient = tn.grad(lambda t: sum(x * x for x in tn.tree_leaves(t)))(tree)
    assert gradient == [(2, None), {"b": (4,), "a": "text"}, {"c": 6}]
    assert list(map(type, gradient)) == list(map(type, tree))
    assert (list(gradient[1]), gradient[2].default_factory) == (["b", "a"], list)


def test_a_dataclass_is_a_tree_that_is_rebuilt_without_its_constructor():
    gradient = tn.grad(lambda layer: -layer(2.0))(Layer(3.0, 1.0))
    assert (gradient.weight, gradient.bias, gradient.activation) == (-28, -14, tn.square)
    assert tn.vmap(lambda layer: layer(2.0))(Layer(np.array([1.0, 2.0]))).tolist() == [4, 16]


def test_jit_traces_again_for_static_fields_alone():
    traces = []

    @tn.jit
    def apply(layer):
        traces.append(layer.activation)
        return layer(1.0)

    layers = [Layer(2.0), Layer(3.0), Layer(3.0, activation=tn.negative)]
    assert [apply(layer).item() for layer in layers] == [4, 9, -3]
    assert traces == [tn.square, tn.negative]


def test_a_registered_class_is_a_tree_whose_static_data_counts():
    power = tn.jit(lambda s: s.value**s.power)
    assert [tn.grad(power)(Scaled(2.0, n)).value.item() for n in (2, 3)] == [4, 12]
    assert tn.fori_loop(0, 3, lambda i, s: Scaled(2 * s.value, 1), Scaled(1, 1)).value.item() == 8
    with pytest.raises(tn.ArgumentError, match=r"static 2.*static 1"):
        tn.fori_loop(0, 3, lambda i, s: Scaled(s.value, 2), Scaled(1, 1))


def test_a_cached_property_is_computed_again_from_the_fields():
    @dataclasses.dataclass
    class Square:
        side: float

        @functools.cached_property
        def area(self):
            return self.side**2

    square = Square(3.0)
    assert square.area == 9
    assert tn.grad(lambda s: s.area)(square).side.item() == 6


def test_tree_map_pairs_leaves_by_key_and_passes_the_objects_themselves():
    assert tn.tree_map(lambda a, b: a - b, {"a": 5, "b": [7]}, {"b": [2], "a": 1}) == {
        "a": 4,
        "b": [5],
    }
    tree = {"w": tn.ones(2), "name": "layer"}
    assert tn.tree_map(tn.Tensor.requires_grad_, tree)["w"] is tree["w"]
    assert tn.tree_leaves(tree)[0] is tree["w"]


@pytest.mark.parametrize(
    ("tangent", "message"),
    [
        ({"a": [1.0], "c": 1.0}, r"\(\{'a': \[\*\], 'c': \*\},\).*\(\{'a': \[\*\], 'b': \*\},\)"),
        ({"a": (1.0,), "b": 1.0}, r"differs at argument 0\['a'\]"),
        ({"a": [[1.0]], "b": 1.0}, r"differs at argument 0\['a'\]\[0\]"),
        ({"a": [1.0], "b": np.ones(2)}, r"shape \[2\] at argument 0\['b'\]"),
        (Layer(1.0), r"Layer\(weight=\*, bias=None"),
    ],
)
def test_a_mismatch_shows_both_structures_and_the_place(tangent, message):
    with pytest.raises(tn.Error, match=message):
        tn.jvp(lambda tree: tree, ({"a": [1.0], "b": 1.0},), (tangent,))


def test_bad_trees_and_registrations_are_refused():
    class Broken:
        pass

    tn.register_pytree_node(Broken, lambda _: 3, print)
    cycle = []
    cycle.append(cycle)
    for call, message in [
        (lambda: tn.tree_leaves(Broken()), "pair"),
        (lambda: tn.register_pytree_node(Broken, print, print), "already"),
        (lambda: tn.register_pytree_node(3, print, print), "a class"),
        (lambda: tn.grad(len)(cycle), "holds itself"),
        (lambda: tn.jvp(len, (1.0,), (cycle,)), r"\.\.\."),
        (lambda: tn.grad(len)([0.0, Pair(1.0, len)]), r"argument 0\[1\]\.second is a builtin"),
    ]:
        with pytest.raises(tn.Error, match=message):
            call()
