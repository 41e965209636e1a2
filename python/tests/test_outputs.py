"""compute_into and copy_into."""

import itertools

import numpy as np
import pytest

import tenfold as tn


def integers(*shape):
    """Floats whose sums and products are exact in any order."""
    return np.random.default_rng(sum(shape)).integers(-4, 5, shape).astype(float)


def layouts(shape):
    """Writable views of one shape, with every order of axes, gaps and negative strides."""
    for order in itertools.permutations(range(len(shape))):
        extents = [shape[axis] for axis in order]
        for step, margin in ((1, 0), (1, 2), (-1, 0), (2, 1)):
            whole = np.full([abs(step) * extent + margin for extent in extents], 7.0)
            view = whole[tuple(slice(None, None, step) for _ in extents)]
            view = view[(*(slice(extent) for extent in extents), ...)]
            yield whole, view.transpose(np.argsort(order))


A, B, C = integers(3, 40, 30), integers(3, 30, 50), integers(50, 6)
INDEXES = np.array([[2, 0], [-1, 7]])
FUNCTIONS = {
    "broadcast": lambda xp, a, b, c: a[0] * a[:, :1],
    "where": lambda xp, a, b, c: xp.where(a > 0, a, 2.0),
    "sum": lambda xp, a, b, c: xp.sum(a, axis=1, keepdims=True),
    "total": lambda xp, a, b, c: xp.sum(a),
    "take": lambda xp, a, b, c: xp.take(c, xp.asarray(INDEXES), axis=0),
    "take_along_axis": lambda xp, a, b, c: xp.take_along_axis(c, xp.asarray([[3] * 6]), axis=0),
    "concat": lambda xp, a, b, c: xp.concat([c, -c]),
    "batched": lambda xp, a, b, c: a @ b,
    "shared": lambda xp, a, b, c: b @ c,
    "vector": lambda xp, a, b, c: a @ b[0, :, 0],
    "tensordot": lambda xp, a, b, c: xp.tensordot(a, b, axes=([0, 2], [0, 1])),
    "einsum": lambda xp, a, b, c: xp.einsum("bij,bjk,kl->lbi", a, b, c),
    "merged": lambda xp, a, b, c: xp.reshape(xp.permute_dims(a @ b, (1, 0, 2)), (40, 150)),
    "empty sum": lambda xp, a, b, c: a[:, :, :0] @ b[:, :0],
    "empty": lambda xp, a, b, c: a[:0] + 1,
}


@pytest.mark.parametrize("function", FUNCTIONS.values(), ids=FUNCTIONS)
@pytest.mark.parametrize(("alpha", "beta"), [(1, 0), (1, 1), (-2, 0.5)])
def test_an_array_of_any_layout_gets_the_scaled_result_and_its_gaps_are_kept(function, alpha, beta):
    tensors = [tn.asarray(x) for x in (A, B, C)]
    value = np.asarray(function(np, A, B, C))
    for whole, out in layouts(value.shape):
        out[...] = 3 if beta else np.nan
        tn.compute_into(out, lambda: function(tn, *tensors), alpha=alpha, beta=beta)
        assert np.array_equal(out, alpha * value + beta * 3)
        out[...] = 7
        assert np.all(whole == 7)


def test_results_larger_than_a_piece_are_right_for_batched_gathers_and_products():
    x, rows = integers(300, 400), np.random.default_rng(0).integers(0, 400, (300, 500))
    out = np.ones((500, 300)).T
    tn.compute_into(out, lambda: tn.take_along_axis(x, rows, axis=1), beta=2)
    assert np.array_equal(out, np.take_along_axis(x, rows, axis=1) + 2)
    a, b = integers(20000, 2, 3), integers(20000, 3, 3)
    out = np.ones((20000, 2, 3))
    tn.compute_into(out, lambda: tn.matmul(a, b), alpha=3, beta=2)
    assert np.array_equal(out, 3 * a @ b + 2)


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("result", ["il", "li"])
def test_the_last_contraction_of_an_einsum_makes_no_temporary(order, result):
    a, b, c = (tn.asarray(integers(*shape)) for shape in ((600, 4), (4, 4), (4, 600)))
    out = np.ones((600, 600), order=order)
    tn.clear_buffer_cache()
    tn.compute_into(out, lambda: tn.einsum(f"ij,jk,kl->{result}", a, b, c), beta=1)
    assert tn.buffer_cache_statistics().bytes < out.nbytes // 8
    assert np.array_equal(out, np.einsum(f"ij,jk,kl->{result}", a, b, c) + 1)


