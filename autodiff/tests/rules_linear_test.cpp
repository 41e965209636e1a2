#include <cstdint>
#include <limits>

#include "autodiff/src/modes/reverse.h"
#include "autodiff/tests/rules_cases.h"
#include "tenfold/error.h"

namespace tenfold::flat_cases {
namespace {

using X = const Tensor&;

TEST(RearrangementDerivatives, ElementsGoBackWhereTheyCameFrom) {
  const std::vector<Function> functions = {
      [](X x) { return slice(x, {{.step = -1}, {3, 0, -2}}); },
      [](X x) { return slice(x, {{1, 2}, {.step = 3}}); },
      [](X x) { return pad(x, {{1, 0, 2}, {-1, 2, 1}}, {.value = x[{2, 1}]}); },
      [](X x) { return concat({x, zeros({1, 4}), slice(x, {{0, 0}}), x}); },
      [](X x) { return diagonal(reshape(x, {2, 3, 2}), {.axis1 = 2, .axis2 = 0}); },
      [](X x) { return permute_dims(reshape(x, {2, 3, 2}), {1, 2, 0}); },
      [](X x) { return broadcast_in_dim(reshape(x, {1, 12}), {2, 1, 12, 2}, {0, 2}); }};
  for (const Function& f : functions) EXPECT_TRUE(is_its_own_derivative(f, {3, 4}));
}

TEST(RearrangementDerivatives, AnInfiniteCotangentReachesOnlyItsOwnElement) {
  const Tensor cotangent = tensor({inf, 2.0});
  EXPECT_TRUE(
      is_near(pulled([](X x) { return diagonal(x); }, ones({2, 2}), cotangent), {inf, 0, 0, 2}));
  const auto filled = [](X fill) { return pad(ones({1}), {{0, 1}}, {.value = fill}); };
  EXPECT_TRUE(is_near(pulled(filled, scalar(0.0), cotangent), {2}));
}

TEST(IndexingDerivatives, OfDuplicateWritesOnlyTheLastCounts) {
  const Tensor where_to = tensor({1, 0, 1});
  EXPECT_TRUE(has_jacobian([&](X v) { return zeros({2}).at(where_to).set(v); }, ones({3}),
                           {0, 1, 0, 0, 0, 1}));
  EXPECT_TRUE(has_jacobian([&](X v) { return zeros({2}).at(where_to).add(v); }, ones({3}),
                           {0, 1, 0, 1, 0, 1}));
  EXPECT_TRUE(is_its_own_derivative([&](X x) { return x.at(where_to).set(x * 2); }, {3, 2}));
}

TEST(IndexingDerivatives, AGatherOutOfRangeSendsItsGradientToTheClampedWindow) {
  const auto f = [](X x) {
    return gather(x, tensor({-3, 1, 9, 9, 1, -1}, {3, 2}),
                  {.offset_dims = {0, 2}, .start_index_map = {1, 0}}, {2, 2});
  };
  EXPECT_TRUE(is_its_own_derivative(f, {3, 4}));
}

TEST(IndexingDerivatives, WindowsThatOverlapOrHangOverTheEdgeLoseSingleElements) {
  constexpr std::int64_t far = std::numeric_limits<std::int64_t>::max();
  const Tensor starts = tensor<std::int64_t>({-1, 1, 0, 0, 2, 3, 1, 0, far, 0}, {5, 2});
  for (const ScatterMode mode : {ScatterMode::Set, ScatterMode::Add}) {
    const auto write = [&](X indices, const ScatterDimensions& dimensions) -> Function {
      return [=](X v) { return scatter(zeros({3, 4}), indices, v, dimensions, {mode}); };
    };
    EXPECT_TRUE(is_its_own_derivative(
        write(starts, {.update_window_dims = {0, 2}, .scatter_dims_to_operand_dims = {0, 1}}),
        {2, 5, 2}));
    EXPECT_TRUE(is_its_own_derivative(
        write(starts[0], {.update_window_dims = {0, 1}, .scatter_dims_to_operand_dims = {1, 0}}),
        {2, 3}));
    EXPECT_TRUE(is_its_own_derivative(
        write(tensor({3, -1, 2, 0}, {4, 1}),
              {.update_window_dims = {0, 1}, .scatter_dims_to_operand_dims = {1}}),
        {2, 2, 4}));
    EXPECT_TRUE(is_its_own_derivative(
        write(tensor({1, 3, -1, 1, 0, 0}, {2, 3, 1}), {.update_window_dims = {0},
                                                       .scatter_dims_to_operand_dims = {1},
                                                       .input_batching_dims = {0},
                                                       .scatter_indices_batching_dims = {1}}),
        {2, 2, 3}));
  }
}

/// The graph of a pullback, from the operand, other values and a cotangent.
Graph pullback_graph(const std::function<Tensor(X x, X other)>& f, X x, X other) {
  return trace(inputs_like(List{x, other, f(x, other)}), [&](Span in) {
    return Tensors{pulled([&](X y) { return f(y, in[1]); }, in[0], in[2])};
  });
}

int count(const Graph& graph, Op op) {
  int found = 0;
  for (const Node& node : graph.nodes) found += node.is(op) ? 1 : 0;
  return found;
}

TEST(IndexingDerivatives, OneIndexVectorNeedsNoSearchForTheLastWrite) {
  const auto f = [](X v, X i) { return zeros({4, 2}).at(i).set(v); };
  const Graph graph = pullback_graph(f, ones({2}), scalar(1));
  EXPECT_EQ(count(graph, Op::Scatter), 1) << "only the write itself";
  EXPECT_EQ(count(graph, Op::Gather), 1);
}

TEST(ContractionDerivatives, MatrixProductsNeedNeitherPermutationNorConjugation) {
  const Tensor z = ones({2, 3, 3}, complex128);
  for (const int left : {1, 2}) {
    for (const int right : {1, 2}) {
      const auto f = [&](X a, X b) { return dot_general(a, b, {{left}, {right}, {0}, {0}}); };
      for (const Graph& graph :
           {pullback_graph(f, z, z), pullback_graph([&](X b, X a) { return f(a, b); }, z, z)}) {
        EXPECT_EQ(count(graph, Op::DotGeneral), 2);
        EXPECT_EQ(count(graph, Op::Permute) + count(graph, Op::Conj), 0);
      }
    }
  }
}

TEST(ContractionDerivatives, AnyAxesAndConjugatesAreTransposed) {
  const auto as_complex = [](X x) { return complex(x[0], x[1]); };
  const Tensor constant = exp(reshape(arange(24.0), {2, 3, 2, 2}) * Complex(0, 1));
  for (int choice = 0; choice < 8; ++choice) {
    const DotOptions options{(choice & 1) != 0, (choice & 2) != 0};
    const auto f = [&](X x) {
      const Tensor y =
          choice < 4 ? dot_general(as_complex(x), constant, {{3, 0}, {0, 3}, {2}, {1}}, options)
                     : dot_general(constant, as_complex(x), {{2}, {0}, {1, 0}, {2, 1}}, options);
      return stack({real(y), imag(y)});
    };
    EXPECT_TRUE(is_its_own_derivative(f, {2, 2, 2, 3, 2})) << choice;
  }
}

TEST(Linearity, AnOpThatIsNotLinearEverywhereCannotBeTransposed) {
  const TensorType type{float64, {2}};
  for (const Function& f : std::vector<Function>{
           abs, square, reciprocal, [](X x) { return remainder(x, 2); }, [](X x) { return max(x); },
           [](X x) { return maximum(x, 0); }, [](X x) { return softmax(x); }}) {
    EXPECT_THROW(transpose("test", [&](Span x) { return Tensors{f(x[0])}; }, {&type, 1}),
                 ArgumentError);
  }
}

}  // namespace
}  // namespace tenfold::flat_cases
