import pytest

from check_layers import violations

HEADERS = [
    "include/tenfold/tenfold.h",
    "runtime/include/tenfold/tensor.h",
    "runtime/src/core/layout.h",
    "graph/src/graph.h",
    "einsum/include/tenfold/einsum.h",
    "codegen/include/tenfold/jit.h",
]


def check(root, source, include):
    for name in [*HEADERS, source]:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    (root / source).write_text(f"// A comment.\n#include {include}\n")
    return list(violations(root))


@pytest.mark.parametrize(
    ("source", "include"),
    [
        ("graph/src/a.cpp", '"runtime/src/core/layout.h"'),
        ("codegen/src/a.cpp", "<Halide.h>"),
        ("codegen/tests/a.cpp", '"tenfold/einsum.h"'),
        ("einsum/include/tenfold/a.h", '"tenfold/tensor.h"'),
        ("runtime/include/tenfold/a.h", "<string_view>"),
        ("python/src/a.cpp", "<tenfold/tenfold.h>"),
        ("perf/a.cpp", '"graph/src/graph.h"'),
    ],
)
def test_includes_within_the_layers_pass(tmp_path, source, include):
    assert check(tmp_path, source, include) == []


@pytest.mark.parametrize(
    ("source", "include", "reason"),
    [
        ("runtime/src/a.cpp", '"graph/src/graph.h"', "runtime/ may not use graph/"),
        ("runtime/src/a.cpp", '"../../graph/src/graph.h"', "runtime/ may not use graph/"),
        ("runtime/tests/a.cpp", "<tenfold/jit.h>", "runtime/ may not use codegen/"),
        ("graph/src/a.cpp", "<tenfold/tenfold.h>", "graph/ may not use include/"),
        ("codegen/src/a.cpp", '"tenfold/einsum.h"', "codegen/ may not use einsum/"),
        ("schedules/src/a.cpp", "<Halide.h>", "only codegen/"),
        ("runtime/include/tenfold/a.h", '"runtime/src/core/layout.h"', "a private one"),
        ("runtime/include/tenfold/a.h", "<fmt/core.h>", "only standard and public"),
        ("python/src/a.cpp", '"runtime/src/core/layout.h"', "only public headers"),
        ("examples/a.cpp", '"graph/src/graph.h"', "only public headers"),
        ("unlisted/a.cpp", '"tenfold/tensor.h"', "unlisted/ may not use runtime/"),
    ],
)
def test_a_violation_is_reported_with_its_place(tmp_path, source, include, reason):
    [violation] = check(tmp_path, source, include)
    assert violation.startswith(f"{source}:2: ")
    assert reason in violation
