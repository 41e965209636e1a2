#include <gtest/gtest.h>

#include <array>
#include <cmath>

#include "verify/gpu_tests/fused_runs.h"

namespace tenfold::tests {
namespace {

using FusedKernel = FusedRuns;

TEST_F(FusedKernel, MapsHaveRaggedEndsAndAnyAlignment) {
  const auto map = [](Arguments x) { return Tensors{x[0] * x[1] - x[0], x[0] == x[1]}; };
  for (const DType dtype : {float32, float64, complex64}) {
    for (const int skew : {0, 1}) {
      expect_agrees(map, {numbers({1027}, dtype), numbers({1027}, dtype)}, 1, 0, skew);
      expect_agrees(map, {numbers({9, 24}, dtype), numbers({24}, dtype)}, 1, 0, skew);
    }
  }
  expect_agrees(map, {numbers({40, 251}, float32), numbers({251}, float32)}, 1);
  EXPECT_TRUE(took("spread"));
}

TEST_F(FusedKernel, PadsConcatsAndGathersAreIndexes) {
  const auto stencil = [](Arguments x) {
    const Tensor p = pad(x[0], {{1, 1}, {1, 1}});
    const Slice middle{1, -1};
    return Tensors{p[{Slice{2}, middle}] + p[{middle, Slice{0, -2}}] - roll(x[0], 3, 1)};
  };
  expect_agrees(stencil, {numbers({13, 36}, float32)}, 1);
  const auto rows = [](Arguments x) {
    return Tensors{sum(take(x[0], x[1], 0) * 2, 0), take(x[0], x[1], 1) + 1};
  };
  expect_agrees(rows, {numbers({10, 24}, float32), numbers({50}, int64)}, 1);
}

TEST_F(FusedKernel, PositionsMayExceedThirtyTwoBits) {
  static constexpr std::int64_t far = std::int64_t{1} << 40;
  const auto program = [](Arguments x) {
    const Tensor positions = iota({2 * far}, 0)[Slice{far, far + (50 * far / 64), far / 64}];
    return Tensors{positions + take(x[0], x[1], 0)};
  };
  const Tensor table = numbers({10}, int64);
  const Tensor indices = astype(numbers({50}, int64), int32);
  const Tensor expected = arange(50) * (far / 64) + far + take(table, indices, 0);
  EXPECT_TRUE(all(run(program, {table, indices}, 1)[0] == expected).item<bool>());
  EXPECT_TRUE(took("wide"));

  widen(true);
  const auto edges = [](Arguments x) {
    return Tensors{x[0] * 2 + roll(matrix_transpose(x[0]), 3, 0)};
  };
  expect_agrees(edges, {numbers({70, 70}, float32)}, 1);
}

TEST_F(FusedKernel, TilesCoverEveryElement) {
  const auto swapped = [](Arguments x) { return Tensors{x[0] * 2 + moveaxis(x[1], -1, 0)}; };
  for (const auto& [a, b, c] :
       std::vector<std::array<int, 3>>{{70, 1, 65}, {40, 2, 40}, {3, 5, 700}, {300, 2, 9}}) {
    for (const DType dtype : {float32, complex128}) {
      expect_agrees(swapped, {numbers({a, b, c}, dtype), numbers({b, c, a}, dtype)}, 1);
    }
  }
  EXPECT_TRUE(took("tile"));
}

TEST_F(FusedKernel, NormalisationsTakeEveryShapeOfTeam) {
  for (const auto& [shape, axis] : std::vector<std::pair<Shape, int>>{{{37, 10}, 1},
                                                                      {{5, 1000}, 1},
                                                                      {{3, 1001}, 1},
                                                                      {{70000}, 0},
                                                                      {{300, 12}, 0},
                                                                      {{3000, 64}, 0},
                                                                      {{3, 500, 3}, 1}}) {
    const int along = axis;
    expect_agrees([&](Arguments x) { return Tensors{softmax(x[0], along)}; },
                  {numbers(shape, float64)}, 4, 1e-14, 1);
  }
  for (const char* path : {"kept", "block", "spread sweep", "across", "partial", "repeated"})
    EXPECT_TRUE(took(path)) << path;
}

TEST_F(FusedKernel, ASumHasPairwiseSizedError) {
  // Added one after another in float32, these terms are out by parts in a thousand.
  constexpr std::int64_t count = 1 << 17;
  const double exact = static_cast<double>(0.1F) * count;
  const auto total = [](Arguments x) {
    return Tensors{sum(abs(broadcast_to(x[0], {count, 64}) + x[1]), 0)};
  };
  const Tensor sums = run(total, {full({64}, 0.1F, float32), zeros({count, 1}, float32)}, 1)[0];
  EXPECT_LT(max(abs(astype(sums, float64) - exact)).item<double>(), 1e-6 * exact);
}

// Integers wrap, so any order of work gives exactly the same results.
TEST_F(FusedKernel, RandomNestsOfReductionsAgreeExactly) {
  const std::vector<Shape> shapes = {{24, 24, 24}, {5, 2000, 4},  {1, 200, 200},
                                     {3, 7, 1001}, {20000, 1, 2}, {64, 3, 64}};
  for (int trial = 0; trial < trials(48); ++trial) {
    const TraceFunction program = random_nest();
    const Shape& shape = shapes[trial % shapes.size()];
    const DType dtype = pick(2) == 0 ? int32 : int64;
    SCOPED_TRACE(trial);
    widen(trial % 5 == 0);
    expect_agrees(program, {numbers(shape, dtype), numbers({shape[0], 1, shape[2]}, dtype)},
                  pick(2) == 0 ? 1 : 8, 0, pick(2));
  }
  for (const char* path : {"apart", "partial", "kept", "across"}) EXPECT_TRUE(took(path)) << path;
}

}  // namespace
}  // namespace tenfold::tests
