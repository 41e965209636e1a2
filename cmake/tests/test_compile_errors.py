"""Misusing a transform in C++ is a compile error that says how to fix it."""

import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]

# Each statement has lambdas of its own, so that no two share an instantiation.
MISUSES = {
    "grad([](double a) { return scalar(a); })(2.0)": "Make it a Tensor or auto",
    "jit(grad<1>([](Tensor y, double) { return y; }))(x, 2.0)": "Make it a Tensor or auto",
    "jvp([](int) { return Tensor(); }, 1, 1)": "capture it",
    "grad<1>([](Tensor y) { return y; })(x)": "argnums count from 0",
    "grad<0, 0>([](Tensor y) { return y; })(x)": "each of the argnums once",
    "grad([](Tensor y) { return std::pair(y, y); })(x)": "WithAux{loss, more}",
    "grad([](Tensor y) { return y.item<double>(); })(x)": "item() loses the derivative",
    "grad([](Tensor) {})(x)": "must return its results",
    "grad([](Unlisted s) { return s.x; })(Unlisted{x})": "list its members",
    "vjp([](Tensor& y) { return y; }, x)": "by value or by const reference",
    "jvp([](Tensor a, Tensor) { return a; }, std::tuple(x, x), x)": "a tangent for each argument",
    "jvp([](Tensor y) { return y; }, x, std::vector{x})": "must have one type",
    "cond(x, [&] { return x; }, [&] { return std::array{x}; })": "must have one type",
    "cond(x, [](Tensor y) { return y; }, [&] { return x; }, x)": "Both branches",
    "while_loop([](Tensor) { return true; }, [](Tensor y) { return y; }, x)": "return a Tensor",
    "fori_loop(0, 1, [](int, Tensor y) { return y; }, x)": "the index, as a Tensor",
    "scan([](Tensor c, Tensor) { return c; }, x, x)": "std::pair(carry, std::nullopt)",
    "custom_jvp([](Tensor y) { return y; }, [](Tensor y) { return y; })(x)": "rule(x, y, dx, dy)",
    "custom_vjp([](Tensor y) { return y; }, [](Tensor y) { return y; }, 0)(x)": "residuals)",
}
PREAMBLE = """#include <tenfold/tenfold.h>
using namespace tenfold;
struct Unlisted { Tensor x; };
"""


@pytest.fixture(scope="module")
def first_errors(tmp_path_factory):
    """The first error that each line causes, from one run of the build's compiler."""
    source = tmp_path_factory.mktemp("misuse") / "misuse.cpp"
    lines = [f"void f{i}(const Tensor& x) {{ {code}; }}\n" for i, code in enumerate(MISUSES)]
    source.write_text(PREAMBLE + "".join(lines))
    settings = (ROOT / "build" / "release" / "CMakeCache.txt").read_text()
    [compiler] = re.findall(r"^CMAKE_CXX_COMPILER:\w+=(.+)", settings, re.MULTILINE)
    version = subprocess.run([compiler, "--version"], capture_output=True, text=True, check=True)
    is_clang = "clang" in version.stdout
    flags = ["-std=c++20", "-fsyntax-only", "-w", "-ftemplate-backtrace-limit=0"]
    flags += ["-ferror-limit=0"] if is_clang else []
    flags += [f"-I{folder}" for folder in (ROOT / "include", *ROOT.glob("*/include"))]
    done = subprocess.run([compiler, *flags, source], capture_output=True, text=True, check=False)
    # GCC names the line that an error comes from before the error, and Clang after it.
    found = {}
    line = error = None
    for text in done.stderr.splitlines():
        error = text if "error" in text.split(": ")[:2] else error if is_clang else None
        if place := re.match(rf"{re.escape(str(source))}:(\d+):", text):
            line = int(place[1]) - PREAMBLE.count("\n") - 1
        if error and (place or not is_clang):
            found.setdefault(line, error)
    return found


@pytest.mark.parametrize(("line", "advice"), list(enumerate(MISUSES.values())), ids=list(MISUSES))
def test_the_first_error_gives_the_fix(first_errors, line, advice):
    assert advice in first_errors[line]
