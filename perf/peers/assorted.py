"""Patterns that compilers tend to get wrong, beyond the workloads that the GPU also runs."""

from collections.abc import Callable
from typing import Any

import numpy as np

from perf.workloads.workload import Builder, Case, Inputs, Workload

ASSORTED: dict[str, Workload] = {}


def assorted(skip: tuple[str, ...] = ()) -> Callable[[Builder], Builder]:
    def register(build: Builder) -> Builder:
        ASSORTED[f"assorted/{build.__name__}"] = Workload("assorted", build, skip)
        return build

    return register


@assorted()
def batch_norm_f32(tn: Any, inputs: Inputs) -> Case:
    def normalise(x: Any) -> Any:
        centred = x - tn.mean(x, axis=(0, 2, 3), keepdims=True)
        return centred / tn.sqrt(tn.mean(centred * centred, axis=(0, 2, 3), keepdims=True) + 1e-5)

    return normalise, [inputs.normal(32, 48, 28, 28, dtype=np.float32)]


@assorted()
def column_moments_f64(tn: Any, inputs: Inputs) -> Case:
    def moments(x: Any) -> Any:
        return [tn.sum(x, axis=0), tn.sum(x * x, axis=0), tn.max(x, axis=0)]

    return moments, [inputs.normal(200_000, 7)]


@assorted()
def unit_vectors_f32(tn: Any, inputs: Inputs) -> Case:
    def normalise(x: Any) -> Any:
        return x / tn.sqrt(tn.sum(x * x, axis=1, keepdims=True))

    return normalise, [inputs.normal(500_000, 3, dtype=np.float32)]


@assorted()
def short_softmax_f64(tn: Any, inputs: Inputs) -> Case:
    def softmax(x: Any) -> Any:
        e = tn.exp(x - tn.max(x, axis=1, keepdims=True))
        return e / tn.sum(e, axis=1, keepdims=True)

    return softmax, [inputs.normal(40_000, 25)]


@assorted()
def transpose_add_f32(tn: Any, inputs: Inputs) -> Case:
    return lambda a, b: a + b.T, list(inputs.normal(2, 1200, 1200, dtype=np.float32))


@assorted()
def periodic_laplacian_f64(tn: Any, inputs: Inputs) -> Case:
    def laplacian(u: Any) -> Any:
        return sum(tn.roll(u, shift, axis=axis) for axis in range(3) for shift in (1, -1)) - 6 * u

    return laplacian, [inputs.normal(96, 96, 96)]


@assorted()
def spring_forces_f64(tn: Any, inputs: Inputs) -> Case:
    def forces(x: Any, first: Any, second: Any) -> Any:
        gap = tn.take(x, first, axis=0) - tn.take(x, second, axis=0)
        pull = gap * (1 / tn.sqrt(tn.sum(gap * gap, axis=1, keepdims=True) + 1e-3) - 1)
        return tn.add_at(tn.add_at(0 * x, first, pull), second, -pull)

    ends = inputs.uniform(2, 200_000, high=20_000).astype(np.int64)
    return forces, [inputs.normal(20_000, 3), *ends]


@assorted()
def embedding_mean_f32(tn: Any, inputs: Inputs) -> Case:
    def pooled(table: Any, words: Any) -> Any:
        return tn.mean(tn.reshape(tn.take(table, words, axis=0), (1000, 20, 96)), axis=1)

    words = inputs.uniform(20_000, high=10_000).astype(np.int64)
    return pooled, [inputs.normal(10_000, 96, dtype=np.float32), words]


@assorted()
def complex_overlap_c64(tn: Any, inputs: Inputs) -> Case:
    def overlaps(a: Any, b: Any, weight: Any) -> Any:
        return tn.sum(tn.conj(a) * b * weight, axis=1)

    a, b = inputs.normal(2, 1000, 700, dtype=np.complex64)
    return overlaps, [a, b, inputs.normal(700, dtype=np.float32)]


@assorted()
def discounted_sums_f64(tn: Any, inputs: Inputs) -> Case:
    return lambda x: tn.cumulative_sum(x * tn.exp(-x * x), axis=1), [inputs.normal(1000, 1000)]


@assorted()
def trigonometric_f64(tn: Any, inputs: Inputs) -> Case:
    def distance(a: Any, b: Any) -> Any:
        return tn.log1p(tn.sin(a) ** 2 + tn.cos(a) * tn.cos(b) * tn.tanh(b) ** 2 + 1)

    return distance, list(inputs.normal(2, 300_000))


@assorted()
def lorenz_step_f32(tn: Any, inputs: Inputs) -> Case:
    def step(points: Any) -> Any:
        x, y, z = (points[:, axis] for axis in range(3))
        return points + 0.01 * tn.stack([10 * (y - x), x * (28 - z) - y, x * y - 2.6 * z], axis=1)

    return step, [inputs.normal(500_000, 3, dtype=np.float32)]


@assorted()
def rotary_embedding_f32(tn: Any, inputs: Inputs) -> Case:
    def rotate(x: Any, cosine: Any, sine: Any) -> Any:
        return x * cosine + tn.concat([-x[..., 32:], x[..., :32]], axis=-1) * sine

    tables = inputs.normal(2, 1000, 64, dtype=np.float32)
    return rotate, [inputs.normal(32, 1000, 64, dtype=np.float32), *tables]


@assorted(skip=("numpy",))
def lattice_force_f64(tn: Any, inputs: Inputs) -> Case:
    def action(phi: Any) -> Any:
        hopping = sum(phi * tn.roll(phi, 1, axis=axis) for axis in range(4))
        return tn.sum(0.5 * phi * phi + 0.1 * phi**4 - hopping)

    return tn.grad(action), [inputs.normal(24, 24, 24, 24)]
