#include "python/src/arrays/import_gpu.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "python/src/arrays/dlpack.h"
#include "python/src/arrays/dtypes.h"
#include "python/src/conversions.h"
#include "python/src/gil.h"
#include "tenfold/creation.h"
#include "tenfold/elementwise.h"
#include "tenfold/gpu.h"

namespace tenfold::python {
namespace {

Device stated_device(nb::handle source) {
  const nb::object method = nb::getattr(source, "__dlpack_device__", nb::none());
  if (method.is_none()) return cpu();
  const nb::object pair = method();
  const auto type = from_python<int>(pair[0]);
  if (const auto device = from_dlpack_device(type, from_python<int>(pair[1]))) return *device;
  throw DeviceError("asarray: this " + class_name(source) + " is on a device of DLPack's type " +
                    std::to_string(type) + ", which is neither the CPU nor a CUDA GPU");
}

/// Has the producer make a stream of ours wait for the array.
nb::object take_capsule(nb::handle source, Device device) {
  Stream stream = unlocked(current_stream)(device);
  // DLPack forbids 0, and PyTorch refuses the thread's default stream.
  if (stream.handle <= 2) stream.handle = legacy_stream;
  const nb::object method = source.attr("__dlpack__");
  nb::object capsule;
  try {
    capsule = method("stream"_a = stream.handle, "max_version"_a = nb::make_tuple(1, 0));
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_TypeError)) throw;
    capsule = method("stream"_a = stream.handle);
  }
  unlocked(run_after)(stream);
  return capsule;
}

/// Other libraries may align a complex number only as its parts are.
Tensor copy_by_parts(const std::byte* data, DType dtype, const Shape& shape, Strides strides,
                     Device device) {
  const DType part = real_dtype(dtype);
  for (std::int64_t& stride : strides) stride *= 2;
  return complex(borrow(data, part, shape, strides, device),
                 borrow(data + itemsize(part), part, shape, strides, device));
}

}  // namespace

std::optional<Tensor> import_from_gpu(nb::handle source, bool borrows) {
  const Device device = stated_device(source);
  if (device.is_cpu()) return std::nullopt;
  // It takes the GIL when it dies, on whichever thread that is.
  const auto array = std::make_shared<nb::ndarray<nb::ro>>();
  if (!nb::try_cast(take_capsule(source, device), *array, false) || !array->is_valid()) {
    throw DTypeError("asarray: __dlpack__ of this " + class_name(source) +
                     " gave no capsule that can be used");
  }
  if (from_dlpack_device(array->device_type(), array->device_id()) != device) {
    throw DeviceError("asarray: this " + class_name(source) + " says that it is on " +
                      to_string(device) + ", but its DLPack capsule is not");
  }
  const std::optional<DType> dtype = from_dlpack_dtype(array->dtype());
  if (!dtype) throw_unsupported_dtype("this " + class_name(source));
  const Shape shape(array->shape_ptr(), array->shape_ptr() + array->ndim());
  const Strides strides(array->stride_ptr(), array->stride_ptr() + array->ndim());
  const auto* const data = static_cast<const std::byte*>(array->data());

  const Unlocked others_run;
  if (borrows) return borrow(data, *dtype, shape, strides, device, array);
  if (is_complex(*dtype) && reinterpret_cast<std::uintptr_t>(data) % itemsize(*dtype) != 0) {
    return copy_by_parts(data, *dtype, shape, strides, device);
  }
  return copy(borrow(data, *dtype, shape, strides, device));
}

}  // namespace tenfold::python
