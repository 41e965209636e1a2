#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "graph/src/ir/graph.h"

namespace tenfold {

/// What a trace knows of one argument.
struct TraceInput {
  TensorType type;
  bool weak = false;
};

/// Inputs that stand for these tensors, or that have these types and are not weak.
std::vector<TraceInput> inputs_like(std::span<const Tensor> arguments);
std::vector<TraceInput> inputs_like(std::span<const TensorType> types);

using TraceFunction = std::function<Tensors(std::span<const Tensor> arguments)>;

/// Which ops on concrete tensors alone a trace records, instead of running them at once.
enum class Defer : std::uint8_t {
  Nothing,
  /// For code that may never run: those that can fail.
  Failures,
  /// For code that is likely not to run: those, and all that give floats or complex numbers.
  Arithmetic,
};

/// Calls `function` once on stand-ins, and records the ops that depend on them, that create a
/// tensor from nothing, that move one to a GPU, or that have graphs. Concrete operands are frozen
/// as constants, borrowed ones by a copy. Those of an outer interpreter or of the tape are captured
/// as they are.
Graph trace(std::span<const TraceInput> inputs, const TraceFunction& function,
            Defer defer = Defer::Nothing);

/// The size that `x` was made from, if it is a `size_value` of a running trace.
std::optional<Dim> size_behind(const Tensor& x);

/// A graph that captures nothing, and the tensors to pass as its first inputs.
struct Closure {
  Graph graph;
  Tensors captures;
};

Closure lift_captures(Graph graph);

/// Traces a function that should capture nothing, such as a transform of another graph. Only a
/// custom rule can make it do so, which is an ArgumentError in the name of `op`.
Graph trace_closed(std::string_view op, std::span<const TensorType> inputs,
                   const TraceFunction& function);

}  // namespace tenfold
