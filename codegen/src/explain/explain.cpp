#include <algorithm>
#include <utility>

#include "codegen/src/explain/graphviz.h"
#include "codegen/src/explain/step_reports.h"
#include "codegen/src/jit/call_signature.h"
#include "graph/src/ir/print.h"
#include "graph/src/passes/devices.h"
#include "graph/src/passes/passes.h"
#include "runtime/src/core/fail.h"
#include "runtime/src/core/float_mode.h"
#include "runtime/src/gpu/gpu.h"
#include "schedules/src/plan.h"
#include "tenfold/gpu.h"
#include "tenfold/trace_cache.h"

namespace tenfold::detail {
namespace {

std::int64_t peak_bytes(const Program& program, const Listings& listings) {
  Dim total = program.arena_bytes + listings.scratch_bytes;
  for (const Buffer& buffer : program.buffers) {
    if (buffer.home == Buffer::Home::Result) total = total + byte_count(buffer.type);
  }
  return total.value();
}

AnyTarget target_for(Device device) {
  if (device.is_cpu()) return host_cpu();
  return std::ranges::count(devices(), device) == 0 ? gpu::Target{} : gpu::target_of(device);
}

/// Traces with the arguments on `device`. A function that would then mix devices, as one does that
/// captures or creates tensors on the CPU, is traced on the arguments as they are.
TracedCall trace_on(std::optional<Device> device, std::span<const Tensor> arguments,
                    const FlatFunction& function) {
  std::vector<TraceInput> moved = inputs_like(arguments);
  bool differs = false;
  for (TraceInput& input : moved) {
    if (!device || input.weak || input.type.device == *device) continue;
    input.type.device = *device;
    differs = true;
  }
  try {
    return trace_call(moved, function);
  } catch (const DeviceError&) {
    if (!differs) throw;
  }
  return trace_call(inputs_like(arguments), function);
}

}  // namespace

Explanation explain(std::span<const Tensor> arguments, const FlatFunction& function,
                    std::optional<Device> device) {
  const TracedCall call = trace_on(device, arguments, function);
  if (captures_traced_values(call.graph)) {
    fail<ArgumentError>("explain: the function captures a traced tensor; pass it as an argument");
  }
  const InterpreterScope eager(nullptr);
  const DefaultFloatMode mode;
  const Device runs_on = device.value_or(device_of(call.graph));
  const AnyTarget target = target_for(runs_on);
  const Graph graph = optimise(erase_devices(call.graph, runs_on));
  const Plan plan = schedule(graph, target, options_for(strides_to_compile_for(arguments)));
  const Listings listings = list_plan(plan, target);

  StepReports reports = report_steps(graph, plan, listings);
  Explanation explanation{.graph = to_string(graph),
                          .kernels = std::move(reports.all),
                          .peak_bytes = peak_bytes(plan.program, listings)};
  for (const KernelReport& kernel : explanation.kernels) {
    explanation.flops += kernel.flops;
    explanation.bytes += kernel.bytes;
  }
  explanation.graphviz = to_graphviz(graph, plan.summaries, reports.outermost, explanation);
  return explanation;
}

}  // namespace tenfold::detail
