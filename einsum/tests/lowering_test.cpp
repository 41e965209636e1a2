#include <gtest/gtest.h>

#include "einsum/tests/reference.h"
#include "graph/src/tracing/trace.h"
#include "runtime/src/core/tensor_impl.h"
#include "runtime/src/primitives/interpreter.h"
#include "tenfold/creation.h"
#include "tenfold/einsum.h"

namespace tenfold::einsum_testing {
namespace {

/// Runs an einsum on stand-ins, and keeps what it asks of the primitives.
class Recording : public Interpreter {
 public:
  Recording(const std::string& equation, const std::vector<Shape>& shapes) {
    std::vector<Tensor> operands;
    operands.reserve(shapes.size());
    for (const Shape& shape : shapes) operands.push_back(make_traced({.shape = shape}, {1, 0}));
    const InterpreterScope scope(this);
    result_shape = einsum(equation, operands).shape();
  }

  Tensor apply(Op op, const Attributes& attributes, const Refs<Tensor>& /*operands*/,
               TensorType result) override {
    ops += (ops.empty() ? "" : " ") + std::string(info(op).name);
    if (op == Op::DotGeneral) dots.push_back(std::get<DotAttributes>(attributes).dimensions);
    return make_traced(std::move(result), {1, 0});
  }

  void assume(Constraint constraint) override { constraints.push_back(std::move(constraint)); }

  std::string ops;
  std::vector<DotDimensions> dots;
  std::vector<Constraint> constraints;
  Shape result_shape;
};

TEST(EinsumLowering, APairThatIsOneDotGeneralIsNothingElse) {
  EXPECT_EQ(Recording("ij,jk->ik", {{2, 3}, {3, 4}}).ops, "dot_general");
  EXPECT_EQ(Recording("ij,jk->ki", {{2, 3}, {3, 4}}).ops, "dot_general");
  EXPECT_EQ(Recording("ij,jk->ik", {{1, 3}, {3, 1}}).ops, "dot_general");
  EXPECT_EQ(Recording("bhqd,bhkd->bhqk", {{2, 3, 4, 5}, {2, 3, 6, 5}}).ops, "dot_general");
  EXPECT_EQ(Recording("axby,ycx->abc", {{2, 3, 4, 5}, {5, 6, 3}}).ops, "dot_general");
}

TEST(EinsumLowering, AStepThatSumsNothingIsElementwise) {
  EXPECT_EQ(Recording("ij,j->ij", {{2, 3}, {3}}).ops, "multiply");
}

TEST(EinsumLowering, SidesAreSwappedSoThatTheNextStepReadsInPlace) {
  // As "ak,kbc" the intermediate would be abc, with the free label b between the contracted ones.
  const Recording recording("(ak,kbc),ca", {{5, 6}, {6, 7, 8}, {8, 5}});
  EXPECT_EQ(recording.ops, "dot_general dot_general");
  ASSERT_EQ(recording.dots.size(), 2);
  EXPECT_TRUE(recording.dots[0].lhs_contracting == AxisList{0});
  EXPECT_TRUE(recording.dots[0].rhs_contracting == AxisList{1});
}

TEST(EinsumLowering, ASmallOperandIsPermutedRatherThanALargeIntermediate) {
  const Recording recording("(ak,kbcd),c->abd", {{100, 2}, {2, 3, 4, 5}, {4}});
  EXPECT_EQ(recording.ops, "permute_dims dot_general dot_general");
}

TEST(EinsumLowering, TheLastPermutationIsAView) {
  const Tensor x = ones({2, 3, 4});
  EXPECT_EQ(einsum("ijk->kij", x).data(), x.data());
  EXPECT_FALSE(einsum("ijk,kl->ilj", x, ones({4, 5})).is_contiguous());
}

TEST(EinsumLowering, SymbolicExtentsReachTheResult) {
  const Dim n = symbol("n");
  const Recording recording("iij,jk,kl->lii", {{n, n, 3}, {3, 1}, {n, 2}});
  EXPECT_EQ(to_string(recording.result_shape), "[2, n, n]");
  EXPECT_TRUE(recording.constraints.empty());
}

TEST(EinsumLowering, TheCacheKeepsAPlanForEachSetOfHints) {
  const auto first_product = [](int hint) {
    const HintScope hints({{"n", hint}});
    const std::vector<TraceInput> inputs = {
        {{float64, {symbol("n"), 50}}}, {{float64, {50, 60}}}, {{float64, {60, 10}}}};
    const Graph graph =
        trace(inputs, [](std::span<const Tensor> x) { return Tensors{einsum("ij,jk,kl->il", x)}; });
    return std::ranges::find_if(graph.nodes,
                                [](const Node& node) { return node.is(Op::DotGeneral); })
        ->count();
  };
  EXPECT_EQ(first_product(2), symbol("n") * 60);
  EXPECT_EQ(first_product(1000), 500);
}

TEST(EinsumLowering, TwoSymbolsOnOneLabelBecomeAConstraint) {
  for (const char* equation : {"i,i,j->", "i,i,j->i"}) {
    EXPECT_FALSE(Recording(equation, {{symbol("n")}, {symbol("m")}, {0}}).constraints.empty());
  }
}

}  // namespace
}  // namespace tenfold::einsum_testing
