#include "codegen/src/jit/planning.h"

#include <utility>

#include "codegen/src/cuda/fused/fused.h"
#include "codegen/src/jit/gpu_codes.h"
#include "codegen/src/jit/phases.h"
#include "codegen/src/kernels/kernel_cache.h"
#include "graph/src/passes/contractions/contractions.h"
#include "graph/src/passes/devices.h"
#include "graph/src/passes/fixed_windows.h"
#include "graph/src/passes/passes.h"
#include "graph/src/passes/tiny_graphs.h"
#include "graph/src/sizes/size_reads.h"
#include "runtime/src/core/float_mode.h"
#include "runtime/src/custom/custom.h"
#include "runtime/src/gpu/gpu.h"
#include "runtime/src/threads/exit.h"

namespace tenfold {

AnyTarget target_of(Device device) {
  if (device.is_cpu()) return host_cpu();
  custom::refuse("compile", device, "use jit, which runs the ops one by one there");
  return gpu::target_of(device);
}

Graph graph_to_schedule(const Graph& traced, Device device, bool generates_kernels) {
  const HintScope hints(traced.hints);
  Graph graph = device.is_cpu() && device_of(traced).is_cpu()
                    ? optimise(traced)
                    : optimise(erase_devices(traced, device));
  if (device.is_cpu()) graph = spell_out_tiny_graphs(graph);
  if (device.is_cpu() && generates_kernels) {
    graph = spell_out_light_contractions(spell_out_fixed_windows(graph));
    graph = cut_contractions_into_strips(graph);
  }
  graph.hints.insert(traced.hints.begin(), traced.hints.end());
  // Generated kernels never run on empty arrays, so an empty first call says nothing of them.
  for (auto& [name, hint] : graph.hints) {
    if (hint == 0) hint = default_hint;
  }
  return graph;
}

PlannedExecutable plan_executable(const Graph& traced, Device device, const AnyTarget& target,
                                  ScheduleOptions options, const AxisOrders& orders) {
  const InterpreterScope eager(nullptr);
  const DefaultFloatMode mode;
  Graph graph = graph_to_schedule(traced, device, options.generates_kernels);
  if (!orders.empty()) options.input_strides = strides_for(graph, orders);
  PlannedExecutable planned{.data = {.inputs = input_types(traced),
                                     .outputs = output_types(traced),
                                     .constraints = traced.constraints,
                                     .donated = options.donated,
                                     .device = device},
                            .cpu_kernels = {}};
  const std::vector<GraphPhase> parts = cut_into_phases(std::move(graph));
  if (reads_sizes(traced)) restate_sizes(parts, planned.data);
  for (const GraphPhase& part : parts) {
    Plan plan =
        schedule(part.graph, target, parts.size() == 1 ? options : options_for(part, options));
    Phase phase{.program = std::move(plan.program), .links = part.links};
    for (const gpu::GpuKernel& kernel : plan.gpu_kernels) {
      phase.gpu_kernels.push_back(gpu::fused_kernel(kernel));
    }
    planned.data.phases.push_back(std::move(phase));
    planned.cpu_kernels.push_back(std::move(plan.kernels));
  }
  return planned;
}

PlannedExecutable plan_for_this_machine(const Graph& traced, ScheduleOptions options,
                                        const AxisOrders& orders) {
  const Device device = device_of(traced);
  // The compiler's static objects may be gone by the time that the host's are destroyed.
  if (exit_has_begun()) options.generates_kernels = false;
  return plan_executable(traced, device, target_of(device), std::move(options), orders);
}

ExecutableData with_kernels(PlannedExecutable planned) {
  const DefaultFloatMode mode;
  for (std::size_t i = 0; i < planned.data.phases.size(); ++i) {
    planned.data.phases[i].kernels = load_kernels(planned.cpu_kernels[i]);
  }
  hold_gpu_kernels(planned.data);
  return std::move(planned.data);
}

ExecutableData build_executable(const Graph& traced, ScheduleOptions options) {
  return with_kernels(plan_for_this_machine(traced, std::move(options)));
}

}  // namespace tenfold
