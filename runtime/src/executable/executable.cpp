#include "tenfold/executable.h"

#include <algorithm>
#include <ostream>
#include <utility>

#include "runtime/src/core/fail.h"
#include "runtime/src/core/tensor_impl.h"
#include "runtime/src/executable/loaded_executable.h"
#include "runtime/src/executable/phase_sequence.h"
#include "runtime/src/executable/prepared.h"
#include "runtime/src/primitives/interpreter.h"
#include "tenfold/elementwise.h"

namespace tenfold {
namespace {

std::vector<Shape> shapes_at(const std::vector<Spec>& specs, const SizeValues& sizes) {
  std::vector<Shape> shapes;
  shapes.reserve(specs.size());
  for (const Spec& spec : specs) shapes.push_back(sizes(spec.shape));
  return shapes;
}

bool is_transformed(const Tensor& x) { return x.is_traced() || (is_taped(x) && is_recording()); }

/// `x` with the dtype of its input, which a weak scalar takes on as it would in an op.
Tensor conformed(Tensor x, const Spec& spec, std::size_t input) {
  const TensorImpl& impl = TensorImpl::of(x);
  const TensorType& type = impl.type;
  if (type.shape.size() != spec.shape.size()) {
    fail<ShapeError>("Executable: input {} has shape {}, but must have shape {}", input, type.shape,
                     spec.shape);
  }
  if (type.device != spec.device && !(type.device.is_cpu() && type.shape.empty())) {
    fail<DeviceError>("Executable: input {} is on {}, but must be on {}; move it with to()", input,
                      type.device, spec.device);
  }
  if (type.dtype == spec.dtype) return x;
  if (!impl.weak || !type.shape.empty() || kind(type.dtype) > kind(spec.dtype)) {
    fail<DTypeError>("Executable: input {} is {}, but must be {}; convert it with astype()", input,
                     type.dtype, spec.dtype);
  }
  return is_transformed(x) ? astype(x, spec.dtype) : make_scalar(x.item(), spec.dtype);
}

/// True if nothing can see the memory of `x` but this handle.
bool is_sole_owner(const Tensor& x) {
  const TensorImpl& impl = TensorImpl::of(x);
  return impl.references.load(std::memory_order_acquire) == 1 && impl.storage.is_reusable();
}

/// For each result, the argument whose memory it takes, if any.
std::vector<Tensor> donations(const LoadedExecutable& loaded, const LoadedProgram& program,
                              std::span<const Tensor> arguments) {
  const auto& overwrites = program.linked().overwrites();
  std::vector<Tensor> destinations(overwrites.empty() ? 0 : loaded.outputs().size());
  const Device device = loaded.data().device;
  for (const auto& [input, result] : overwrites) {
    const Tensor& argument = arguments[input];
    const Spec& output = loaded.outputs()[result];
    // Once a result has taken it, an argument is no longer the sole owner.
    if (destinations[result].defined() || !is_sole_owner(argument)) continue;
    if (argument.dtype() != output.dtype || argument.device() != device || output.device != device)
      continue;
    const Shape& shape = program.program().results[result].shape;
    if (element_count(shape) != argument.size()) continue;
    destinations[result] = make_view(argument, shape, {0, dense_strides(shape)});
  }
  return destinations;
}

}  // namespace

std::string to_string(const Spec& spec) {
  const std::string type = fmt::format("{}{}", spec.dtype, spec.shape);
  return spec.device.is_cpu() ? type : fmt::format("{} on {}", type, spec.device);
}

std::ostream& operator<<(std::ostream& stream, const Spec& spec) {
  return stream << to_string(spec);
}

const std::vector<Spec>& Executable::inputs() const { return loaded_->inputs(); }
const std::vector<Spec>& Executable::outputs() const { return loaded_->outputs(); }
const std::vector<std::string>& Executable::symbols() const { return loaded_->symbols(); }
const std::vector<int>& Executable::donated() const { return loaded_->data().donated; }
Device Executable::device() const { return loaded_->data().device; }

Sizes Executable::sizes_for(const std::vector<Shape>& input_shapes) const {
  const SizeValues values = loaded_->binding().bind(input_shapes);
  Sizes sizes;
  for (const auto& [name, value] : values.substitution()) sizes.emplace(name, value.value());
  return sizes;
}

std::vector<Shape> Executable::input_shapes(const Sizes& sizes) const {
  return shapes_at(inputs(), loaded_->checked(sizes));
}

std::vector<Shape> Executable::output_shapes(const Sizes& sizes) const {
  if (loaded_->phases() != nullptr) {
    check_shapes_are_known(loaded_->data().outputs, loaded_->binding().symbols());
  }
  return shapes_at(outputs(), loaded_->checked(sizes));
}

std::vector<Tensor> Executable::operator()(std::span<const Tensor> arguments) const {
  return (*this)(std::vector<Tensor>(arguments.begin(), arguments.end()));
}

std::vector<Tensor> Executable::operator()(std::vector<Tensor>&& arguments) const {
  // Taken at once, so that the caller never sees a donated tensor that has been overwritten.
  std::vector<Tensor> taken = std::move(arguments);
  if (taken.size() != inputs().size()) {
    fail<ArgumentError>("Executable: it takes {} input{}, but was given {}", inputs().size(),
                        inputs().size() == 1 ? "" : "s", taken.size());
  }
  for (std::size_t i = 0; i < taken.size(); ++i) {
    taken[i] = conformed(std::move(taken[i]), inputs()[i], i);
  }
  if (std::ranges::any_of(taken, is_transformed)) {
    const auto& origin = loaded_->data().origin;
    return origin ? origin->call_transformed(taken) : ExecutableOrigin().call_transformed(taken);
  }
  const PhaseSequence* const phases = loaded_->phases();
  const auto program = phases == nullptr ? loaded_->program_for(taken) : nullptr;
  for (Tensor& argument : taken) {
    if (is_taped(argument)) argument = detached(argument);
    if (!argument.is_contiguous()) argument = copy_of(argument);
  }
  if (phases != nullptr) return phases->run(taken);
  return execute(*program, taken, donations(*loaded_, *program, taken));
}

std::vector<Tensor> execute_donating(const Executable& executable,
                                     std::span<const Tensor> arguments) {
  const LoadedExecutable& loaded = LoadedExecutable::of(executable);
  if (loaded.phases() != nullptr) return loaded.phases()->run(arguments);
  const LoadedExecutable::ProgramRef program = loaded.program_for(arguments);
  return execute(*program, arguments, donations(loaded, *program, arguments));
}

}  // namespace tenfold
