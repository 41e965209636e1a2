// Finding what a graph's symbols stand for at a call, and replaying it there.

#include <algorithm>
#include <optional>
#include <string>

#include "graph/src/sizes/linear_size.h"
#include "graph/src/sizes/size_reads.h"
#include "graph/src/sizes/with_sizes.h"
#include "graph/src/tracing/replay.h"
#include "runtime/src/core/fail.h"
#include "runtime/src/primitives/conform.h"
#include "runtime/src/primitives/substitution.h"

namespace tenfold {
namespace {

/// Finds the one unknown symbol of `extent`, if it is linear in that. True if it did.
bool solve(Dim extent, Dim given, Substitution& sizes) {
  std::vector<Dim> unknown;
  collect_symbols(extent, unknown);
  std::erase_if(unknown, [&](Dim symbol) { return sizes.contains(to_string(symbol)); });
  if (unknown.size() != 1) return false;
  const std::optional<LinearSize> linear = as_linear_in(unknown[0], extent);
  if (!linear) return false;
  // An extent that no size gives is refused once all are compared.
  sizes.emplace(to_string(unknown[0]),
                maximum((given - substitute(linear->rest, sizes)) / linear->scale, 0));
  return true;
}

bool have_input_types(const Graph& graph, std::span<const Tensor> arguments) {
  for (NodeId id = 0; id < graph.input_count; ++id) {
    if (type_of(arguments[id]) != graph[id].type) return false;
  }
  return true;
}

[[noreturn]] void throw_misfit(const Graph& graph, NodeId input, const Shape& given,
                               const Substitution& sizes) {
  std::string values;
  for (const auto& [name, size] : sizes) {
    values += fmt::format("{} {} = {}", values.empty() ? ", where" : ",", name, size);
  }
  fail<ShapeError>("jit: argument {} has shape {}, but the function takes shape {}{}", input, given,
                   graph[input].type.shape, values);
}

}  // namespace

Substitution sizes_for(const Graph& graph, std::span<const Tensor> arguments) {
  return sizes_for(graph, types_of(arguments));
}

Substitution sizes_for(const Graph& graph, std::span<const TensorType> arguments) {
  ensure(std::ssize(arguments) == graph.input_count, "a graph gets one argument for each input");
  Substitution sizes;
  std::vector<std::pair<Dim, Dim>> unsolved;
  for (NodeId id = 0; id < graph.input_count; ++id) {
    const Shape& extents = graph[id].type.shape;
    const Shape& given = arguments[id].shape;
    if (extents.size() != given.size()) throw_misfit(graph, id, given, {});
    for (std::size_t axis = 0; axis < extents.size(); ++axis) {
      if (extents[axis].is_static()) continue;
      if (is_symbol(extents[axis])) {
        sizes.emplace(to_string(extents[axis]), given[axis]);
      } else {
        unsolved.emplace_back(extents[axis], given[axis]);
      }
    }
  }
  const auto is_solved = [&](const auto& pair) { return solve(pair.first, pair.second, sizes); };
  while (std::erase_if(unsolved, is_solved) > 0) {
  }
  return sizes;
}

Tensors replay_with_sizes(const Graph& graph, std::span<const Tensor> arguments) {
  ensure(std::ssize(arguments) == graph.input_count, "a graph gets one argument for each input");
  if (have_input_types(graph, arguments)) return replay(graph, arguments);
  Substitution sizes = sizes_for(graph, arguments);
  Tensors fitted(arguments.begin(), arguments.end());
  for (NodeId id = 0; id < graph.input_count; ++id) {
    const Shape shape =
        map_sizes(graph[id].type.shape, [&](Dim size) { return substitute(size, sizes); });
    if (!assume_same_shape("jit", fitted[id].shape(), shape))
      throw_misfit(graph, id, fitted[id].shape(), sizes);
    fitted[id] = conformed(std::move(fitted[id]), shape);
  }
  // The arguments' symbols may have the names of those that the graph reads.
  if (reads_sizes(graph)) return replay_reading_sizes(graph, fitted, sizes);
  return replay(with_sizes(graph, sizes), fitted);
}

}  // namespace tenfold
