#include "graph/src/control_flow/loop_body.h"

#include <utility>

#include "graph/src/sizes/size_reads.h"
#include "runtime/src/core/fail.h"
#include "runtime/src/core/tensor_impl.h"
#include "runtime/src/ops/promotion.h"
#include "runtime/src/primitives/conform.h"
#include "runtime/src/primitives/devices.h"

namespace tenfold {
namespace {

Tensor weak_as(std::string_view op, const Tensor& x, DType dtype) {
  if (!x.is_traced()) check_fits(op, x.item(), dtype);
  return *Converted(op, x, dtype);
}

/// Brings each weak carry to the dtype and weakness that it has after a step. True if any changed.
bool promote_weak_carries(std::string_view op, Tensors& carries, const Tensors& next) {
  bool changed = false;
  for (std::size_t i = 0; i < carries.size(); ++i) {
    if (!carries[i].is_weak()) continue;
    const DType dtype = promoted_dtype({Operand(carries[i]), Operand(next[i])});
    if (dtype == carries[i].dtype() && next[i].is_weak()) continue;
    carries[i] = with_weakness(weak_as(op, carries[i], dtype), next[i].is_weak());
    changed = true;
  }
  return changed;
}

/// Moves each carry of rank 0 from the CPU to the GPU that a step leaves it on. True if any moved.
bool place_carries(Tensors& carries, const Tensors& next) {
  bool moved = false;
  for (std::size_t i = 0; i < carries.size(); ++i) {
    if (!mixes_anywhere(type_of(carries[i])) || next[i].device().is_cpu()) continue;
    carries[i] = carries[i].to(next[i].device());
    moved = true;
  }
  return moved;
}

void check_shapes(std::string_view op, const Tensors& carries, const Tensors& next) {
  if (next.size() < carries.size()) {
    fail<ArgumentError>(
        "{}: the carry has {} tensors but the body gives only {}; it must give a carry of the "
        "structure that it takes",
        op, carries.size(), next.size());
  }
  for (std::size_t i = 0; i < carries.size(); ++i) {
    if (assume_same_shape(op, next[i].shape(), carries[i].shape())) continue;
    fail<ShapeError>(
        "{}: carry {} has shape {} going into the body but {} coming out; a carry must keep its "
        "shape, so give the initial value its final shape (with zeros or broadcast_to) and update "
        "parts of it with at[...].set",
        op, i, carries[i].shape(), next[i].shape());
  }
}

void check_dtypes(std::string_view op, const Tensors& carries, const Graph& body) {
  for (std::size_t i = 0; i < carries.size(); ++i) {
    const DType next = body[body.outputs[i]].type.dtype;
    if (next == carries[i].dtype()) continue;
    fail<DTypeError>(
        "{}: carry {} is {} going into the body but {} coming out; a carry must keep its dtype, so "
        "convert the initial value or the body's result with astype",
        op, i, carries[i].dtype(), next);
  }
}

void check_devices(std::string_view op, const Tensors& carries, const Graph& body) {
  for (std::size_t i = 0; i < carries.size(); ++i) {
    const Device next = body[body.outputs[i]].type.device;
    if (next == carries[i].device()) continue;
    fail<DeviceError>(
        "{}: carry {} is on {} going into the body but on {} coming out; a carry must keep its "
        "device, so move the initial value or the body's result with to()",
        op, i, carries[i].device(), next);
  }
}

}  // namespace

LoopBody trace_loop_body(std::string_view op, const TraceFunction& body,
                         std::span<const Tensor> carries, std::span<const TensorType> slices) {
  LoopBody loop{{}, {carries.begin(), carries.end()}};
  Tensors next;
  const auto step = [&](std::span<const Tensor> arguments) {
    next = body(arguments);
    check_shapes(op, loop.carries, next);
    Tensors results = next;
    for (std::size_t i = 0; i < carries.size(); ++i) {
      const DType dtype = loop.carries[i].dtype();
      if (next[i].is_weak() && kind(next[i].dtype()) <= kind(dtype)) {
        results[i] = weak_as(op, next[i], dtype);
      }
      results[i] = conformed(std::move(results[i]), loop.carries[i].shape());
      if (mixes_anywhere(type_of(results[i]))) {
        results[i] = on_device(results[i], loop.carries[i].device());
      }
    }
    return results;
  };
  for (bool changed = true; changed;) {
    std::vector<TraceInput> inputs = inputs_like(loop.carries);
    for (const TensorType& type : slices) inputs.push_back({type});
    loop.graph = trace(inputs, step, Defer::Failures);
    refuse_size_reads(op, loop.graph);
    changed = promote_weak_carries(op, loop.carries, next);
    changed = place_carries(loop.carries, next) || changed;
  }
  check_dtypes(op, loop.carries, loop.graph);
  check_devices(op, loop.carries, loop.graph);
  return loop;
}

}  // namespace tenfold
