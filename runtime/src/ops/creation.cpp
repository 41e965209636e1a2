#include "tenfold/creation.h"

#include <utility>

#include "runtime/src/core/axes.h"
#include "runtime/src/core/tensor_impl.h"
#include "runtime/src/ops/promotion.h"
#include "runtime/src/primitives/interpreter.h"
#include "runtime/src/primitives/size_checks.h"

namespace tenfold {
namespace {

Tensor filled(std::string_view op, TensorType type, const Scalar& value) {
  check_fits(op, value, type.dtype);
  check_size(op, type);
  return bind(Op::Full, FullAttributes{std::move(type), value}, {});
}

}  // namespace

Tensor scalar(const Scalar& value, std::optional<DType> dtype, Device device) {
  if (!device.is_cpu()) return filled("scalar", {dtype.value_or(value.dtype()), {}, device}, value);
  check_fits("scalar", value, dtype.value_or(value.dtype()));
  return make_scalar(value, dtype.value_or(value.dtype()));
}

Tensor full(const Shape& shape, const Scalar& value, std::optional<DType> dtype, Device device) {
  return filled("full", {dtype.value_or(value.dtype()), shape, device}, value);
}

Tensor zeros(const Shape& shape, DType dtype, Device device) {
  return filled("zeros", {dtype, shape, device}, 0);
}
Tensor ones(const Shape& shape, DType dtype, Device device) {
  return filled("ones", {dtype, shape, device}, 1);
}

Tensor full_like(const Tensor& x, const Scalar& value, std::optional<DType> dtype,
                 std::optional<Device> device) {
  return filled("full_like", {dtype.value_or(x.dtype()), x.shape(), device.value_or(x.device())},
                value);
}

Tensor zeros_like(const Tensor& x, std::optional<DType> dtype, std::optional<Device> device) {
  return full_like(x, 0, dtype, device);
}
Tensor ones_like(const Tensor& x, std::optional<DType> dtype, std::optional<Device> device) {
  return full_like(x, 1, dtype, device);
}

Tensor iota(const Shape& shape, int axis, DType dtype, Device device) {
  const int along = resolve_axis("iota", axis, static_cast<int>(shape.size()));
  return bind(Op::Iota, IotaAttributes{{dtype, shape, device}, along}, {});
}

Tensor copy(const Tensor& x) { return x.is_traced() ? with_weakness(x, false) : copy_of(x); }

Tensor contiguous(const Tensor& x) {
  return x.is_traced() || x.is_contiguous() ? with_weakness(x, false) : copy_of(x);
}

Tensor size_value(Dim size) {
  return with_weakness(bind(Op::Size, SizeAttributes{size}, {}), true);
}

}  // namespace tenfold
