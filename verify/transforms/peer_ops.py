"""The ops that can carry a derivative, in JAX. Operands that are not floats are NumPy arrays."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from verify.dtypes import Array, Shape
from verify.entries.linalg import LINALG
from verify.reference import convolution, einsum, indexing
from verify.reference.bounds import point
from verify.transforms import peer_matrices

jax.config.update("jax_enable_x64", True)


def _inexact(x: Any) -> Any:
    return jnp.asarray(x, jnp.result_type(x, np.float64))


def _positions(shape: Shape) -> Array:
    return np.arange(np.prod(shape, dtype=int)).reshape(shape)


def _write(mode: str, x: Any, table: Array, values: Any) -> Any:
    """JAX leaves open which of two writes wins, and drops whole windows, so it is given neither."""
    targets = np.ravel(table)
    kept = np.flatnonzero(targets >= 0)
    if mode == "set":
        kept = np.array(list({targets[k]: k for k in kept}.values()), int)
    x = jnp.asarray(x)
    flat = jnp.broadcast_to(jnp.asarray(values, x.dtype), np.shape(table)).ravel()
    return getattr(x.ravel().at[targets[kept]], mode)(flat[kept]).reshape(x.shape)


def _at(mode: str, x: Any, index: Any, values: Any) -> Any:
    return _write(mode, x, _positions(x.shape)[tuple(index)], values)


def _scatter(x: Any, indices: Array, updates: Any, mode: str, **numbers: Any) -> Any:
    operands = (_positions(x.shape), indices, _positions(updates.shape))
    table, sources = indexing.scatter_table(*map(point, operands), **numbers)
    return _write(mode, x, table, jnp.ravel(updates)[sources.low])


def _gather(x: Any, indices: Array, **numbers: Any) -> Any:
    return x.ravel()[indexing.gather(point(_positions(x.shape)), point(indices), **numbers).low]


def _clamped(starts: Any) -> list[int]:
    """JAX would count a negative start from the end."""
    return [max(int(start), 0) for start in starts]


def _einsum(*arguments: Any, optimize: object = None, sliced: object = None) -> Any:
    del optimize, sliced
    operands, inputs, output = einsum.parse(*arguments)
    number = {label: k for k, label in enumerate(dict.fromkeys(x for own in inputs for x in own))}
    distinct = list(dict.fromkeys(output))
    interleaved: list[Any] = []
    for operand, labels in zip(operands, inputs, strict=True):
        interleaved += [_inexact(operand), [number[label] for label in labels]]
    result = jnp.einsum(*interleaved, [number[label] for label in distinct])
    if len(distinct) == len(output):
        return result
    axes, places = [distinct.index(label) for label in output], np.indices(result.shape)
    zeros = jnp.zeros([result.shape[axis] for axis in axes], result.dtype)
    return zeros.at[tuple(places[axis] for axis in axes)].set(result)


def _dot_general(
    a: Any, b: Any, numbers: Any, conjugate_lhs: bool = False, conjugate_rhs: bool = False
) -> Any:
    dtype = jnp.result_type(a, b, np.float64)
    a, b = jnp.asarray(a, dtype), jnp.asarray(b, dtype)
    return jax.lax.dot_general(
        a.conj() if conjugate_lhs else a, b.conj() if conjugate_rhs else b, numbers
    )


def _pad(x: Any, widths: Any, constant_values: Any = 0) -> Any:
    triples = [(*width, 0)[:3] for width in widths]
    # JAX's own pad fails in reverse mode if only the value has a tangent.
    inside = jax.lax.pad(jnp.ones(x.shape, bool), False, triples)
    padded = jax.lax.pad(x, jnp.zeros((), x.dtype), triples)
    return jnp.where(inside, padded, jnp.asarray(constant_values, x.dtype))


def _truncate(x: Any, axis: int, size: int) -> Any:
    return jnp.moveaxis(jnp.moveaxis(x, axis, 0)[: max(size, 0)], 0, axis)


def _pad_to_match(x: Any, reference: Any, axis: int) -> Any:
    widths = [(0, 0)] * x.ndim
    widths[axis] = (0, max(reference.shape[axis] - x.shape[axis], 0))
    return jnp.pad(x, widths)


def _broadcast_in_dim(x: Any, shape: Shape, axes: Shape) -> Any:
    order = np.argsort(axes).tolist()
    return jax.lax.broadcast_in_dim(jnp.transpose(x, order), shape, sorted(axes))


def _normalise(
    centred: bool, x: Any, weight: Any = 1, bias: Any = 0, axis: Any = -1, epsilon: float = 1e-5
) -> Any:
    x = _inexact(x)
    x = x - jnp.mean(x, axis, keepdims=True) if centred else x
    return x * jax.lax.rsqrt(jnp.mean(x * x, axis, keepdims=True) + epsilon) * weight + bias


def _clip(x: Any, low: Any, high: Any) -> Any:
    x = x if low is None else jnp.maximum(x, low)
    return x if high is None else jnp.minimum(x, high)


def _power(base: Any, exponent: Any) -> Any:
    return jnp.power(
        _inexact(base),
        exponent
        if isinstance(exponent, int) and not isinstance(exponent, bool)
        else _inexact(exponent),
    )


def _top_k(x: Any, k: int, axis: int, largest: bool) -> Any:
    order = jnp.take(jnp.argsort(x, axis, descending=largest), np.arange(k), axis)
    return [jnp.take_along_axis(x, order, axis), order]


def _digamma(x: Any) -> Any:
    """The derivatives of JAX's own sum a series that holds only from about -8 up."""
    is_negative = x < 0
    below = jnp.where(is_negative, x, -0.5)
    reflection = jnp.pi * _cot(jnp.pi * (below - jnp.round(below)))
    return jax.lax.digamma(jnp.where(is_negative, 1 - x, x)) - jnp.where(is_negative, reflection, 0)


