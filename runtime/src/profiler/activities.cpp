#include "runtime/src/profiler/activities.h"

#include <algorithm>
#include <vector>

#include "runtime/src/core/tensor_impl.h"
#include "runtime/src/primitives/composite.h"

namespace tenfold {
namespace {

double elements_of(const ArrayRef& array) {
  double count = 1;
  for (int axis = 0; axis < array.rank(); ++axis) count *= static_cast<double>(array.extent(axis));
  return count;
}

/// What is broadcast counts once.
double bytes_of(const ArrayRef& array) {
  auto bytes = static_cast<double>(itemsize(array.dtype));
  for (int axis = 0; axis < array.rank(); ++axis) {
    const std::int64_t extent = array.extent(axis);
    if (array.strides[axis] != 0 || extent == 0) bytes *= static_cast<double>(extent);
  }
  return bytes;
}

double flops_of(Op op, const Attributes& attributes, const Refs<ArrayRef>& operands,
                const ArrayRef& result) {
  if (operands.empty()) return 0;
  const DType dtype = operands[0].dtype;
  if (op == Op::DotGeneral) {
    double products = elements_of(result);
    for (const int axis : std::get<DotAttributes>(attributes).dimensions.lhs_contracting) {
      products *= static_cast<double>(operands[0].extent(axis));
    }
    return products * (flops_of_element(Op::Multiply, dtype) + flops_of_element(Op::Add, dtype));
  }
  if (op == Op::Scatter && std::get<ScatterAttributes>(attributes).mode == ScatterMode::Add) {
    return elements_of(operands[2]) * flops_of_element(Op::Add, dtype);
  }
  if (op == Op::Composite) return std::max(elements_of(operands[0]), elements_of(result));
  if (class_of(op) == OpClass::Reduction) {
    return elements_of(operands[0]) * flops_of_element(op, dtype);
  }
  if (class_of(op) != OpClass::Elementwise) return 0;
  return elements_of(result) * flops_of_element(op, operands[op == Op::Where ? 1 : 0].dtype);
}

std::vector<ArrayRef> arrays_of(const Refs<Tensor>& tensors) {
  std::vector<ArrayRef> arrays;
  arrays.reserve(tensors.size());
  for (const Tensor& x : tensors) {
    const TensorImpl& impl = TensorImpl::of(x);
    arrays.push_back({nullptr, impl.type.dtype, impl.type.shape, impl.strides});
  }
  return arrays;
}

/// A GPU, if any of them lies on one.
Device working_device(const Refs<Tensor>& operands, const Refs<Tensor>& results) {
  for (const Refs<Tensor>* const tensors : {&results, &operands}) {
    for (const Tensor& x : *tensors) {
      if (!type_of(x).device.is_cpu()) return type_of(x).device;
    }
  }
  return cpu();
}

}  // namespace

int flops_of_element(Op op, DType operand_dtype) {
  if (info(op).cost == 0) return 0;
  if (!is_complex(operand_dtype)) return 1;
  return op == Op::Multiply || op == Op::Prod ? 6 : op == Op::Divide ? 11 : 2;
}

Activity activity_of(std::string_view name, const Refs<ArrayRef>& operands,
                     const Refs<ArrayRef>& results, Device device) {
  Activity activity{.name = std::string(name)};
  if (!results.empty()) activity.type = {results[0].dtype, results[0].shape};
  activity.type.device = device;
  for (const ArrayRef& operand : operands) activity.bytes += bytes_of(operand);
  for (const ArrayRef& result : results) activity.bytes += bytes_of(result);
  return activity;
}

Activity activity_of(std::string_view name, const Refs<Tensor>& operands,
                     const Refs<Tensor>& results) {
  return activity_of(name, arrays_of(operands), arrays_of(results),
                     working_device(operands, results));
}

Activity activity_of(Op op, const Attributes& attributes, const Refs<ArrayRef>& operands,
                     const ArrayRef& result, Device device) {
  Activity activity = activity_of(name_of(op, attributes), operands, {result}, device);
  if (op == Op::Gather) activity.bytes -= std::max(bytes_of(operands[0]) - bytes_of(result), 0.0);
  activity.flops = flops_of(op, attributes, operands, result);
  return activity;
}

Activity activity_of(Op op, const Attributes& attributes, const Refs<Tensor>& operands,
                     const Tensor& result) {
  return activity_of(op, attributes, arrays_of(operands), arrays_of({result})[0],
                     working_device(operands, {result}));
}

}  // namespace tenfold
