"""The arguments of each family of functions reach the library with their meaning intact."""

import builtins
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose

import tenfold as tn

X = np.sin(np.arange(24.0)).reshape(2, 3, 4)


def assert_same(result, expected):
    assert_allclose(np.asarray(result), expected, rtol=1e-13, atol=1e-15, strict=True)


@pytest.mark.parametrize(
    "program",
    [
        "xp.zeros(3)",
        "xp.ones((np.int64(2), 0), dtype=xp.int32, device='cpu')",
        "xp.full([2], 7)",
        "xp.full(2, np.float32(0.1))",
        "xp.full((2, 4), x[0, 0])",
        "xp.full_like(x, 2, dtype=xp.complex64)",
        "xp.zeros_like(x) + xp.ones_like(x, dtype=xp.bool)",
        "xp.arange(4)",
        "xp.arange(5, 1, -1.5)",
        "xp.linspace(0, 1, 4, endpoint=False)",
        "xp.eye(2, 3, k=1, dtype=xp.float32)",
        "xp.where(x > 0, x, 2)",
        "xp.clip(x, max=0.5) + xp.clip(x, 0, None)",
        "xp.astype(x * 5, xp.int32)",
        "xp.sum(x)",
        "xp.sum(x, axis=(0, -1), keepdims=True)",
        "xp.sum(x, axis=())",
        "xp.prod(x > -2, 1, dtype=xp.int32)",
        "xp.mean(x, axis=np.int64(1))",
        "xp.argmax(x)",
        "xp.argmin(x, axis=1, keepdims=True)",
        "xp.permute_dims(x, (2, 0, 1))",
        "xp.moveaxis(x, 0, -1)",
        "xp.reshape(x, -1)",
        "xp.squeeze(xp.expand_dims(x, axis=(0, 2)), axis=0)",
        "xp.broadcast_to(x, xp.broadcast_shapes((5, 1, 1, 1), x.shape))",
        "xp.flip(x) + xp.flip(x, axis=1)",
        "xp.unstack(x, axis=1)[2]",
        "xp.pad(x, 1)",
        "xp.pad(x, (1, 2), constant_values=3)",
        "xp.pad(x, ((0, 1), (2, 0), (1, 1)))",
        "xp.concat([x, x]) + xp.stack((x, x), axis=1).reshape(4, 3, 4)",
        "xp.concat([x, x], axis=None)",
        "xp.roll(x, 5) + xp.roll(x, (1, -1), axis=(1, 2))",
        "xp.tril(x, k=1) + 2 * xp.triu(x, k=-1)",
        "xp.diagonal(x, 1, axis1=1, axis2=2)",
        "xp.trace(x, offset=1)",
        "xp.diag(x[0, 0], k=-1)",
        "xp.take(x, [23, 0]) + xp.take(x, [1], axis=2)",
        "xp.take_along_axis(x, xp.argmax(x, axis=1, keepdims=True), axis=1)",
        "xp.matmul(x, xp.matrix_transpose(x))",
        "xp.tensordot(x, x[0]) + xp.tensordot(x, x, axes=([1, 2], [1, 2]))",
    ],
)
def test_calls_mean_what_they_do_in_numpy(program):
    names = {"np": np, "tn": tn}
    expected = eval(program, names | {"xp": np, "x": X})
    assert_same(eval(program, names | {"xp": tn, "x": tn.asarray(X)}), expected)


def test_interior_padding_and_stablehlo_ops_take_their_numbers_by_name():
    x = tn.reshape(tn.arange(6), (3, 2))
    assert tn.pad(x[0], [(1, 0, 2)], constant_values=9).tolist() == [9, 0, 9, 9, 1]
    assert tn.slice(x, [slice(None, None, -2)]).tolist() == [[4, 5], [0, 1]]
    assert tn.broadcast_in_dim(x[0], (2, 3), [0]).tolist() == [[0, 0, 0], [1, 1, 1]]
    rows = tn.gather(
        x,
        [[7], [0]],
        offset_dims=[1],
        collapsed_slice_dims=[0],
        start_index_map=[0],
        slice_sizes=(1, 2),
        index_vector_dim=1,
    )
    assert rows.tolist() == [[4, 5], [0, 1]]
    added = tn.scatter(
        x,
        [[1], [7]],
        rows,
        update_window_dims=[1],
        inserted_window_dims=[0],
        scatter_dims_to_operand_dims=[0],
        index_vector_dim=1,
        mode="add",
    )
    assert added.tolist() == [[0, 1], [6, 8], [4, 5]]
    assert tn.dynamic_slice(x, (x[2, 1], 0), (1, 2)).tolist() == [[4, 5]]
    assert tn.dynamic_update_slice(x, [[9]], (1, 1)).tolist() == [[0, 1], [2, 9], [4, 5]]


