#include "runtime/src/primitives/devices.h"

#include "runtime/src/core/fail.h"
#include "runtime/src/primitives/interpreter.h"

namespace tenfold {

void Placement::throw_mixed(const TensorType& other) const {
  const Device gpu = first_->device.is_cpu() ? other.device : first_->device;
  fail<DeviceError>(
      "{}: one operand ({}{}) is on {} and another ({}{}) is on {}; move one with to(), as in "
      "x.to(\"{}\") in Python or x.to({}) in C++. Only indexes and tensors of rank 0 mix in "
      "from the CPU",
      op_, first_->dtype, first_->shape, first_->device, other.dtype, other.shape, other.device,
      gpu, gpu.is_cuda() ? fmt::format("cuda({})", gpu.index) : "device");
}

Device common_device(std::string_view op, const Refs<Tensor>& operands) {
  Placement placement(op);
  for (const Tensor& x : operands) placement.include(type_of(x));
  return placement.device();
}

Device primitive_device(std::string_view name, Op op, const Refs<TensorType>& operands) {
  Placement placement(name);
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (class_of(op) == OpClass::GatherScatter && i == 1) {
      placement.include_index(operands[i]);
    } else {
      placement.include(operands[i]);
    }
  }
  return placement.device();
}

Tensor Tensor::to(Device device) const {
  if (device == this->device()) return with_weakness(*this, is_weak());
  Tensor moved = bind(Op::Transfer, TransferAttributes{device}, {*this});
  return is_weak() ? with_weakness(moved, true) : std::move(moved);
}

}  // namespace tenfold
