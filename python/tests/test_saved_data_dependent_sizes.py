import numpy as np
import pytest

import tenfold as tn

VECTOR = tn.Spec(tn.float64, (tn.symbol("n"),))


def products(x, y):
    """Of those that are positive, which come first."""
    return tn.dynamic_truncate(x, 0, tn.sum(x > 0)) * tn.dynamic_truncate(y, 0, tn.sum(y > 0))


def saved_executable(path):
    tn.save_executable(path, tn.compile(products, VECTOR, VECTOR))
    return tn.load_executable(path)


def saved_graph(path):
    tn.save_graph(path, tn.trace_graph(products, VECTOR, VECTOR))
    return tn.load_graph(path)


@pytest.mark.parametrize(
    "reload", [saved_executable, saved_graph, lambda path: tn.jit(saved_graph(path))]
)
def test_a_file_keeps_the_reads_and_their_constraints(reload, tmp_path):
    function = reload(tmp_path / "products")
    x, y = tn.asarray([3.0, 2.0, -1.0]), tn.asarray([5.0, 7.0, 0.0])
    assert function(x, y).tolist() == [15, 14]
    assert function(x[1:], y[1:]).tolist() == [14]
    assert function(-y, -y).tolist() == []
    with pytest.raises(tn.ShapeError, match=r"multiply.* = [23].* = [23]"):
        function(x, tn.ones(3))


def test_a_saved_graph_is_differentiated(tmp_path):
    graph = saved_graph(tmp_path / "products")
    gradient = tn.grad(lambda x: tn.sum(graph(x, x)))
    for function in (gradient, tn.jit(gradient)):
        assert np.asarray(function(tn.asarray([3.0, 2.0, -1.0]))).tolist() == [6, 4, 0]
