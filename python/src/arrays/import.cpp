#include "python/src/arrays/import.h"

#include <cstdint>
#include <memory>
#include <string>

#include "python/src/arrays/dims.h"
#include "python/src/arrays/dlpack.h"
#include "python/src/arrays/dtypes.h"
#include "python/src/arrays/implicit_reads.h"
#include "python/src/arrays/import_gpu.h"
#include "python/src/arrays/tensor_object.h"
#include "python/src/conversions.h"
#include "tenfold/creation.h"
#include "tenfold/elementwise.h"

namespace tenfold::python {
namespace {

/// It takes the GIL when it dies, on whichever thread that is.
using ForeignArray = nb::ndarray<nb::ro>;

/// `Upload` is for the host's memory on its way to a GPU, which is borrowed if it can be.
enum class Memory : std::uint8_t { Copy, Borrow, Upload };

[[noreturn]] void throw_needs_copy(const std::string& reason) {
  throw ArgumentError("asarray: copy=False, but " + reason + " needs a copy");
}

/// Nothing unless `source` offers its memory, by DLPack or as a buffer, in a dtype of ours.
/// Its bits may be `taken_as` another.
std::optional<Tensor> import_memory(nb::handle source, Memory memory,
                                    std::optional<DType> taken_as = {}) {
  ForeignArray array;
  if (!nb::try_cast(source, array, false) || !array.is_valid()) return std::nullopt;
  if (from_dlpack_device(array.device_type(), array.device_id()) != cpu()) {
    throw DeviceError("asarray: this " + class_name(source) +
                      " is not in the CPU's memory, but its __dlpack_device__ names no GPU");
  }
  const std::optional<DType> dtype = taken_as ? taken_as : from_dlpack_dtype(array.dtype());
  if (!dtype) return std::nullopt;
  const Shape shape(array.shape_ptr(), array.shape_ptr() + array.ndim());
  const Strides strides(array.stride_ptr(), array.stride_ptr() + array.ndim());
  const bool is_aligned = reinterpret_cast<std::uintptr_t>(array.data()) % itemsize(*dtype) == 0;
  if (memory == Memory::Borrow || (memory == Memory::Upload && is_aligned)) {
    return borrow(array.data(), *dtype, shape, strides, std::make_shared<ForeignArray>(array));
  }
  const Unlocked others_run(Work(shape).is_large());
  return copy_from(array.data(), *dtype, shape, strides);
}

/// NumPy reads what is left: other byte orders, odd strides, other dtypes and other protocols.
Tensor import_through_numpy(nb::handle source, std::optional<DType> dtype, Memory memory) {
  if (memory == Memory::Borrow && !nb::hasattr(source, "__array__") &&
      !nb::hasattr(source, "__array_interface__") && PyObject_CheckBuffer(source.ptr()) == 0) {
    throw_needs_copy("a " + class_name(source));
  }
  const nb::object array = read_with_numpy("asarray", source);
  const nb::object numpy_dtype = array.attr("dtype");
  const std::string description = nb::str(numpy_dtype).c_str();
  const std::optional<DType> own = from_numpy_dtype(numpy_dtype);
  const char code = *nb::str(numpy_dtype.attr("kind")).c_str();
  const bool is_convertible =
      dtype && (code == 'i' || code == 'u' || code == 'f' || (code == 'c' && is_complex(*dtype)));
  if (!own && !is_convertible) {
    throw_unsupported_dtype(code == 'O' ? "this " + class_name(source) : description);
  }
  // NumPy cannot export bfloat16.
  if (std::optional<Tensor> x = own == bfloat16
                                    ? import_memory(array.attr("view")("uint16"), memory, own)
                                    : import_memory(array, memory))
    return *x;
  if (memory == Memory::Borrow)
    throw_needs_copy("an array of " + description + " with this layout");
  // Floats are rounded to integers by our rules, not by NumPy's.
  const nb::object native = to_numpy_dtype(own == bfloat16 ? float32
                                           : own           ? *own
                                           : code == 'f'   ? float64
                                                           : *dtype);
  const Tensor x = import_memory(array.attr("astype")(native, "order"_a = "C"), memory).value();
  return own == bfloat16 ? astype(x, bfloat16) : x;
}

Tensor import_in_any_dtype(nb::handle source, std::optional<DType> dtype, Memory memory) {
  if (const TensorObject* const object = TensorObject::of(source)) return object->value();
  if (const std::optional<Dim> size = symbolic_size(source)) return size_value(*size);
  if (is_plain_number(source) || is_list_or_tuple(source)) {
    if (memory == Memory::Borrow) throw_needs_copy("a " + class_name(source));
    if (is_list_or_tuple(source)) return import_nested_lists(source, dtype);
    return scalar(HeldOperand(source).operand(dtype && is_inexact(*dtype)).scalar(), dtype);
  }
  if (nb::hasattr(source, "__dlpack__")) {
    if (std::optional<Tensor> x = import_from_gpu(source, memory == Memory::Borrow)) return *x;
    if (std::optional<Tensor> x = import_memory(source, memory)) return *x;
  }
  return import_through_numpy(source, dtype, memory);
}

Tensor import_as(nb::handle source, std::optional<DType> dtype, Memory memory) {
  Tensor x = import_in_any_dtype(source, dtype, memory);
  const DType wanted = dtype.value_or(x.dtype());
  if (wanted == x.dtype() && !x.is_weak()) return x;
  if (wanted != x.dtype() && memory == Memory::Borrow) {
    throw_needs_copy("converting " + std::string(name(x.dtype())) + " to " +
                     std::string(name(wanted)));
  }
  return unlocked_if_large(astype)(x, wanted);
}

Tensor asarray(nb::handle source, std::optional<DType> dtype, std::optional<Device> device,
               std::optional<bool> copy_wanted) {
  const Memory copied = device.value_or(cpu()).is_cpu() ? Memory::Copy : Memory::Upload;
  Tensor x = import_as(source, dtype, copy_wanted == false ? Memory::Borrow : copied);
  if (device && *device != x.device()) {
    if (copy_wanted == false) {
      throw_needs_copy("moving from " + to_string(x.device()) + " to " + to_string(*device));
    }
    const Unlocked others_run;
    return x.to(*device);
  }
  if (copy_wanted == true && TensorObject::of(source) != nullptr) return unlocked_if_large(copy)(x);
  return x;
}

Tensor from_dlpack(nb::handle source, std::optional<Device> device,
                   std::optional<bool> copy_wanted) {
  if (!nb::hasattr(source, "__dlpack__")) {
    throw DTypeError("from_dlpack: " + class_name(source) + " has no __dlpack__; use asarray");
  }
  return asarray(source, std::nullopt, device, copy_wanted);
}

}  // namespace

Tensor import_array(nb::handle source, std::optional<DType> dtype) {
  return import_as(source, dtype, Memory::Copy);
}

void bind_import(nb::module_& module) {
  module.def(
      "asarray", asarray, "obj"_a.none(), "dtype"_a = nb::none(), nb::kw_only(),
      "device"_a = nb::none(), "copy"_a = nb::none(),
      "A tensor from a number, nested lists, or anything that offers an array.\n\n"
      "Foreign memory is copied unless `copy=False`. The tensor then borrows it and never\n"
      "writes it, but sees what others write. By default it is on the device that `obj` is on.");
  module.def("from_dlpack", from_dlpack, "x"_a, nb::kw_only(), "device"_a = nb::none(),
             "copy"_a = nb::none(), "As `asarray`, for an object that has `__dlpack__`.");
}

}  // namespace tenfold::python
