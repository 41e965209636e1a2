#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <map>
#include <string>
#include <vector>

#include "runtime/src/core/tensor_impl.h"
#include "tenfold/compile.h"
#include "tenfold/contraction.h"
#include "tenfold/creation.h"
#include "tenfold/grad.h"
#include "tenfold/operators.h"
#include "tenfold/reductions.h"
#include "tenfold/trace_graph.h"

namespace {

struct Line {
  tenfold::Tensor slope;
  tenfold::Tensor intercept;
};

}  // namespace

template <>
inline constexpr auto tenfold::tree_members<Line> = std::tuple(&Line::slope, &Line::intercept);

namespace tenfold {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

Spec vector_of(std::string_view size) { return {float64, {symbol(size)}}; }
Tensor dot(const Tensor& a, const Tensor& b) { return sum(a * b); }

TEST(Compile, GivesAnExecutableForEverySize) {
  const auto compiled = compile(dot, vector_of("n"), vector_of("m"));
  EXPECT_EQ(compiled(tensor({1.0, 2.0}), tensor({3.0, 4.0})).item<double>(), 11);
  EXPECT_EQ(compiled(ones({1}), ones({1})).item<double>(), 1);
  EXPECT_EQ(compiled(ones({0}), ones({0})).item<double>(), 0);
  EXPECT_THAT([&] { compiled(ones({3}), ones({1})); },
              ThrowsMessage<ShapeError>(
                  AllOf(HasSubstr("multiply"), HasSubstr("n = 3"), HasSubstr("m = 1"))));

  const Executable& flat = compiled;
  Workspace workspace(flat, {{"n", 3}, {"m", 3}});
  const std::array x = {1.0, 2.0, 3.0};
  std::array result = {0.0};
  flat.run({x, x}, {result}, workspace);
  EXPECT_EQ(result[0], 14);
}

TEST(Compile, TakesTreesOfSpecsPlaceholdersExamplesAndNumbers) {
  using Named = std::map<std::string, Tensor>;
  const auto f = [](const Line& line, const Named& data, const Tensor& weight, int power) {
    return std::pair(line.slope * data.at("x") + line.intercept, weight * power);
  };
  const auto compiled = compile(f, Line{placeholder(vector_of("n")), scalar(0.0)},
                                std::map<std::string, Spec>{{"x", vector_of("n")}}, 1.0, 3);
  EXPECT_THAT(compiled.inputs(), ElementsAre(vector_of("n"), Spec{}, vector_of("n"), Spec{}));

  const Line line{tensor({1.0, 2.0}), scalar(10.0)};
  const auto [y, scaled] = compiled(line, Named{{"x", tensor({3.0, 4.0})}}, 0.5, 3);
  EXPECT_THAT(y.to_vector<double>(), ElementsAre(13, 18));
  EXPECT_EQ(scaled.item<double>(), 1.5);
  EXPECT_THAT([&] { compiled(line, Named{{"x", ones({2})}}, 0.5, 4); },
              ThrowsMessage<ArgumentError>(HasSubstr("the number 4")));
}

TEST(Compile, DonatesRvalues) {
  const auto twice = compile([](const Tensor& x) { return x * 2; }, vector_of("n"),
                             CompileOptions{.donate_argnums = {0}});
  Tensor x = tensor({1.0, 2.0});
  const std::byte* const address = TensorImpl::of(x).data;
  EXPECT_NE(TensorImpl::of(twice(x)).data, address);
  x = twice(std::move(x));
  EXPECT_EQ(TensorImpl::of(x).data, address);
  EXPECT_THAT(x.to_vector<double>(), ElementsAre(2, 4));
}

TEST(Compile, GivesWhatTransformsAccept) {
  const auto compiled = compile(dot, vector_of("n"), vector_of("n"));
  const auto square = [&](const Tensor& x) { return compiled(x, x); };
  EXPECT_THAT(grad(square)(tensor({1.0, 2.0, 3.0})).to_vector<double>(), ElementsAre(2, 4, 6));
  EXPECT_EQ(jit(square, {.dynamic = true})(tensor({3.0, 4.0})).item<double>(), 25);
}

TEST(Compile, RefusesWhatNoCallCouldSettle) {
  const Spec x = vector_of("n");
  EXPECT_THAT([&] { compile(dot, x, x, CompileOptions{.hints = {{"k", 3}}}); },
              ThrowsMessage<ArgumentError>(HasSubstr("hint for 'k'")));
  EXPECT_THAT([&] { compile(dot, x, x, CompileOptions{.donate_argnums = {2}}); },
              ThrowsMessage<ArgumentError>(HasSubstr("position 2")));
  EXPECT_THAT([&] { compile([](const Tensor&) { return ones({symbol("k")}); }, x); },
              ThrowsMessage<ShapeError>(HasSubstr("symbol k")));
  EXPECT_THROW(placeholder({float64, {-1}}), ShapeError);
  EXPECT_THROW(placeholder({}) + 1, ArgumentError);
}

TEST(TraceGraph, NamesItselfWhenItRefusesAHint) {
  const Spec x = vector_of("n");
  EXPECT_THAT([&] { trace_graph(dot, x, x, CompileOptions{.hints = {{"k", 3}}}); },
              ThrowsMessage<ArgumentError>(HasSubstr("trace_graph: there is a hint for 'k'")));
  EXPECT_THAT([&] { trace_graph(dot, x, x, CompileOptions{.hints = {{"n", -1}}}); },
              ThrowsMessage<ArgumentError>(HasSubstr("trace_graph: the hint for n is -1")));
}

TEST(Explain, TakesSpecsDynamicFunctionsAndExecutables) {
  const Spec x = vector_of("n");
  EXPECT_THAT(explain(dot, x, x).graph, HasSubstr("float64[n]"));
  const Explanation dynamic = explain(jit(dot, {.dynamic = true}), ones({50}), ones({50}));
  EXPECT_THAT(dynamic.graph, HasSubstr("float64[arg0_0]"));
  EXPECT_EQ(dynamic.flops, 100);
  EXPECT_EQ(explain(compile(dot, x, x, CompileOptions{.hints = {{"n", 1000}}})).flops, 2000);
}

TEST(Explain, ASearchOfAHugeArrayNeedsLittleMemory) {
  constexpr std::int64_t extent = (std::int64_t{1} << 31) + 7;
  const auto last_axis = [](const Tensor& x) { return argmax(x, -1); };
  const auto first_axis = [](const Tensor& x) { return argmin(x, 0); };
  EXPECT_LT(explain(last_axis, Spec{bool_, {extent}}).peak_bytes, extent / 256);
  EXPECT_LT(explain(last_axis, Spec{float32, {3, extent}}).peak_bytes, 3 * extent / 256);
  EXPECT_LT(explain(first_axis, Spec{int64, {extent, 3}}).peak_bytes, 3 * extent / 256);
}

}  // namespace
}  // namespace tenfold
