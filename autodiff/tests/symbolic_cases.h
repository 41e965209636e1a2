#pragma once

#include <gtest/gtest.h>

#include <cmath>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "graph/src/ir/check.h"
#include "graph/src/ir/print.h"
#include "graph/src/passes/passes.h"
#include "graph/src/sizes/with_sizes.h"
#include "graph/src/tracing/replay.h"
#include "graph/src/tracing/trace.h"
#include "runtime/src/primitives/substitution.h"
#include "tenfold/creation.h"
#include "tenfold/detail/flat_transforms.h"
#include "tenfold/elementwise.h"
#include "tenfold/manipulation.h"
#include "tenfold/operators.h"
#include "tenfold/reductions.h"

// A function that is traced once with symbols must do at each size what it does eagerly.

namespace tenfold::symbolic_tests {

using Arguments = std::span<const Tensor>;
using Function = std::function<Tensor(Arguments x)>;

inline const Dim n = symbol("n");
inline const Dim m = symbol("m");

inline Dim rows(const Tensor& x) { return x.shape()[0]; }

inline Graph traced(const std::vector<Shape>& shapes, const TraceFunction& function) {
  std::vector<TraceInput> inputs;
  inputs.reserve(shapes.size());
  for (const Shape& shape : shapes) inputs.push_back({{float64, shape}});
  return trace(inputs, function);
}

/// Distinct numbers of both signs. The shape may be symbolic.
inline Tensor varied(const Shape& shape, double seed = 1) {
  return reshape(sin((iota({element_count(shape)}, 0, float64) * 1.7) + seed), shape);
}

inline Tensors arguments_at(const std::vector<Shape>& shapes, const Substitution& sizes) {
  Tensors arguments;
  for (const Shape& shape : shapes) {
    arguments.push_back(varied(map_sizes(shape, [&](Dim size) { return substitute(size, sizes); }),
                               1.0 + static_cast<double>(arguments.size())));
  }
  return arguments;
}

inline testing::AssertionResult agree(const Tensors& given, const Tensors& expected) {
  if (types_of(given) != types_of(expected)) return testing::AssertionFailure() << "types differ";
  for (std::size_t i = 0; i < given.size(); ++i) {
    const auto a = astype(given[i], float64).to_vector<double>();
    const auto b = astype(expected[i], float64).to_vector<double>();
    for (std::size_t j = 0; j < a.size(); ++j) {
      const bool is_close =
          std::isfinite(b[j]) && std::abs(a[j] - b[j]) <= 1e-12 * (1 + std::abs(b[j]));
      if (is_close || a[j] == b[j] || (std::isnan(a[j]) && std::isnan(b[j]))) continue;
      return testing::AssertionFailure() << given[i] << " is not " << expected[i];
    }
  }
  return testing::AssertionSuccess();
}

/// Where the eager function refuses the sizes, so must the graph, before and after `optimise`.
inline void expect_like_eager(const std::vector<Shape>& shapes, const TraceFunction& function,
                              const std::vector<Substitution>& all_sizes) {
  const Graph graph = traced(shapes, function);
  check(graph);
  const Graph optimised = optimise(graph);
  int accepted = 0;
  for (const Substitution& sizes : all_sizes) {
    std::string place;
    for (const auto& [name, size] : sizes) place += name + " = " + to_string(size) + " ";
    SCOPED_TRACE(place);
    const Tensors arguments = arguments_at(shapes, sizes);
    Tensors expected;
    try {
      expected = function(arguments);
    } catch (const Error&) {
      // An empty batch has no index that could be out of range.
      if (sizes.contains("b") && sizes.at("b") == 0) continue;
      EXPECT_THROW(replay_with_sizes(graph, arguments), Error);
      EXPECT_THROW(replay(with_sizes(optimised, sizes), arguments), Error);
      continue;
    }
    ++accepted;
    ASSERT_TRUE(agree(replay_with_sizes(graph, arguments), expected));
    ASSERT_TRUE(agree(replay(with_sizes(optimised, sizes), arguments), expected));
  }
  EXPECT_GT(accepted, 0);
}

inline detail::DifferentiableFunction differentiable(const TraceFunction& function) {
  return [function](Arguments x) { return detail::Outputs{function(x)}; };
}

/// The gradient of a nonlinear, weighted sum of the results.
inline TraceFunction gradient_of(const TraceFunction& function) {
  return [function](Arguments x) {
    const auto loss = [&](Arguments y) {
      Tensor total = scalar(0.0);
      for (const Tensor& result : function(y))
        total = total + sum(sin(result) * varied(result.shape()));
      return Tensors{total};
    };
    return detail::value_and_grad("grad", differentiable(loss), x).derivatives;
  };
}

inline TraceFunction tangent_of(const TraceFunction& function) {
  return [function](Arguments x) {
    Tensors tangents;
    for (const Tensor& primal : x) tangents.push_back(cos(primal));
    return detail::jvp("jvp", differentiable(function), x, tangents).derivatives;
  };
}

inline TraceFunction mapped(const TraceFunction& function) {
  return [function](Arguments x) {
    const std::vector<detail::MappedAxis> axes(x.size(), 0);
    return detail::vmap(function, x, axes, [](std::size_t) { return 0; });
  };
}

enum class Sizes : std::uint8_t { Any, Equal };

struct Case {
  std::string name;
  std::vector<Shape> shapes;
  Function function;
  /// Eager code would broadcast a 1, which symbols do not, so some cases keep n and m equal.
  Sizes sizes = Sizes::Any;
  bool has_reverse_mode = true;
};

/// Values, both modes, second derivatives, and batches of a symbolic size.
inline void expect_every_transform_like_eager(const Case& given) {
  SCOPED_TRACE(given.name);
  const TraceFunction plain = [&](Arguments x) { return Tensors{given.function(x)}; };
  std::vector<Substitution> sizes;
  for (const auto& [first, second] :
       {std::pair(0, 0), {1, 1}, {2, 3}, {3, 0}, {0, 2}, {4, 1}, {7, 4}}) {
    sizes.push_back({{"n", first}, {"m", given.sizes == Sizes::Equal ? first : second}});
  }
  std::vector<Shape> batches = given.shapes;
  for (Shape& shape : batches) shape.insert(shape.begin(), symbol("b"));
  std::vector<Substitution> batch_sizes;
  for (const int items : {0, 2}) {
    for (Substitution each : sizes) {
      each.emplace("b", items);
      batch_sizes.push_back(std::move(each));
    }
  }
  const auto expect = [&](const char* transform, const TraceFunction& function, bool is_mapped) {
    SCOPED_TRACE(transform);
    try {
      expect_like_eager(is_mapped ? batches : given.shapes, function,
                        is_mapped ? batch_sizes : sizes);
    } catch (const Error& error) {
      ADD_FAILURE() << error.what();
    }
  };
  expect("values", plain, false);
  expect("jvp", tangent_of(plain), false);
  expect("vmap", mapped(plain), true);
  if (!given.has_reverse_mode) return;
  expect("grad", gradient_of(plain), false);
  expect("grad of grad", gradient_of(gradient_of(plain)), false);
  expect("grad of vmap", gradient_of(mapped(plain)), true);
}

}  // namespace tenfold::symbolic_tests
