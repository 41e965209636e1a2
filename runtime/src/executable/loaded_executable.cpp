#include "runtime/src/executable/loaded_executable.h"

#include <algorithm>
#include <map>
#include <utility>
#include <variant>

#include "runtime/src/core/fail.h"
#include "runtime/src/core/float_mode.h"
#include "runtime/src/core/tensor_impl.h"
#include "runtime/src/executable/phase_sequence.h"
#include "runtime/src/executable/specialise.h"
#include "runtime/src/primitives/interpreter.h"

namespace tenfold {
namespace {

using Extents = InlineVector<std::int64_t>;

std::string_view key_of(const Extents& extents) {
  return {reinterpret_cast<const char*>(extents.data()), extents.size() * sizeof(std::int64_t)};
}

std::vector<Spec> specs_of(const std::vector<TensorType>& types) {
  std::vector<Spec> specs;
  specs.reserve(types.size());
  for (const auto& [dtype, shape, device] : types) specs.push_back({dtype, shape, device});
  return specs;
}

/// How many of its parts may each hold a planned copy or product.
std::size_t planned_parts(const Step& step) {
  if (const auto* const call = std::get_if<LibraryStep>(&step)) return call->operands.size() + 1;
  if (const auto* const loop = std::get_if<LoopStep>(&step)) return loop->rings.size();
  return std::holds_alternative<KernelStep>(step) ? 0 : 1;
}

/// About what a block takes once it is linked. Constants and machine code are the Executable's.
std::size_t footprint(const StepBlock& block) {
  constexpr std::size_t step_bytes = sizeof(Step) + 256;
  constexpr std::size_t planned_part_bytes = 8192;
  std::size_t bytes = (block.buffers.size() + block.results.size()) * 2 * sizeof(Buffer);
  for (const Step& step : block.steps)
    bytes += step_bytes + planned_parts(step) * planned_part_bytes;
  return bytes;
}

std::size_t footprint(const Program& program) {
  constexpr std::size_t fixed_bytes = 2048;
  std::size_t bytes = fixed_bytes + footprint(static_cast<const StepBlock&>(program));
  for (const StepBlock& block : program.blocks) bytes += footprint(block);
  return bytes;
}

bool are_same_tensors(const std::vector<Tensor>& a, const std::vector<Tensor>& b) {
  const auto identity = [](const Tensor& x) { return &TensorImpl::of(x); };
  return std::ranges::equal(a, b, {}, identity, identity);
}

}  // namespace

LoadedExecutable::LoadedExecutable(ExecutableData data)
    : data_(std::move(data)),
      binding_(data_.inputs, data_.constraints, "Executable"),
      inputs_(specs_of(data_.inputs)),
      outputs_(specs_of(data_.outputs)),
      programs_(Cache::Specialisations) {
  ensure(!data_.phases.empty() && data_.phases.back().program.results.size() == outputs_.size(),
         "each output is a result");
  if (data_.phases.size() > 1) phases_ = std::make_shared<const PhaseSequence>(data_, binding_);
  for (const Dim symbol : binding_.symbols()) symbols_.push_back(to_string(symbol));
}

SizeValues LoadedExecutable::checked(const Sizes& sizes) const {
  SizeValues values;
  for (const auto& [name, value] : sizes) {
    if (std::ranges::find(symbols_, name) == symbols_.end()) {
      fail<ShapeError>("Executable: a size is given for '{}', but its symbols are {}", name,
                       list_to_string(symbols_));
    }
    if (value < 0) fail<ShapeError>("Executable: {} is {}, but must be at least 0", name, value);
    values.set(symbol(name), value);
  }
  for (const std::string& name : symbols_) {
    if (sizes.contains(name)) continue;
    fail<ShapeError>("Executable: the symbol {} has no value; give a size for each of {}", name,
                     list_to_string(symbols_));
  }
  binding_.check(values);
  return values;
}

template <class FindSizes>
LoadedExecutable::ProgramRef LoadedExecutable::find_or_link(std::string_view key,
                                                            const FindSizes& sizes) const {
  // With no owner, threads that share it do not contend for a count.
  if (symbols_.empty()) return {ProgramRef(), &only_program_.get([&] { return link(sizes()); })};
  if (ProgramRef found = programs_.find(key)) return found;
  auto made = std::make_shared<const LoadedProgram>(link(sizes()));
  programs_.insert(std::string(key), made, footprint(made->program()));
  return made;
}

LoadedExecutable::ProgramRef LoadedExecutable::program_for(
    std::span<const Tensor> arguments) const {
  Extents extents;
  for (std::size_t input = 0; input < inputs_.size(); ++input) {
    const Dim* given = type_of(arguments[input]).shape.begin();
    for (const Dim extent : inputs_[input].shape) {
      if (!extent.is_static()) {
        extents.push_back(given->bits());
      } else if (extent != *given) [[unlikely]] {
        // This throws, with the whole story.
        binding_.bind(arguments);
      }
      ++given;
    }
  }
  return find_or_link(key_of(extents), [&] { return binding_.bind(arguments); });
}

LoadedExecutable::ProgramRef LoadedExecutable::program_for(const SizeValues& sizes) const {
  Extents extents;
  for (const Spec& input : inputs_) {
    for (const Dim extent : input.shape) {
      if (!extent.is_static()) extents.push_back(sizes(extent));
    }
  }
  return find_or_link(key_of(extents), [&]() -> const SizeValues& { return sizes; });
}

LoadedProgram LoadedExecutable::link(const SizeValues& sizes) const {
  if (phases_) {
    fail<UnsupportedError>(
        "Workspace: this Executable has sizes that depend on data, so its memory cannot be planned "
        "before a call; call it on tensors, or mask with where() instead of dynamic_truncate");
  }
  const InterpreterScope eager(nullptr);
  const DefaultFloatMode mode;
  const Phase& phase = data_.phases[0];
  Program program = specialise(phase.program, sizes);
  if (!data_.device.is_cpu()) return link_for_gpu(std::move(program));
  return {std::move(program), phase.kernels};
}

LoadedProgram LoadedExecutable::link_for_gpu(Program program) const {
  const Phase& phase = data_.phases[0];
  // A kernel is one work for each set of sizes at which steps run it.
  std::vector<gpu::Work> works;
  const std::vector<KernelLabel> labels = std::exchange(program.kernel_labels, {});
  std::map<std::pair<int, std::vector<std::int64_t>>, int> numbers;
  const auto renumber = [&](StepBlock& block) {
    for (Step& step : block.steps) {
      auto* const call = std::get_if<KernelStep>(&step);
      if (call == nullptr) continue;
      std::vector<std::int64_t> sizes(call->sizes.size());
      std::ranges::transform(call->sizes, sizes.begin(), &Dim::value);
      const auto [entry, is_new] = numbers.try_emplace({call->kernel, sizes}, works.size());
      if (is_new) {
        works.push_back(gpu::work_for(phase.gpu_kernels[call->kernel], sizes));
        if (!labels.empty()) program.kernel_labels.push_back(labels[call->kernel]);
      }
      call->kernel = entry->second;
    }
  };
  renumber(program);
  for (StepBlock& block : program.blocks) renumber(block);

  std::vector<Tensor> constants;
  const Program* const sources[] = {&phase.program, phase.program.fallback.get()};
  for (std::size_t i = 0; i < std::size(sources) && constants.empty(); ++i) {
    if (sources[i] == nullptr || !are_same_tensors(program.constants, sources[i]->constants))
      continue;
    constants =
        gpu_constants_[i].get([&] { return constants_on(data_.device, program.constants); });
  }
  std::vector<Device> devices(outputs_.size());
  std::ranges::transform(outputs_, devices.begin(), &Spec::device);
  const gpu::Planner compiler;
  return {std::move(program),   std::move(works),
          data_.device,         std::move(devices),
          std::move(constants), data_.gpu_planner ? *data_.gpu_planner : compiler};
}

std::vector<Tensor> ExecutableOrigin::call_transformed(
    std::span<const Tensor> /*arguments*/) const {
  fail<UnsupportedError>(
      "Executable: this one has no graph, so it cannot take tensors that are traced, mapped or "
      "differentiated; transform the function before you compile it, or detach() the arguments");
}

Executable make_executable(ExecutableData data) {
  return LoadedExecutable::handle(std::make_shared<const LoadedExecutable>(std::move(data)));
}

const ExecutableData& data_of(const Executable& executable) {
  return LoadedExecutable::of(executable).data();
}

std::vector<Tensor> execute(const Executable& executable, std::span<const Tensor> arguments) {
  const LoadedExecutable& loaded = LoadedExecutable::of(executable);
  if (loaded.phases() != nullptr) return loaded.phases()->run(arguments);
  return execute(*loaded.program_for(arguments), arguments);
}

}  // namespace tenfold
