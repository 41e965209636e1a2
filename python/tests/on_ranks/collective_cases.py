"""Tensors between ranks, and the derivatives of that."""

import math

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import tenfold as tn

NUMBERS = ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
REALS = ["bool", *NUMBERS, "float16", "float32", "float64"]
COMPLEX = ["complex64", "complex128"]

both_ways = pytest.mark.parametrize("run", [lambda f: f, tn.jit], ids=["eager", "compiled"])


def value_of(rank, dtype, shape=(3, 4)):
    """Integers fill their range, and floats are whole, so that their sums are exact."""
    rng = np.random.default_rng(rank)
    if dtype in NUMBERS:
        return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype)
    real, imaginary = rng.integers(-2, 3, (2, *shape))
    return np.asarray(real + 1j * imaginary if dtype in COMPLEX else real).astype(dtype)


def stack(world, dtype):
    return np.stack([value_of(rank, dtype) for rank in range(world.size)])


def test_ranks_are_numbered(world):
    everyone = world.all_reduce(tn.eye(world.size)[world.rank])
    assert everyone.tolist() == [1] * world.size and world.size > 1
    assert world.local_rank == world.rank


@pytest.mark.parametrize("dtype", REALS + COMPLEX)
def test_sums_keep_the_dtype(world, dtype):
    found = world.all_reduce(tn.asarray(value_of(world.rank, dtype)).T)
    assert_array_equal(found, stack(world, dtype).sum(0, dtype).T, strict=True)


@pytest.mark.parametrize("dtype", REALS)
@pytest.mark.parametrize("reduction", ["max", "min"])
def test_extremes_over_ranks_are_numpys(world, dtype, reduction):
    found = world.all_reduce(value_of(world.rank, dtype), reduction)
    assert_array_equal(found, getattr(np, reduction)(stack(world, dtype), 0), strict=True)


@pytest.mark.parametrize("reduction", ["max", "min"])
def test_extremes_do_not_depend_on_which_rank_has_a_nan_or_a_signed_zero(world, reduction):
    own = np.arange(world.size) == world.rank
    assert np.isnan(world.all_reduce(np.where(own, math.nan, 1.0), reduction)).all()
    zeros = world.all_reduce(np.where(own, -0.0, 0.0), reduction)
    assert np.signbit(zeros).tolist() == [reduction == "min"] * world.size


def test_halves_are_rounded_once(world):
    total = world.all_reduce(tn.asarray(256 if world.rank == 0 else 1, dtype=tn.bfloat16))
    assert (total.dtype, total.item()) == (tn.bfloat16, {2: 256, 3: 258}[world.size])


@pytest.mark.parametrize("shape", [(), (0, 3), (2, 1, 3)])
@pytest.mark.parametrize("dtype", ["bool", "uint16", "float32", "complex128"])
def test_any_shape_is_moved(world, dtype, shape):
    own, last = value_of(world.rank, dtype, shape), world.size - 1
    assert world.all_reduce(own).shape == shape
    expected = value_of(last, dtype, shape)
    assert_array_equal(world.broadcast(own, last), expected, strict=True)
    found = world.broadcast(own if world.rank == last else None, root=last)
    assert_array_equal(found, expected, strict=True)
    if world.rank == last:
        world.send(tn.flip(own), 0)
    if world.rank == 0:
        assert_array_equal(world.receive(last), np.flip(expected), strict=True)


def test_tensors_arrive_in_order_round_a_ring(world):
    after, before = (world.rank + 1) % world.size, (world.rank - 1) % world.size
    for turn in range(50):
        if world.rank == 0:
            world.send([turn], after)
            assert world.receive(before).tolist() == [turn, *range(1, world.size)]
        else:
            world.send([*world.receive(before).tolist(), world.rank], after)


def test_a_tensor_of_several_messages_is_moved_whole(world):
    ramp = np.arange(2**23 + 5, dtype=np.float64)
    assert np.array_equal(world.all_reduce(ramp), ramp * world.size)
    assert np.array_equal(world.broadcast(ramp if world.rank == 0 else None), ramp)
    if world.rank == 0:
        world.send(ramp, 1)
    if world.rank == 1:
        assert np.array_equal(world.receive(0), ramp)


@both_ways
def test_a_gradient_is_that_of_the_sum_of_all_ranks_losses(world, run):
    # Rank r has the loss (r + 1) s², where s is the sum of the ranks' x.
    weights, s = sum(range(1, world.size + 1)), sum(range(world.size)) + world.size / 2
    slope = tn.grad(lambda x: (world.rank + 1) * world.all_reduce(x) ** 2)
    assert run(slope)(world.rank + 0.5) == 2 * weights * s
    assert run(tn.grad(slope))(world.rank + 0.5) == 2 * weights * world.size


