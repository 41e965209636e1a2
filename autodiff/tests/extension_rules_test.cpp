#include <complex>
#include <functional>
#include <utility>

#include "autodiff/tests/flat_cases.h"
#include "tenfold/extension.h"

namespace tenfold::flat_cases {
namespace {

using testing::ElementsAre;

/// An op that computes `function` out of sight of the transforms, and counts how often it does.
ExtensionDefinition opaque(const std::function<List(const List&)>& function, int* runs = nullptr) {
  const auto shape = [function](const ShapeContext& context) {
    List samples;
    for (int i = 0; i < context.operand_count(); ++i) {
      samples.push_back(ones(context.operand_spec(i).shape, context.operand_spec(i).dtype));
    }
    ResultSpecs specs;
    for (const Tensor& y : function(samples)) specs.results.push_back({y.dtype(), y.shape()});
    return specs;
  };
  const auto kernel = [function, runs](const CpuKernelContext& context) {
    List operands;
    for (int i = 0; i < context.operand_count(); ++i) operands.push_back(context.operand_tensor(i));
    const List results = function(operands);
    for (int i = 0; i < context.result_count(); ++i) context.set_result(i, results[i]);
    if (runs != nullptr) ++*runs;
  };
  return {.name = "test.op", .shape = shape, .cpu = kernel};
}

Function first_result(ExtensionDefinition definition) {
  return [op = Extension(std::move(definition))](const Tensor& x) { return op({x})[0]; };
}

ExtensionDefinition doubling() {
  return opaque([](const List& x) { return List{2 * x[0]}; });
}

/// Bilinear, with no jvp rule.
Extension product() {
  ExtensionDefinition op = opaque([](const List& x) { return List{x[0] * x[1]}; });
  op.linear = {{0}, {1}};
  op.transpose = [](const TransposeContext& context) {
    const int own = context.is_wanted(0) ? 0 : 1;
    EXPECT_FALSE(context.operand(own).defined());
    List cotangents(2);
    cotangents[own] = context.op()({context.cotangent(0), conj(context.operand(1 - own))})[0];
    return cotangents;
  };
  op.batch = [](const BatchContext& context) { return context.op()(context.batched_operands()); };
  return Extension(std::move(op));
}

/// x = b / a, whose jvp rule is that of any solve.
ExtensionDefinition solve(int* runs = nullptr) {
  ExtensionDefinition op = opaque([](const List& x) { return List{x[1] / x[0]}; }, runs);
  op.linear = {{1}};
  op.jvp = [](const JvpContext& context) {
    Tensor side = context.tangent(1);
    if (context.tangent(0).defined()) {
      const Tensor change = -context.tangent(0) * context.result(0);
      side = side.defined() ? side + change : change;
    }
    return context.op()({context.operand(0), side});
  };
  op.transpose = [](const TransposeContext& context) {
    return List{{}, context.op()({context.operand(0), context.cotangent(0)})[0]};
  };
  return op;
}

Function reciprocal(ExtensionDefinition definition) {
  return
      [op = Extension(std::move(definition))](const Tensor& a) { return op({a, ones_like(a)})[0]; };
}

TEST(ExtensionRules, AJvpThatAppliesItsOwnOpServesBothModesAtEveryOrder) {
  const Function f = reciprocal(solve());
  for (const auto first : {forward, reverse}) {
    EXPECT_EQ(at(first(f), 2), -0.25);
    for (const auto second : {forward, reverse}) {
      EXPECT_EQ(at(second(first(f)), 2), 0.25);
      for (const auto third : {forward, reverse}) EXPECT_EQ(at(third(second(first(f))), 2), -0.375);
    }
  }
}

TEST(ExtensionRules, AGradientRunsTheKernelOnceForwardsAndOnceBackwards) {
  int runs = 0;
  EXPECT_EQ(at(reverse(reciprocal(solve(&runs))), 2), -0.25);
  EXPECT_EQ(runs, 2);
}

TEST(ExtensionRules, TheTapeDifferentiatesAnOpTwice) {
  const Tensor a = scalar(2.0).requires_grad_();
  reciprocal(solve())(a).backward({.create_graph = true});
  const Tensor slope = a.grad();
  EXPECT_EQ(slope.item<double>(), -0.25);
  a.clear_grad();
  slope.backward();
  EXPECT_EQ(a.grad().item<double>(), 0.25);
}

TEST(ExtensionRules, AMultilinearOpIsItsOwnJvp) {
  const Extension times = product();
  const Function cube = [&](const Tensor& x) { return times({x, times({x, x})[0]})[0]; };
  for (const auto first : {forward, reverse}) {
    EXPECT_EQ(at(first(cube), 5), 75);
    for (const auto second : {forward, reverse}) EXPECT_EQ(at(second(first(cube)), 5), 30);
  }
  const Tensor x = tensor({1.0, 2.0});
  EXPECT_THAT(values(mapped(reverse(cube))(x)), ElementsAre(3, 12));
  EXPECT_THAT(values(reverse([&](const Tensor& y) { return sum(mapped(cube)(y)); })(x)),
              ElementsAre(3, 12));
}

TEST(ExtensionRules, AComplexGradientIsTheAdjoint) {
  const Extension times = product();
  const Function f = [&](const Tensor& z) { return real(times({z, z})[0]); };
  EXPECT_EQ(reverse(f)(scalar(std::complex(1.0, 2.0))).item<std::complex<double>>(),
            std::complex(2.0, -4.0));
}

TEST(ExtensionRules, AJointlyLinearOpGetsZerosForTheOperandsThatStandStill) {
  ExtensionDefinition definition = opaque([](const List& x) { return List{x[0] + 3 * x[1]}; });
  definition.linear = {{0, 1}};
  definition.transpose = [](const TransposeContext& context) {
    return List{context.cotangent(0), 3 * context.cotangent(0)};
  };
  const Extension op(definition);
  for (const auto mode : {forward, reverse}) {
    EXPECT_EQ(at(mode([&](const Tensor& x) { return op({scalar(7.0), x})[0]; }), 5), 3);
    EXPECT_EQ(at(mode([&](const Tensor& x) { return op({x, x})[0]; }), 5), 4);
  }
}

TEST(ExtensionRules, ABatchRuleSeesWhichOperandsAreShared) {
  ExtensionDefinition definition = solve();
  definition.batch = [](const BatchContext& context) {
    EXPECT_FALSE(context.is_batched(0));
    EXPECT_TRUE(context.is_batched(1));
    EXPECT_EQ(context.batch_size(), context.operand(1).shape()[0]);
    return context.op()(context.batched_operands());
  };
  const Extension op(definition);
  const Function halve = [&](const Tensor& b) { return op({full_like(b, 2), b})[0]; };
  EXPECT_THAT(values(mapped(halve)(tensor({2.0, 4.0}))), ElementsAre(1, 2));
  EXPECT_THAT(values(mapped(mapped(halve))(tensor({2.0, 4.0}, {2, 1}))), ElementsAre(1, 2));
}

TEST(ExtensionRules, AnUnusedResultHasNoCotangent) {
  ExtensionDefinition split = opaque([](const List& x) { return List{2 * x[0], 3 * x[0]}; });
  split.linear = {{0}};
  split.transpose = [](const TransposeContext& context) {
    EXPECT_FALSE(context.cotangent(1).defined());
    return List{2 * context.cotangent(0)};
  };
  EXPECT_EQ(at(reverse(first_result(split)), 1), 2);

  ExtensionDefinition singular =
      opaque([](const List& x) { return List{2 * x[0], sqrt(x[0]), x[0] > 0, sign(x[0])}; });
  singular.jvp = [](const JvpContext& context) {
    const Tensor slope = reshape(0.5 / context.result(1), {1});
    const Tensor& tangent = context.tangent(0);
    return List{2 * tangent, matmul(slope, reshape(tangent, {1})), {}, {}};
  };
  EXPECT_EQ(at(reverse(first_result(singular)), 0), 2);
  const Extension op(singular);
  EXPECT_EQ(at(reverse([&](const Tensor& x) { return op({x})[1] + op({x})[3]; }), 4), 0.25);
}

TEST(ExtensionRules, AMissingRuleIsNamed) {
  const Function bare = first_result(doubling());
  const auto no_jvp = refuses<UnsupportedError>("test.op: this op has no jvp rule");
  EXPECT_THAT([&] { at(forward(bare), 1); }, no_jvp);
  EXPECT_THAT([&] { at(reverse(bare), 1); }, no_jvp);
  EXPECT_THAT([&] { bare(scalar(1.0).requires_grad_()).backward(); }, no_jvp);
  EXPECT_THAT([&] { mapped(bare)(ones({2})); },
              refuses<UnsupportedError>("test.op: this op has no batch rule"));

  ExtensionDefinition only_linear = solve();
  only_linear.jvp = {};
  EXPECT_THAT([&] { at(reverse(reciprocal(only_linear)), 1); }, no_jvp);

  const auto no_transpose = refuses<UnsupportedError>("test.op: this op has no transpose rule");
  ExtensionDefinition forward_only = solve();
  forward_only.transpose = {};
  EXPECT_EQ(at(forward(reciprocal(forward_only)), 2), -0.25);
  EXPECT_THAT([&] { at(reverse(reciprocal(forward_only)), 2); }, no_transpose);
  ExtensionDefinition linear = doubling();
  linear.linear = {{0}};
  EXPECT_EQ(at(forward(first_result(linear)), 1), 2);
  EXPECT_THAT([&] { at(reverse(first_result(linear)), 1); }, no_transpose);
}

TEST(ExtensionRules, ARuleThatNothingNeedsMayBeMissing) {
  const Function bare = first_result(doubling());
  const Function positive = first_result(opaque([](const List& x) { return List{x[0] > 0}; }));
  for (const auto mode : {forward, reverse}) {
    EXPECT_EQ(at(mode([&](const Tensor& x) { return x * bare(x.detach()); }), 3), 6);
    EXPECT_EQ(at(mode([&](const Tensor& x) { return where(positive(x), 5 * x, x); }), 3), 5);
  }
  EXPECT_EQ(at(reverse([&](const Tensor& x) { return x * bare(x).detach(); }), 3), 6);
  EXPECT_THAT(values(mapped([&](const Tensor& x) { return x * bare(scalar(1.0)); })(ones({2}))),
              ElementsAre(2, 2));
}

TEST(ExtensionRules, WhatARuleGivesIsChecked) {
  const auto expect_refused = [](const List& given, const auto& refused) {
    ExtensionDefinition op = doubling();
    op.linear = {{0}};
    op.jvp = [&](const JvpContext&) { return given; };
    op.transpose = [&](const TransposeContext&) { return given; };
    op.batch = [&](const BatchContext&) { return given; };
    EXPECT_THAT([&] { at(forward(first_result(op)), 1); }, refused);
    EXPECT_THAT([&] { at(reverse(first_result(op)), 1); }, refused);
    EXPECT_THAT([&] { mapped(first_result(op))(ones({2})); }, refused);
  };
  expect_refused({}, refuses<ArgumentError>("but gave 0"));
  expect_refused({ones({3})}, refuses<ShapeError>("is float64[3], but must be float64["));
  expect_refused({ones({}, float32)}, refuses<DTypeError>("is float32[], but must be float64["));
}

TEST(ExtensionRules, AJvpThatIsNotLinearHasNoReverseMode) {
  ExtensionDefinition op = doubling();
  op.jvp = [](const JvpContext& context) { return List{sin(context.tangent(0))}; };
  EXPECT_THAT([&] { at(reverse(first_result(op)), 1); }, refuses<ArgumentError>("not linear"));
}

TEST(ExtensionRules, ARuleThatNeedsItselfIsAnErrorAndLeavesTheLibraryWorking) {
  ExtensionDefinition op = doubling();
  op.jvp = [](const JvpContext& context) {
    return List{forward([&](const Tensor& x) { return context.op()({x})[0]; })(context.operand(0))};
  };
  EXPECT_THAT([&] { at(forward(first_result(op)), 1); }, refuses<UnsupportedError>("need itself"));
  EXPECT_EQ(at(reverse(reciprocal(solve())), 2), -0.25);
}

TEST(ExtensionRules, AKernelMayDifferentiateWhateverModeItsCallerIsIn) {
  ExtensionDefinition op = doubling();
  op.cpu = [](const CpuKernelContext& context) {
    const Tensor x = copy(context.operand_tensor(0)).requires_grad_();
    (x * x).backward();
    context.set_result(0, x.grad());
  };
  const auto paused = no_grad();
  EXPECT_EQ(at(first_result(op), 4), 8);
  EXPECT_FALSE(is_grad_enabled());
}

}  // namespace
}  // namespace tenfold::flat_cases
