#include <algorithm>
#include <utility>

#include "codegen/src/explain/graphviz.h"
#include "codegen/src/explain/step_reports.h"
#include "codegen/src/jit/call_signature.h"
#include "codegen/src/jit/graph_origin.h"
#include "codegen/src/jit/phases.h"
#include "codegen/src/jit/planning.h"
#include "graph/src/ir/print.h"
#include "graph/src/passes/devices.h"
#include "graph/src/sizes/with_sizes.h"
#include "runtime/src/core/fail.h"
#include "runtime/src/core/float_mode.h"
#include "runtime/src/custom/custom.h"
#include "runtime/src/executable/size_binding.h"
#include "runtime/src/executable/specialise.h"
#include "runtime/src/gpu/gpu.h"
#include "schedules/src/plan.h"
#include "tenfold/compile.h"
#include "tenfold/detail/trace_cache.h"
#include "tenfold/gpu.h"

namespace tenfold {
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
  custom::refuse("explain", device, "no kernels are generated for it");
  return std::ranges::count(devices(), device) == 0 ? gpu::Target{} : gpu::target_of(device);
}

/// Traces with the inputs on `device`. A function that would then mix devices, as one does that
/// captures or creates tensors on the CPU, is traced on the inputs as they are.
Graph trace_on(std::optional<Device> device, const SymbolicInputs& given,
               const detail::FlatFunction& function) {
  std::vector<TraceInput> moved = given.inputs;
  bool differs = false;
  for (TraceInput& input : moved) {
    if (!device || input.weak || input.type.device == *device) continue;
    input.type.device = *device;
    differs = true;
  }
  try {
    return trace_call(moved, function, given.sizes).graph;
  } catch (const DeviceError&) {
    if (!differs) throw;
  }
  return trace_call(given.inputs, function, given.sizes).graph;
}

/// The graph that `jit` would run.
Graph trace_as_jit(const detail::FlatArguments& arguments, const detail::FlatFunction& function,
                   std::optional<Device> device, const DynamicAxes& dynamic) {
  const auto has_symbols = [](const Tensor& x) { return !is_static(x.shape()); };
  const AxisMasks masks = std::ranges::any_of(arguments.tensors, has_symbols)
                              ? AxisMasks()
                              : masks_for(dynamic, arguments);
  if (!masks.empty()) {
    Graph graph =
        trace_on(device, symbolic_inputs(arguments, masks, names_of(arguments)), function);
    if (SizeBinding(input_types(graph), graph.constraints, "explain").accepts(arguments.tensors)) {
      return graph;
    }
  }
  return trace_on(device, {.inputs = inputs_like(arguments.tensors), .sizes = {}}, function);
}

/// Puts in the place of a plan's program the one that its generated kernels run at the hints.
void settle_sizes(const Graph& graph, Plan& plan) {
  const std::vector<Dim> symbols = symbols_of(graph);
  if (symbols.empty()) return;
  SizeValues sizes;
  for (const Dim symbol : symbols) sizes.set(symbol, estimate(symbol));
  plan.program.guards.clear();
  plan.program = specialise(plan.program, sizes);
}

Explanation explain_phase(const Graph& graph, const AnyTarget& target,
                          const ScheduleOptions& options) {
  Plan plan = schedule(graph, target, options);
  settle_sizes(graph, plan);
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

void append_phase(Explanation& whole, std::size_t number, Explanation phase) {
  whole.graph += fmt::format("phase_{}:\n{}", number, phase.graph);
  for (KernelReport& kernel : phase.kernels) {
    kernel.name = fmt::format("phase_{}.{}", number, kernel.name);
    whole.kernels.push_back(std::move(kernel));
  }
  whole.flops += phase.flops;
  whole.bytes += phase.bytes;
  whole.peak_bytes += phase.peak_bytes;
  whole.graphviz += phase.graphviz;
}

Explanation explain_graph(const Graph& traced, std::optional<Device> device,
                          ScheduleOptions options, const AxisOrders& orders) {
  const InterpreterScope eager(nullptr);
  const DefaultFloatMode mode;
  const Device runs_on = device.value_or(device_of(traced));
  const AnyTarget target = target_for(runs_on);
  Graph graph = graph_to_schedule(traced, runs_on);
  const HintScope hints(graph.hints);
  options.input_strides = strides_for(graph, orders);
  const std::vector<GraphPhase> phases = cut_into_phases(std::move(graph));
  if (phases.size() == 1) return explain_phase(phases[0].graph, target, options);
  Explanation whole;
  for (std::size_t i = 0; i < phases.size(); ++i) {
    append_phase(whole, i, explain_phase(phases[i].graph, target, options_for(phases[i], options)));
  }
  return whole;
}

}  // namespace

Explanation detail::explain(const FlatArguments& arguments, const FlatFunction& function,
                            std::optional<Device> device, const JitOptions& options) {
  check_positions("explain", options, arguments);
  const Graph graph = trace_as_jit(arguments, function, device, options.dynamic);
  if (captures_traced_values(graph)) {
    fail<ArgumentError>("explain: the function captures a traced tensor; pass it as an argument");
  }
  const AxisOrders orders = orders_of(arguments.tensors);
  return explain_graph(
      graph, device,
      {.donated = row_major_among(tensors_at(options.donate_argnums, arguments), orders)}, orders);
}

Explanation explain(const Executable& executable, std::optional<Device> device) {
  const Graph* const graph = traced_graph_of(executable);
  if (graph == nullptr) {
    fail<UnsupportedError>(
        "explain: an Executable from a file has no graph; explain it where it is compiled");
  }
  return explain_graph(*graph, device, {.donated = executable.donated()}, {});
}

}  // namespace tenfold
