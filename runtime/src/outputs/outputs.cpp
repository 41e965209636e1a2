#include "tenfold/outputs.h"

#include <algorithm>
#include <atomic>
#include <utility>

#include "runtime/src/core/fail.h"
#include "runtime/src/custom/custom.h"
#include "runtime/src/memory/queued_memory.h"
#include "runtime/src/ops/foreign_memory.h"
#include "runtime/src/ops/leaf_updates.h"
#include "runtime/src/outputs/overlap.h"
#include "runtime/src/outputs/write.h"
#include "runtime/src/primitives/conform.h"
#include "runtime/src/primitives/interpreter.h"
#include "runtime/src/primitives/rebind.h"
#include "runtime/src/threads/interrupts.h"
#include "tenfold/elementwise.h"
#include "tenfold/extension.h"
#include "tenfold/kernel_memory.h"

namespace tenfold {

struct OutputParts {
  static Tensor* handle(const Output& output) { return output.handle_; }
  static const Tensor& memory(const Output& output) { return output.memory_; }
  static Output over(Tensor memory) {
    Output output(memory);
    output.handle_ = nullptr;
    output.memory_ = std::move(memory);
    return output;
  }
};

namespace outputs {
namespace {

void check_type(std::string_view op, const TensorType& result, const TensorType& output) {
  if (result.dtype != output.dtype) {
    fail<DTypeError>("{}: the result is {}, but the output is {}; convert the result with astype",
                     op, result.dtype, output.dtype);
  }
  if (!assume_same_shape(op, result.shape, output.shape)) {
    fail<ShapeError>(
        "{}: the result has shape {}, but the output has shape {}; reshape or broadcast_to the "
        "result",
        op, result.shape, output.shape);
  }
  if (result.device != output.device) {
    fail<DeviceError>("{}: the result is on {}, but the output is on {}; move the result with to()",
                      op, result.device, output.device);
  }
}

bool is_recorded(const Tensor& x) { return x.defined() && is_taped(x) && is_recording(); }

/// The value that the output gets, by ops that a transform or the tape can follow.
Tensor by_ordinary_ops(const Deferred& result, const Tensor& output, const Scales& scales) {
  Tensor value = value_of(result);
  value = scales.scales_result() ? multiply(value, scales.alpha()) : as_result(value);
  if (!scales.reads_output()) return value;
  return add(scales.scales_output() ? multiply(output, scales.beta()) : output, value);
}

/// The operands that wait are handles too, but `write` allows for what they see.
bool can_overwrite(const Tensor& handle, const Deferred& result) {
  const TensorImpl& impl = TensorImpl::of(handle);
  const auto waiting = std::ranges::count_if(
      result.operands, [&](const Tensor& x) { return &TensorImpl::of(x) == &impl; });
  return impl.references.load(std::memory_order_acquire) == 1 + waiting &&
         impl.storage.is_reusable() && !impl.weak && !is_taped(handle) &&
         !may_overlap_itself(array_of(handle, "compute_into"));
}

void write_to_handle(std::string_view op, Tensor& handle, const Deferred& result,
                     const Scales& scales) {
  if (is_leaf(handle)) {
    return update_leaf(op, handle, [&] { write_to_handle(op, handle, result, scales); });
  }
  // A backend may throw at any point, and the handle must then keep its value.
  if (active_interpreter() != nullptr || is_recorded(result.value) ||
      (scales.reads_output() && is_recorded(handle)) || is_custom(handle.device())) {
    handle = by_ordinary_ops(result, handle, scales);
  } else if (can_overwrite(handle, result)) {
    const Uninterrupted whole;
    write(result, handle, scales);
  } else {
    Tensor fresh =
        scales.reads_output() ? copy_of(detached(handle)) : allocate_tensor(type_of(handle));
    write(result, fresh, scales);
    handle = std::move(fresh);
  }
}

void write_to_memory(std::string_view op, const Tensor& memory, const Deferred& result,
                     const Scales& scales) {
  if (active_interpreter() != nullptr) {
    fail<UnsupportedError>(
        "{}: the caller's memory cannot be written inside jit, a transform, a loop or another "
        "compute_into; return the value, and write it outside",
        op);
  }
  if (is_recorded(result.value)) {
    fail<UnsupportedError>(
        "{}: the result is on the tape, and the caller's memory would lose its gradient; write to "
        "a tensor, detach the operands, or use no_grad",
        op);
  }
  const Uninterrupted whole;
  write(result, memory, scales);
}

void write_to(std::string_view op, const Output& output, const Deferred& result,
              const OutputOptions& options) {
  Tensor* const handle = OutputParts::handle(output);
  const Tensor& target = handle != nullptr ? *handle : OutputParts::memory(output);
  check_not_escaped(op, target);
  if (result.steps.empty()) check_not_escaped(op, result.value);
  check_type(op, result.type(), type_of(target));
  const Scales scales(op, options, target.dtype());
  if (handle != nullptr) {
    write_to_handle(op, *handle, result, scales);
  } else {
    write_to_memory(op, target, result, scales);
  }
}

Deferred checked_call(const std::function<Tensor()>& function) {
  if (!function) fail<ArgumentError>("compute_into: the function is empty");
  return defer_last_op(function);
}

}  // namespace
}  // namespace outputs

Output::Output(void* data, DType dtype, const Shape& shape, const Strides& strides, Device device)
    : memory_(borrow_as("Output", data, dtype, shape, strides, device)) {
  if (memory_.is_contiguous()) return;
  if (outputs::may_overlap_itself(array_of(memory_, "Output"))) {
    fail<ArgumentError>(
        "Output: elements of shape {} with strides {} may share memory; each stride must pass "
        "over all the axes that have shorter ones",
        shape, strides);
  }
  if (is_custom(device)) {
    fail<UnsupportedError>(
        "Output: shape {} with strides {} is not contiguous, which memory of {} must be", shape,
        strides, device);
  }
}

Output::Output(void* data, DType dtype, const Shape& shape, Order order)
    : Output(data, dtype, shape, strides_for("Output", dtype, shape, order)) {}

Tensor kernel_tensor(const BufferContext& context, const void* data, DType dtype,
                     const Shape& shape, const Strides& strides) {
  return borrow_as(context.op().name(), data, dtype, shape, strides, context.device(),
                   queued_memory_owner());
}

Output kernel_output(const BufferContext& context, void* data, DType dtype, const Shape& shape,
                     const Strides& strides) {
  Tensor memory = kernel_tensor(context, data, dtype, shape, strides);
  if (outputs::may_overlap_itself(array_of(memory, "kernel_output"))) {
    fail<ArgumentError>("{}: elements of shape {} with strides {} may share memory",
                        context.op().name(), shape, strides);
  }
  return OutputParts::over(std::move(memory));
}

void compute_into(const Output& output, const std::function<Tensor()>& function,
                  const OutputOptions& options) {
  outputs::write_to("compute_into", output, outputs::checked_call(function), options);
}

void copy_into(const Output& output, const Tensor& x, const OutputOptions& options) {
  outputs::write_to("copy_into", output, {.value = x}, options);
}

struct detail::DeferredResult::State {
  outputs::Deferred result;
};

detail::DeferredResult::DeferredResult(const std::function<Tensor()>& function)
    : state_(std::make_unique<const State>(State{outputs::checked_call(function)})) {}

detail::DeferredResult::~DeferredResult() = default;

void detail::DeferredResult::write(const Output& output, const OutputOptions& options) const {
  outputs::write_to("compute_into", output, state_->result, options);
}

}  // namespace tenfold
