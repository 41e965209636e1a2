#include "codegen/src/explain/listings.h"

#include <algorithm>
#include <deque>
#include <set>
#include <sstream>
#include <variant>

#include "codegen/src/cuda/fused/fused.h"
#include "codegen/src/cuda/library/library.h"
#include "codegen/src/cuda/prelude.h"
#include "codegen/src/kernels/halide_backend.h"
#include "runtime/src/core/fail.h"
#include "tenfold/settings.h"

namespace tenfold {
namespace {

std::string describe(const gpu::Launch& launch) {
  return fmt::format("launch {} on {} blocks of {} threads\n", launch.code->entry,
                     list_to_string(launch.grid), list_to_string(launch.block));
}

std::string describe(const gpu::ByteCopy& copy) {
  return fmt::format("copy {} bytes, unless they are in place\n", copy.bytes);
}

std::string describe(const gpu::Gemm& gemm) {
  const auto form = [](const gpu::Gemm::Matrix& matrix) {
    return "NTC"[static_cast<std::size_t>(matrix.form)];
  };
  return fmt::format("cuBLAS gemm {}{} of {}: m={}, n={}, k={}, batch={}\n", form(gemm.a),
                     form(gemm.b), gemm.dtype, gemm.m, gemm.n, gemm.k, gemm.batch);
}

/// One source file with all the codes, each in a namespace of its own.
std::string source_of(const std::vector<gpu::CodeRef>& codes) {
  std::set<std::string> entries;
  std::string bodies;
  for (const gpu::CodeRef& code : codes) {
    if (!entries.insert(code->entry).second) continue;
    bodies += fmt::format("namespace kernel_{} {{\n\n{}\n}}\n", entries.size() - 1, code->body);
  }
  return bodies.empty() ? "" : "\n" + gpu::prelude_for(bodies) + bodies;
}

std::string source_of(const gpu::Work& work) {
  std::vector<gpu::CodeRef> codes;
  for (const gpu::Command& command : work.commands) {
    if (const auto* const launch = std::get_if<gpu::Launch>(&command))
      codes.push_back(launch->code);
  }
  return source_of(codes);
}

std::string source_of(const gpu::FusedKernel& kernel) {
  std::vector<gpu::CodeRef> codes(kernel.launches.size());
  std::ranges::transform(kernel.launches, codes.begin(), &gpu::SizedLaunch::code);
  return source_of(codes);
}

std::int64_t workspace_bytes(const gpu::GpuKernel& kernel, const KernelStep& step) {
  std::vector<std::int64_t> sizes(step.sizes.size());
  std::ranges::transform(step.sizes, sizes.begin(), &Dim::value);
  return gpu::derive_sizes(kernel.derived, sizes)(kernel.workspace_bytes);
}

ArrayRef outline(const StepBlock& block, const BufferView& view, std::deque<Strides>& strides) {
  return {nullptr, block.buffers[view.buffer].type.dtype, view.shape,
          strides.emplace_back(view.layout.fixed().strides)};
}

gpu::Work work_of(const StepBlock& block, const LibraryStep& step, const gpu::Target& target) {
  std::deque<Strides> strides;
  std::vector<ArrayRef> operands;
  operands.reserve(step.operands.size());
  for (const BufferView& operand : step.operands)
    operands.push_back(outline(block, operand, strides));
  return gpu::plan_primitive(
      {step.op, step.attributes, operands, outline(block, step.result, strides)}, target);
}

void list_steps(const StepBlock& block, const Plan& plan, const gpu::Target& target,
                Listings& listings) {
  for (const Step& step : block.steps) {
    std::deque<Strides> strides;
    gpu::Work work;
    if (const auto* const library = std::get_if<LibraryStep>(&step)) {
      work = work_of(block, *library, target);
    } else if (const auto* const copy = std::get_if<CopyStep>(&step)) {
      work = gpu::plan_copy(outline(block, copy->source, strides),
                            outline(block, copy->destination, strides), target);
    } else if (const auto* const call = std::get_if<KernelStep>(&step)) {
      work.workspace_bytes = workspace_bytes(plan.gpu_kernels[call->kernel], *call);
    }
    std::string commands;
    for (const gpu::Command& command : work.commands) {
      commands += std::visit([](const auto& held) { return describe(held); }, command);
    }
    listings.library[&step] = as_comment(commands) + source_of(work);
    listings.scratch_bytes = std::max(listings.scratch_bytes, work.workspace_bytes);
  }
}

}  // namespace

std::string as_comment(const std::string& text) {
  std::istringstream lines(text);
  std::string comment;
  for (std::string line; std::getline(lines, line);) comment += "// " + line + "\n";
  return comment;
}

Listings list_plan(const Plan& plan, const AnyTarget& target) {
  Listings listings;
  for (const CpuKernel& kernel : plan.kernels) {
    const KernelListing listing = halide_backend().list(kernel);
    listings.kernels.push_back(to_string(kernel) + "\n" + listing.source);
    listings.scratch_bytes = std::max(listings.scratch_bytes, listing.scratch.total(num_threads()));
  }
  for (const gpu::GpuKernel& kernel : plan.gpu_kernels) {
    listings.kernels.push_back(as_comment(to_string(kernel.kernel) + to_string(kernel)) +
                               source_of(gpu::fused_kernel(kernel)));
  }
  if (const auto* const gpu_target = std::get_if<gpu::Target>(&target)) {
    list_steps(plan.program, plan, *gpu_target, listings);
    for (const StepBlock& block : plan.program.blocks)
      list_steps(block, plan, *gpu_target, listings);
  }
  return listings;
}

}  // namespace tenfold
