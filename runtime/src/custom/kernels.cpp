#include "runtime/src/custom/kernels.h"

#include <string>
#include <utility>
#include <vector>

#include "runtime/src/core/fail.h"
#include "runtime/src/core/float_mode.h"
#include "runtime/src/custom/custom.h"
#include "runtime/src/custom/description.h"
#include "runtime/src/custom/registry.h"
#include "runtime/src/extension/extension_call.h"
#include "runtime/src/primitives/evaluate_into.h"
#include "runtime/src/primitives/interpreter.h"

namespace tenfold::custom {
namespace {

bool offer(Device device, const Extension& primitive, ExtensionAttributes attributes,
           const Refs<ArrayRef>& operands, const ArrayRef& result) {
  const TensorType type{result.dtype, result.shape, device};
  detail::ExtensionUse use{.op = primitive, .attributes = std::move(attributes)};
  use.result_types = {&type, 1};
  for (const ArrayRef& x : operands) use.operand_types.push_back({x.dtype, x.shape, device});
  const Refs<ArrayRef> results(result);
  const detail::ExtensionBuffers buffers{operands, results, nullptr};
  const DefaultFloatMode mode;
  const InterpreterScope eager(nullptr);
  const RecordingScope recording(true);
  return driver_of(device)->backend->run_primitive(BackendContext(use, buffers));
}

/// Spares a backend the rules of broadcasting.
bool offer_elementwise(Device device, Op op, const Refs<ArrayRef>& operands,
                       const ArrayRef& result) {
  std::vector<Strides> strides(operands.size(), Strides::filled(result.shape.size(), 0));
  std::vector<ArrayRef> stretched;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const ArrayRef& x = operands[i];
    for (int axis = 0; axis < x.rank(); ++axis) {
      if (x.extent(axis) != 1) strides[i][axis + result.rank() - x.rank()] = x.strides[axis];
    }
    stretched.push_back({x.data, x.dtype, result.shape, strides[i]});
  }
  return offer(device, identity_of(op), {}, stretched, result);
}

/// The operands on the CPU, if the backend has agreed to that.
Tensors fetch_for_cpu(Device device, std::string_view kind, std::string_view name,
                      const Refs<ArrayRef>& operands, const ArrayRef& result) {
  if (!driver_of(device)->options.by_way_of_cpu) {
    std::vector<std::string> types;
    for (const ArrayRef& x : operands) types.push_back(to_string(TensorType{x.dtype, x.shape}));
    fail<UnsupportedError>(
        "{}: the backend of {} has no kernel for this {}, from {} to {}{}; add one, move the "
        "operands with to(), or register the backend with by_way_of_cpu",
        name, device, kind, list_to_string(types), result.dtype, result.shape);
  }
  Tensors fetched;
  fetched.reserve(operands.size());
  for (const ArrayRef& x : operands) {
    fetched.push_back(allocate_tensor({x.dtype, x.shape}));
    download(device, x, TensorImpl::of(fetched.back()).data);
  }
  return fetched;
}

void send_back(Device device, const Tensor& value, const ArrayRef& result) {
  upload(device, TensorImpl::of(value).data, result.data, byte_count(type_of(value)));
}

}  // namespace

void run(Device device, Op op, const Attributes& attributes, const Refs<ArrayRef>& operands,
         const ArrayRef& result) {
  if (result.shape.contains(0)) return;
  if (class_of(op) == OpClass::Elementwise) {
    if (offer_elementwise(device, op, operands, result)) return;
  } else if (auto described = describe(op, attributes, result.dtype)) {
    if (offer(device, identity_of(op), std::move(*described), operands, result)) return;
  }
  const Tensors fetched = fetch_for_cpu(device, "primitive", info(op).name, operands, result);
  const Tensor value = allocate_tensor({result.dtype, result.shape});
  evaluate_into(op, attributes, fetched, value);
  send_back(device, value, result);
}

bool offer_copy(Device device, const ArrayRef& source, const ArrayRef& destination) {
  return offer(device, copy_identity(), {}, {source}, destination);
}

void copy(Device device, const ArrayRef& source, const ArrayRef& destination) {
  ensure(is_contiguous(destination.shape, destination.strides), "a backend's result is contiguous");
  if (source.shape.contains(0) || offer_copy(device, source, destination)) return;
  send_back(device, fetch_for_cpu(device, "primitive", "copy", {source}, destination)[0],
            destination);
}

void run_extension(const detail::ExtensionUse& use, const detail::ExtensionBuffers& buffers) {
  const Device device = use.device();
  if (driver_of(device)->backend->run_extension(BackendContext(use, buffers))) return;
  const Tensors fetched =
      fetch_for_cpu(device, "extension op", use.op.name(), buffers.operands, buffers.results[0]);
  detail::ExtensionUse on_cpu = use;
  on_cpu.operand_types = types_of(fetched);
  std::vector<TensorType> types(use.result_types.begin(), use.result_types.end());
  for (TensorType& type : types) type.device = cpu();
  const Tensors values = ExtensionCall(std::move(on_cpu), std::move(types)).evaluate(fetched);
  for (std::size_t i = 0; i < values.size(); ++i) send_back(device, values[i], buffers.results[i]);
}

}  // namespace tenfold::custom
