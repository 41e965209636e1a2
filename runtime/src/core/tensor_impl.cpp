#include "runtime/src/core/tensor_impl.h"

#include <utility>

#include "runtime/src/core/fail.h"
#include "runtime/src/core/float_mode.h"
#include "runtime/src/core/scalar_memory.h"
#include "runtime/src/cpu/kernels.h"

namespace tenfold {

void TensorImpl::throw_undefined() {
  fail<ArgumentError>(
      "this tensor holds nothing: it was default-constructed or moved from; assign to it first");
}

Tensor allocate_tensor(TensorType type) {
  Storage storage = Storage::allocate(static_cast<std::size_t>(byte_count(type)));
  Strides strides = dense_strides(type.shape);
  std::byte* const data = storage.data();
  return TensorImpl::adopt(new TensorImpl{.type = std::move(type),
                                          .strides = std::move(strides),
                                          .data = data,
                                          .storage = std::move(storage)});
}

Tensor make_view(const Tensor& base, Shape shape, Layout layout) {
  const TensorImpl& from = TensorImpl::of(base);
  const auto element_bytes = static_cast<std::int64_t>(itemsize(from.type.dtype));
  return TensorImpl::adopt(
      new TensorImpl{.type = {from.type.dtype, std::move(shape), from.type.device},
                     .strides = std::move(layout.strides),
                     .data = from.data + (layout.offset * element_bytes),
                     .storage = from.storage});
}

Tensor make_traced(TensorType type, TracedValue value) {
  return TensorImpl::adopt(new TensorImpl{.type = std::move(type), .traced = value});
}

Tensor make_scalar(const Scalar& value, DType dtype) {
  Tensor x = allocate_tensor({dtype});
  store_scalar(value, dtype, TensorImpl::of(x).data);
  return x;
}

Tensor with_weakness(const Tensor& x, bool weak) {
  const TensorImpl& from = TensorImpl::of(x);
  if (from.weak == weak) return x;
  return TensorImpl::adopt(new TensorImpl{.weak = weak,
                                          .type = from.type,
                                          .traced = from.traced,
                                          .strides = from.strides,
                                          .data = from.data,
                                          .storage = from.storage});
}

ArrayRef array_of(const Tensor& x, std::string_view op) {
  const TensorImpl& impl = TensorImpl::of(x);
  if (impl.traced.trace != 0) [[unlikely]] {
    fail<ArgumentError>(
        "{}: this tensor ({}) is traced, so it has no value; return it from the jitted function "
        "to read it, or use where() to branch on it",
        op, to_string(impl.type));
  }
  return {impl.data, impl.type.dtype, impl.type.shape, impl.strides};
}

Tensor copy_of(const Tensor& x) {
  const ArrayRef source = array_of(x, "copy");
  Tensor result = allocate_tensor(type_of(x));
  const DefaultFloatMode mode;
  cpu_kernels::copy(source, array_of(result, "copy"));
  return result;
}

}  // namespace tenfold
