#include "graph/src/passes/passes.h"

#include <gmock/gmock.h>

#include <cmath>
#include <limits>

#include "graph/src/tracing/replay.h"
#include "graph/tests/traced.h"

namespace tenfold::tests {
namespace {

using testing::ElementsAre;
using Function = std::function<Tensor(const Tensor&)>;

Graph optimised(const Shape& shape, const Function& function, DType dtype = float64) {
  return optimise(traced(shape, function, dtype));
}

bool is_identity(const Graph& graph) { return graph.size() == 1 && graph.outputs[0] == 0; }

TEST(DeadCode, GoesUnlessItCanFail) {
  const Graph graph = optimised({4}, [](const Tensor& x) {
    const Tensor unused = take(exp(x), astype(x, int64));
    return x;
  });
  EXPECT_EQ(count(graph, Op::Exp) + count(graph, Op::Gather), 0);
  EXPECT_EQ(count(graph, Op::CheckIndex), 1);
}

TEST(CommonSubexpressions, EqualNodesAndConstantsMerge) {
  const Graph graph = optimised({4}, [](const Tensor& x) { return exp(x * 3) / exp(x * 3); });
  EXPECT_EQ(count(graph, Op::Exp), 1);
  EXPECT_EQ(count(graph, Op::Divide), 1);
}

TEST(CommonSubexpressions, ZerosOfEitherSignAndOtherAxesStayApart) {
  EXPECT_EQ(count(optimised({4}, [](const Tensor& x) { return x / 0.0 + x / -0.0; }), Op::Divide),
            2);
  EXPECT_EQ(
      count(optimised({4, 4}, [](const Tensor& x) { return sum(x, 0) + sum(x, 1); }), Op::Sum), 2);
}

TEST(ConstantFolding, ComputesSmallValuesAndLeavesLargeOnesToKernels) {
  const Graph small = optimised({2}, [](const Tensor& x) { return x + sqrt(full({}, 9.0)); });
  EXPECT_EQ(count(small, Op::Sqrt), 0);
  EXPECT_THAT(replay(small, Tensors{ones({2})})[0].to_vector<double>(), ElementsAre(4, 4));

  const Graph large =
      optimised({1 << 20}, [](const Tensor& x) { return x + sqrt(full({1 << 20}, 9.0)); });
  for (const Node& node : large.nodes) {
    EXPECT_TRUE(node.kind != Node::Kind::Constant || node.size() == 1);
  }
}

TEST(Simplify, DropsWhatChangesNoValue) {
  EXPECT_TRUE(
      is_identity(optimised({3}, [](const Tensor& x) { return -(-(x * 1 / 1 - 0.0 + -0.0)); })));
  EXPECT_TRUE(is_identity(optimised({3}, [](const Tensor& x) { return 0 + x * 1; }, int32)));
  EXPECT_TRUE(
      is_identity(optimised({3}, [](const Tensor& x) { return conj(conj(x)); }, complex64)));
  EXPECT_TRUE(is_identity(
      optimised({3}, [](const Tensor& x) { return where(ones({3}, bool_), x, exp(x)); })));
}

TEST(Simplify, KeepsWhatMattersForNanInfinityAndZeros) {
  EXPECT_EQ(count(optimised({3}, [](const Tensor& x) { return x + 0.0; }), Op::Add), 1);
  EXPECT_EQ(count(optimised({3}, [](const Tensor& x) { return x - -0.0; }), Op::Subtract), 1);
  EXPECT_EQ(count(optimised({3}, [](const Tensor& x) { return x * 0; }), Op::Multiply), 1);
  EXPECT_EQ(count(optimised({3}, [](const Tensor& x) { return subtract(x, x); }), Op::Subtract), 1);
  EXPECT_EQ(count(optimised({3}, [](const Tensor& x) { return log(exp(x)); }), Op::Log), 1);
  EXPECT_EQ(
      count(optimised({3}, [](const Tensor& x) { return x * 1; }, complex128), Op::Multiply), 1);
}

TEST(Simplify, DividesByMultiplyingOnlyWhereThatIsExact) {
  EXPECT_EQ(count(optimised({3}, [](const Tensor& x) { return x / -8; }), Op::Divide), 0);
  EXPECT_EQ(count(optimised({3}, [](const Tensor& x) { return x / 3; }), Op::Divide), 1);
  const double tiny = std::ldexp(1.0, -140);
  EXPECT_EQ(
      count(optimised({3}, [&](const Tensor& x) { return x / tiny; }, float32), Op::Divide), 1);
}

TEST(Simplify, AContractionAbsorbsAConjugate) {
  const Graph graph =
      optimised({1, 1}, [](const Tensor& x) { return matmul(conj(x), x); }, complex128);
  EXPECT_EQ(count(graph, Op::Conj), 0);
  const Tensor z = full({1, 1}, std::complex(3.0, 4.0));
  EXPECT_EQ(replay(graph, Tensors{z})[0].item<std::complex<double>>(), 25.0);
}

TEST(MoveViews, TransposesCancelAcrossElementwiseOps) {
  const Graph graph = optimised({2, 3, 4}, [](const Tensor& x) {
    const Tensor turned = permute_dims(x, {1, 2, 0});
    return permute_dims(exp(turned) * 2 + turned, {2, 0, 1});
  });
  EXPECT_EQ(count(graph, Op::Permute), 0);
}

TEST(MoveViews, BroadcastsFollowTheWorkThatTheyWouldRepeat) {
  const Graph graph =
      optimised({5}, [](const Tensor& x) { return exp(broadcast_to(x, {100, 5}) * 2); });
  for (const Node& node : graph.nodes) EXPECT_TRUE(!node.is(Op::Exp) || node.size() == 5);
}

TEST(MoveViews, ChainsOfViewsBecomeOneAndKeepTheirValues) {
  const Graph slices =
      optimised({10}, [](const Tensor& x) { return x[Slice{1, {}, 2}][Slice{3, 0, -2}]; });
  EXPECT_EQ(count(slices, Op::Slice), 1);
  EXPECT_THAT(replay(slices, Tensors{arange(10.0)})[0].to_vector<double>(), ElementsAre(7, 3));
  EXPECT_TRUE(is_identity(optimised(
      {6}, [](const Tensor& x) { return flip(reshape(reshape(flip(x), {2, 3}), {6})); })));

  const Graph sums =
      optimised({2, 2, 2}, [](const Tensor& x) { return sum(permute_dims(x, {2, 1, 0}), 1); });
  EXPECT_THAT(replay(sums, Tensors{reshape(arange(8.0), {2, 2, 2})})[0].to_vector<double>(),
              ElementsAre(2, 10, 4, 12));
}

TEST(Composites, KeepTheirNameUntilTheyAreExpanded) {
  const Graph graph = traced({4}, [](const Tensor& x) { return softmax(silu(x)); });
  EXPECT_EQ(count(graph, Op::Composite), 2);
  const Graph expanded = optimise(graph);
  EXPECT_EQ(count(expanded, Op::Composite), 0);
  EXPECT_THAT(replay(expanded, Tensors{ones({4})})[0].to_vector<double>(), testing::Each(0.25));
}

TEST(Optimise, KeepsSymbolsAndConstraints) {
  const Graph graph = optimise(traced({{symbol("n")}, {symbol("m")}}, [](Arguments x) {
    const Tensor unused = x[0] + x[1];
    const Tensor also_unused = max(x[1]);
    return Tensors{sigmoid(x[0]) * 1};
  }));
  EXPECT_EQ(graph[graph.outputs[0]].type.shape, Shape{symbol("n")});
  EXPECT_EQ(graph[1].type.shape, Shape{symbol("n")});
  EXPECT_THAT(graph.constraints, testing::ElementsAre(Constraint{Constraint::Relation::LessEqual, 1,
                                                                 symbol("n"), "max"}));
}

TEST(Optimise, ADeepChainNeedsNoStack) {
  constexpr int depth = 100000;
  const Graph graph = optimised({}, [](Tensor x) {
    for (int i = 0; i < depth; ++i) x = x + 1;
    return x;
  });
  EXPECT_EQ(replay(graph, Tensors{scalar(0.0)})[0].item<double>(), depth);
}

}  // namespace
}  // namespace tenfold::tests