def test_a_tensor_may_read_itself_and_what_else_sees_its_value_keeps_it():
    x = tn.ones(1 << 20)
    tn.clear_buffer_cache()
    tn.compute_into(x, lambda: x + x)
    # A second operand that is the output is read a piece at a time.
    assert tn.buffer_cache_statistics().bytes < 8 * x.size // 10
    exported = np.asarray(x)
    tn.copy_into(x, x, alpha=2, beta=1)
    assert (exported[0], x[0].item()) == (2, 6)


def test_an_array_may_be_an_operand_too():
    out = integers(20, 20)
    expected = out @ out.T + out
    borrowed = tn.asarray(out, copy=False)
    tn.compute_into(out, lambda: borrowed @ borrowed.T, beta=1)
    assert np.array_equal(out, expected)


@pytest.mark.parametrize(
    ("out", "error", "cause"),
    [
        (np.asarray(tn.zeros(2)), tn.ArgumentError, "read-only"),
        (np.lib.stride_tricks.as_strided(np.zeros(1), (2,), (0,)), tn.ArgumentError, "share"),
        (np.zeros(17, np.uint8)[1:].view(float), tn.ArgumentError, "not aligned"),
        (np.zeros(2, "f8,i4")["f0"], tn.DTypeError, "strides"),
        (np.zeros(2, ">f8"), tn.DTypeError, "native"),
        (np.zeros(2, np.longdouble), tn.DTypeError, "native dtype"),
        (np.zeros(2, np.float32), tn.DTypeError, "output is float32"),
        (np.zeros(3), tn.ShapeError, r"output has shape \[3\]"),
        (tn.zeros(3), tn.ShapeError, r"output has shape \[3\]"),
        ([0.0, 0.0], tn.DTypeError, "list"),
    ],
)
def test_an_output_that_does_not_fit_is_refused_and_unchanged(out, error, cause):
    with pytest.raises(error, match=cause):
        tn.compute_into(out, lambda: tn.ones(2))
    assert not np.any(out)


def test_the_function_can_neither_read_nor_keep_what_it_computes():
    out, kept = tn.zeros(2), tn.zeros(2)

    def update():
        kept[0] = 1.0
        return kept

    with pytest.raises(tn.ArgumentError, match="captures"):
        tn.compute_into(out, update)
    with pytest.raises(tn.ArgumentError, match="traced"):
        tn.compute_into(out, lambda: out * tn.sum(out).item())
    with pytest.raises(tn.DTypeError, match="use copy_into"):
        tn.compute_into(out, kept)
    assert out.tolist() == kept.tolist() == [0, 0]


def test_the_function_may_use_transforms_and_loops():
    x, out = tn.asarray([1.0, 2.0]), np.zeros(2)
    cubes = tn.grad(lambda y: tn.sum(y**4) / 4)
    tn.compute_into(out, lambda: cubes(x + 1))
    tn.compute_into(out, lambda: tn.vmap(tn.square)(x * 2), beta=1)
    tn.compute_into(out, lambda: tn.jit(tn.negative)(x * 2), beta=1)
    tn.compute_into(out, lambda: tn.fori_loop(0, 3, lambda _, y: y * 2, x - 1), beta=1)
    assert out.tolist() == [8 + 4 - 2 + 0, 27 + 16 - 4 + 8]


def accumulated(x):
    y = x * 5
    tn.compute_into(y, lambda: x * x, alpha=3, beta=2)
    return y


def test_under_transforms_and_the_tape_a_tensor_gets_the_plain_value():
    x = tn.asarray([1.0, 2.0])
    assert tn.jit(accumulated)(x).tolist() == tn.vmap(accumulated)(x).tolist() == [13, 32]
    assert tn.grad(accumulated)(2.0).item() == 22
    leaf = tn.asarray(2.0).requires_grad_()
    accumulated(leaf).backward()
    assert leaf.grad.item() == 22

    with pytest.raises(tn.ArgumentError, match="leaf"):
        tn.copy_into(leaf, leaf.grad, alpha=-0.5, beta=1)
    with tn.no_grad():
        tn.compute_into(leaf, lambda: leaf * leaf.grad, alpha=-0.5, beta=1)
    assert (leaf.item(), leaf.grad.item(), leaf.requires_grad) == (-20, 22, True)


def test_under_transforms_and_the_tape_an_array_is_refused():
    out = np.zeros(())
    for transform in (tn.jit, tn.grad):
        with pytest.raises(tn.UnsupportedError, match="inside jit"):
            transform(lambda x: tn.copy_into(out, tn.sin(x)))(1.0)
    leaf = tn.asarray(2.0).requires_grad_()
    with pytest.raises(tn.UnsupportedError, match="lose its gradient"):
        tn.compute_into(out, lambda: leaf * leaf)
    assert out == 0
    with tn.no_grad():
        tn.compute_into(out, lambda: leaf * leaf)
    assert out == 4
