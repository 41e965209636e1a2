#include <algorithm>
#include <variant>

#include "codegen/src/explain/graphviz.h"
#include "codegen/src/jit/call_signature.h"
#include "codegen/src/kernels/halide_backend.h"
#include "graph/src/ir/print.h"
#include "graph/src/passes/passes.h"
#include "runtime/src/core/fail.h"
#include "runtime/src/core/float_mode.h"
#include "schedules/src/plan.h"
#include "tenfold/trace_cache.h"

namespace tenfold::detail {
namespace {

std::string describe(const Program& program, const BufferView& view) {
  return fmt::format("{}{} with strides {}", program.buffers[view.buffer].type.dtype, view.shape,
                     view.layout.strides);
}

std::string describe(const Program& program, const CopyStep& step) {
  return fmt::format("precompiled copy of {}\n", describe(program, step.source));
}

std::string describe(const Program& program, const LibraryStep& step) {
  std::string text =
      fmt::format("precompiled {} {}\n", info(step.op).name, to_string(step.attributes));
  for (const BufferView& operand : step.operands) {
    text += fmt::format("  reads {}\n", describe(program, operand));
  }
  if (step.workspace >= 0) {
    text += fmt::format("  rearranges its operands in {} bytes\n",
                        byte_count(program.buffers[step.workspace].type));
  }
  return text + fmt::format("  writes {}\n", describe(program, step.result));
}

KernelReport report(const Graph& graph, const Plan& plan, std::size_t number,
                    const std::vector<KernelListing>& listings) {
  const StepSummary& summary = plan.summaries[number];
  const Step& step = plan.program.steps[number];
  KernelReport kernel{.flops = summary.flops, .bytes = summary.bytes};
  for (const NodeId id : summary.nodes) kernel.ops.emplace_back(name(graph[id]));
  if (const auto* const generated = std::get_if<KernelStep>(&step)) {
    kernel.name = fmt::format("fusion_{}", number);
    kernel.generated = true;
    kernel.source =
        to_string(plan.kernels[generated->kernel]) + "\n" + listings[generated->kernel].source;
  } else if (const auto* const call = std::get_if<LibraryStep>(&step)) {
    kernel.name = fmt::format("{}_{}", info(call->op).name, number);
    kernel.source = describe(plan.program, *call);
  } else {
    kernel.name = fmt::format("copy_{}", number);
    kernel.source = describe(plan.program, std::get<CopyStep>(step));
  }
  return kernel;
}

std::int64_t peak_bytes(const Program& program, const std::vector<KernelListing>& listings) {
  std::int64_t scratch = 0;
  for (const KernelListing& listing : listings) {
    scratch = std::max(scratch, listing.scratch.total(num_threads()));
  }
  Dim total = program.arena_bytes + scratch;
  for (const Buffer& buffer : program.buffers) {
    if (buffer.home == Buffer::Home::Result) total = total + byte_count(buffer.type);
  }
  return total.value();
}

}  // namespace

Explanation explain(std::span<const Tensor> arguments, const FlatFunction& function) {
  const TracedCall call = trace_call(arguments, function);
  if (captures_traced_values(call.graph)) {
    fail<ArgumentError>("explain: the function captures a traced tensor; pass it as an argument");
  }
  const InterpreterScope eager(nullptr);
  const DefaultFloatMode mode;
  const Graph graph = optimise(call.graph);
  const Plan plan = schedule(graph, host_cpu(), strides_to_compile_for(arguments));
  std::vector<KernelListing> listings;
  listings.reserve(plan.kernels.size());
  for (const CpuKernel& kernel : plan.kernels) listings.push_back(halide_backend().list(kernel));

  Explanation explanation{.graph = to_string(graph),
                          .peak_bytes = peak_bytes(plan.program, listings)};
  for (std::size_t step = 0; step < plan.summaries.size(); ++step) {
    const KernelReport& kernel =
        explanation.kernels.emplace_back(report(graph, plan, step, listings));
    explanation.flops += kernel.flops;
    explanation.bytes += kernel.bytes;
  }
  explanation.graphviz = to_graphviz(graph, plan.summaries, explanation);
  return explanation;
}

}  // namespace tenfold::detail
