#include <gtest/gtest.h>

#include <array>

#include "verify/gpu_tests/fused_runs.h"

namespace tenfold::tests {
namespace {

class FusedSymbolic : public FusedRuns {
 protected:
  const Dim n = symbol("n");
  const Dim m = symbol("m");
  const Dim k = symbol("k");

  static std::vector<Shape> matrices() {
    return {{1, 1}, {3, 2}, {1, 37}, {37, 1}, {9, 24}, {40, 251}, {5, 1000}, {700, 9}, {67, 132}};
  }
};

TEST_F(FusedSymbolic, MapsTakePacksOnlyWhereRowsAreAligned) {
  const auto map = [](Arguments x) { return Tensors{x[0] * x[1] - x[0], x[0] == x[1]}; };
  trace_with({{n, m}, {m}});
  for (const DType dtype : {float32, complex64, complex128}) {
    for (const Shape& shape : matrices()) {
      expect_agrees(map, {numbers(shape, dtype), numbers({shape[1]}, dtype)}, 1, 0, pick(2));
    }
  }
  EXPECT_TRUE(took("packs") && took("spread"));
}

TEST_F(FusedSymbolic, IndexesDivideClampAndGatherBySizes) {
  const auto program = [](Arguments x) {
    const Tensor p = pad(x[0], {{1, 1}, {1, 1}});
    const Slice middle{1, -1};
    const Tensor folded = reshape(matrix_transpose(x[0]), x[0].shape());
    return Tensors{p[{Slice{2}, middle}] + p[{middle, Slice{0, -2}}] - flip(folded, 1),
                   take(x[0], x[1], 0) * 2, concat({x[0], x[0] * 2}, 1) + 1};
  };
  trace_with({{n, m}, {k}});
  for (const bool is_wide : {false, true}) {
    widen(is_wide);
    for (const Shape& shape : matrices()) {
      const Tensor rows = remainder(numbers({1 + pick(20)}, int64), shape[0].value());
      expect_agrees(program, {numbers(shape, float32), rows}, 1);
    }
  }
}

TEST_F(FusedSymbolic, ATransposeGoesThroughTilesUnlessASideIsShort) {
  const auto swapped = [](Arguments x) { return Tensors{x[0] * 2 + moveaxis(x[1], -1, 0)}; };
  trace_with({{n, k, m}, {k, m, n}});
  const auto check = [&](int a, int b, int c) {
    expect_agrees(swapped, {numbers({a, b, c}, float32), numbers({b, c, a}, float32)}, 1);
  };
  check(3, 5, 700);
  check(300, 2, 3);
  check(1, 1, 1);
  EXPECT_FALSE(took("tile"));
  check(70, 1, 65);
  check(8, 2, 4);
  check(64, 3, 32);
  EXPECT_TRUE(took("tile"));
}

TEST_F(FusedSymbolic, NormalisationsTakeEveryShapeOfTeam) {
  std::vector<Shape> shapes = matrices();
  shapes.insert(shapes.end(), {{2, 4096}, {2, 4097}, {1, 40001}, {3000, 3}, {3000, 34}});
  for (const int axis : {0, 1}) {
    const auto normalised = [&](Arguments x) { return Tensors{softmax(x[0], axis)}; };
    for (const Shape& shape : shapes) {
      SCOPED_TRACE(axis);
      trace_with({{n, m}});
      expect_agrees(normalised, {numbers(shape, float64)}, 4, 1e-14, pick(2));
    }
    for (const Shape& shape : std::vector<Shape>{{1, 34}, {50, 34}, {3000, 34}}) {
      trace_with({{n, 34}});
      expect_agrees(normalised, {numbers(shape, float64)}, 4, 1e-14);
    }
  }
  for (const char* path : {"kept", "block", "spread sweep", "across", "partial", "repeated"})
    EXPECT_TRUE(took(path)) << path;
}

TEST_F(FusedSymbolic, ASumHasPairwiseSizedError) {
  // Added one after another in float32, these terms are out by parts in a thousand.
  constexpr std::int64_t count = 1 << 17;
  const double exact = static_cast<double>(0.1F) * count;
  const auto total = [](Arguments x) { return Tensors{sum(abs(x[0] + x[1]), 0)}; };
  trace_with({{m}, {n, 1}});
  const Tensor sums = run(total, {full({64}, 0.1F, float32), zeros({count, 1}, float32)}, 1)[0];
  EXPECT_LT(max(abs(astype(sums, float64) - exact)).item<double>(), 1e-6 * exact);
}

TEST_F(FusedSymbolic, RandomNestsOfReductionsAgreeExactly) {
  const std::vector<Shape> shapes = {{5, 2000, 4}, {1, 200, 200}, {3, 7, 1001}, {20000, 1, 2},
                                     {2, 3, 1},    {1, 1, 70000}, {33, 2, 64}};
  const std::vector<Shape> squares = {{24, 24, 24}, {64, 3, 64}, {1, 1, 1}, {3, 3000, 3}};
  for (int trial = 0; trial < trials(16); ++trial) {
    SCOPED_TRACE(trial);
    const TraceFunction program = random_nest();
    const DType dtype = pick(2) == 0 ? int32 : int64;
    const int multiprocessors = pick(2) == 0 ? 1 : 8;
    const bool is_square = trial % 3 == 0;
    const int fixed_axis = pick(6);
    widen(trial % 5 == 0);
    for (int call = 0; call < (fixed_axis < 3 ? 1 : 3); ++call) {
      const Shape shape = is_square ? squares[pick(4)] : shapes[pick(7)];
      Shape symbolic = {n, k, is_square ? n : m};
      if (fixed_axis < 3) symbolic[fixed_axis] = shape[fixed_axis];
      if (is_square) symbolic[0] = symbolic[2];
      trace_with({symbolic, {symbolic[0], 1, symbolic[2]}});
      expect_agrees(program, {numbers(shape, dtype), numbers({shape[0], 1, shape[2]}, dtype)},
                    multiprocessors, 0, pick(2));
    }
  }
  for (const char* path : {"apart", "partial", "across"}) EXPECT_TRUE(took(path)) << path;
}

}  // namespace
}  // namespace tenfold::tests
