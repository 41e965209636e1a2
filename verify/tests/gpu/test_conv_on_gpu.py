"""Convolution on a GPU, against the CPU's."""

import numpy as np
import pytest

import tenfold as tn
from verify.tests.gpu.mirrored import GPU, check_mirrors


@pytest.mark.parametrize("mode", [lambda f: f, tn.jit], ids=["eager", "jit"])
def test_the_value_and_both_gradients(mode):
    def loss(x, w):
        return tn.sum(tn.conv(x, w, stride=(2, 1), dilation=(1, 2), padding="same", groups=2) ** 2)

    random = np.random.default_rng(0)
    x, w = (random.integers(-3, 4, shape) * 1.0 for shape in [(2, 8, 9, 10), (18, 4, 3, 2)])
    assert check_mirrors(tn.value_and_grad(loss, (0, 1)), x, w, mode=mode) == [GPU] * 3


def test_operands_share_a_device():
    with pytest.raises(tn.DeviceError, match="x is on cuda:0, but w is on cpu"):
        tn.conv(tn.ones((1, 1, 3), device=GPU), tn.ones((1, 1, 2)))
