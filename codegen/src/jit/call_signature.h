#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "graph/src/ir/graph.h"
#include "graph/src/tracing/trace.h"
#include "schedules/src/plan.h"
#include "tenfold/trace_cache.h"

// What a trace and an executable each depend on in the arguments of a call.

namespace tenfold {

/// Equal for two calls only if one trace serves both.
std::string trace_key(std::string_view static_key, std::span<const Tensor> arguments);

struct TracedCall {
  Graph graph;
  std::shared_ptr<const void> structure;
};

TracedCall trace_call(std::span<const TraceInput> inputs, const detail::FlatFunction& function);

/// The strides to compile for, or none if they are all row-major. An argument that is dense in some
/// order of its axes, as a transposed or column-major one is, is read where it lies. Any other is
/// given row-major strides here, and must be copied.
std::vector<Strides> strides_to_compile_for(std::span<const Tensor> arguments);

ScheduleOptions options_for(std::span<const Strides> strides);

}  // namespace tenfold
