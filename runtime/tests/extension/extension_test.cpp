#include "tenfold/extension.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <cfenv>
#include <cstdint>
#include <functional>
#include <numeric>
#include <utility>

#include "runtime/tests/ops/expectations.h"
#include "runtime/tests/threads/thread_count_scope.h"

namespace tenfold::op_tests {
namespace {

ResultSpecs like_the_operand(const ShapeContext& context) { return {{context.operand_spec(0)}}; }

/// An op whose result has the type of its first operand.
Extension with_kernel(std::function<void(const CpuKernelContext&)> kernel,
                      bool contiguous = false) {
  return Extension({.name = "test.op",
                    .shape = like_the_operand,
                    .cpu = std::move(kernel),
                    .contiguous = contiguous});
}

std::vector<Tensor> apply_shape_rule(std::function<ResultSpecs(const ShapeContext&)> rule) {
  return Extension({.name = "test.op", .shape = std::move(rule)})({ones({2})}, {{"n", 1.5}});
}

TEST(Extension, GivesSeveralResultsFromStridedOperandsAndAttributes) {
  const Extension extremes({.name = "test.largest",
                            .shape = [](const ShapeContext& context) -> ResultSpecs {
                              const Shape rows = {context.operand_spec(0).shape[0]};
                              return {{{float64, rows}, {int32, rows}}};
                            },
                            .cpu =
                                [](const CpuKernelContext& context) {
                                  const auto x = context.operand<double>(0);
                                  const auto scale = context.attribute<double>("scale");
                                  for (std::int64_t row = 0; row < x.size(0); ++row) {
                                    int best = 0;
                                    for (int i = 1; i < x.size(-1); ++i)
                                      best = x(row, i) > x(row, best) ? i : best;
                                    context.result<double>(0)(row) = scale * x(row, best);
                                    context.result<std::int32_t>(1).span()[row] = best;
                                  }
                                }});
  // The rows are (4, 2, 0) and (5, 3, 1).
  const Tensor x = flip(matrix_transpose(counting({3, 2}, float64)), 1);
  const auto results = extremes({x}, {{"scale", 10.0}});
  ASSERT_EQ(results.size(), 2);
  EXPECT_TRUE(holds(results[0], float64, {40.0, 50.0}));
  EXPECT_TRUE(holds(results[1], int32, {0, 0}));
  EXPECT_TRUE(holds(extremes({-x}, {{"scale", 1.0}})[1], int32, {2, 2}));
  EXPECT_TRUE(holds(extremes({ones({0, 3})}, {{"scale", 1.0}})[0], float64, {}));
  EXPECT_REFUSED(ArgumentError, "test.largest: attribute 'scale' is missing", extremes({x}));
}

TEST(Extension, CopiesOperandsOnlyIfItAsksForContiguousOnesAndTheyAreNot) {
  const void* seen = nullptr;
  const auto kernel = [&](const CpuKernelContext& context) {
    seen = context.operand(0).data();
    std::ranges::copy(context.operand<std::int64_t>(0).span(),
                      context.result<std::int64_t>(0).data());
  };
  const Tensor x = counting({3});
  EXPECT_TRUE(holds(with_kernel(kernel, true)({flip(x)})[0], int64, {2, 1, 0}));
  with_kernel(kernel, true)({x});
  EXPECT_EQ(seen, x.data());
  EXPECT_REFUSED(ArgumentError, "set `contiguous`", with_kernel(kernel)({flip(x)}));
}

TEST(Extension, ChecksWhatAKernelAsksFor) {
  const auto run = [](auto use) {
    return with_kernel([&](const CpuKernelContext& context) { use(context); })({ones({2})});
  };
  using Context = const CpuKernelContext&;
  EXPECT_REFUSED(DTypeError, "test.op: the kernel asked for operand 0 as float32",
                 run([](Context c) { c.operand<float>(0); }));
  EXPECT_REFUSED(DTypeError, "result 0 as bool", run([](Context c) { c.result<bool>(0); }));
  EXPECT_REFUSED(ArgumentError, "operand 1 was asked for", run([](Context c) { c.operand(1); }));
  EXPECT_REFUSED(ArgumentError, "result -1 was asked for", run([](Context c) { c.result(-1); }));
  EXPECT_REFUSED(IndexError, "[2]", run([](Context c) { c.result<double>(0)(2); }));
  EXPECT_REFUSED(IndexError, "[-1]", run([](Context c) { c.result<double>(0)(-1); }));
  EXPECT_REFUSED(IndexError, "[0, 0]", run([](Context c) { c.operand<double>(0)(0, 0); }));
  EXPECT_REFUSED(ShapeError, "axis", run([](Context c) { c.operand(0).stride(1); }));
  EXPECT_REFUSED(ShapeError, "result 0 is float64[1], but must be float64[2]",
                 run([](Context c) { c.set_result(0, ones({1})); }));
  EXPECT_REFUSED(DTypeError, "result 0 is int32[2]",
                 run([](Context c) { c.set_result(0, ones({2}, int32)); }));
}

TEST(Extension, GivesEachWorkerItsOwnPartOfAnAlignedWorkspace) {
  const ThreadCountScope three(3);
  const Extension count(
      {.name = "test.count",
       .shape = [](const ShapeContext& context) -> ResultSpecs {
         return {{{int64, {}}}, context.worker_count() * sizeof(std::int64_t)};
       },
       .cpu =
           [](const CpuKernelContext& context) {
             set_num_threads(6);
             const auto totals = context.workspace<std::int64_t>();
             EXPECT_EQ(context.worker_count(), 3);
             ASSERT_EQ(totals.size(), 3);
             EXPECT_EQ(reinterpret_cast<std::uintptr_t>(totals.data()) % 64, 0);
             std::ranges::fill(totals, 0);
             context.parallel_for(100'000, 1,
                                  [&](std::int64_t begin, std::int64_t end, int worker) {
                                    ASSERT_LT(worker, 3);
                                    for (std::int64_t i = begin; i < end; ++i) totals[worker] += i;
                                  });
             context.result<std::int64_t>(0)() = std::reduce(totals.begin(), totals.end());
           }});
  EXPECT_EQ(count({})[0].item<std::int64_t>(), std::int64_t{100'000} * 99'999 / 2);
}

TEST(Extension, PassesOnWhatAKernelOrItsWorkersThrow) {
  const ThreadCountScope two(2);
  const Extension op = with_kernel([](const CpuKernelContext& context) {
    context.parallel_for(1000, 1, [](std::int64_t, std::int64_t end, int) {
      if (end == 1000) throw NumericalError("the last item");
    });
  });
  EXPECT_REFUSED(NumericalError, "the last item", op({ones({1})}));
}

TEST(Extension, RunsItsKernelInTheDefaultFloatMode) {
  const Extension op = with_kernel([](const CpuKernelContext& context) {
    context.result<double>(0)() = context.operand<double>(0)() + 1e-30;
  });
  std::fesetround(FE_UPWARD);
  const Tensor sum = op({scalar(1.0)})[0];
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(sum.item<double>(), 1.0);
}

TEST(Extension, LetsAKernelCallOps) {
  const Extension op = with_kernel([](const CpuKernelContext& context) {
    context.set_result(0, flip(context.operand_tensor(0) * 2));
  });
  EXPECT_TRUE(holds(op({counting({3})})[0], int64, {4, 2, 0}));
}

TEST(Extension, RefusesADefinitionThatIsNotValid) {
  for (const std::string& name :
       {std::string(), std::string("a b"), std::string("a\");"), std::string(129, 'a')}) {
    EXPECT_REFUSED(ArgumentError, "must be 1 to 128", Extension({name, 1, like_the_operand}));
  }
  EXPECT_REFUSED(ArgumentError, "version is 0", Extension({"a", 0, like_the_operand}));
  EXPECT_REFUSED(ArgumentError, "needs a shape rule", Extension({.name = "a"}));
  const auto linear_in = [](std::vector<std::vector<int>> sets) {
    return Extension({.name = "a",
                      .shape = like_the_operand,
                      .linear = std::move(sets),
                      .transpose = [](const TransposeContext&) { return std::vector<Tensor>(); }});
  };
  EXPECT_REFUSED(ArgumentError, "must list in `linear`", linear_in({}));
  EXPECT_REFUSED(ArgumentError, "positions of operands", linear_in({{0}, {}}));
  EXPECT_REFUSED(ArgumentError, "positions of operands", linear_in({{-1}}));
  EXPECT_REFUSED(ArgumentError, "operand 1 is listed twice", linear_in({{0, 1}, {1}}));
}

TEST(Extension, ChecksWhatAShapeRuleGives) {
  const auto giving = [](const ResultSpecs& specs) {
    return apply_shape_rule([&](const ShapeContext&) { return specs; });
  };
  EXPECT_REFUSED(ArgumentError, "test.op: the shape rule gave no result", giving({}));
  EXPECT_REFUSED(ShapeError, "negative extent", giving({{{float64, {-1}}}}));
  EXPECT_REFUSED(ShapeError, "overflows", giving({{{float64, {1LL << 40, 1LL << 40}}}}));
  EXPECT_REFUSED(ShapeError, "rank 65", giving({{{float64, Shape::filled(65, 1)}}}));
  EXPECT_REFUSED(ShapeError, "no operand has a symbolic", giving({{{float64, {symbol("n")}}}}));
  EXPECT_REFUSED(ShapeError, "workspace of -8 bytes", giving({{{}}, -8}));
  EXPECT_REFUSED(MemoryError, "", giving({{{}}, 1LL << 60}));
  EXPECT_REFUSED(UnsupportedError, "test.op: this op has no cpu kernel", giving({{{}}}));
}

TEST(Extension, NamesItselfInTheErrorsOfAShapeRule) {
  const auto checking = [](auto check) {
    return apply_shape_rule([&](const ShapeContext& context) {
      check(context);
      return ResultSpecs();
    });
  };
  using Context = const ShapeContext&;
  EXPECT_REFUSED(ArgumentError, "test.op: it takes 2 operands, but was given 1",
                 checking([](Context c) { c.require_operands(2); }));
  EXPECT_REFUSED(ShapeError, "test.op: the sides must be equal, but are 2 and 3",
                 checking([](Context c) { c.require_equal(2, 3, "the sides"); }));
  EXPECT_REFUSED(ShapeError, "test.op: k and n are 3 and 2",
                 checking([](Context c) { c.require_at_most(3, 2, "k and n"); }));
  EXPECT_REFUSED(ArgumentError, "test.op: attribute 'n' holds a float",
                 checking([](Context c) { c.attribute("n", 1); }));
  EXPECT_REFUSED(ArgumentError, "test.op: operand 1 holds nothing",
                 with_kernel({})({ones({1}), Tensor()}));
}

}  // namespace
}  // namespace tenfold::op_tests
