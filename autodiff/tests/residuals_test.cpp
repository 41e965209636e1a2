#include "autodiff/src/calls/residuals.h"

#include <set>

#include "autodiff/src/calls/split_graph.h"
#include "autodiff/tests/flow_cases.h"
#include "graph/src/calls/control_flow_calls.h"
#include "graph/src/passes/passes.h"

// What reverse mode stores and repeats, read from the graphs that it makes.

namespace tenfold::flat_cases {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

Graph graph_of(const Function& f, const Shape& shape) {
  const std::vector<TensorType> types{{float64, shape}};
  return remove_dead_code(trace(inputs_like(types), [&](Span x) { return List{f(x[0])}; }));
}

/// The ops whose results are stored for the backward pass.
std::vector<Op> stored_by(const Function& f, const Shape& shape) {
  const SplitGraph split("jit", graph_of(f, shape), {true});
  std::vector<Op> ops;
  for (const NodeId id : std::span(split.forward().outputs).subspan(1)) {
    ops.push_back(split.forward()[id].op);
  }
  return ops;
}

/// Visits the nodes at every depth, once for each place that holds them.
void visit(const Graph& graph, const std::function<void(const Graph&, const Node&)>& see) {
  for (const Node& node : graph.nodes) {
    see(graph, node);
    if (const GraphCall* const call = graph_call_of(node)) {
      for (const Graph& inner : call->graphs()) visit(inner, see);
    }
  }
}

/// The shapes that the first scan in a gradient stacks.
std::vector<Shape> stacked_by(const Function& f, const Shape& shape) {
  const Graph graph = graph_of(reverse(f), shape);
  const auto& scan = static_cast<const ScanCall&>(
      *std::ranges::find_if(graph.nodes, [](const Node& n) { return n.is(Op::Call); })->call());
  std::vector<Shape> shapes;
  for (const TensorType& type : std::span(scan.result_types()).subspan(scan.form().carries)) {
    shapes.push_back(type.shape);
  }
  return shapes;
}

TEST(Residuals, AreExpensiveValuesAndNeverCheapOnes) {
  EXPECT_THAT(stored_by([](const Tensor& x) { return sum(((x * x) + 1) * (x - 2) * x); }, {8}),
              IsEmpty());
  EXPECT_THAT(stored_by([](const Tensor& x) { return tanh(x); }, {8}), IsEmpty());
  const auto layer = [](const Tensor& x) {
    const Tensor y = matmul(x, x);
    return sum((y + 1) * (y + 2) * exp(x));
  };
  EXPECT_THAT(stored_by(layer, {8, 8}), testing::UnorderedElementsAre(Op::DotGeneral, Op::Exp));
}

TEST(Residuals, AreTheNarrowestValuesOnTheWay) {
  const auto narrowed = [](const Tensor& x) {
    const Tensor y = matmul(x, x)[0] + matmul(x, x + 1)[1];
    return sum(square(outer(y, y + 1)));
  };
  EXPECT_THAT(stored_by(narrowed, {8, 8}), ElementsAre(Op::Add));
}

TEST(Residuals, AreFoundInAChainOfAHundredThousandNodes) {
  Graph graph{.input_count = 1};
  const NodeId x = graph.add(Node::input({float64, {1 << 20}}));
  NodeId last = x;
  for (int i = 0; i < 50'000; ++i) {
    const NodeId small = graph.add(Op::Sum, AxesAttributes{{0}}, {x});
    last = graph.add(Op::Add, NoAttributes{}, {last, small});
  }
  std::vector<Holding> holding(graph.nodes.size(), Holding::Stored);
  holding[x] = Holding::Free;
  EXPECT_EQ(choose_residuals(graph, {&last, 1}, holding).size(), 50'001);
  holding[x] = Holding::Stored;
  EXPECT_THAT(choose_residuals(graph, {&last, 1}, holding), ElementsAre(last));
}

TEST(ScanResiduals, OfAStencilAreItsCarryAlone) {
  const auto cost = [](const Tensor& start) {
    const auto step = [](Span s) {
      const Tensor left = roll(s[0], 1);
      const Tensor right = roll(s[0], -1);
      const Tensor u = s[0] + (s[1] * ((left + right - (2 * s[0])) - (s[0] * (right - left))));
      return List{u, sum(u * u)};
    };
    return sum(detail::scan(step, {&start, 1}, List{full({50}, 0.1)}, {})[1]);
  };
  EXPECT_THAT(stacked_by(cost, {16}), ElementsAre(Shape{50}, Shape{50, 16}));
}

TEST(ScanResiduals, HoldNoInvariantAndNoSlice) {
  const auto cost = [](const Tensor& w) {
    const auto step = [&](Span s) {
      return List{s[0] + sum(exp(outer(w, w)) * (s[1] + w) * s[1])};
    };
    // The square makes the gradient read the forward scan, which would else be dropped.
    return square(detail::scan(step, List{scalar(0.0)}, List{outer(arange(5.0), w)}, {})[0]);
  };
  EXPECT_THAT(stacked_by(cost, {16}), IsEmpty());
}

TEST(ScanResiduals, HoldNothingThatABranchMakesFromInvariants) {
  const auto cost = [](const Tensor& w) {
    const auto step = [&](Span s) {
      const auto same = [&](Span) { return List{s[0]}; };
      const auto mix = [&](Span) { return List{tanh(matmul(exp(w), s[0]))}; };
      const auto inner = [&](Span) { return detail::cond(s[0][1] > 0, mix, same, {}); };
      return detail::cond(s[0][0] > 0, inner, mix, {});
    };
    return sum(square(detail::scan(step, List{w[0]}, {}, {.length = 5})[0]));
  };
  const std::vector<Shape> stacked = stacked_by(cost, {16, 16});
  EXPECT_THAT(stacked, testing::Contains(Shape{5, 16}));
  EXPECT_THAT(stacked, testing::Not(testing::Contains(Shape{5, 16, 16})));
}

TEST(ScanGradient, OfAFewElementsOfAnInvariantTouchesNoOthersInTheLoop) {
  constexpr int size = 1000;
  const auto cost = [](const Tensor& x) {
    const auto step = [&](Span s) {
      const List term = detail::cond(
          s[0] > 0, [&](Span) { return List{x[s[1] - 1]}; }, [&](Span) { return List{s[0]}; }, {});
      return detail::checkpoint([&](Span t) { return List{sin(t[0] + x[s[1]])}; },
                                List{term[0] * exp(x)[s[1]]});
    };
    return detail::scan(step, List{scalar(0.0)}, List{arange(23)}, {.checkpoints = 3})[0];
  };
  std::set<Op> large;
  const Graph gradient = graph_of(reverse(cost), {size});
  visit(gradient, [&](const Graph& graph, const Node& node) {
    if (&graph != &gradient && node.is_primitive() && node.size() == size) large.insert(node.op);
  });
  EXPECT_THAT(large, ElementsAre(Op::Scatter, Op::Result));
}

struct NestSize {
  int steps = 0;
  std::int64_t most_stacked = 0;
};

NestSize measure_nest(int length, int checkpoints, int order) {
  Function f = [&](const Tensor& x) {
    const auto step = [&](Span s) { return List{tanh(s[0] * x)}; };
    return detail::scan(step, {&x, 1}, {}, {.length = length, .checkpoints = checkpoints})[0];
  };
  for (int i = 0; i < order; ++i) f = reverse(f);
  NestSize size;
  visit(graph_of(f, {}), [&](const Graph&, const Node& node) {
    size.steps += node.is(Op::Tanh) ? 1 : 0;
    size.most_stacked = std::max(size.most_stacked, node.size());
  });
  return size;
}

TEST(CheckpointedScan, NeverStacksMoreThanItsCheckpointsAtAnyOrder) {
  for (const int order : {1, 2, 3}) EXPECT_LE(measure_nest(1009, 7, order).most_stacked, 7);
}

TEST(CheckpointedScan, HasAGraphThatGrowsAsAPowerOfItsLevels) {
  constexpr int levels = 20;
  constexpr int length = (1 << levels) - 1;
  EXPECT_LE(measure_nest(length, 2, 1).steps, 4 * levels);
  EXPECT_LE(measure_nest(length, 2, 2).steps, 4 * levels * levels);
}

TEST(DerivedCalls, AskACustomRuleInDeepLoopsAFewTimes) {
  const auto asked = std::make_shared<int>();
  const auto rule = [asked](Span x) {
    ++*asked;
    return List{2 * x[0], 2 * x[1]};
  };
  Function f = [&](const Tensor& x) {
    return detail::custom_jvp("twice", [](Span y) { return List{2 * y[0]}; }, rule, {&x, 1})[0];
  };
  for (int depth = 0; depth < 12; ++depth) {
    f = [f](const Tensor& x) {
      return detail::scan([&](Span s) { return List{s[0] + f(x)}; }, List{scalar(0.0)}, {},
                          {.length = 1})[0];
    };
  }
  EXPECT_EQ(at(forward(f), 1), 2);
  EXPECT_EQ(at(reverse(f), 1), 2);
  EXPECT_EQ(*asked, 2);
}

}  // namespace
}  // namespace tenfold::flat_cases
