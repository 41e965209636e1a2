#include <gtest/gtest.h>

#include <cmath>
#include <random>
#include <set>
#include <string>

#include "codegen/src/cuda/fused/fused.h"
#include "graph/src/passes/passes.h"
#include "graph/tests/traced.h"
#include "runtime/src/executable/loaded_program.h"
#include "schedules/src/plan.h"
#include "verify/gpu_tests/gpu_test.h"

// Fused kernels against the eager CPU kernels. Planning for a GPU of one multiprocessor takes, at
// small sizes, the paths that large arrays take on a real one.

namespace tenfold::tests {
namespace {

class FusedKernel : public GpuTest {
 protected:
  /// Whole numbers, whose sums are exact in any order.
  Tensor numbers(const Shape& shape, DType dtype) {
    std::vector<std::int64_t> values(element_count(shape).value());
    for (std::int64_t& value : values) value = static_cast<std::int64_t>(random_() % 19) - 9;
    const Tensor real = astype(tensor(values, shape), dtype);
    return is_complex(dtype) ? real + flip(real) * std::complex<double>(0, 1) : real;
  }

  int pick(int count) { return static_cast<int>(random_() % count); }

  /// With a `skew`, the arguments start that many elements after an aligned address.
  Tensors run(const TraceFunction& function, const Tensors& arguments, int multiprocessors,
              int skew = 0) {
    Plan plan = schedule(optimise(trace(inputs_like(arguments), function)),
                         gpu::Target{.multiprocessors = multiprocessors});
    std::vector<gpu::Work> works;
    for (gpu::GpuKernel& kernel : plan.gpu_kernels) {
      if (kernel.wide) paths_.insert("wide");
      kernel.wide = kernel.wide || widens_;
      works.push_back(gpu::fused_work(kernel));
      note_paths(kernel);
    }
    Tensors moved;
    for (const Tensor& x : arguments) {
      const Tensor padded = pad(reshape(x, {-1}), {{skew, 0}}).to(cuda());
      moved.push_back(reshape(padded[Slice{.start = skew}], x.shape()));
    }
    const std::vector<Device> devices(plan.program.results.size(), cpu());
    return execute(LoadedProgram(std::move(plan.program), std::move(works), cuda(), devices),
                   moved);
  }

  void expect_agrees(const TraceFunction& function, const Tensors& arguments, int multiprocessors,
                     double tolerance = 0, int skew = 0) {
    schedules_.clear();
    const Tensors actual = run(function, arguments, multiprocessors, skew);
    const Tensors expected = function(arguments);
    for (std::size_t i = 0; i < expected.size(); ++i) {
      const Tensor agrees = tolerance == 0
                                ? actual[i] == expected[i]
                                : abs(actual[i] - expected[i]) <= tolerance * abs(expected[i]);
      EXPECT_TRUE(all(agrees).item<bool>()) << "result " << i << " of\n" << schedules_;
    }
  }

  /// Has later kernels index as those of huge arrays do.
  void widen(bool wanted) { widens_ = wanted; }

  bool took(const std::string& path) const { return paths_.contains(path); }

 private:
  void note_paths(const gpu::GpuKernel& kernel) {
    schedules_ += to_string(kernel.kernel) + to_string(kernel);
    for (const gpu::Pass& pass : kernel.passes) {
      if (pass.tile) paths_.insert("tile");
      if (pass.part_loop >= 0) paths_.insert("partial");
      if (pass.parts > 1 && pass.part_loop < 0) paths_.insert("repeated");
      if (!pass.kept.empty()) paths_.insert("kept");
      if (pass.rows.lane_step > 1) paths_.insert("spread");
      for (const gpu::Sweep& sweep : pass.sweeps) {
        if (sweep.walk.lane_step > 1) paths_.insert("spread sweep");
      }
      if (pass.team_stride > 1) paths_.insert("across");
      if (pass.team > gpu::warp_threads) paths_.insert("block");
      if (&pass != &kernel.passes.back() && pass.parts == 1) paths_.insert("apart");
    }
  }

  std::mt19937 random_{7};
  std::set<std::string> paths_;
  std::string schedules_;
  bool widens_ = false;
};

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
  const char* const wanted = std::getenv("TENFOLD_FUSED_TRIALS");
  for (int trial = 0; trial < (wanted == nullptr ? 48 : std::stoi(wanted)); ++trial) {
    std::vector<std::array<int, 4>> steps(2 + pick(5));
    for (auto& step : steps) step = {pick(6), pick(100), pick(100), 1 + pick(7)};
    const int results = 1 + pick(2);
    const auto program = [&](Arguments x) {
      Tensors values(x.begin(), x.end());
      for (const auto& [kind, first, second, mask] : steps) {
        const Tensor a = values[values.size() - 1 - (first % 4 == 0 ? 1 : 0)];
        const Tensor b = values[second % values.size()];
        AxisList axes;
        for (int axis = 0; axis < 3; ++axis) {
          if ((mask >> axis) % 2 == 1) axes.push_back(axis);
        }
        const AccumulateOptions same{.dtype = a.dtype(), .keepdims = true};
        if (kind == 0) values.push_back(a * b + 1);
        if (kind == 1) values.push_back(sum(a * b, axes, same));
        if (kind == 2) values.push_back(b - max(a, axes, {.keepdims = true}));
        if (kind == 3) values.push_back(b * sum(a + 3, axes, same));
        if (kind == 4) values.push_back(floor_divide(a, abs(min(b, axes, {.keepdims = true})) + 2));
        if (kind == 5)
          values.push_back(a +
                           (b.size(0) == b.size(2) ? permute_dims(b, {2, 1, 0}) : flip(b, axes)));
      }
      return Tensors(values.end() - results, values.end());
    };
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
