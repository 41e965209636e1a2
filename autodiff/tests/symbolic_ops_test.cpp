#include "tenfold/symbolic_ops.h"

#include <gmock/gmock.h>

#include "autodiff/tests/symbolic_cases.h"
#include "tenfold/composites.h"
#include "tenfold/contraction.h"
#include "tenfold/indexing.h"

namespace tenfold::symbolic_tests {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

/// As many positions as `like` has elements, inside an axis of `extent`, with repeats.
Tensor positions(const Tensor& like, Dim extent) {
  return remainder(astype(stop_gradient(like) * 9, int64), extent);
}

void expect_all(const std::vector<Case>& cases) {
  for (const Case& each : cases) expect_every_transform_like_eager(each);
}

TEST(SymbolicOps, ElementwiseOpsTransformAsEagerOnesDo) {
  expect_all({
      {"two symbols",
       {{n, 2}, {m, 1}},
       [](Arguments x) { return x[0] * x[1] + x[1]; },
       Sizes::Equal},
      {"where",
       {{n}, {m}},
       [](Arguments x) { return where(x[1] > 0, x[0], logaddexp(x[1], x[0])); },
       Sizes::Equal},
      {"outer", {{n, 1}, {m}}, [](Arguments x) { return gelu(x[0] - x[1]); }},
      {"size as a value", {{n}}, [](Arguments x) { return x[0] * (-rows(x[0]) % 4); }},
      {"first row", {{n, m}}, [](Arguments x) { return x[0] * x[0][Slice{0, 1}]; }},
      {"last row", {{n}, {m}}, [](Arguments x) { return logaddexp(x[0][Slice{-1}], x[1]); }},
  });
}

TEST(SymbolicOps, ReductionsTransformAsEagerOnesDo) {
  expect_all({
      {"mean", {{n, m}}, [](Arguments x) { return mean(square(x[0] - mean(x[0], 0)), 1); }},
      {"prod", {{n, m}}, [](Arguments x) { return prod(x[0], 0) + prod(x[0]); }},
      {"prod with zeros", {{n}}, [](Arguments x) { return prod(x[0] - x[0][0]); }},
      {"max", {{n, m}}, [](Arguments x) { return max(x[0], 0) * argmin(x[0], 0); }},
      {"softmax", {{n, m}}, [](Arguments x) { return softmax(x[0]) + log_softmax(x[0], 0); }},
      {"masked", {{n, m}}, [](Arguments x) { return masked_softmax(x[0], x[0] > -0.5); }},
      {"logsumexp", {{n, m}}, [](Arguments x) { return exp(logsumexp(x[0], 1)); }},
      {"norms",
       {{n, m}},
       [](Arguments x) {
         return layer_norm(x[0], {.epsilon = 0.1}) + rms_norm(x[0], {.epsilon = 0.1});
       }},
      {"matmul", {{3, n}, {m, n}}, [](Arguments x) { return matmul(x[0], x[1]); }, Sizes::Equal},
      {"batches", {{n, 1, m}, {1, m, 2}}, [](Arguments x) { return matmul(x[0], x[1]); }},
  });
}

TEST(SymbolicOps, RearrangementsTransformAsEagerOnesDo) {
  expect_all({
      {"reshape", {{n, m}}, [](Arguments x) { return reshape(matrix_transpose(x[0]), {-1}); }},
      {"pairs", {{n}}, [](Arguments x) { return reshape(x[0], {-1, 2}); }},
      {"concat", {{n}, {m}}, [](Arguments x) { return concat({x[0], x[1], x[0]}); }},
      {"stack", {{n}, {m}}, [](Arguments x) { return stack({x[1], x[0]}, 1); }, Sizes::Equal},
      {"rejoined",
       {{n}},
       [](Arguments x) { return x[0] * concat({x[0][Slice{2}], x[0][Slice{{}, 2}]}); }},
      {"pad",
       {{n}, {}},
       [](Arguments x) { return pad(x[0], {{1, -rows(x[0]) % 4, 2}}, {.value = x[1]}); }},
      {"crop", {{n}, {m}}, [](Arguments x) { return pad(x[0], {{-1, rows(x[1]) - 2}}); }},
      {"roll", {{n, m}}, [](Arguments x) { return roll(x[0], -3, 0) + roll(flip(x[0]), 2); }},
      {"roll by a size", {{n}, {m}}, [](Arguments x) { return roll(x[0], rows(x[1]) - 2); }},
      {"triangles",
       {{n, m}},
       [](Arguments x) { return triu(x[0], 1) + tril(x[0], x[0].shape()[1] - rows(x[0])); }},
      {"diagonal",
       {{n, m}},
       [](Arguments x) { return diagonal(x[0], {.offset = 1}) * trace(x[0]); }},
      {"embedded", {{n}}, [](Arguments x) { return diag(x[0], -1) + eye(rows(x[0]) + 1); }},
      {"ranges",
       {{n}},
       [](Arguments x) { return x[0] * arange(rows(x[0])) + linspace(1, 2, rows(x[0])); }},
      {"arange",
       {{n}, {m}},
       [](Arguments x) { return arange(rows(x[0]), rows(x[1]) - 3, -2, int32) * sum(x[0]); }},
  });
}

TEST(SymbolicOps, ReadsAndUpdatesTransformAsEagerOnesDo) {
  expect_all({
      {"stencil",
       {{n}},
       [](Arguments x) { return x[0][Slice{2}] * x[0][Slice{1, -1}] - x[0][Slice{{}, -2}]; }},
      {"steps", {{n, m}}, [](Arguments x) { return x[0][{Slice{-2, {}, -2}, Slice{1, 9, 3}}]; }},
      {"integers", {{n, m}}, [](Arguments x) { return x[0][-2] * x[0][{0, -1}]; }},
      {"a size", {{n}}, [](Arguments x) { return x[0][size_value(rows(x[0]) / 2)]; }},
      {"a constant",
       {{n}},
       [](Arguments x) { return sum(x[0]) * tensor({1.0, 2.0, 3.0})[Slice{rows(x[0])}]; }},
      {"take", {{n, 2}, {m}}, [](Arguments x) { return x[0][positions(x[1], rows(x[0]))]; }},
      {"take along",
       {{n, m}},
       [](Arguments x) { return take_along_axis(x[0], positions(x[0], x[0].shape()[1])); }},
      {"set",
       {{n}, {m}},
       [](Arguments x) { return x[0].at(positions(x[1], rows(x[0]))).set(x[1]); }},
      {"add",
       {{n}, {m}},
       [](Arguments x) { return x[0].at(positions(x[1], rows(x[0]))).add(x[1]); }},
      {"set slices",
       {{n, m}},
       [](Arguments x) { return x[0].at(Slice{1}).set(x[0][Slice{{}, -1}]); }},
      {"add steps",
       {{n}},
       [](Arguments x) { return x[0].at(Slice{-1, {}, -2}).add(x[0][Slice{.step = 2}]); }},
      {"mask", {{n, m}}, [](Arguments x) { return x[0].at(x[0] > 0).set(sum(x[0])); }},
      {"blocks",
       {{n}, {m}},
       [](Arguments x) {
         const Tensor block = dynamic_slice(x[0], {2}, x[1].shape());
         return dynamic_update_slice(x[0], block * x[1], {1});
       }},
  });
}

TEST(SymbolicOps, ManyReadsOfALongArrayAreAddedBackInPlace) {
  const HintScope hints({{"n", 5000}});
  const TraceFunction reads = [](Arguments x) { return Tensors{x[0][0] * x[0][-1] * x[0][2]}; };
  EXPECT_THAT(to_string(traced({{n, 2}}, gradient_of(reads))), HasSubstr("scatter"));
  expect_like_eager({{n, 2}}, gradient_of(reads), {{{"n", 3}}, {{"n", 6}}});
}

TEST(SymbolicOps, EverySliceAgreesWithTheStaticOne) {
  using Bound = std::function<std::optional<Dim>(Dim extent, Dim other)>;
  std::vector<Bound> bounds = {
      [](Dim, Dim) { return std::nullopt; }, [](Dim extent, Dim) { return extent - 2; },
      [](Dim, Dim other) { return -other; }, [](Dim extent, Dim other) { return extent - other; }};
  for (const Dim fixed : {Dim(0), Dim(2), Dim(-1), Dim(-3), Dim(INT64_MAX)}) {
    bounds.emplace_back([fixed](Dim, Dim) { return fixed; });
  }
  std::vector<Substitution> sizes;
  for (int extent = 0; extent < 5; ++extent) {
    for (const int other : {0, 1, 6}) sizes.push_back({{"n", extent}, {"m", other}});
  }
  for (const std::int64_t step : {1, 2, -1, -3}) {
    for (const Bound& start : bounds) {
      for (const Bound& stop : bounds) {
        const auto sliced = [&](Arguments x) {
          return Tensors{
              x[0][Slice{start(rows(x[0]), rows(x[1])), stop(rows(x[0]), rows(x[1])), step}]};
        };
        expect_like_eager({{n}, {m}}, sliced, sizes);
      }
    }
  }
}

TEST(SymbolicOps, SlicesOfOneLengthHaveOneExpression) {
  const Graph graph = traced({{n}}, [](Arguments x) {
    const auto difference = [](const Tensor& y) { return y[Slice{1}] - y[Slice{{}, -1}]; };
    return Tensors{difference(difference(x[0])) + x[0][Slice{1, -1}] + x[0][Slice{-2, 0, -1}],
                   x[0][Slice{{}, 3}] + x[0][Slice{-3}], x[0][Slice{{}, rows(x[0]) - 1}]};
  });
  EXPECT_THAT(graph.constraints, testing::IsEmpty()) << to_string(graph);
  EXPECT_EQ(output_types(graph), (std::vector<TensorType>{{float64, {maximum(n - 2, 0)}},
                                                          {float64, {minimum(n, 3)}},
                                                          {float64, {maximum(n - 1, 0)}}}));
}

TEST(SymbolicOps, JacobiansOfBothModesAgreeWithEagerOnes) {
  const auto function =
      differentiable([](Arguments x) { return Tensors{sin(x[0]) * sum(x[1]), x[1] * x[1]}; });
  for (const auto jacobian : {detail::jacfwd, detail::jacrev}) {
    expect_like_eager(
        {{n, 2}, {m}},
        [&](Arguments x) { return jacobian("jacobian", function, x, false).derivatives; },
        {{{"n", 0}, {"m", 0}}, {{"n", 0}, {"m", 2}}, {{"n", 1}, {"m", 1}}, {{"n", 3}, {"m", 2}}});
  }
}

TEST(SymbolicOps, WhatNeedsAnIntegerSaysSo) {
  EXPECT_THAT([] { traced({{n}}, [](Arguments x) { return unstack(x[0]); }); },
              ThrowsMessage<ShapeError>(HasSubstr("number of results is not known")));
  const TraceFunction squeezed = [](Arguments x) { return Tensors{squeeze(x[0])}; };
  EXPECT_THAT([&] { traced({{n, 1}}, squeezed); },
              ThrowsMessage<ShapeError>(HasSubstr("whether n == 1 is not known")));
  const HintScope hints({{"n", 4}});
  const Graph guarded = traced({{n, 1}}, squeezed);
  EXPECT_EQ(replay_with_sizes(guarded, Tensors{ones({0, 1})})[0].shape(), Shape{0});
  EXPECT_THROW(replay_with_sizes(guarded, Tensors{ones({1, 1})}), ShapeError);
}

}  // namespace
}  // namespace tenfold::symbolic_tests
