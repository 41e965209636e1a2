#include "runtime/src/ops/foreign_memory.h"

#include <cstdint>
#include <cstring>
#include <utility>

#include "runtime/src/core/fail.h"
#include "runtime/src/core/tensor_impl.h"
#include "runtime/src/gpu/gpu.h"
#include "runtime/src/primitives/dtype_rules.h"
#include "runtime/src/primitives/size_checks.h"
#include "tenfold/creation.h"

namespace tenfold {
namespace {

void check_shape(std::string_view op, DType dtype, const Shape& shape) {
  if (!is_static(shape))
    fail<ShapeError>("{}: memory cannot have the symbolic shape {}", op, shape);
  check_size(op, {dtype, shape});
}

/// The strides, with those that are never taken made harmless.
Strides checked_strides(std::string_view op, const void* data, DType dtype, const Shape& shape,
                        Strides strides) {
  Strides dense = strides_for(op, dtype, shape, Order::RowMajor);
  if (strides.size() != shape.size()) {
    fail<ShapeError>("{}: strides {} must have one entry for each axis of shape {}", op, strides,
                     shape);
  }
  if (is_empty(shape)) return dense;
  if (data == nullptr) fail<ArgumentError>("{}: the pointer to shape {} is null", op, shape);
  std::int64_t reach = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) {
      strides[axis] = dense[axis];
      continue;
    }
    const std::int64_t bytes = shape[axis].value() * static_cast<std::int64_t>(itemsize(dtype));
    std::int64_t span = 0;
    if (__builtin_mul_overflow(strides[axis] < 0 ? -bytes : bytes, strides[axis], &span) ||
        __builtin_add_overflow(reach, span, &reach)) {
      fail<ShapeError>("{}: the reach of shape {} with strides {} overflows 64 bits", op, shape,
                       strides);
    }
  }
  return strides;
}

bool is_aligned(const void* data, DType dtype) {
  return reinterpret_cast<std::uintptr_t>(data) % detail::facts(dtype).alignment == 0;
}

/// Throws DeviceError unless the lowest and the highest element lie in memory of the GPU.
void check_ends(Device device, const std::byte* data, DType dtype, const Shape& shape,
                const Strides& strides) {
  auto lowest = reinterpret_cast<std::uintptr_t>(data);
  std::uintptr_t highest = lowest;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    (strides[axis] < 0 ? lowest : highest) +=
        (shape[axis].value() - 1) * strides[axis] * itemsize(dtype);
  }
  gpu::check_address(device, reinterpret_cast<const void*>(lowest));
  gpu::check_address(device, reinterpret_cast<const void*>(highest));
}

Tensor wrap(const void* data, DType dtype, const Shape& shape, Strides strides,
            std::shared_ptr<const void> owner, Device device = {}) {
  Storage storage = Storage::borrow(data, std::move(owner), device);
  std::byte* const first = storage.data();
  return TensorImpl::adopt(new TensorImpl{.type = {dtype, shape, device},
                                          .strides = std::move(strides),
                                          .data = first,
                                          .storage = std::move(storage)});
}

/// Kernels need aligned elements, so this goes one element at a time.
Tensor copy_unaligned(const std::byte* data, DType dtype, const Shape& shape,
                      const Strides& strides) {
  Tensor result = allocate_tensor({dtype, shape});
  std::byte* const destination = TensorImpl::of(result).data;
  const auto bytes = static_cast<std::int64_t>(itemsize(dtype));
  const std::int64_t count = result.size();
  for (std::int64_t i = 0; i < count; ++i) {
    std::int64_t offset = 0;
    std::int64_t rest = i;
    for (std::size_t axis = shape.size(); axis-- > 0; rest /= shape[axis].value()) {
      offset += rest % shape[axis].value() * strides[axis];
    }
    std::memcpy(destination + (i * bytes), data + (offset * bytes), bytes);
  }
  return result;
}

}  // namespace

Strides strides_for(std::string_view op, DType dtype, const Shape& shape, Order order) {
  check_shape(op, dtype, shape);
  return dense_strides(shape, order);
}

Tensor borrow_as(std::string_view op, const void* data, DType dtype, const Shape& shape,
                 const Strides& strides, Device device, std::shared_ptr<const void> owner) {
  Strides checked = checked_strides(op, data, dtype, shape, strides);
  if (device.is_cpu()) {
    if (!is_empty(shape) && !is_aligned(data, dtype)) {
      fail<ArgumentError>("{}: the address {} is not aligned for {}; copy it instead", op, data,
                          dtype);
    }
    return wrap(data, dtype, shape, std::move(checked), std::move(owner));
  }
  check_placeable(op, dtype, device);
  if (is_empty(shape)) return allocate_tensor({dtype, shape, device});
  // A misaligned or stray access would end CUDA for the whole process.
  if (reinterpret_cast<std::uintptr_t>(data) % itemsize(dtype) != 0) {
    fail<ArgumentError>(
        "{}: on {}, the address of {} must be a multiple of {} bytes, but is {}; have its owner "
        "copy it first",
        op, device, dtype, itemsize(dtype), data);
  }
  if (device.is_cuda())
    check_ends(device, static_cast<const std::byte*>(data), dtype, shape, checked);
  return wrap(data, dtype, shape, std::move(checked), std::move(owner), device);
}

Tensor borrow(const void* data, DType dtype, const Shape& shape, const Strides& strides,
              std::shared_ptr<const void> owner) {
  return borrow_as("borrow", data, dtype, shape, strides, cpu(), std::move(owner));
}

Tensor borrow(const void* data, DType dtype, const Shape& shape, Order order,
              std::shared_ptr<const void> owner) {
  return borrow(data, dtype, shape, strides_for("borrow", dtype, shape, order), std::move(owner));
}

Tensor borrow(const void* data, DType dtype, const Shape& shape, const Strides& strides,
              Device device, std::shared_ptr<const void> owner) {
  return borrow_as("borrow", data, dtype, shape, strides, device, std::move(owner));
}

Tensor copy_from(const void* data, DType dtype, const Shape& shape, const Strides& strides) {
  Strides checked = checked_strides("copy_from", data, dtype, shape, strides);
  if (is_aligned(data, dtype)) return copy_of(wrap(data, dtype, shape, std::move(checked), {}));
  return copy_unaligned(static_cast<const std::byte*>(data), dtype, shape, checked);
}

Tensor copy_from(const void* data, DType dtype, const Shape& shape, Order order) {
  return copy_from(data, dtype, shape, strides_for("copy_from", dtype, shape, order));
}

Tensor detail::copy_counted(const void* data, std::size_t count, DType dtype,
                            const std::optional<Shape>& shape, Order order) {
  const Shape wanted = shape.value_or(Shape{count});
  const Strides strides = strides_for("tensor", dtype, wanted, order);
  if (element_count(wanted) != Dim(count)) {
    fail<ShapeError>("tensor: shape {} has {} elements, but {} were given", wanted,
                     element_count(wanted), count);
  }
  return copy_from(data, dtype, wanted, strides);
}

}  // namespace tenfold
