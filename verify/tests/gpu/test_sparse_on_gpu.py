"""Sparse matrices on a GPU, against the CPU's."""

import numpy as np
import pytest

import tenfold as tn
from verify.tests.gpu.mirrored import GPU, check_mirrors, placed

VALUES, COLUMNS = np.array([1.0, -2, 3, 4, 5]), np.array([2, 0, 2, 1, 1])
ROWS, STARTS = np.array([1, 1, 1, 4, 4]), np.array([0, 0, 3, 3, 3, 5, 5])
MAKERS = {
    "coo": (lambda v, c, r: tn.sparse.coo(v, r, c, (6, 3)), ROWS),
    "csr": (lambda v, c, r: tn.sparse.csr(v, c, r, (6, 3)), STARTS),
}


@pytest.mark.parametrize("mode", [lambda f: f, tn.jit], ids=["eager", "jit"])
@pytest.mark.parametrize("form", MAKERS)
def test_products_and_their_gradients(form, mode):
    make, rows = MAKERS[form]

    def loss(values, x, columns, rows):
        a = make(values, columns, rows)
        return tn.sum((a @ x) ** 2) + tn.sum(tn.sparse.to_dense(a) ** 2)

    operands = (VALUES, np.arange(6.0).reshape(3, 2), COLUMNS, rows)
    assert check_mirrors(tn.value_and_grad(loss, (0, 1)), *operands, mode=mode) == [GPU] * 3


@pytest.mark.parametrize("form", MAKERS)
def test_bad_indexes_are_errors(form):
    make, rows = MAKERS[form]
    for indexes, message in [((-COLUMNS, rows), "column -2"), ((COLUMNS, rows + 2), "row")]:
        with pytest.raises(tn.IndexError, match=message):
            make(*placed((VALUES, *indexes))) @ tn.ones(3, device=GPU)


def test_what_has_no_gpu_form_says_so():
    a = MAKERS["coo"][0](*placed((VALUES, COLUMNS, ROWS)))
    for call in (lambda: a @ a.T, lambda: tn.sparse.to_csr(a)):
        with pytest.raises(tn.UnsupportedError, match="no form for cuda:0"):
            call()
