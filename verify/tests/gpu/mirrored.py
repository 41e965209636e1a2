"""Holds a function on the GPU to what it gives on the CPU."""

import numpy as np

import tenfold as tn

GPU = tn.cuda(0)


def placed(tree):
    """Arrays go to the GPU. What has rank 0 stays on the CPU, from where it mixes in."""
    return tn.tree_map(lambda x: tn.asarray(x, device=GPU if np.ndim(x) else "cpu"), tree)


def check_mirrors(function, *arguments, mode=lambda function: function):
    """Gives the name of each result's device. `mode` is for the GPU's run alone."""
    expected = tn.tree_leaves(function(*tn.tree_map(tn.asarray, arguments)))
    found = tn.tree_leaves(mode(function)(*placed(arguments)))
    for y, wanted in zip(found, expected, strict=True):
        np.testing.assert_allclose(
            y.to("cpu"), wanted, rtol=1e-13, atol=1e-14, equal_nan=False, strict=True
        )
    return [str(y.device) for y in found]
