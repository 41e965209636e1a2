#pragma once

#include <memory>
#include <tuple>
#include <type_traits>

#include "tenfold/compile.h"
#include "tenfold/executable.h"
#include "tenfold/traced_graph.h"

namespace tenfold {

/// What `trace_graph` is made of, for language bindings. It is not a stable interface.
namespace detail {

struct FlatGraph {
  TracedGraph graph;
  /// That of the function's FlatResult.
  std::shared_ptr<const void> structure;
};

FlatGraph trace_graph(const FlatArguments& arguments, const FlatFunction& function,
                      const CompileOptions& options);

template <class Function, class... Passed>
TracedGraph trace_graph_call(Function& function, const CompileOptions& options,
                             const std::tuple<Passed...>& arguments) {
  const auto trace = [&](const FlatArguments& flat, const FlatFunction& flat_function) {
    return detail::trace_graph(flat, flat_function, options).graph;
  };
  const auto flatten = [&](const Passed&... passed) {
    return FlatCall<Function, std::tuple<Passed...>>::flatten(trace, function, passed...);
  };
  return std::apply(flatten, arguments);
}

}  // namespace detail

/// Takes what `compile` takes, and compiles nothing. The graph's inputs and outputs are the tensors
/// of the arguments and of the result, in the order of `tree_leaves`.
template <class Function, class... Specs>
TracedGraph trace_graph(Function&& function, const Specs&... specs) {
  const auto use = [&](const CompileOptions& options, const auto& arguments) {
    return detail::trace_graph_call(function, options, arguments);
  };
  return detail::with_specs<std::remove_reference_t<Function>>(use, specs...);
}

/// What an Executable was compiled from. Throws UnsupportedError for one that was loaded from a
/// file, as that has no graph.
TracedGraph traced_graph(const Executable& executable);

/// Compiles it for this machine, with the hints and the donated inputs that it was traced with.
Executable compile_graph(const TracedGraph& graph);

}  // namespace tenfold
