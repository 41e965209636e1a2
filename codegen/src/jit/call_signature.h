#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "graph/src/ir/graph.h"
#include "graph/src/tracing/trace.h"
#include "tenfold/detail/trace_cache.h"

// What a trace depends on in the arguments of a call.

namespace tenfold {

/// For each tensor, a bit for each axis that is traced as a symbol. Empty if none is.
using AxisMasks = InlineVector<std::uint64_t>;

/// Throws ArgumentError in the name of `op` if these options name an argument that there is not.
void check_positions(std::string_view op, const JitOptions& options,
                     const detail::FlatArguments& arguments);

/// The tensors' shapes must be static. Throws ArgumentError for an axis that one of them lacks.
AxisMasks masks_for(const DynamicAxes& dynamic, const detail::FlatArguments& arguments);

/// The numbers of the tensors in the arguments at these positions, ascending.
std::vector<int> tensors_at(std::span<const int> positions, const detail::FlatArguments& arguments);

/// Equal for two calls only if they differ in nothing but the extents of masked axes.
std::string trace_key(const detail::FlatArguments& arguments, const AxisMasks& masks = {});

struct TracedCall {
  Graph graph;
  std::shared_ptr<const void> structure;
};

TracedCall trace_call(std::span<const TraceInput> inputs, const detail::FlatFunction& function,
                      const Substitution& hints = {});

/// The symbols that a graph uses, but that are neither in its inputs nor read from its data.
std::vector<Dim> unbound_symbols(const Graph& graph);

struct SymbolicInputs {
  std::vector<TraceInput> inputs;
  /// The extents that the symbols have in this call.
  Substitution sizes;
};

/// Inputs with a symbol for each masked axis. That of axis 1 is x_1 for an argument called x, and
/// x_4_1 for its fifth tensor if it has several.
SymbolicInputs symbolic_inputs(const detail::FlatArguments& arguments, const AxisMasks& masks,
                               const detail::CallNames& names);

/// The call's own names, or else empty ones.
detail::CallNames names_of(const detail::FlatArguments& arguments);

}  // namespace tenfold
