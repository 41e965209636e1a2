"""Writes the saved files that the tests keep, into the folder of a new version of the format.

Samples that have been released are never written again, since they stand for users' files. Run it
on the stand-in for a GPU, whose "cubins" the samples for CUDA hold:

    python -m verify.standin python tools/make_sample_files.py runtime/tests/files/samples/2
"""

import sys
from pathlib import Path

import numpy as np

import tenfold as tn

WIDTH = 16

RUNNING_SUM = tn.Extension(
    "samples.running_sum",
    version=3,
    shape=lambda x, scale: x,
    cpu=lambda x, scale: scale * np.cumsum(x),
    linear=[[0]],
)


def every_kind_of_step(x: tn.Tensor, k: tn.Tensor) -> list[tn.Tensor]:
    """runtime/tests/files/sample_files_test.cpp says what each result is."""
    multiples = tn.asarray(np.arange(1.0, WIDTH + 1))
    ones_below = tn.asarray(np.tril(np.ones((WIDTH, WIDTH))))
    total, partial = tn.scan(lambda carry, item: (carry / 2 + item, carry), tn.zeros(()), x)
    return [
        tn.exp(x) * tn.sin(x) + tn.log1p(x) / tn.cos(x),
        tn.sum((x[:, None] * multiples) @ ones_below, axis=0),
        partial,
        tn.while_loop(lambda value: value < 100, lambda value: 2 * value + 1, total),
        tn.cond(k > 0, lambda: x.at[k].add(10), lambda: -x),
        RUNNING_SUM(x, scale=0.5)[0],
    ]


def on_a_gpu(x: tn.Tensor) -> list[tn.Tensor]:
    """verify/tests/gpu/test_saved_programs.py says what each result is."""
    grid = x[:, None] * tn.asarray(np.arange(1.0, 65))
    square = grid.T @ grid
    swapped, _ = tn.scan(lambda pair, item: ((pair[1] + item, pair[0]), None), (x, -x), x)
    return [tn.sum(square @ square), swapped[0], x.at[tn.argmax(x)].set(0)]


def fused_on_a_gpu(x: tn.Tensor) -> tn.Tensor:
    return x * tn.sum(x, axis=1, keepdims=True)


def in_two_phases(x: tn.Tensor) -> tn.Tensor:
    """The sum of the squares of as many elements as are positive, from the first on."""
    return tn.sum(tn.dynamic_truncate(x, 0, tn.sum(x > 0)) ** 2)


@tn.custom_jvp
def steep(x: tn.Tensor) -> tn.Tensor:
    return x * x


steep.defjvp(lambda primals, tangents: (steep(*primals), 10 * primals[0] * tangents[0]))


def with_names(x: tn.Tensor, k: tn.Tensor) -> dict[str, object]:
    """python/tests/test_saved_graphs.py says what each result is."""
    return {
        "steps": every_kind_of_step(x, k),
        "softmax": tn.checkpoint(tn.softmax)(x),
        "steep": tn.sum(steep(x)),
    }


def main() -> None:
    folder = Path(sys.argv[1])
    folder.mkdir()
    specs = tn.Spec(tn.float64, (tn.symbol("n"),)), tn.Spec(tn.int32, ())
    steps = tn.trace_graph(every_kind_of_step, *specs)
    tn.save_executable(folder / "baseline.tfx", steps, targets=["baseline"])
    static = tn.trace_graph(on_a_gpu, tn.Spec(tn.float64, (3,)))
    tn.save_executable(folder / "stand_in.tfx", static, targets=["sm_90"])
    symbolic = tn.trace_graph(fused_on_a_gpu, tn.Spec(tn.float64, ("n", "m")))
    tn.save_executable(folder / "stand_in_symbolic.tfx", symbolic, targets=["sm_90"])
    phases = tn.trace_graph(in_two_phases, specs[0])
    tn.save_executable(folder / "phases.tfx", phases, targets=["baseline"])
    tn.save_graph(folder / "graph.tfg", tn.trace_graph(with_names, *specs))


if __name__ == "__main__":
    main()
