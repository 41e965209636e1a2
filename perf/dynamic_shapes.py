"""Times kernels with symbolic sizes against those that are compiled for one shape.

Each dynamic function is first called at a small size, so its hints are wrong for the timed one.
"""

import argparse
import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

import tenfold as tn

Function = Callable[[tn.Tensor], Any]

FIRST_SHAPE = (8, 12)
SHAPES = ((2048, 2048), (1001, 1003), (65_536, 48), (48, 65_536))


def _stencil(x: tn.Tensor) -> tn.Tensor:
    return x[:-2, 1:-1] + x[2:, 1:-1] + x[1:-1, :-2] + x[1:-1, 2:] - 4 * x[1:-1, 1:-1]


CASES: dict[str, Function] = {
    "polynomial": lambda x: (x * 0.5 + 1) * x - 2,
    "elementary": lambda x: tn.tanh(x) * tn.exp(x),
    "row sums": lambda x: tn.sum(x * x, axis=1),
    "column sums": lambda x: tn.sum(x * x, axis=0),
    "whole sum": lambda x: tn.sum(x * x),
    "softmax": lambda x: tn.softmax(x, axis=1),
    "layer norm": tn.layer_norm,
    "stencil": _stencil,
    "transpose": lambda x: x.T * 2,
    "gradient": tn.grad(lambda x: tn.sum(tn.logsumexp(tn.layer_norm(x) * x, axis=1))),
}


def _least_seconds(functions: Sequence[Function], x: tn.Tensor, rounds: int) -> list[float]:
    """The functions take turns, so that a busy spell of the machine slows them alike."""
    least = [float("inf")] * len(functions)
    for _ in range(rounds + 1):
        for k, function in enumerate(functions):
            start = time.perf_counter()
            function(x)
            tn.synchronize()
            least[k] = min(least[k], time.perf_counter() - start)
    return least


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m perf.dynamic_shapes", description=__doc__)
    parser.add_argument("cases", nargs="*", help=f"some of: {', '.join(CASES)}")
    parser.add_argument("--dtype", default="float32", choices=["float32", "float64"])
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--axis", type=int, choices=[0, 1], help="make only this one dynamic")
    parser.add_argument("--rounds", type=int, default=30, help="the best of this many calls counts")
    arguments = parser.parse_args()
    if unknown := set(arguments.cases) - set(CASES):
        parser.error(f"there is no case {unknown.pop()!r}")

    def sample(shape: tuple[int, int]) -> tn.Tensor:
        elements = np.random.default_rng(0).uniform(-1, 1, shape).astype(arguments.dtype)
        return tn.asarray(elements, device=arguments.device)

    print(f"{tn.device_info(arguments.device).name}, {tn.num_threads()} threads, {arguments.dtype}")
    print(f"{'case':<14}{'shape':>16}{'static µs':>12}{'dynamic µs':>12}{'ratio':>8}")
    axes = True if arguments.axis is None else {0: arguments.axis}
    ratios = []
    for name in arguments.cases or CASES:
        dynamic = tn.jit(CASES[name], dynamic=axes)
        dynamic(sample(FIRST_SHAPE))
        for shape in SHAPES:
            pair = (tn.jit(CASES[name]), dynamic)
            static, symbolic = (
                1e6 * t for t in _least_seconds(pair, sample(shape), arguments.rounds)
            )
            ratios.append(symbolic / static)
            print(
                f"{name:<14}{shape!s:>16}{static:>12.0f}{symbolic:>12.0f}{ratios[-1]:>8.2f}",
                flush=True,
            )
    print(f"geometric mean {np.exp(np.mean(np.log(ratios))):.2f}, worst {max(ratios):.2f}")


if __name__ == "__main__":
    main()
