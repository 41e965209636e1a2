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

// The next two are on the path of every op. They fill the TensorImpl member by member, because an
// initialiser list makes the compiler clear all of it first, which takes as long as a small kernel.

Tensor allocate_tensor(TensorType type) {
  Tensor x = TensorImpl::adopt(new TensorImpl);
  TensorImpl& impl = TensorImpl::of(x);
  impl.storage = Storage::allocate(static_cast<std::size_t>(byte_count(type)));
  impl.data = impl.storage.data();
  impl.strides = dense_strides(type.shape);
  impl.type = std::move(type);
  return x;
}

Tensor make_view(const Tensor& base, Shape shape, Layout layout) {
  const TensorImpl& from = TensorImpl::of(base);
  Tensor x = TensorImpl::adopt(new TensorImpl);
  TensorImpl& impl = TensorImpl::of(x);
  impl.type.dtype = from.type.dtype;
  impl.type.shape = std::move(shape);
  impl.type.device = from.type.device;
  impl.strides = std::move(layout.strides);
  impl.data = from.data + (layout.offset * static_cast<std::int64_t>(itemsize(from.type.dtype)));
  impl.storage = from.storage;
  return x;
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
        "to read it, use where() to branch on it, or make the argument that it comes from static",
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
