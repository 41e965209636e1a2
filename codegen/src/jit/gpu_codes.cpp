#include "codegen/src/jit/gpu_codes.h"

#include <algorithm>
#include <array>
#include <deque>
#include <memory>
#include <random>
#include <set>
#include <string>
#include <utility>

#include "codegen/src/cuda/byte_copy.h"
#include "codegen/src/cuda/library/library.h"
#include "codegen/src/kernels/gpu_functions.h"
#include "runtime/src/files/saved_planner.h"
#include "runtime/src/gpu/gpu.h"
#include "runtime/src/primitives/substitution.h"

namespace tenfold {
namespace {

/// A one-op kernel is chosen by whether axes are single, short or long, and whole packs or not.
constexpr std::array<std::int64_t, 10> sample_sizes = {1,  2,    5,    12,      64,
                                                       67, 1024, 4099, 1 << 17, 200003};
constexpr std::size_t most_samples = 200;
/// Larger arrays are rare, and have kernels of their own.
constexpr std::int64_t most_sampled_elements = 1 << 28;

/// A precompiled step, or with no `library` a copy.
struct OneOp {
  const StepBlock* block;
  const LibraryStep* library;
  /// The operands, and then the result.
  std::vector<BufferView> views;
};

std::vector<Dim> sizes_in(const std::vector<BufferView>& views) {
  std::vector<Dim> sizes;
  for (const BufferView& view : views) {
    sizes.insert(sizes.end(), view.shape.begin(), view.shape.end());
    sizes.insert(sizes.end(), view.layout.strides.begin(), view.layout.strides.end());
  }
  return sizes;
}

void find_one_ops(const StepBlock& block, std::vector<OneOp>& found) {
  const auto add = [&](const LibraryStep* library, std::vector<BufferView> views) {
    if (std::ranges::all_of(sizes_in(views), &Dim::is_static)) return;
    found.push_back({&block, library, std::move(views)});
  };
  for (const Step& step : block.steps) {
    if (const auto* const library = std::get_if<LibraryStep>(&step)) {
      std::vector<BufferView> views = library->operands;
      views.push_back(library->result);
      add(library, std::move(views));
    } else if (const auto* const copy = std::get_if<CopyStep>(&step)) {
      add(nullptr, {copy->source, copy->destination});
    } else if (const auto* const loop = std::get_if<LoopStep>(&step)) {
      for (const Ring& ring : loop->rings) {
        for (const Seat& seat : ring) {
          if (!seat.initial) continue;
          const Shape& shape = seat.initial->shape;
          add(nullptr, {*seat.initial, {seat.outer, shape, DimLayout::dense(shape)}});
        }
      }
    }
  }
}

/// Those of the inputs, and those that depend on data.
std::vector<Dim> all_symbols(const ExecutableData& data) {
  std::vector<Dim> symbols;
  for (const TensorType& type : data.inputs) {
    for (const Dim extent : type.shape) collect_symbols(extent, symbols);
  }
  for (const Phase& phase : data.phases) {
    for (const Dim read : phase.links.reads) collect_symbols(read, symbols);
  }
  return symbols;
}

bool allows(const ExecutableData& data, const SizeValues& sizes) {
  const auto holds = [&](const Constraint& constraint) { return sizes.holds(constraint); };
  return std::ranges::all_of(data.constraints, holds) &&
         std::ranges::all_of(data.phases, [&](const Phase& phase) {
           return std::ranges::all_of(phase.links.constraints, holds);
         });
}

/// Every combination of the sample sizes, or if those are too many, a fixed draw of them.
std::vector<SizeValues> samples_of(const std::vector<Dim>& symbols) {
  std::size_t combinations = 1;
  for (std::size_t i = 0; i < symbols.size() && combinations <= most_samples; ++i)
    combinations *= sample_sizes.size();
  std::minstd_rand random;
  std::vector<SizeValues> samples(std::min(combinations, most_samples));
  for (std::size_t number = 0; number < samples.size(); ++number) {
    std::size_t digits = number;
    for (const Dim symbol : symbols) {
      const std::size_t pick = combinations <= most_samples ? digits : random();
      samples[number].set(symbol, sample_sizes[pick % sample_sizes.size()]);
      digits /= sample_sizes.size();
    }
  }
  return samples;
}

/// No commands if an array is empty or huge.
gpu::Work work_at(const OneOp& op, const SizeValues& sizes, const gpu::Target& target) {
  std::deque<std::pair<Shape, Strides>> outlines;
  std::vector<ArrayRef> arrays;
  for (const BufferView& view : op.views) {
    const auto& [shape, strides] = outlines.emplace_back(
        sizes(view.shape), DimLayout{0, sizes(view.layout.strides)}.fixed().strides);
    if (std::ranges::any_of(shape, [](Dim extent) { return extent.value() < 1; }) ||
        element_count(shape).value() > most_sampled_elements) {
      return {};
    }
    arrays.push_back({nullptr, op.block->buffers[view.buffer].type.dtype, shape, strides});
  }
  const ArrayRef result = arrays.back();
  arrays.pop_back();
  if (op.library == nullptr) return gpu::plan_copy(arrays[0], result, target);
  const Attributes attributes =
      map_sizes(op.library->attributes, [&](Dim size) { return sizes(size); });
  return gpu::plan_primitive({op.library->op, attributes, arrays, result}, target);
}

class Sampler {
 public:
  explicit Sampler(const ExecutableData& data)
      : data_(data), target_(gpu::target_of(data.device)) {}

