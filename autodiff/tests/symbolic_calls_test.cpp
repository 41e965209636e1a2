#include <gmock/gmock.h>

#include "autodiff/tests/symbolic_cases.h"
#include "graph/src/calls/function_calls.h"
#include "graph/src/ir/each_node.h"
#include "graph/src/passes/devices.h"
#include "tenfold/detail/size_guards.h"
#include "tenfold/extension.h"
#include "tenfold/indexing.h"

namespace tenfold::symbolic_tests {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::ThrowsMessage;

Tensor recurrence(Arguments x, const ScanOptions& options) {
  const auto step = [&](Arguments y) { return Tensors{sin(y[0] * y[1]) + x[1], y[0] * 2}; };
  const Tensors results = detail::scan(step, x.subspan(1), x.first(1), options);
  return results[1] + results[0];
}

/// Its rules hold the size that they were made for, and give a derivative that is not the true one.
Tensor with_rule(const Tensor& x, bool is_forward) {
  const Dim size = rows(x);
  const auto function = [](Arguments y) { return Tensors{sin(y[0])}; };
  const auto scaled = [size](const Tensor& y) { return y * iota({size}, 0, float64) * size; };
  if (is_forward) {
    const auto rule = [=](Arguments y) { return Tensors{with_rule(y[0], true), scaled(y[1])}; };
    return detail::custom_jvp("scaled", function, rule, {&x, 1})[0];
  }
  const auto rule = [=](Arguments y) {
    const auto pull = [=, slope = cos(y[0])](Arguments cotangents) {
      return Tensors{scaled(cotangents[0] * slope)};
    };
    return std::pair(function(y), detail::FlatPullback(pull));
  };
  return detail::custom_vjp("scaled", function, rule, {&x, 1})[0];
}

TEST(SymbolicCalls, ControlFlowAndRulesTransformAsEagerOnesDo) {
  const std::vector<Case> cases = {
      {"scan", {{n, m}, {m}}, [](Arguments x) { return recurrence(x, {.reverse = true}); }},
      {"two sequences",
       {{n}, {m}},
       [](Arguments x) {
         const auto step = [](Arguments y) { return Tensors{y[0] * y[1] + y[2]}; };
         return detail::scan(step, Tensors{scalar(1.0)}, x, {})[0];
       },
       Sizes::Equal},
      {"fori_loop",
       {{n}, {m}},
       [](Arguments x) {
         const auto body = [&](Arguments y) { return Tensors{sin(x[1] + y[1]) * y[0]}; };
         return detail::fori_loop(1, rows(x[0]), body, x.first(1))[0];
       },
       Sizes::Equal},
      {"cond",
       {{n}, {m}},
       [](Arguments x) {
         return detail::cond(
             sum(x[0]) > 0.5, [](Arguments y) { return Tensors{y[0] * mean(y[0])}; },
             [](Arguments y) { return Tensors{cos(y[1])}; }, x)[0];
       },
       Sizes::Equal},
      {"while_loop",
       {{n}},
       [](Arguments x) {
         return detail::while_loop([](Arguments y) { return Tensors{sum(abs(y[0])) > 0.3}; },
                                   [](Arguments y) { return Tensors{y[0] * 0.5}; }, x)[0];
       },
       Sizes::Any,
       false},
      {"checkpoint",
       {{n}, {m}},
       [](Arguments x) {
         return detail::checkpoint(
             [](Arguments y) { return Tensors{sin(y[1][Slice{1}] * max(y[0]))}; }, x)[0];
       }},
      {"custom_jvp", {{n}}, [](Arguments x) { return with_rule(x[0], true); }},
      {"custom_vjp", {{n}}, [](Arguments x) { return with_rule(x[0], false); }},
  };
  for (const Case& each : cases) expect_every_transform_like_eager(each);
}

TEST(SymbolicCalls, ACheckpointedScanTakesAnyLength) {
  for (const bool reverse : {false, true}) {
    const auto scanned = [&](Arguments x) {
      return Tensors{recurrence(x, {.reverse = reverse, .checkpoints = 16})};
    };
    expect_like_eager({{n, 2}, {2}}, gradient_of(scanned),
                      {{{"n", 0}}, {{"n", 1}}, {{"n", 16}}, {{"n", 37}}, {{"n", 531}}});
  }
}

TEST(SymbolicCalls, ACheckpointedScanStoresNoCarryForEachStep) {
  const auto scanned = [](Arguments x) {
    const auto step = [](Arguments y) { return Tensors{sin(y[0])}; };
    return detail::scan(step, x.subspan(1), {}, {.length = rows(x[0]), .checkpoints = 16});
  };
  const Graph graph = optimise(traced({{n, 0}, {3}}, gradient_of(scanned)));
  for_each_node(with_sizes(graph, {{"n", 4095}}),
                [](const Node& node) { EXPECT_LE(node.size(), 16 * 3); });
}

TEST(SymbolicCalls, ARuleFollowsItsFunctionToOtherSizes) {
  for (const bool is_forward : {true, false}) {
    const TraceFunction function = [&](Arguments x) {
      return Tensors{with_rule(x[0], is_forward)};
    };
    const Graph inner = traced({{n}}, function);
    const TraceFunction inlined = [&](Arguments x) {
      return replay_with_sizes(inner, Tensors{concat({x[0], x[0]})});
    };
    const TraceFunction direct = [&](Arguments x) {
      return function(Tensors{concat({x[0], x[0]})});
    };
    const Tensors x = {varied({3})};
    EXPECT_TRUE(agree(tangent_of(inlined)(x), tangent_of(direct)(x)));
    EXPECT_TRUE(agree(replay_with_sizes(traced({{n}}, gradient_of(gradient_of(inlined))), x),
                      gradient_of(gradient_of(direct))(x)));
  }
}

TEST(SymbolicCalls, SubstitutionIsSimultaneousAndRefutesConstraints) {
  const HintScope hints({{"n", 5}, {"m", 7}});
  const Graph graph = traced({{n, m}, {m}}, [](Arguments x) {
    const auto unused = [&](Arguments) { return Tensors{x[0][{Slice{}, 0}] + x[1]}; };
    detail::checkpoint(unused, {});
    return Tensors{x[0] * rows(x[0])};
  });
  const Graph swapped = with_sizes(graph, {{"n", m}, {"m", n}});
  check(swapped);
  EXPECT_EQ(input_types(swapped)[0].shape, (Shape{m, n}));
  EXPECT_EQ(symbols_of(swapped), (std::vector{m, n}));
  EXPECT_THAT(with_sizes(graph, {{"n", 3}, {"m", 3}}).constraints, testing::IsEmpty());
  EXPECT_THAT([&] { with_sizes(remove_dead_code(graph), {{"n", 1}, {"m", 3}}); },
              ThrowsMessage<ShapeError>(
                  AllOf(HasSubstr("add: it requires n == m"), HasSubstr("n = 1 and m = 3"))));
  EXPECT_THROW(with_sizes(graph, {{"n", m + 1}}), ShapeError);
  EXPECT_THAT([&] { replay_with_sizes(graph, Tensors{ones({2, 2}), ones({3})}); },
              ThrowsMessage<ShapeError>(HasSubstr("argument 1 has shape [3]")));
  EXPECT_EQ(optimise(erase_devices(graph, cpu())).hints.at("n"), 5);
}

TEST(SymbolicCalls, EqualitiesTakeSymbolsAway) {
  const Dim k = symbol("k");
  const auto unified = [](const std::vector<Shape>& shapes, const Function& function) {
    const Graph graph = optimise(traced(shapes, [&](Arguments x) { return Tensors{function(x)}; }));
    EXPECT_THAT(graph.constraints, testing::IsEmpty());
    return input_types(graph).front().shape;
  };
  EXPECT_EQ(unified({{n}, {3}}, [](Arguments x) { return x[0] + x[1]; }), Shape{3});
  EXPECT_EQ(unified({{n}, {m}}, [](Arguments x) { return x[0] + pad(x[1], {{0, 1}}); }),
            Shape{m + 1});
  EXPECT_EQ(unified({{n}, {m, k}}, [](Arguments x) { return x[0] + reshape(x[1], {-1}); }),
            Shape{m * k});
  EXPECT_THROW(optimise(traced(
                   {{n}}, [](Arguments x) { return Tensors{x[0] + ones({3}), x[0] + ones({4})}; })),
               ShapeError);
}

TEST(SymbolicCalls, AnExtensionTakesItsSizesAndWorkspaceAlong) {
  const Extension count({.name = "test.count",
                         .shape =
                             [](const ShapeContext& context) {
                               const Dim size = context.operand_spec(0).shape[0];
                               return ResultSpecs{{{float64, {size + 1}}}, 8 * size};
                             },
                         .cpu =
                             [](const CpuKernelContext& context) {
                               const Shape shape = {context.operand_spec(0).shape[0] + 1};
                               context.set_result(
                                   0, full(shape, context.workspace<double>().size(), float64));
                             }});
  const TraceFunction function = [&](Arguments x) { return count({x[0]}); };
  expect_like_eager({{n}}, function, {{{"n", 0}}, {{"n", 4}}});
  const Graph erased = erase_devices(traced({{n}}, function), cpu());
  EXPECT_TRUE(agree(replay_with_sizes(erased, Tensors{ones({2})}), {full({3}, 2.0)}));
  const Extension rigid({.name = "test.rigid", .shape = [](const ShapeContext& context) {
                           return ResultSpecs{
                               {{float64, {context.operand_spec(0).shape[0].value()}}}};
                         }});
  EXPECT_THAT(
      [&] { traced({{n}}, [&](Arguments x) { return rigid({x[0]}); }); },
      ThrowsMessage<ShapeError>(HasSubstr("test.rigid: its shape rule failed on symbolic sizes")));
}

int graphs_compiled = 0;

/// Stands in for the compiler, and like it knows no sizes but those of the arguments.
JitCall::Runner counting_runner(const Graph& graph) {
  ++graphs_compiled;
  return [&graph](Arguments x) { return replay_with_sizes(graph, x); };
}

TraceFunction jitted(const std::vector<Shape>& shapes, const TraceFunction& function) {
  const CallRef call = std::make_shared<JitCall>(traced(shapes, function), counting_runner);
  return [call](Arguments x) { return bind_call(call, x); };
}

TEST(SymbolicJit, EachTransformIsDerivedOnceForAllSizes) {
  const TraceFunction function = [](Arguments x) {
    return Tensors{mean(x[0][Slice{1}]) * sum(exp(x[1][Slice{.step = 2}]))};
  };
  const auto on_tape = [](const TraceFunction& inner) -> TraceFunction {
    return [inner](Arguments x) {
      const Tensor leaf = Tensor(x[0]).requires_grad_();
      inner(Tensors{leaf, x[1]})[0].backward();
      return Tensors{leaf.grad()};
    };
  };
  const auto of_batch = [](const TraceFunction& inner) -> TraceFunction {
    return [inner](Arguments x) {
      return gradient_of(mapped(inner))(
          Tensors{varied({rows(x[0]), rows(x[0])}), varied({rows(x[0]), 2})});
    };
  };
  const auto twice = [](const TraceFunction& inner) { return gradient_of(gradient_of(inner)); };
  using Transform = std::function<TraceFunction(const TraceFunction&)>;
  for (const Transform& transform :
       std::vector<Transform>{gradient_of, tangent_of, twice, on_tape, of_batch}) {
    const TraceFunction compiled = transform(jitted({{n}, {m}}, function));
    compiled(Tensors{varied({4}), varied({4})});
    const int before = graphs_compiled;
    for (const int size : {2, 3, 7}) {
      const Tensors x = {varied({size}), varied({size - 2}, 2)};
      EXPECT_TRUE(agree(compiled(x), transform(function)(x)));
    }
    EXPECT_EQ(graphs_compiled, before);
  }
}

TEST(SymbolicJit, ItsSymbolsAreItsOwnUnderATrace) {
  const TraceFunction inner =
      jitted({{n}, {m}}, [](Arguments x) { return Tensors{sin(x[0]) * sum(x[1]) * rows(x[1])}; });
  expect_every_transform_like_eager({"swapped", {{n}, {m}}, [&](Arguments x) {
                                       return inner(Tensors{x[1][Slice{1}], x[0]})[0];
                                     }});
}

TEST(SymbolicJit, ARuleThatAsksForASizeIsDerivedAgain) {
  const TraceFunction function = [](Arguments x) {
    const auto rule = [](Arguments y) {
      return Tensors{y[0], y[1] * detail::decide_value("int()", rows(y[0]))};
    };
    return detail::custom_jvp("counted", [](Arguments y) { return Tensors{y[0]}; }, rule, x);
  };
  TraceFunction compiled;
  {
    const HintScope hints({{"n", 3}});
    compiled = jitted({{n}}, function);
  }
  for (const int size : {3, 5}) {
    const Tensors x = {varied({size})};
    EXPECT_TRUE(agree(gradient_of(compiled)(x), gradient_of(function)(x)));
    EXPECT_TRUE(agree(tangent_of(compiled)(x), tangent_of(function)(x)));
  }
}

}  // namespace
}  // namespace tenfold::symbolic_tests