def test_dot_general_pairs_contracting_then_batch_axes():
    z = X + 1j * X**2
    result = tn.dot_general(z, z, (([2], [2]), ([0], [0])), conjugate_lhs=True)
    assert_same(result, np.einsum("bik,bjk->bij", z.conj(), z))


def test_composites_take_axes_masks_and_weights():
    e, mask = np.exp(X), np.array([True, False, True, True])
    assert_same(tn.softmax(X, 1), e / e.sum(1, keepdims=True))
    assert_same(tn.logsumexp(X, axis=(0, 2)), np.log(e.sum((0, 2))))
    assert_same(tn.masked_softmax(X, mask), e * mask / (e * mask).sum(-1, keepdims=True))
    centred = X - X.mean(1, keepdims=True)
    expected = centred / np.sqrt(X.var(1, keepdims=True) + 0.5) * 2 + 3
    assert_same(tn.layer_norm(X, 2.0, 3.0, axis=1, epsilon=0.5), expected)


def test_extreme_integer_divisions_do_not_trap():
    for dtype in (np.int32, np.int64):
        least = np.iinfo(dtype).min
        a, b = tn.asarray([least, -7, 5], dtype=dtype), tn.asarray([-1, 2, 0], dtype=dtype)
        for run in (lambda f: f, tn.jit):
            quotient, remainder = run(lambda a, b: (a // b, a % b))(a, b)
            assert (quotient.tolist(), remainder.tolist()) == ([least, -4, 0], [0, 1, 0])


def test_the_sign_of_a_zero_picks_the_side_of_a_branch_cut():
    z = tn.asarray([complex(-4, 0.0), complex(-4, -0.0)])
    for run in (lambda f: f, tn.jit):
        assert run(tn.sqrt)(z).tolist() == [2j, -2j]
        assert run(tn.log)(z).imag.tolist() == [np.pi, -np.pi]


@pytest.mark.parametrize(
    ("program", "kind", "message"),
    [
        ("tn.ones(2) + tn.ones(3)", "ShapeError", r"\[2\].*\[3\]"),
        ("tn.sum(tn.ones(2), axis=1)", "ShapeError", "axis 1"),
        ("tn.sum(tn.ones(2), axis=2**40)", "ShapeError", "out of range"),
        ("tn.zeros((2**40, 2**40))", "ShapeError", "overflow|too large"),
        ("tn.zeros(2**70)", "ShapeError", "64 bits"),
        ("tn.zeros(2.0)", "DTypeError", "integer"),
        ("tn.erf(tn.asarray(1j))", "DTypeError", "erf"),
        ("tn.take(tn.ones(2), [2])", "IndexError", "2"),
        ("tn.einsum('i->j', tn.ones(2))", "ArgumentError", "'j'"),
        ("tn.pad(tn.ones(2), [(1, 2, 3, 4)])", "ArgumentError", "pad"),
        ("tn.exp(tn.broadcast_to(tn.ones(2), (2**55, 2)))", "MemoryError", "bytes"),
        ("tn.ones(2, device='tpu')", "DeviceError", "tpu"),
    ],
)
def test_bad_arguments_raise_a_typed_error_that_names_the_cause(program, kind, message):
    with pytest.raises(getattr(tn, kind), match=message):
        eval(program)
    assert tn.sum(tn.ones(2)).item() == 2


@pytest.mark.parametrize(
    ("kind", "builtin"),
    [
        ("ShapeError", "ValueError"),
        ("ArgumentError", "ValueError"),
        ("DTypeError", "TypeError"),
        ("IndexError", "IndexError"),
        ("MemoryError", "MemoryError"),
        ("FileError", "OSError"),
        ("NumericalError", "ArithmeticError"),
        ("UnsupportedError", "NotImplementedError"),
        ("DeviceError", "RuntimeError"),
        ("InternalError", "RuntimeError"),
    ],
)
def test_each_error_is_also_a_builtin_and_can_cross_processes(kind, builtin):
    error = pickle.loads(pickle.dumps(getattr(tn, kind)("text")))
    assert isinstance(error, tn.Error)
    assert isinstance(error, getattr(builtins, builtin))