  void add_codes(const Program& program, std::vector<gpu::CodeRef>& codes) {
    std::vector<OneOp> ops;
    find_one_ops(program, ops);
    for (const StepBlock& block : program.blocks) find_one_ops(block, ops);
    if (ops.empty()) return;
    for (const SizeValues& sizes : samples_of(all_symbols(data_))) {
      for (const gpu::Work& work : works_at(ops, sizes)) {
        for (const gpu::Command& command : work.commands) {
          gpu::CodeRef code = code_of(command);
          if (code && entries_.insert(code->entry).second) codes.push_back(std::move(code));
        }
      }
    }
  }

 private:
  std::vector<gpu::Work> works_at(const std::vector<OneOp>& ops, const SizeValues& sizes) const {
    std::vector<gpu::Work> works;
    try {
      if (!allows(data_, sizes)) return works;
      for (const OneOp& op : ops) works.push_back(work_at(op, sizes, target_));
    } catch (const ShapeError&) {
      // No call has sizes that overflow.
      return works;
    }
    return works;
  }

  gpu::CodeRef code_of(const gpu::Command& command) const {
    if (const auto* const copy = std::get_if<gpu::ByteCopy>(&command))
      return gpu::plan_byte_copy(*copy, target_).code;
    const auto* const launch = std::get_if<gpu::Launch>(&command);
    return launch == nullptr ? nullptr : launch->code;
  }

  const ExecutableData& data_;
  gpu::Target target_;
  std::set<std::string> entries_;
};

}  // namespace

std::vector<gpu::CodeRef> gpu_codes(const ExecutableData& data) {
  std::vector<gpu::CodeRef> codes;
  if (!data.device.is_cuda()) return codes;
  Sampler sampler(data);
  for (const Phase& phase : data.phases) {
    for (const gpu::FusedKernel& kernel : phase.gpu_kernels) {
      for (const gpu::SizedLaunch& launch : kernel.launches) codes.push_back(launch.code);
    }
    sampler.add_codes(phase.program, codes);
  }
  return codes;
}

void hold_gpu_kernels(ExecutableData& data) {
  if (!data.device.is_cuda() || all_symbols(data).empty()) return;
  const std::vector<gpu::CodeRef> codes = gpu_codes(data);
  const std::vector<gpu::FunctionRef> functions = gpu::load_functions(codes, data.device);
  gpu::SavedPlanner::Functions held;
  for (std::size_t i = 0; i < codes.size(); ++i) held.emplace(codes[i], functions[i]);
  data.gpu_planner =
      std::make_shared<const gpu::SavedPlanner>(gpu::PlannedWorks(), std::move(held));
}

}  // namespace tenfold
