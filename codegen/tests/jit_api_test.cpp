#include <gtest/gtest.h>

#include <cmath>
#include <concepts>
#include <stdexcept>

#include "tenfold/creation.h"
#include "tenfold/elementwise.h"
#include "tenfold/jit.h"
#include "tenfold/operators.h"
#include "tenfold/reductions.h"

namespace {

struct Affine {
  tenfold::Tensor scale;
  std::optional<tenfold::Tensor> shift;
};

}  // namespace

template <>
inline constexpr auto tenfold::tree_members<Affine> = std::tuple(&Affine::scale, &Affine::shift);

namespace tenfold {
namespace {

using Values = std::vector<double>;

Values values(const Tensor& x) { return x.to_vector<double>(); }

Tensor repeat_product(const Tensor& x, const Tensor& factor, int times) {
  Tensor result = x;
  for (int i = 0; i < times; ++i) result = result * factor;
  return result;
}

class JitApi : public testing::Test {
 protected:
  const Tensor x = tensor({1.0, 2.0});
  int traces = 0;
};

TEST_F(JitApi, TracesOnceForEachDTypeAndShape) {
  const auto twice = jit([&](const Tensor& a) {
    ++traces;
    return a + a;
  });
  EXPECT_EQ(values(twice(x)), (Values{2, 4}));
  EXPECT_EQ(values(twice(tensor({5.0, 6.0}))), (Values{10, 12}));
  EXPECT_EQ(traces, 1);
  EXPECT_EQ(values(twice(ones({3}))), (Values{2, 2, 2}));
  EXPECT_EQ(twice(ones({2}, int32)).dtype(), int32);
  EXPECT_EQ(traces, 3);
}

TEST_F(JitApi, ANumberForATensorParameterIsTracedAndWeak) {
  const auto scale = jit([&](const Tensor& a, const Tensor& factor) {
    ++traces;
    return a * factor;
  });
  EXPECT_EQ(scale(ones({}, float32), 2.0).item<float>(), 2);
  EXPECT_EQ(scale(ones({}, float32), 3.0).item<float>(), 3);
  EXPECT_EQ(traces, 1);
  EXPECT_EQ(scale(ones({}, float32), scalar(3.0)).dtype(), float64);
}

TEST_F(JitApi, ANumberParameterIsStaticAndKeyedByItsBits) {
  const auto divided = jit([&](const Tensor& a, double divisor) {
    ++traces;
    return a / divisor;
  });
  EXPECT_EQ(values(divided(x, 0.0))[0], INFINITY);
  EXPECT_EQ(values(divided(x, -0.0))[0], -INFINITY);
  EXPECT_TRUE(std::isnan(values(divided(x, std::nan("")))[0]));
  divided(x, std::nan(""));
  EXPECT_EQ(traces, 3);
}

TEST_F(JitApi, AGenericFunctionMayMixTracedAndStaticNumbers) {
  const auto power = jit([&](int times, const auto& a, auto factor, std::integral auto more) {
    ++traces;
    return repeat_product(a, factor, times + more);
  });
  EXPECT_EQ(values(power(1, x, 2.0, 1)), (Values{4, 8}));
  EXPECT_EQ(values(power(1, x, 3.0, 1)), (Values{9, 18}));
  EXPECT_EQ(traces, 1);
  EXPECT_EQ(values(power(1, x, 3.0, 0)), (Values{3, 6}));
}

TEST_F(JitApi, StringsAndDTypesAreStatic) {
  const auto reduce = jit([](const Tensor& a, const std::string& how, DType dtype) {
    return astype(how == "sum" ? sum(a) : max(a), dtype);
  });
  EXPECT_EQ(reduce(x, "sum", float64).item<double>(), 3);
  EXPECT_EQ(reduce(x, "max", float64).item<double>(), 2);
  EXPECT_EQ(reduce(x, std::string("max"), int32).item<std::int32_t>(), 2);
}

TEST_F(JitApi, TakesFunctionsAndCallablesThatMutateOrOnlyMove) {
  EXPECT_EQ(values(jit(repeat_product)(x, 2.0, 2)), (Values{4, 8}));
  EXPECT_EQ(values(jit(std::function(repeat_product))(x, 2.0, 2)), (Values{4, 8}));
  EXPECT_EQ(values(jit(std::plus())(x, x)), (Values{2, 4}));
  const auto counting = jit([count = std::make_unique<int>(0)]() mutable {
    count = std::make_unique<int>(*count + 1);
    return scalar(*count);
  });
  EXPECT_EQ(counting().item<std::int64_t>(), 1);
  EXPECT_EQ(counting().item<std::int64_t>(), 1);
}

TEST_F(JitApi, RefusesAFunctionThatWouldUpdateItsArgument) {
  const auto update = jit([](Tensor& a) { return a += 1; });
  EXPECT_FALSE((std::is_invocable_v<decltype(update), Tensor&>));
}

TEST_F(JitApi, ArgumentsAndResultsNest) {
  const auto apply = jit([](const std::map<std::string, Affine>& maps, const Tensor& a) {
    std::vector<std::pair<std::string, Tensor>> results;
    results.reserve(maps.size());
    for (const auto& [name, map] : maps) {
      results.emplace_back(name, map.shift ? a * map.scale + *map.shift : a * map.scale);
    }
    return std::tuple(results, Affine{a, std::nullopt});
  });
  using Maps = std::map<std::string, Affine>;
  for (int call = 0; call < 2; ++call) {
    const auto [results, same] = apply(Maps{{"p", {x, x}}, {"q", {x, std::nullopt}}}, x);
    ASSERT_EQ(results.size(), 2);
    EXPECT_EQ(results[1].first, "q");
    EXPECT_EQ(values(results[0].second), (Values{2, 6}));
    EXPECT_EQ(values(results[1].second), (Values{1, 4}));
    EXPECT_EQ(values(same.scale), values(x));
    EXPECT_FALSE(same.shift);
  }
  const auto moved = std::get<0>(apply(Maps{{"p", {x, std::nullopt}}, {"q", {x, x}}}, x));
  EXPECT_EQ(values(moved[0].second), (Values{1, 4}));
  const auto renamed = std::get<0>(apply(Maps{{"p", {x, std::nullopt}}, {"r", {x, x}}}, x));
  EXPECT_EQ(renamed[1].first, "r");
  EXPECT_EQ(apply.cache_statistics().entries, 3);
}

TEST_F(JitApi, TreesOfDifferentTypesWithTheSameLeavesHaveTheirOwnTraces) {
  const auto identity = jit([](const auto& tree) { return tree; });
  EXPECT_EQ(values(identity(std::pair(x, -x)).second), (Values{-1, -2}));
  EXPECT_EQ(values(std::get<1>(identity(std::tuple(x, -x)))), (Values{-1, -2}));
  EXPECT_EQ(identity.cache_statistics().entries, 2);
}

TEST_F(JitApi, CopiesShareTracesAndSeparateObjectsDoNot) {
  const auto function = [&](const Tensor& a) {
    ++traces;
    return a + a;
  };
  const auto original = jit(function);
  const std::function<Tensor(Tensor)> copy = original;
  original(x);
  copy(x);
  EXPECT_EQ(traces, 1);
  EXPECT_EQ(original.cache_statistics().hits, 1);
  jit(function)(x);
  EXPECT_EQ(traces, 2);
}

TEST_F(JitApi, ItsCacheCanBeClearedAndLimited) {
  const auto twice = jit([&](const Tensor& a) {
    ++traces;
    return a + a;
  });
  twice(x);
  twice.clear_cache();
  twice(x);
  EXPECT_EQ(traces, 2);
  twice.set_cache_limit(0);
  EXPECT_EQ(values(twice(x)), (Values{2, 4}));
  EXPECT_EQ(twice.cache_statistics().entries, 0);
}

TEST_F(JitApi, AJittedFunctionCanBeJittedAgain) {
  const auto power = jit(jit(repeat_product));
  EXPECT_EQ(values(power(x, 2.0, 2)), (Values{4, 8}));
  EXPECT_EQ(values(power(x, 3.0, 2)), (Values{9, 18}));
  EXPECT_EQ(values(power(x, 3.0, 1)), (Values{3, 6}));
  EXPECT_EQ(power.cache_statistics().entries, 2);
}

TEST_F(JitApi, AnExceptionPassesThroughAndLeavesNoTrace) {
  const auto function = jit([&](const Tensor& a) {
    if (++traces == 1) throw std::domain_error("first");
    return a + a;
  });
  EXPECT_THROW(function(x), std::domain_error);
  EXPECT_EQ(values(x + x), (Values{2, 4}));
  EXPECT_EQ(values(function(x)), (Values{2, 4}));
}

TEST_F(JitApi, ExplainTakesWhatJitTakes) {
  const Tensor large = ones({1000});
  EXPECT_EQ(explain(repeat_product, large, 2.0, 3).kernels.size(), 1);
  EXPECT_EQ(explain(jit(repeat_product), large, 2.0, 3).flops, 3000);
}

}  // namespace
}  // namespace tenfold
