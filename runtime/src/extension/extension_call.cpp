#include "runtime/src/extension/extension_call.h"

#include <algorithm>
#include <utility>

#include "runtime/src/core/array_copies.h"
#include "runtime/src/core/fail.h"
#include "runtime/src/core/tensor_impl.h"
#include "runtime/src/custom/custom.h"
#include "runtime/src/custom/kernels.h"
#include "runtime/src/extension/attribute_bytes.h"
#include "runtime/src/gpu/gpu.h"
#include "runtime/src/primitives/conform.h"
#include "runtime/src/primitives/interpreter.h"
#include "runtime/src/primitives/size_checks.h"
#include "runtime/src/primitives/substitution.h"

namespace tenfold {
namespace {

bool is_dense(const ArrayRef& array) { return is_contiguous(array.shape, array.strides); }

bool are_dense(const Refs<ArrayRef>& arrays) {
  for (const ArrayRef& array : arrays) {
    if (!is_dense(array)) return false;
  }
  return true;
}

}  // namespace

ExtensionCall::ExtensionCall(detail::ExtensionUse use, std::vector<TensorType> results)
    : BufferCall(std::move(results)), use_(std::move(use)) {
  use_.result_types = result_types();
}

std::string ExtensionCall::identity() const {
  std::string text = fmt::format("extension {} ", use_.op.state_->number);
  for (const TensorType& type : use_.operand_types) text += to_string(type);
  text += ' ';
  for (const char byte : key_of(use_.attributes)) {
    text += fmt::format("{:02x}", static_cast<unsigned char>(byte));
  }
  return text;
}

CallRef ExtensionCall::with_sizes(const Substitution& sizes) const {
  const SizeMap resize = [&](Dim size) { return substitute(size, sizes); };
  detail::ExtensionUse use = use_;
  std::vector<TensorType> results = result_types();
  for (TensorType& type : use.operand_types) type = map_sizes(type, resize);
  for (TensorType& type : results) type = map_sizes(type, resize);
  use.workspace_bytes = resize(use.workspace_bytes);
  if (use.operand_types == use_.operand_types && results == result_types() &&
      use.workspace_bytes == use_.workspace_bytes)
    return nullptr;
  return std::make_shared<ExtensionCall>(std::move(use), std::move(results));
}

void ExtensionCall::run(const Refs<ArrayRef>& operands, const Refs<ArrayRef>& results,
                        std::byte* workspace) const {
  const Device device = use_.device();
  if (device.is_cpu() && !definition().cpu) {
    fail<UnsupportedError>("{}: this op has no cpu kernel; give its definition one", name());
  }
  if (!definition().contiguous || are_dense(operands)) {
    run_kernel({operands, results, workspace});
    return;
  }
  Tensors copies;
  std::vector<ArrayRef> dense;
  for (const ArrayRef& operand : operands) {
    if (is_dense(operand)) {
      dense.push_back(operand);
      continue;
    }
    copies.push_back(allocate_tensor({operand.dtype, operand.shape, device}));
    dense.push_back(array_of(copies.back(), name()));
    copy_array(device, operand, dense.back());
  }
  run_kernel({dense, results, workspace});
}

void ExtensionCall::run_kernel(const detail::ExtensionBuffers& buffers) const {
  // The calling thread then looks to the kernel as the pool's workers do.
  const InterpreterScope eager(nullptr);
  const RecordingScope recording(true);
  if (use_.device().is_cpu()) return definition().cpu(CpuKernelContext(use_, buffers));
  if (is_custom(use_.device())) return custom::run_extension(use_, buffers);
  gpu::run_foreign(use_.device(),
                   [&](Stream) { definition().cuda(CudaKernelContext(use_, buffers)); });
}

void check_has_type(std::string_view op, std::string_view what, int position, const Tensor& value,
                    const TensorType& type) {
  if (!value.defined()) {
    fail<ArgumentError>("{}: {} {} holds nothing, but must be {}", op, what, position,
                        to_string(type));
  }
  const TensorType& given = type_of(value);
  if (given.dtype != type.dtype) {
    fail<DTypeError>("{}: {} {} is {}, but must be {}", op, what, position, to_string(given),
                     to_string(type));
  }
  if (!assume_same_shape(op, given.shape, type.shape)) {
    fail<ShapeError>("{}: {} {} is {}, but must be {}", op, what, position, to_string(given),
                     to_string(type));
  }
  if (given.device != type.device) {
    fail<DeviceError>(
        "{}: {} {} is on {}, but must be on {}; create it there, or move it with to()", op, what,
        position, given.device, type.device);
  }
}

}  // namespace tenfold
