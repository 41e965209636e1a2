#include <gmock/gmock.h>

#include <string>

#include "graph/src/ir/check.h"
#include "graph/src/ir/print.h"
#include "graph/src/passes/passes.h"
#include "graph/src/tracing/replay.h"
#include "graph/tests/made_calls.h"
#include "tenfold/error.h"

namespace tenfold::tests {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const GraphCall& only_call(const Graph& graph) {
  EXPECT_EQ(count(graph, Op::Call), 1);
  const auto found = std::ranges::find_if(graph.nodes, graph_call_of);
  if (found == graph.nodes.end()) throw InternalError("no call in\n" + to_string(graph));
  return *graph_call_of(*found);
}

const ScanCall& only_scan(const Graph& graph) {
  return dynamic_cast<const ScanCall&>(only_call(graph));
}

std::vector<double> values(const Tensor& x) { return x.to_vector<double>(); }

Tensors exponential(Arguments x) { return {exp(x[0])}; }

TEST(InlineCalls, ACheckpointMergesWithEqualWorkButARecomputationDoesNot) {
  for (const bool again : {false, true}) {
    const Graph graph = optimise(traced({4}, [&](const Tensor& x) {
      const Tensor frozen = bind(Op::StopGradient, {}, {x});
      return exp(x) + checkpointed(again, {frozen}, exponential)[0] +
             checkpointed(again, {frozen + -0.0}, exponential)[0];
    }));
    EXPECT_EQ(count(graph, Op::Exp), again ? 3 : 1);
    EXPECT_EQ(count(graph, Op::Call) + count(graph, Op::Barrier) + count(graph, Op::StopGradient),
              0);
    EXPECT_THAT(values(replay(graph, Tensors{zeros({4})})[0]), testing::Each(3));
  }
}

TEST(DeadCode, KeepsWhatDerivativesNeedOfCalls) {
  const Graph graph = remove_dead_code(traced({4}, [](const Tensor& x) {
    return checkpointed(true, {bind(Op::StopGradient, {}, {x})}, exponential)[0];
  }));
  EXPECT_EQ(only_call(graph).name(), "recompute");
  EXPECT_EQ(count(graph, Op::StopGradient), 1);
}

TEST(PruneControlFlow, KeepsTheCarriesThatAResultNeedsThroughOthers) {
  const Graph graph = optimise(traced({{}, {3}}, [](Arguments in) {
    const Tensors all = scanned(
        {1, 4, 3}, {exp(in[0]), in[0], in[0], in[0], in[0], in[1], -in[1]}, [](Arguments x) {
          return Tensors{x[1] + x[2], x[2] + x[3], x[3] + x[5], x[4] * x[0] + x[6], x[4] * 2};
        });
    return Tensors{all[0]};
  }));
  const ScanCall& scan = only_scan(graph);
  EXPECT_EQ(scan.form().invariants, 0);
  EXPECT_EQ(scan.form().carries, 3);
  EXPECT_EQ(scan.body().input_count, 4);
  EXPECT_EQ(scan.result_types().size(), 3U);
  EXPECT_EQ(count(graph, Op::Exp) + count(graph, Op::Negative), 0);
  EXPECT_EQ(replay(graph, Tensors{scalar(1.0), full({3}, 10.0)})[0].item<double>(), 17);
}

TEST(PruneControlFlow, ALoopThatNothingReadsStaysIfItCanFail) {
  const Graph graph = optimise(traced({3}, [](const Tensor& x) {
    scanned({1, 2, 5}, {x, zeros({}, int64), x},
            [](Arguments y) { return Tensors{y[1] + 1, y[2] + take(y[0], y[1])}; });
    return x;
  }));
  EXPECT_EQ(only_scan(graph).body().input_count, 1);
  EXPECT_THROW(replay(graph, Tensors{ones({3})}), IndexError);
}

TEST(LoopInvariants, MoveOutAlongWithWorkOnCarriesThatNeverChange) {
  const Graph graph = optimise(traced({2}, [](const Tensor& x) {
    const Tensors all = scanned({1, 2, 3}, {x, x, x}, [](Arguments y) {
      return Tensors{y[1], y[2] + exp(y[0]) + cos(y[1])};
    });
    return all[0] + all[1];
  }));
  const ScanCall& scan = only_scan(graph);
  EXPECT_EQ(scan.form().carries, 1);
  EXPECT_EQ(count(scan.body(), Op::Exp) + count(scan.body(), Op::Cos), 0);
  EXPECT_THAT(values(replay(graph, Tensors{zeros({2})})[0]), ElementsAre(6, 6));
}

TEST(LoopInvariants, MoveOutOfBothGraphsOfAWhileLoop) {
  const Graph graph = optimise(traced(Shape{}, [](const Tensor& x) {
    return looped(
        {x, x}, [](Arguments y) { return Tensors{y[1] < y[0] * y[0]}; },
        [](Arguments y) { return Tensors{y[1] + sqrt(y[0])}; })[0];
  }));
  for (const Graph& inner : only_call(graph).graphs()) {
    EXPECT_EQ(count(inner, Op::Multiply) + count(inner, Op::Sqrt), 0);
  }
  EXPECT_EQ(replay(graph, Tensors{scalar(9.0)})[0].item<double>(), 81);
}

TEST(LoopInvariants, StayIfTheyCanFailAreRecomputedOrWouldBeLargeAndCheap) {
  const Graph graph = optimise(traced({{100}, {100, 100}}, [](Arguments in) {
    return scanned({1, 1, 3}, {in[0], in[1]}, [](Arguments y) {
      const Tensor outer = reshape(y[0], {100, 1}) * y[0];
      return Tensors{y[1] + outer + take(y[0], astype(y[0], int64)) +
                     checkpointed(true, {y[0]}, exponential)[0]};
    });
  }));
  const Graph& body = only_scan(graph).body();
  for (const Op op : {Op::Multiply, Op::CheckIndex, Op::Exp}) EXPECT_EQ(count(body, op), 1);
}

TEST(LoopInvariants, AHugeValueMovesOnlyIfTheBodyWouldStoreItToo) {
  for (const bool contracted : {false, true}) {
    const Graph graph = optimise(traced({10000}, [&](const Tensor& x) {
      return scanned({1, 1, 3}, {x, x}, [&](Arguments y) {
        const Tensor pairs = exp(reshape(y[0], {10000, 1}) - y[0]);
        return Tensors{contracted ? matmul(pairs, y[1]) : sum(pairs * y[1], 1)};
      })[0];
    }));
    EXPECT_EQ(count(graph, Op::Exp), contracted ? 1 : 0);
  }
}

TEST(SimplifyControlFlow, ConstantsGoIntoTheBody) {
  const Graph graph = optimise(traced({2}, [](const Tensor& x) {
    return scanned({1, 1, 9000}, {full({}, 2.0), x, ones({9000})},
                   [](Arguments y) { return Tensors{y[1] * y[2] + y[0]}; })[0];
  }));
  const Graph& body = only_scan(graph).body();
  EXPECT_EQ(body.input_count, 1);
  EXPECT_EQ(count(body, Op::Multiply), 0);
  EXPECT_THAT(values(replay(graph, Tensors{ones({2})})[0]), ElementsAre(18001, 18001));
}

TEST(SimplifyControlFlow, NothingIsStackedThatIsKnownAlready) {
  const Graph graph = optimise(traced({{}, {2}}, [](Arguments in) {
    return scanned({1, 0, 2}, {in[0], in[1]},
                   [](Arguments y) { return Tensors{y[1], y[0] * 2, y[1] + y[0], y[1] + y[0]}; });
  }));
  EXPECT_EQ(only_scan(graph).result_types().size(), 1U);
  const Tensors results = replay(graph, Tensors{scalar(5.0), arange(2.0)});
  EXPECT_THAT(values(results[0]), ElementsAre(0, 1));
  EXPECT_THAT(values(results[1]), ElementsAre(10, 10));
  EXPECT_THAT(values(results[2]), ElementsAre(5, 6));
  EXPECT_THAT(values(results[3]), ElementsAre(5, 6));
}

TEST(SimplifyControlFlow, ShortScansAndDecidedCondsLeaveNoCall) {
  for (const std::int64_t length : {0, 1}) {
    const Graph graph = optimise(traced({{}, {length}}, [&](Arguments in) {
      return scanned({0, 1, length}, {in[0], in[1]}, [](Arguments y) {
        const Tensor chosen = branched(
            ones({}, bool_), {y[0]}, [](Arguments z) { return Tensors{z[0] * 3}; }, exponential)[0];
        return Tensors{chosen + y[1], chosen};
      });
    }));
    EXPECT_EQ(count(graph, Op::Call), 0);
    const Tensors results = replay(graph, Tensors{scalar(2.0), ones({length})});
    EXPECT_EQ(results[0].item<double>(), length == 0 ? 2 : 7);
    EXPECT_EQ(values(results[1]), std::vector<double>(length, 6));
  }
}

TEST(SimplifyControlFlow, ABadConstantIndexFailsOnlyIfItsBranchIsTaken) {
  const Graph graph = optimise(traced({3}, [](const Tensor& x) {
    return branched(
        sum(x) > 0, {x, full({}, 7, int64)},
        [](Arguments y) { return Tensors{softplus(take(y[0], y[1]))}; },
        [](Arguments y) { return Tensors{sum(y[0])}; })[0];
  }));
  EXPECT_EQ(replay(graph, Tensors{-ones({3})})[0].item<double>(), -3);
  EXPECT_THROW(replay(graph, Tensors{ones({3})}), IndexError);
}

TEST(SimplifyControlFlow, SharedBodiesStayShared) {
  const auto nest = [](int depth) {
    const CallRef call = shared_nest(depth, {2});
    return optimise(
        traced({2}, [&](const Tensor& x) { return bind_call(call, Tensors{ones({}), x})[0]; }));
  };
  EXPECT_THAT(values(replay(nest(6), Tensors{ones({2})})[0]), ElementsAre(65, 65));
  EXPECT_LT(std::ranges::count(to_string(nest(24)), '\n'), 24 * 1000);
}

TEST(PrintCalls, GraphsAreIndentedAndShownOnce) {
  const Graph graph = traced({2}, [](const Tensor& x) {
    const auto call =
        std::make_shared<ScanCall>(body_for({type_of(x)}, exponential), ScanForm{0, 1, 3});
    return bind_call(call, bind_call(call, Tensors{x}))[0];
  });
  EXPECT_EQ(to_string(graph),
            "%0: float64[2] = input\n"
            "%1 = scan(%0) invariants=0, carries=1, length=3\n"
            "  body:\n"
            "    %0: float64[2] = input\n"
            "    %1: float64[2] = exp(%0)\n"
            "    return %1\n"
            "%2: float64[2] = result(%1) index=0\n"
            "%3 = scan(%2) invariants=0, carries=1, length=3\n"
            "  as on line 2\n"
            "%4: float64[2] = result(%3) index=0\n"
            "return %4\n");
}

TEST(CheckCalls, FindsFaultsInOperandsResultsAndBodies) {
  const auto fault = [](const Graph& graph) -> std::string {
    try {
      check(graph);
    } catch (const InternalError& error) {
      return error.what();
    }
    return "none";
  };
  const Graph sound =
      traced({2}, [](const Tensor& x) { return scanned({0, 1, 3}, {x}, exponential)[0]; });
  EXPECT_EQ(fault(sound), "none");
  Graph broken = sound;
  broken.nodes[0].type.shape = {3};
  EXPECT_THAT(fault(broken), HasSubstr("must be float64[2]"));
  broken = sound;
  broken.nodes[2].type.dtype = float32;
  EXPECT_THAT(fault(broken), HasSubstr("no result 0"));
  broken = sound;
  Graph body = only_scan(sound).body();
  body.nodes[1].operands[0] = 1;
  broken.nodes[1] = Node::primitive(Op::Call, CallAttributes{only_scan(sound).with_graphs({body})},
                                    {0}, sound[1].type);
  EXPECT_THAT(fault(broken), HasSubstr("not defined before"));
}

}  // namespace
}  // namespace tenfold::tests