def _polygamma(order: int, x: Any) -> Any:
    if order == 0:
        return _digamma(x)
    return jax.jvp(partial(_polygamma, order - 1), (x,), (jnp.ones_like(x),))[1]


def _with_slope(function: Callable[[Any], Any], slope: Callable[[Any], Any]) -> Any:
    """For a function whose slope JAX takes from its result, which cancels in a tail, or
    gets wrong."""
    wrapped = jax.custom_jvp(lambda x: function(x))
    wrapped.defjvp(lambda x, dx: (wrapped(*x), slope(*x) * dx[0]))
    return wrapped


def _cot(x: Any) -> Any:
    """The higher derivatives of 1 / tan(x) cancel where tan(x) is large."""
    return _with_slope(lambda y: 1 / jnp.tan(y), lambda y: -1 - _cot(y) ** 2)(x)


def _conv(x: Any, w: Any, groups: int, **options: Any) -> Any:
    """JAX has no rule for padding with a dilated operand, so the reference picks the windows."""
    steps = [options[name] for name in ("stride", "padding", "dilation", "input_dilation")]
    places = convolution.windows(_positions(x.shape) + 1, w.shape[2:], *steps)
    found = jnp.concatenate([jnp.zeros(1), jnp.ravel(x)])[places]
    summed = ([1, *range(x.ndim, found.ndim)], list(range(1, w.ndim)))
    pairs = zip(jnp.split(found, groups, 1), jnp.split(_inexact(w), groups), strict=True)
    return jnp.moveaxis(
        jnp.concatenate([jnp.tensordot(*pair, summed) for pair in pairs], -1), -1, 1
    )


def _sparse_product(values: Any, x: Any, rows: Any, columns: Any, count: int) -> Any:
    matrix = jnp.zeros((count, x.shape[max(x.ndim - 2, 0)]), _inexact(values).dtype)
    return matrix.at[np.array(rows), np.array(columns)].add(values) @ x


def _fourier(x: Any, name: str, *arguments: Any) -> Any:
    return getattr(jnp.fft, name)(x, *arguments)


def _tanh_slope(x: Any) -> Any:
    decay = jnp.exp(-2 * jnp.where(jnp.real(x) < 0, -x, x))
    return 4 * decay / (1 + decay) ** 2


_sigmoid = _with_slope(jax.nn.sigmoid, lambda x: _tanh_slope(x / 2) / 4)

