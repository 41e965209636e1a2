#include <atomic>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "runtime/src/core/array_copies.h"
#include "runtime/src/core/fail.h"
#include "runtime/src/core/float_mode.h"
#include "runtime/src/core/tensor_impl.h"
#include "runtime/src/cpu/kernels.h"
#include "runtime/src/custom/custom.h"
#include "runtime/src/gpu/gpu.h"
#include "runtime/src/primitives/composite.h"
#include "runtime/src/primitives/evaluate_in_pieces.h"
#include "runtime/src/primitives/evaluate_into.h"
#include "runtime/src/primitives/interpreter.h"
#include "runtime/src/primitives/rebind.h"
#include "runtime/src/primitives/shape_rules.h"
#include "runtime/src/primitives/view_rules.h"
#include "runtime/src/primitives/widening.h"
#include "runtime/src/profiler/activities.h"
#include "runtime/src/threads/interrupts.h"

namespace tenfold {
namespace {

ArrayRef memory_of(const Tensor& x) {
  const TensorImpl& impl = TensorImpl::of(x);
  return {impl.data, impl.type.dtype, impl.type.shape, impl.strides};
}

/// Calls `use` with the memory of concrete operands. Only a long concat needs the heap.
template <class Use>
void with_memory(const Refs<Tensor>& operands, const Use& use) {
  const auto at = [&](std::size_t i) { return memory_of(operands[i]); };
  switch (operands.size()) {
    case 1: return use({at(0)});
    case 2: return use({at(0), at(1)});
    case 3: return use({at(0), at(1), at(2)});
    default: break;
  }
  std::vector<ArrayRef> arrays;
  arrays.reserve(operands.size());
  for (const Tensor& x : operands) arrays.push_back(memory_of(x));
  use(arrays);
}

void check_concrete(Op op, const Attributes& attributes, const Refs<Tensor>& operands) {
  for (const Tensor& x : operands) {
    if (TensorImpl::of(x).traced.trace != 0) [[unlikely]] {
      throw_escaped(name_of(op, attributes), x);
    }
  }
}

Tensor transferred(const Tensor& x, Device device) {
  const TensorType& from = type_of(x);
  Tensor result = allocate_tensor({from.dtype, from.shape, device});
  const Span span(
      [&] { return activity_of(device.is_cpu() ? "to_cpu" : "to_device", {x}, {result}); });
  transfer_array(from.device, memory_of(x), device, TensorImpl::of(result).data);
  return result;
}

/// An operand on the CPU travels among the parameters of a GPU's elementwise kernel, and is
/// uploaded for any other.
[[gnu::noinline]] void run_gpu_kernel(Op op, const Attributes& attributes,
                                      const Refs<Tensor>& operands, const Tensor& result) {
  const Device device = type_of(result).device;
  std::uint32_t immediates = 0;
  Tensors uploaded;
  Refs<Tensor> placed;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const bool is_on_host = type_of(operands[i]).device.is_cpu();
    if (is_on_host && (class_of(op) != OpClass::Elementwise || is_custom(device))) {
      uploaded.reserve(operands.size());
      placed.push_back(uploaded.emplace_back(transferred(operands[i], device)));
      continue;
    }
    if (is_on_host) immediates |= 1U << i;
    placed.push_back(operands[i]);
  }
  with_memory(placed, [&](const Refs<ArrayRef>& arrays) {
    if (is_custom(device)) return custom::run(device, op, attributes, arrays, memory_of(result));
    gpu::run(device, {op, attributes, arrays, memory_of(result), immediates});
  });
}

void run_kernel(Op op, const Attributes& attributes, const Refs<Tensor>& operands,
                const Tensor& result) {
  const DefaultFloatMode mode;
  const Span span([&] { return activity_of(op, attributes, operands, result); });
  if (!type_of(result).device.is_cpu()) return run_gpu_kernel(op, attributes, operands, result);
  with_memory(operands, [&](const Refs<ArrayRef>& arrays) {
    cpu_kernels::run(op, attributes, arrays, memory_of(result));
  });
}

Tensor evaluate_view(Op op, const Attributes& attributes, const Tensor& x, Shape shape) {
  if (!is_static(shape)) {
    fail<ShapeError>("{}: shape {} is symbolic, which works only in traced code", info(op).name,
                     shape);
  }
  const TensorImpl& impl = TensorImpl::of(x);
  std::optional<Layout> layout =
      view_layout(op, attributes, impl.type.shape, {0, impl.strides}, shape);
  if (layout) return make_view(x, std::move(shape), std::move(*layout));
  Layout dense{0, dense_strides(shape)};
  return make_view(copy_of(x), std::move(shape), std::move(dense));
}

Tensor evaluate_composite(const CompositeAttributes& attributes, const Refs<Tensor>& operands,
                          TensorType type) {
  const Composite& definition = *attributes.definition;
  const DefaultFloatMode mode;
  if (definition.kernel != nullptr && type.device.is_cpu()) {
    Tensor result = allocate_tensor(std::move(type));
    const Span span([&] { return activity_of(Op::Composite, attributes, operands, result); });
    with_memory(operands, [&](const Refs<ArrayRef>& arrays) {
      definition.kernel(attributes, arrays, memory_of(result));
    });
    return result;
  }
  const InterpreterScope eager(nullptr);
  const RecordingScope unrecorded(false);
  const auto decompose = [&](const Refs<Tensor>& given) {
    return definition.decompose(attributes, given);
  };
  if (definition.is_elementwise && gains_from_pieces(operands, type)) {
    return evaluate_in_pieces(operands, type, decompose);
  }
  const Tensor result = decompose(operands);
  ensure(type_of(result) == type, "a composite's decomposition has the type that it infers");
  return as_result(result);
}

/// A view would hold the storage, and another handle the TensorImpl, so only the same handle can
/// appear among the operands unnoticed.
bool can_overwrite(const Tensor& target, const Refs<Tensor>& operands, const TensorType& result) {
  const TensorImpl& impl = TensorImpl::of(target);
  if (&operands[0] != &target || impl.weak || impl.traced.trace != 0 || impl.type != result) {
    return false;
  }
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (is_taped(operands[i]) || (i > 0 && &operands[i] == &target)) return false;
  }
  return impl.references.load(std::memory_order_acquire) == 1 && impl.storage.is_reusable() &&
         is_contiguous(impl.type.shape, impl.strides) && !is_custom(result.device);
}

}  // namespace

