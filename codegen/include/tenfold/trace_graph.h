#pragma once

#include <cstddef>
#include <memory>
#include <tuple>
#include <type_traits>
#include <utility>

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

template <class Function, class All, std::size_t... Index>
TracedGraph trace_first(Function& function, const CompileOptions& options, const All& all,
                        std::index_sequence<Index...> /*specs*/) {
  const auto trace = [&](const FlatArguments& flat, const FlatFunction& flat_function) {
    return detail::trace_graph(flat, flat_function, options).graph;
  };
  const auto flatten = [&]<class... Passed>(const Passed&... passed) {
    return FlatCall<Function, std::tuple<Passed...>>::flatten(trace, function, passed...);
  };
  return std::apply(flatten, detail::pass_arguments<Function>(
                                 detail::with_placeholders(std::get<Index>(all))...));
}

}  // namespace detail

/// Takes what `compile` takes, and compiles nothing. The graph's inputs and outputs are the tensors
/// of the arguments and of the result, in the order of `tree_leaves`.
template <class Function, class... Specs>
TracedGraph trace_graph(Function&& function, const Specs&... specs) {
  constexpr std::size_t count = sizeof...(Specs);
  using Last = std::tuple_element_t<count, std::tuple<void*, std::remove_cv_t<Specs>*...>>;
  const auto all = std::tie(specs...);
  if constexpr (std::is_same_v<Last, CompileOptions*>) {
    return detail::trace_first(function, std::get<count - 1>(all), all,
                               std::make_index_sequence<count - 1>());
  } else {
    return detail::trace_first(function, {}, all, std::make_index_sequence<count>());
  }
}

/// What an Executable was compiled from. Throws UnsupportedError for one that was loaded from a
/// file, as that has no graph.
TracedGraph traced_graph(const Executable& executable);

/// Compiles it for this machine, with the hints and the donated inputs that it was traced with.
Executable compile_graph(const TracedGraph& graph);

}  // namespace tenfold