@both_ways
def test_a_broadcast_gives_the_root_every_rank_s_gradient(world, run):
    slope = tn.grad(lambda x: (world.rank + 1) * world.broadcast(x, 1) ** 3)
    weights = sum(range(1, world.size + 1)) * (world.rank == 1)
    assert run(slope)(2.0 * world.rank) == 12 * weights
    assert run(tn.grad(slope))(2.0 * world.rank) == 12 * weights


@both_ways
def test_ranks_that_tie_share_the_derivative_of_an_extreme(world, run):
    x, tangent = tn.asarray([world.rank, 7.0]), tn.full(2, world.rank + 1.0)
    found = run(lambda x, t: tn.jvp(lambda x: world.all_reduce(x, "max"), (x,), (t,)))(x, tangent)
    assert found[0].tolist() == [world.size - 1, 7]
    assert found[1].tolist() == pytest.approx([world.size, (world.size + 1) / 2], rel=1e-15, abs=0)
    slopes = run(tn.grad(lambda x: tn.sum(world.all_reduce(x, "min"))))(x)
    assert slopes.tolist() == [world.size * (world.rank == 0), 1]


def test_batches_loops_and_the_tape(world):
    own, total = value_of(world.rank, "float64"), stack(world, "float64").sum(0)
    assert_array_equal(tn.vmap(world.all_reduce, 1, 1)(own), total)
    assert_array_equal(tn.vmap(world.broadcast)(own), value_of(0, "float64"))

    def repeated(x):
        return tn.fori_loop(0, 3, lambda _, y: world.all_reduce(y), x)

    assert tn.jit(tn.value_and_grad(repeated))(1.0) == (world.size**3,) * 2
    leaf = tn.asarray(own).requires_grad_()
    tn.sum(world.all_reduce(leaf) ** 2).backward()
    assert_array_equal(leaf.grad, 2 * world.size * total)


def test_compiled_code_makes_every_call_each_time(world):
    def calls(x):
        world.all_reduce(x)
        # The root has an argument where the others have a constant.
        got = world.broadcast(x if world.rank == 0 else tn.asarray([0.0, 0.0]))
        return world.all_reduce(got) + world.all_reduce(got if world.rank == 0 else 0 * x)

    for compiled in tn.jit(calls), tn.jit(calls) if world.rank else calls:
        for x in [1.0, 2.0], [3.0, 5.0]:
            assert compiled(tn.asarray(x)).tolist() == [(world.size + 1) * item for item in x]


def test_compiled_calls_keep_their_order_whatever_each_rank_s_shapes_are(world):
    # To hold the least memory, each rank would start with its larger product.
    def losses(a, b):
        return [world.all_reduce(tn.sum((x + 1) @ (x + 2))) for x in (a, b)]

    sizes = [(300, 10)] + [(10, 200)] * (world.size - 1)
    own = [tn.zeros((n, n)) for n in sizes[world.rank]]
    expected = 2 * (np.array(sizes) ** 3).sum(0)
    assert_array_equal(tn.jit(losses)(*own), expected)
    total, slopes = tn.jit(tn.value_and_grad(lambda xs: sum(losses(*xs))))(own)
    assert total == expected.sum()
    assert [slope[0, 0] for slope in slopes] == [3 * n * world.size for n in sizes[world.rank]]


def test_calls_in_inner_functions_that_were_traced_earlier_keep_their_order(world):
    inner = tn.jit(lambda x: world.all_reduce(tn.sum((x + 1) @ (x + 2))))
    sizes = [(300, 10)] + [(10, 200)] * (world.size - 1)
    own = [tn.zeros((n, n)) for n in sizes[world.rank]]
    expected = 2 * (np.array(sizes) ** 3).sum(0)
    assert_array_equal([inner(x) for x in own], expected)
    assert_array_equal(tn.jit(lambda a, b: [inner(a), inner(b)])(*own), expected)


def test_transforms_nest_inside_compiled_code(world):
    def f(x):
        return world.all_reduce(world.all_reduce(x, "max") ** 2) * world.broadcast(x)

    # Every rank has the same x, so each loss is size × x³.
    x, size = tn.asarray([1.0, 2.0]), world.size
    for g in f, tn.checkpoint(f), tn.jit(f):
        slopes = tn.jit(tn.vmap(tn.grad(g)))(x)
        assert world.all_reduce(slopes).tolist() == pytest.approx([3 * size**2, 12 * size**2])
    assert tn.jit(lambda x: tn.jvp(f, (x,), (x,))[1])(x).tolist() == pytest.approx(
        [3 * size, 24 * size]
    )


def test_one_compilation_serves_every_size(world):
    total = tn.compile(world.all_reduce, tn.Spec(tn.float64, ("n",)))
    for size in 3, 0, 5:
        assert total(tn.ones(size)).tolist() == [world.size] * size
