#include <gtest/gtest.h>

#include <cmath>

#include "codegen/src/kernels/kernel_cache.h"
#include "codegen/tests/compiled.h"
#include "graph/src/passes/passes.h"
#include "graph/src/tracing/trace.h"
#include "runtime/src/executable/executable_data.h"
#include "runtime/src/executable/specialise.h"
#include "runtime/tests/threads/thread_count_scope.h"
#include "schedules/src/plan.h"

namespace tenfold::tests {
namespace {

const Dim n = symbol("n");
const Dim m = symbol("m");

Graph traced_for(const Program& program, const std::vector<Shape>& shapes, DType dtype) {
  std::vector<TraceInput> inputs;
  inputs.reserve(shapes.size());
  for (const Shape& shape : shapes) inputs.push_back({{dtype, shape}});
  return trace(inputs, [&](std::span<const Tensor> x) { return program({x.begin(), x.end()}); });
}

Executable compiled_for(const Program& program, const std::vector<Shape>& shapes, DType dtype,
                        const Substitution& hints = {}) {
  Graph graph = traced_for(program, shapes, dtype);
  graph.hints = hints;
  Plan plan = schedule(optimise(graph), host_cpu());
  EXPECT_FALSE(plan.kernels.empty());
  return make_executable({.inputs = input_types(graph),
                          .outputs = output_types(graph),
                          .constraints = graph.constraints,
                          .phases = {{std::move(plan.program), load_kernels(plan.kernels)}}});
}

/// Around the widths of vectors, blocks and tiles, and from empty to large enough for threads.
const std::vector<std::pair<int, int>> sizes = {
    {0, 5},    {5, 0},    {1, 1},     {2, 3},     {3, 4},     {7, 1},     {1, 17},
    {4, 16},   {9, 31},   {33, 32},   {5, 33},    {64, 65},   {100, 257}, {257, 100},
    {2, 1025}, {1100, 7}, {3, 70001}, {70001, 3}, {9001, 35}, {520, 530}, {17, 256},
    {16, 512}, {40, 513}, {3, 48},    {191, 191}, {16, 191},  {193, 47}};

void expect_right_at_every_size(const Program& program, const std::vector<Shape>& shapes,
                                DType dtype = float64, const Substitution& hints = {}) {
  const Executable executable = compiled_for(program, shapes, dtype, hints);
  for (const auto& [rows, columns] : sizes) {
    const SizeValues values({{"n", rows}, {"m", columns}});
    Tensors arguments;
    for (const Shape& shape : shapes)
      arguments.push_back(small_numbers(values(shape), dtype, arguments.size()));
    const Tensors eager = program(arguments);
    const Tensors compiled = execute(executable, arguments);
    for (std::size_t i = 0; i < eager.size(); ++i) {
      EXPECT_TRUE(same_bits(compiled[i] + 0, eager[i] + 0))
          << "result " << i << " at n = " << rows << ", m = " << columns << "\n"
          << compiled[i] << "\n"
          << eager[i];
    }
  }
}

TEST(SizedKernels, ElementwiseOpsAreRightAtEverySize) {
  const Program program = [](const Tensors& x) { return Tensors{x[0] * x[1] + 2}; };
  expect_right_at_every_size(program, {{n, m}, {n, m}}, float32);
  expect_right_at_every_size(program, {{n, m}, {m}}, complex128);
  expect_right_at_every_size(program, {{n, m}, {n, 1}}, int32, {{"n", 5}, {"m", 3}});
  expect_right_at_every_size(program, {{n, 3}, {3}});
}

TEST(SizedKernels, ReductionsAreRightAtEverySize) {
  for (const Axes& axes : {Axes(0), Axes(1), Axes::all()}) {
    expect_right_at_every_size([&](const Tensors& x) { return Tensors{sum(x[0] * x[1], axes)}; },
                               {{n, m}, {m}});
  }
  expect_right_at_every_size(
      [](const Tensors& x) { return Tensors{sum(x[0] + 1, 1), any(x[0] > 3, 0)}; }, {{3, n, m}},
      int64);
}

TEST(SizedKernels, StagesShareRowsAndColumns) {
  for (const int axis : {0, 1}) {
    expect_right_at_every_size(
        [&](const Tensors& x) {
          const Tensor third = x[0] / 4 / 2;
          return Tensors{third - expand_dims(sum(third, axis), axis)};
        },
        {{n, m}});
  }
}

TEST(SizedKernels, NestedReductionsOverPairsAreRightAtEverySize) {
  expect_right_at_every_size(
      [](const Tensors& x) {
        const Tensor apart = expand_dims(x[0], 1) - x[1];
        return Tensors{sum(abs(sum(apart * apart, 2) - 9))};
      },
      {{n, 9}, {m, 9}});
}

TEST(SizedKernels, TransposesAndReshapesAreRightAtEverySize) {
  expect_right_at_every_size(
      [](const Tensors& x) { return Tensors{matrix_transpose(x[0]) + x[1]}; }, {{n, m}, {m, n}});
  expect_right_at_every_size([](const Tensors& x) { return Tensors{matrix_transpose(x[0]) * 2}; },
                             {{n, m}}, float32);
  expect_right_at_every_size(
      [](const Tensors& x) { return Tensors{reshape(x[0] + x[1], {x[2].shape()[0]}) * x[2]}; },
      {{n, m}, {m}, {n * m}});
  expect_right_at_every_size(
      [](const Tensors& x) { return Tensors{reshape(x[0] + x[1], x[2].shape()) * x[2]}; },
      {{n, m}, {m}, {m, n}});
}

TEST(SizedKernels, PadsConcatsAndSlicesAreRightAtEverySize) {
  expect_right_at_every_size(
      [](const Tensors& x) {
        return Tensors{pad(x[0], {{1, 0}, {2, 1}}) - pad(x[0], {{0, 1}, {0, 3}}) * 2};
      },
      {{n, m}});
  expect_right_at_every_size(
      [](const Tensors& x) { return Tensors{sum(concat({x[0] + 1, x[1]}, 0) * 2, 1)}; },
      {{n, 5}, {m, 5}});
  expect_right_at_every_size(
      [](const Tensors& x) { return Tensors{flip(x[0]) + roll(x[0], 2, 1)}; }, {{n, m}});
}

TEST(SizedKernels, ASizeIsAValue) {
  expect_right_at_every_size(
      [](const Tensors& x) {
        const Shape& shape = x[0].shape();
        return Tensors{x[0] + (-shape[0]) % 4 + (shape[0] - shape[1]) / (shape[1] - 9)};
      },
      {{n, m}});
}

TEST(SizedKernels, LongSumsHavePairwiseErrorAndIgnoreThreads) {
  constexpr std::int64_t count = 6'000'001;
  for (const Shape& shape : {Shape{n}, Shape{n, 2}}) {
    const Executable total =
        compiled_for([](const Tensors& x) { return Tensors{sum(x[0] * 2, 0)}; }, {shape}, float32);
    const Tensors x = {copy(full(SizeValues({{"n", count}})(shape), 0.05F, float32))};
    const Tensor threaded = execute(total, x)[0];
    const double exact = static_cast<double>(0.1F) * count;
    for (const float column : threaded.to_vector<float>()) EXPECT_NEAR(column, exact, 1e-6 * exact);
    const ThreadCountScope alone(1);
    EXPECT_TRUE(same_bits(execute(total, x)[0], threaded));
  }
}

TEST(SizedKernels, EmptyAndHugeArraysGoToPrecompiledSteps) {
  const Graph graph =
      traced_for([](const Tensors& x) { return Tensors{sum(x[0] * 2, 1)}; }, {{n, m}}, float32);
  const Plan plan = schedule(optimise(graph), host_cpu());
  const auto is_fused = [&](std::int64_t rows, std::int64_t columns) {
    const auto fixed = specialise(plan.program, SizeValues({{"n", rows}, {"m", columns}}));
    return std::holds_alternative<KernelStep>(fixed.steps.at(0));
  };
  EXPECT_TRUE(is_fused(1, 1));
  EXPECT_TRUE(is_fused(1 << 14, 1 << 15));
  EXPECT_FALSE(is_fused(3, 0));
  EXPECT_FALSE(is_fused(1 << 15, 1 << 16));
}

}  // namespace
}  // namespace tenfold::tests
