#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "autodiff/src/mask.h"
#include "graph/src/calls/custom_call.h"
#include "graph/src/tracing/trace.h"

namespace tenfold {

/// Results, and the adjoint of their derivative in some operands.
struct Linearised {
  Tensors results;
  /// Which results depend on those operands through a derivative.
  Mask active;
  /// It takes a cotangent of each result's type and gives one of each operand's. One that is not
  /// `defined` is zero; those of inactive results are ignored. It runs under whatever interpreter
  /// is active then, from any thread, and holds only the values that it needs.
  PullbackFunction pullback;
};

enum class Sweeps : std::uint8_t {
  /// The pullback frees each value once it has used it, and runs while borrowed memory is alive.
  One,
  Many,
};

/// Calls `function` once, recording how it uses the `wanted` primals, which are floats or complex.
Linearised run_reverse(const TraceFunction& function, std::span<const Tensor> primals,
                       const Mask& wanted, Sweeps sweeps = Sweeps::Many);

/// The same for a function that is linear in its arguments, which need no values: what depends on
/// them is recorded and not computed, and the active results are not `defined`. An op that is not
/// linear in them is an ArgumentError in the name of `op`.
Linearised transpose(std::string_view op, const TraceFunction& linear,
                     std::span<const TensorType> types, Sweeps sweeps = Sweeps::Many);

/// Takes results of `transpose` that should all be linear, of which only the inactive ones are
/// `defined`. Throws ArgumentError if one of those can be read and is not zero.
void check_constants_vanish(std::string_view op, std::span<const Tensor> results);

}  // namespace tenfold