_OWN: dict[str, Callable[..., Any]] = {
    "at.add": partial(_at, "add"),
    "at.set": partial(_at, "set"),
    "astype": lambda x, _: x,
    # JAX's own derivative takes the wrong root where the real part is negative.
    "acosh": lambda x: jnp.log(x + jnp.sqrt(x + 1) * jnp.sqrt(x - 1)),
    "broadcast_in_dim": _broadcast_in_dim,
    "clip": _clip,
    "complex": lambda real, imag: _inexact(real) + 1j * _inexact(imag),
    "conv": _conv,
    "copysign": lambda a, b: jnp.abs(_inexact(a)) * jnp.where(jnp.signbit(_inexact(b)), -1, 1),
    "digamma": _digamma,
    "erfinv": jax.lax.erf_inv,
    "lgamma": _with_slope(jax.lax.lgamma, _digamma),
    "log_ndtr": lambda x: jax.scipy.special.log_ndtr(x, series_order=20),
    "nextafter": lambda a, b: _inexact(a) + 0 * jnp.isnan(b),
    "polygamma": _polygamma,
    "top_k": _top_k,
    "xlogy": lambda x, y: jax.scipy.special.xlogy(_inexact(x), _inexact(y)),
    "detach": jax.lax.stop_gradient,
    "dot_general": _dot_general,
    "dynamic_slice": lambda x, starts, sizes: jax.lax.dynamic_slice(x, _clamped(starts), sizes),
    "dynamic_truncate": _truncate,
    "dynamic_update_slice": lambda x, y, starts: jax.lax.dynamic_update_slice(
        x, y, _clamped(starts)
    ),
    "einsum": _einsum,
    "einsum_scaled": lambda x, vector: _einsum("...i,i", x, vector),
    "embed_diagonal": lambda x, k: jnp.vectorize(partial(jnp.diag, k=k), signature="(n)->(m,m)")(x),
    "erf": jax.lax.erf,
    "erfc": jax.lax.erfc,
    "expm1": _with_slope(jnp.expm1, jnp.exp),
    **dict.fromkeys(["fft.complex", "fft.from_real", "fft.to_real", "fft.shift"], _fourier),
    "gather": _gather,
    "gelu": partial(jax.nn.gelu, approximate=False),
    "gelu_tanh": lambda x: x * _sigmoid((8 / np.pi) ** 0.5 * (x + 0.044715 * x**3)),
    "layer_norm": partial(_normalise, True),
    **{entry.name: peer_matrices.step for entry in LINALG},
    "log_softmax": jax.nn.log_softmax,
    "logsumexp": jax.nn.logsumexp,
    "masked_log_softmax": lambda x, mask, axis=-1: jax.nn.log_softmax(
        x, axis, np.broadcast_to(mask, x.shape)
    ),
    "masked_softmax": lambda x, mask, axis=-1: jax.nn.softmax(
        x, axis, np.broadcast_to(mask, x.shape)
    ),
    "pad": _pad,
    "pad_to_match": _pad_to_match,
    "permute_dims": jnp.transpose,
    "pow": _power,
    "prod": lambda x, dtype=None, **options: jnp.prod(x, **options),
    "rms_norm": partial(_normalise, False),
    "rsqrt": jax.lax.rsqrt,
    "scatter": _scatter,
    "sigmoid": _sigmoid,
    # JAX gives the sign of a complex number no derivative.
    "sign": lambda x: x / jnp.abs(x) if jnp.iscomplexobj(x) else jnp.sign(x),
    "silu": lambda x: x * _sigmoid(x),
    "slice": lambda x, index: x[tuple(index)],
    "softmax": jax.nn.softmax,
    "softplus": _with_slope(jax.nn.softplus, _sigmoid),
    "sparse.matmul": _sparse_product,
    "tropical.max_plus": lambda x, vector: jnp.max(x + vector, -1),
    "tropical.min_plus": lambda x, vector: jnp.min(x + vector, -1),
    "stop_gradient": jax.lax.stop_gradient,
    "sum": lambda x, dtype=None, **options: jnp.sum(x, **options),
    "sum_squares": lambda x, **options: jnp.sum(jnp.real(x * jnp.conj(x)), **options),
    "tanh": _with_slope(jnp.tanh, _tanh_slope),
    "truncate and pad": lambda x, axis, size: _pad_to_match(_truncate(x, axis, size), x, axis),
    "x += y": jnp.add,
    "x[i] = y": partial(_at, "set"),
    "x[slices]": lambda x, index: x[tuple(index)],
    "x[tensors]": lambda x, index: x[tuple(index)],
}


def peer_op(op: str) -> Any:
    return _OWN.get(op) or getattr(jnp, op)
