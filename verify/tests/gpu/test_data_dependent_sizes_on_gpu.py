"""Sizes that are computed on a GPU."""

import numpy as np
import pytest

import tenfold as tn

SAMPLES = [np.array(x) for x in ([4.0, 3.0, 0.5], [0.5, 0.25, 0.125], [5.0, 4.0, 3.0, 2.0])]


def squares(x):
    """Of those above 1, which come first. The first phase leaves the second a value."""
    y = x * x
    kept = tn.dynamic_truncate(y, 0, tn.sum(y > 1))
    return kept, tn.pad_to_match(kept, x, 0) + y, tn.shape_of(kept)


@pytest.mark.parametrize(
    "wrap", [lambda f: f, tn.jit, lambda f: tn.jit(f, dynamic=True), tn.checkpoint]
)
def test_values_and_gradients_stay_on_the_gpu(gpu, wrap):
    function = wrap(squares)
    gradient = tn.grad(lambda x: tn.sum(function(x)[0]))
    for x in SAMPLES:
        results = [*function(tn.asarray(x).to(gpu)), gradient(tn.asarray(x).to(gpu))]
        assert [y.device for y in results] == [gpu] * 4
        expected = [x[x > 1] ** 2, x * x * (1 + (x > 1)), [np.sum(x > 1)], 2 * x * (x > 1)]
        assert [y.to("cpu").tolist() for y in results] == [list(y) for y in expected]


def test_a_size_may_come_from_the_cpu_and_go_back(gpu):
    def function(x, size):
        kept = tn.dynamic_truncate(x, 0, size)
        return -kept, tn.shape_of(kept, 0)

    compiled = tn.jit(function)
    for size in range(5):
        kept, count = compiled(tn.arange(3, device=gpu), size)
        assert (kept.device, count.device) == (gpu, tn.cpu())
        assert (kept.to("cpu").tolist(), count.tolist()) == ([0, -1, -2][:size], min(size, 3))


def test_a_saved_executable_has_every_phase(gpu, tmp_path):
    spec = tn.Spec(tn.float64, (3,), device=gpu)
    target = f"sm_{tn.device_info(gpu).architecture}"
    path = tmp_path / "squares.tfx"
    tn.save_executable(path, tn.compile(squares, spec), targets=[target])
    kept, _, _ = tn.load_executable(path)(tn.asarray(SAMPLES[0]).to(gpu))
    assert kept.to("cpu").tolist() == [16, 9]
