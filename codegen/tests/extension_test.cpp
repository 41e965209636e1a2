#include "tenfold/extension.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <atomic>
#include <memory>
#include <numeric>
#include <stdexcept>
#include <thread>

#include "codegen/tests/compiled.h"
#include "graph/src/tracing/trace.h"

namespace tenfold::tests {
namespace {

using testing::ElementsAre;

ResultSpecs like_the_operand(const ShapeContext& context) { return {{context.operand_spec(0)}}; }

/// Multiplies by `factor` and the attribute "by", and counts its runs.
ExtensionDefinition scaling(
    double factor, std::shared_ptr<std::atomic<int>> runs = std::make_shared<std::atomic<int>>()) {
  return {.name = "test.scale",
          .shape = like_the_operand,
          .cpu = [factor, runs = std::move(runs)](const CpuKernelContext& context) {
            ++*runs;
            context.set_result(0,
                               context.operand_tensor(0) * factor * context.attribute("by", 1.0));
          }};
}

TEST(CompiledExtension, RunsBetweenKernelsOnViewsAndWithAWorkspace) {
  for (const bool dense : {false, true}) {
    const auto shape = [](const ShapeContext& context) -> ResultSpecs {
      const Dim count = element_count(context.operand_spec(0).shape);
      return {{{float64, {count}}, {int64, {}}}, count * sizeof(double)};
    };
    const auto kernel = [dense](const CpuKernelContext& context) {
      const auto x = context.operand<double>(0);
      EXPECT_TRUE(x.is_contiguous() || !dense);
      const auto flat = context.workspace<double>();
      for (std::int64_t i = 0; i < x.size(); ++i) flat[i] = x(i / x.size(1), i % x.size(1));
      std::partial_sum(flat.begin(), flat.end(), context.result<double>(0).data());
      context.result<std::int64_t>(1)() = x.size();
    };
    const Extension op({.name = "test.sums", .shape = shape, .cpu = kernel, .contiguous = dense});
    const Program program = [&](const Tensors& x) -> Tensors {
      const Tensors first = op({flip(matrix_transpose(x[0] + 1), 0)});
      return {first[0] * first[1], op({x[0]})[0], op({broadcast_to(x[0][1], {2, 5})})[1]};
    };
    expect_same_as_eager(program, {small_numbers({3, 5})});
    EXPECT_EQ(jit(program)(Tensors{ones({3, 5})})[0].item<double>({-1}), 30 * 15);
  }
}

TEST(CompiledExtension, MergesEqualCallsAndNoOthers) {
  const auto runs = std::make_shared<std::atomic<int>>();
  const Extension twice(scaling(2, runs));
  const Extension thrice(scaling(3, runs));
  const Tensors results = jit([&](const Tensor& x) -> Tensors {
    return {twice({x})[0], Extension(twice)({x})[0], thrice({x})[0], twice({x}, {{"by", 0.0}})[0],
            twice({x}, {{"by", -0.0}})[0]};
  })(ones({}));
  EXPECT_EQ(*runs, 4);
  const Tensors expected = unstack(tensor({2.0, 2.0, 3.0, 0.0, -0.0}));
  EXPECT_TRUE(std::ranges::equal(results, expected, same_bits));
}

TEST(CompiledExtension, IsLeftOutOnlyIfUnusedAndUnableToFail) {
  for (const bool can_fail : {false, true}) {
    const auto runs = std::make_shared<std::atomic<int>>();
    ExtensionDefinition definition = scaling(2, runs);
    definition.can_fail = can_fail;
    jit([op = Extension(definition)](const Tensor& x) { return op({x})[0].defined() ? x : -x; })(
        ones({}));
    EXPECT_EQ(*runs, can_fail ? 1 : 0);
  }
}

TEST(CompiledExtension, OutlivesItsHandlesAndServesManyThreads) {
  auto runs = std::make_shared<std::atomic<int>>();
  const auto f = jit([&](const Tensor& x) { return Extension(scaling(2, runs))({x})[0]; });
  f(ones({2}));
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (int i = 0; i < 4; ++i) {
    threads.emplace_back([&, i] { EXPECT_EQ(f(full({2}, 1.0 * i)).item<double>({0}), 2 * i); });
  }
  threads.clear();
  EXPECT_EQ(*runs, 5);
}

TEST(CompiledExtension, PassesOnAnyExceptionAndRunsAgain) {
  ExtensionDefinition definition = scaling(1);
  definition.cpu = [](const CpuKernelContext& context) {
    if (context.operand<double>(0)() < 0) throw std::domain_error("negative");
    context.result<double>(0)() = 7;
  };
  const auto f = jit([op = Extension(definition)](const Tensor& x) { return op({x})[0]; });
  EXPECT_THROW(f(scalar(-1.0)), std::domain_error);
  EXPECT_EQ(f(scalar(1.0)).item<double>(), 7);
}

TEST(CompiledExtension, LetsAKernelCallAJittedFunctionEvenWhileItsCallerIsTraced) {
  const auto square = jit([](const Tensor& x) { return x * x; });
  ExtensionDefinition definition = scaling(1);
  definition.cpu = [&](const CpuKernelContext& context) {
    context.set_result(0, square(context.operand_tensor(0)));
  };
  const Extension op(definition);
  const Tensor constant = tensor({1.0, 10.0});
  const auto f = jit([&](const Tensor& x) { return op({x + 1})[0] + op({constant})[0]; });
  EXPECT_THAT(f(tensor({1.0, 2.0})).to_vector<double>(), ElementsAre(5, 109));
}

TEST(CompiledExtension, TurnsWhatItsShapeRuleCannotDecideIntoAConditionOfTheGraph) {
  const Extension op({.name = "test.pair", .shape = [](const ShapeContext& context) -> ResultSpecs {
                        const Dim n = context.operand_spec(0).shape[0];
                        context.require_equal(n, context.operand_spec(1).shape[0], "the lengths");
                        return {{{float64, {2 * n}}}, 8 * n};
                      }});
  const std::vector<TraceInput> inputs = {{{float64, {symbol("n")}}}, {{float64, {symbol("m")}}}};
  const Graph graph = trace(inputs, [&](std::span<const Tensor> x) { return op(x); });
  EXPECT_EQ(graph[graph.outputs[0]].type.shape, Shape{2 * symbol("n")});
  EXPECT_THAT(graph.constraints, ElementsAre(Constraint{Constraint::Relation::Equal, symbol("n"),
                                                        symbol("m"), "test.pair"}));
}

}  // namespace
}  // namespace tenfold::tests