Tensor evaluate(Op op, const Attributes& attributes, const Refs<Tensor>& operands,
                TensorType result) {
  check_concrete(op, attributes, operands);
  if (class_of(op) == OpClass::View) {
    return evaluate_view(op, attributes, operands[0], std::move(result.shape));
  }
  if (op == Op::Composite) {
    return evaluate_composite(std::get<CompositeAttributes>(attributes), operands,
                              std::move(result));
  }
  if (class_of(op) == OpClass::Identity) return as_result(detached(operands[0]));
  if (op == Op::Transfer) return transferred(operands[0], result.device);
  Tensor value = allocate_tensor(std::move(result));
  run_kernel(op, attributes, operands, value);
  return value;
}

void evaluate_into(Op op, const Attributes& attributes, const Refs<Tensor>& operands,
                   const Tensor& result) {
  if (op == Op::Transfer) {
    return transfer_array(type_of(operands[0]).device, memory_of(operands[0]),
                          type_of(result).device, TensorImpl::of(result).data);
  }
  if (op != Op::Composite) return run_kernel(op, attributes, operands, result);
  const auto& composite = std::get<CompositeAttributes>(attributes);
  const DefaultFloatMode mode;
  const Span span([&] { return activity_of(op, attributes, operands, result); });
  with_memory(operands, [&](const Refs<ArrayRef>& arrays) {
    composite.definition->kernel(composite, arrays, memory_of(result));
  });
}

void rebind(Tensor& target, Op op, const Attributes& attributes, const Refs<Tensor>& operands) {
  if (active_interpreter() == nullptr &&
      can_overwrite(target, operands, infer(op, attributes, operands)) &&
      !needs_widening(op, attributes, operands, target.dtype())) {
    check_concrete(op, attributes, operands);
    const Uninterrupted whole;
    run_kernel(op, attributes, operands, target);
  } else {
    target = tenfold::bind(op, attributes, operands);
  }
}

Tensor as_result(const Tensor& x) { return with_weakness(owned(x), false); }

}  // namespace tenfold
