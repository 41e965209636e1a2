#include <algorithm>
#include <cstdint>
#include <functional>
#include <string>

#include "python/src/arrays/dlpack.h"
#include "python/src/arrays/tensor_object.h"
#include "python/src/conversions.h"
#include "python/src/gil.h"
#include "python/src/transforms/callbacks.h"
#include "tenfold/outputs.h"

namespace tenfold::python {
namespace {

using Writer = std::function<void(const Output&)>;

/// The array must outlive what this gives.
Output memory_of(const std::string& op, nb::handle out, nb::ndarray<>& array) {
  if (!nb::try_cast(out, array, false) || !array.is_valid()) {
    if (nb::ndarray<nb::ro> readable; nb::try_cast(out, readable, false) && readable.is_valid()) {
      throw ArgumentError(op + ": the output is read-only; give a writable array, or a Tensor");
    }
    throw DTypeError(op + ": the output must be a Tensor or a writable array with a native dtype " +
                     "and whole-element strides, and this " + class_name(out) + " is not");
  }
  if (from_dlpack_device(array.device_type(), array.device_id()) != cpu()) {
    throw DeviceError(op + ": this " + class_name(out) +
                      " is not in the CPU's memory; on a GPU, give a Tensor as the output");
  }
  const std::optional<DType> dtype = from_dlpack_dtype(array.dtype());
  if (!dtype) throw DTypeError(op + ": the output has a dtype that Tenfold lacks");
  return {array.data(), *dtype, Shape(array.shape_ptr(), array.shape_ptr() + array.ndim()),
          Strides(array.stride_ptr(), array.stride_ptr() + array.ndim())};
}

/// The GIL is released whatever the output's size, which says little of the work.
void write_to(const std::string& op, nb::handle out, const Writer& write) {
  if (TensorObject* const object = TensorObject::of(out)) {
    object->update([&](Tensor& handle) {
      const Unlocked others_run(PyGILState_Check() != 0);
      write(handle);
    });
    return;
  }
  nb::ndarray<> array;
  const Output output = memory_of(op, out, array);
  const Unlocked others_run;
  write(output);
}

void compute(nb::handle out, nb::handle function, const Scalar& alpha, const Scalar& beta) {
  if (PyCallable_Check(function.ptr()) == 0) {
    throw DTypeError("compute_into: expected a function of no arguments, not " +
                     class_name(function) + "; use copy_into for a value");
  }
  // The function may read `out`, so the handle is not taken from that until it has returned.
  const detail::DeferredResult result([&] {
    const TraceScope scope;
    return from_python<Tensor>(call_with(function, nb::tuple()));
  });
  write_to("compute_into", out, [&](const Output& output) { result.write(output, {alpha, beta}); });
}

void copy_value(nb::handle out, const Tensor& x, const Scalar& alpha, const Scalar& beta) {
  write_to("copy_into", out, [&](const Output& output) { copy_into(output, x, {alpha, beta}); });
}

}  // namespace

void bind_outputs(nb::module_& module) {
  module.def(
      "compute_into", compute, "out"_a, "function"_a, nb::kw_only(), "alpha"_a = 1, "beta"_a = 0,
      nb::sig("def compute_into(out: typing.Any, function: collections.abc.Callable[[], "
              "numpy.typing.ArrayLike], *, alpha: complex = 1, beta: complex = 0) -> None"),
      "out = alpha * function() + beta * out, where the function's last op writes straight to\n"
      "`out`: a Tensor, or a writable array of exactly the result's shape and dtype.\n\n"
      "With a beta of 0, `out` is not read. Operands may overlap it. The tensors that the "
      "function\n"
      "computes cannot be read or kept.");
  module.def("copy_into", copy_value, "out"_a, "x"_a, nb::kw_only(), "alpha"_a = 1, "beta"_a = 0,
             nb::sig("def copy_into(out: typing.Any, x: numpy.typing.ArrayLike, *, alpha: complex "
                     "= 1, beta: complex = 0) -> None"),
             "As `compute_into`, for a value that exists.");
}

}  // namespace tenfold::python
