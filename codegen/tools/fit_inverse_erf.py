"""Prints the coefficients of the rational functions in runtime/src/ops/inverse_erf.cpp.

Each approximates erfinv(x) / x as a function of w = -log(1 - x²), up to the greatest w that its
dtype can give. The fit is linearised least squares at Chebyshev points, weighted again by the last
denominator until the error is relative (Sanathanan and Koerner's iteration).
"""

from typing import Any

import mpmath as mp

mp.mp.dps = 70


def ratio(w: Any) -> Any:
    x = mp.sqrt(-mp.expm1(-w))
    return mp.erfinv(x) / x


def fit(limit: float, degree: int) -> tuple[list[Any], list[Any], Any]:
    """The numerator and denominator, from the constant term, and the worst relative error."""
    count = 5 * degree
    points = [limit * mp.sin(mp.pi * (i + 0.5) / (2 * count)) ** 2 for i in range(count)]
    values = [ratio(w) for w in points]
    top: list[Any] = []
    bottom: list[Any] = [1]
    for _ in range(4):
        rows, targets = [], []
        for w, value in zip(points, values, strict=True):
            weight = 1 / (value * mp.polyval(bottom[::-1], w))
            powers = [weight * w**k for k in range(degree + 1)]
            rows.append(powers + [-value * power for power in powers[1:]])
            targets.append(weight * value)
        solution = list(mp.qr_solve(mp.matrix(rows), mp.matrix(targets))[0])
        top, bottom = solution[: degree + 1], [1, *solution[degree + 1 :]]
    errors = (
        abs(mp.polyval(top[::-1], w) / mp.polyval(bottom[::-1], w) / value - 1)
        for w, value in zip(points, values, strict=True)
    )
    return top, bottom, max(errors)


def main() -> None:
    for name, limit, degree in ("single", 16.0, 5), ("double", 36.1, 15):
        top, bottom, error = fit(limit, degree)
        print(f"// The relative error is {mp.nstr(error, 2)}.")
        for part, numbers in ("numerator", top), ("denominator", bottom):
            listed = ", ".join(repr(float(number)) for number in numbers)
            print(f"constexpr double {name}_{part}[] = {{{listed}}};")


if __name__ == "__main__":
    main()
