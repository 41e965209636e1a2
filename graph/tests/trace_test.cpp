#include <gmock/gmock.h>

#include <stdexcept>
#include <thread>

#include "graph/src/ir/check.h"
#include "graph/src/ir/print.h"
#include "graph/src/tracing/replay.h"
#include "graph/tests/traced.h"

namespace tenfold::tests {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

std::vector<double> run(const Graph& graph, const Tensor& x) {
  return replay(graph, Tensors{x})[0].to_vector<double>();
}

TEST(Trace, PrintsALineForEachNode) {
  EXPECT_EQ(to_string(traced({2, 3}, [](const Tensor& x) { return sum(x * 0.5, 1); })),
            "%0: float64[2, 3] = input\n"
            "%1: float64[] = constant 0.5\n"
            "%2: float64[2, 3] = multiply(%0, %1)\n"
            "%3: float64[2] = sum(%2) axes=[1]\n"
            "return %3\n");
}

TEST(Trace, ReplayGivesTheValuesOfTheFunction) {
  const Graph graph = traced({3}, [](const Tensor& x) { return x * x + arange(3.0); });
  EXPECT_THAT(run(graph, tensor({1.0, 2.0, 3.0})), ElementsAre(1, 5, 11));
}

TEST(Trace, OpsOnConcreteTensorsRunAtOnce) {
  const Tensor known = tensor({1.0, 2.0});
  const Graph graph = traced({2}, [&](const Tensor& x) { return x * sum(known).item<double>(); });
  EXPECT_EQ(count(graph, Op::Sum), 0);
  EXPECT_THAT(run(graph, known), ElementsAre(3, 6));
}

TEST(Trace, FreezesBorrowedCaptures) {
  std::vector<double> memory{1, 2, 3, 4, 5, 6};
  const Tensor columns = borrow(memory.data(), {2, 3}, Order::ColumnMajor);
  const Tensor rows = borrow(memory.data(), {2, 3});
  const Graph graph =
      traced({2, 3}, [&](const Tensor& x) { return x + 10 * x * columns + rows * x; });
  std::ranges::fill(memory, -1);
  EXPECT_THAT(run(graph, ones({2, 3})), ElementsAre(12, 33, 54, 25, 46, 67));
}

TEST(Trace, ACapturedBroadcastIsNotCopiedOut) {
  const Tensor wide = broadcast_to(tensor({1.0, 2.0}), {1 << 30, 1 << 20, 2});
  const Graph graph = traced({2}, [&](const Tensor& x) { return x + wide; });
  EXPECT_THAT(to_string(graph), HasSubstr("float64[2] = constant"));
}

TEST(Trace, KeepsSymbolsAndRecordsWhatTheyMustSatisfy) {
  const Dim n = symbol("n");
  const Graph graph = traced({{n, 4}, {symbol("m"), 4}}, [](Arguments x) {
    return Tensors{reshape(concat({x[0] + x[1], x[0]}), {-1})};
  });
  check(graph);
  EXPECT_EQ(graph[graph.outputs[0]].type.shape, Shape{n * 8});
  ASSERT_EQ(graph.constraints.size(), 1U);
  EXPECT_THAT(to_string(graph), testing::ContainsRegex("require (n == m|m == n) for add"));
}

TEST(Trace, AnEscapedTensorIsAnError) {
  Tensor escaped;
  traced({2}, [&](const Tensor& x) { return escaped = x + 1; });
  EXPECT_THROW(escaped + 1, ArgumentError);
  EXPECT_THAT([&] { traced({2}, [&](const Tensor& x) { return x + escaped; }); },
              ThrowsMessage<ArgumentError>(HasSubstr("escaped")));
}

TEST(Trace, ATracedTensorCannotBeUsedOnAnotherThread) {
  traced({2}, [](const Tensor& x) {
    std::thread([&] { EXPECT_THROW(x + 1, ArgumentError); }).join();
    return x;
  });
}

TEST(Trace, AnExceptionLeavesTheThreadEager) {
  EXPECT_THROW(traced({2}, [](const Tensor&) -> Tensor { throw std::logic_error("mine"); }),
               std::logic_error);
  EXPECT_EQ(sum(ones({3})).item<double>(), 3);
}

TEST(Trace, AnInnerTraceMayCaptureAnOuterValue) {
  const Graph outer = traced({2}, [](const Tensor& x) {
    const Graph inner = traced({2}, [&](const Tensor& y) { return y * x; });
    EXPECT_TRUE(captures_traced_values(inner));
    return replay(inner, Tensors{x + 1})[0];
  });
  EXPECT_FALSE(captures_traced_values(outer));
  EXPECT_THAT(run(outer, tensor({2.0, 3.0})), ElementsAre(6, 12));
}

TEST(Check, NamesTheNodeThatIsMalformed) {
  const Graph sound = traced({2, 3}, [](const Tensor& x) { return sum(exp(x), 0); });
  check(sound);
  const auto expect_fault = [&](const std::function<void(Graph&)>& damage, const char* message) {
    Graph graph = sound;
    damage(graph);
    EXPECT_THAT([&] { check(graph); }, ThrowsMessage<InternalError>(HasSubstr(message)));
  };
  expect_fault([](Graph& g) { g.nodes[1].operands[0] = 2; }, "%1: %2 is not defined before it");
  expect_fault([](Graph& g) { g.nodes[2].type.shape = {2}; }, "%2: its type is float64[3]");
  expect_fault([](Graph& g) { g.nodes[1].op = Op::Sum; }, "%1: its attributes");
  expect_fault([](Graph& g) { g.nodes[1].op = Op::LogicalNot; }, "%1: logical_not");
  expect_fault([](Graph& g) { g.input_count = 2; }, "inputs must be the first");
  expect_fault([](Graph& g) { g.outputs[0] = 7; }, "output %7");
}

}  // namespace
}  // namespace tenfold::tests
