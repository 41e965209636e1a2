#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tenfold/checkpoint.h"
#include "tenfold/control_flow.h"
#include "tenfold/creation.h"
#include "tenfold/custom_rules.h"
#include "tenfold/einsum.h"
#include "tenfold/grad.h"
#include "tenfold/jacobians.h"
#include "tenfold/jit.h"
#include "tenfold/linearisation.h"
#include "tenfold/operators.h"
#include "tenfold/reductions.h"
#include "tenfold/vmap.h"

namespace tenfold {
namespace {

using Values = std::vector<double>;

Values values(const Tensor& x) { return x.to_vector<double>(); }

Tensor cubes(const Tensor& x, const Tensor& a) { return sum(a * x * x * x); }

class JitNesting : public testing::Test {
 protected:
  const Tensor x = tensor({1.0, 2.0});
};

TEST_F(JitNesting, ANumberIsTracedOrStaticAsTheInnermostFunctionTakesIt) {
  const auto traced = jit(grad(cubes));
  const auto generic = jit(grad([](const auto& y, auto a) { return cubes(y, a); }));
  const auto fixed = jit(grad([](const Tensor& y, double a) { return cubes(y, scalar(a)); }));
  for (const double a : {0.5, 2.0}) {
    const Values expected = {3 * a, 12 * a};
    EXPECT_EQ(values(traced(x, a)), expected);
    EXPECT_EQ(values(generic(x, a)), expected);
    EXPECT_EQ(values(fixed(x, a)), expected);
  }
  EXPECT_EQ(traced.cache_statistics().entries, 1);
  EXPECT_EQ(generic.cache_statistics().entries, 1);
  EXPECT_EQ(fixed.cache_statistics().entries, 2);
}

TEST_F(JitNesting, TransformsGoInsideAndOutsideJit) {
  const auto [value, gradient] = jit(value_and_grad(cubes))(x, 2.0);
  EXPECT_EQ(value.item<double>(), 18);
  EXPECT_EQ(values(gradient), (Values{6, 24}));
  EXPECT_EQ(values(grad(jit(cubes))(x, 2.0)), (Values{6, 24}));
  EXPECT_EQ(values(vmap(jit(grad(checkpoint(cubes))))(x, 2.0)), (Values{6, 24}));
  EXPECT_EQ(values(jit(vmap(grad(grad(jit(cubes)))))(x, 2.0)), (Values{12, 24}));
  EXPECT_EQ(values(jit(hessian(cubes))(x, 2.0)), (Values{12, 0, 0, 24}));
  EXPECT_EQ(jvp(jit(cubes), std::tuple(x, 2.0), std::tuple(x, 1.0)).second.item<double>(), 63);
  EXPECT_EQ(values(std::get<0>(jit(vjp(cubes, x, 2.0).second)(0.5))), (Values{3, 12}));
}

TEST_F(JitNesting, AuxiliaryOutputsCrossJit) {
  const auto f = jit([](const Tensor& y) { return WithAux{sum(y * y), y + 1}; });
  const auto [gradient, aux] = jit(grad(f))(x);
  EXPECT_EQ(values(gradient), (Values{2, 4}));
  EXPECT_EQ(values(aux), (Values{2, 3}));
}

TEST_F(JitNesting, ATraceKeepsACustomRuleAfterItsFunctionHasGone) {
  const auto f = jit([](const Tensor& y) {
    const auto rule = [slope = Values{5}](const Tensor& a, const Tensor& da) {
      return std::pair(sum(a), slope[0] * sum(da));
    };
    return custom_jvp([](const Tensor& a) { return sum(a); }, rule)(y);
  });
  EXPECT_EQ(f(x).item<double>(), 3);
  EXPECT_EQ(values(grad(f)(x)), (Values{5, 5}));
}

TEST_F(JitNesting, ALoopTakesATracedBound) {
  const auto power = jit([](const Tensor& base, const Tensor& times) {
    return fori_loop(0, times, [&](const Tensor&, const Tensor& p) { return p * base; }, 1.0);
  });
  EXPECT_EQ(power(2.0, 10).item<double>(), 1024);
  EXPECT_EQ(power(3.0, 2).item<double>(), 9);
  EXPECT_EQ(power.cache_statistics().entries, 1);
}

TEST_F(JitNesting, BranchingOnATracedValueAndLettingOneEscapeSayWhatToDo) {
  const auto branch = jit([](const Tensor& y) { return (y > 0).item<bool>() ? y : -y; });
  EXPECT_THAT([&] { branch(1.0); },
              testing::ThrowsMessage<ArgumentError>(testing::HasSubstr("use cond()")));
  Tensor escaped;
  jit([&](const Tensor& y) { return escaped = y; })(x);
  EXPECT_THAT([&] { sum(escaped); },
              testing::ThrowsMessage<ArgumentError>(testing::HasSubstr("return it")));
}

TEST_F(JitNesting, TheGradientOfAnEinsumForAllOperandsCostsThreeTimesItsValue) {
  // Each pairwise contraction has two in the backward pass, of its own cost. Differentiating one
  // operand at a time would cost as many times the value as there are operands.
  for (const std::int64_t count : {8, 40}) {
    std::vector<EinsumEquation::Labels> ring;
    ring.reserve(count);
    for (std::int64_t i = 0; i < count; ++i) ring.push_back({i, (i + 1) % count});
    const auto trace_of_product = [&](const std::vector<Tensor>& matrices) {
      return einsum(EinsumEquation::from_labels(ring, {}), matrices);
    };
    const std::vector<Tensor> matrices(count, full({32, 32}, 1.0 / 32));
    const double value_flops = explain(trace_of_product, matrices).flops;
    EXPECT_GE(value_flops, 2.0 * (count - 2) * 32 * 32 * 32);
    EXPECT_LE(explain(value_and_grad(trace_of_product), matrices).flops, 3.1 * value_flops);
    // Each matrix is the same projection, and so is the product of all the others.
    for (const Tensor& gradient : grad(trace_of_product)(matrices)) {
      EXPECT_THAT(values(gradient), testing::Each(1.0 / 32));
    }
  }
}

TEST(BorrowedText, OutlivesTheCallThatATraceOrRuleKeepsItFrom) {
  std::string text = "steep";
  const auto labelled = jit([](const Tensor& x, std::string_view view, const char* pointer) {
    return std::tuple(x, view, pointer);
  });
  labelled(1.0, std::string_view(text), text.c_str());
  const auto sloped = custom_jvp([](const Tensor& x, std::string_view) { return x; },
                                 [](const Tensor& x, std::string_view kind, const Tensor& dx) {
                                   return std::pair(x, (kind == "steep" ? 3 : 1) * dx);
                                 });
  const auto traced = jit([&](const Tensor& x) { return sloped(x, std::string_view(text)); });
  traced(scalar(1.0));

  text.replace(0, 5, "level");
  const auto [x, view, pointer] = labelled(1.0, std::string_view("steep"), "steep");
  EXPECT_EQ(view, "steep");
  EXPECT_STREQ(pointer, "steep");
  EXPECT_EQ(grad(traced)(scalar(1.0)).item<double>(), 3);
}

}  // namespace
}  // namespace tenfold
