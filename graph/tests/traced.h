#pragma once

#include <algorithm>
#include <functional>
#include <span>
#include <vector>

#include "graph/src/tracing/trace.h"
#include "tenfold/composites.h"
#include "tenfold/contraction.h"
#include "tenfold/creation.h"
#include "tenfold/elementwise.h"
#include "tenfold/indexing.h"
#include "tenfold/manipulation.h"
#include "tenfold/operators.h"
#include "tenfold/reductions.h"

namespace tenfold::tests {

using Tensors = std::vector<Tensor>;
using Arguments = std::span<const Tensor>;

inline Graph traced(const std::vector<Shape>& shapes, const TraceFunction& function,
                    DType dtype = float64) {
  std::vector<TraceInput> inputs;
  inputs.reserve(shapes.size());
  for (const Shape& shape : shapes) inputs.push_back({{dtype, shape}});
  return trace(inputs, function);
}

inline Graph traced(const Shape& shape, const std::function<Tensor(const Tensor&)>& function,
                    DType dtype = float64) {
  return traced(std::vector{shape}, [&](Arguments x) { return Tensors{function(x[0])}; }, dtype);
}

inline auto count(const Graph& graph, Op op) {
  return std::ranges::count_if(graph.nodes, [&](const Node& node) { return node.is(op); });
}

}  // namespace tenfold::tests
