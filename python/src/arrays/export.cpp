#include "python/src/arrays/export.h"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "python/src/arrays/dlpack.h"
#include "python/src/arrays/dtypes.h"
#include "python/src/arrays/implicit_reads.h"
#include "python/src/arrays/tensor_object.h"
#include "python/src/conversions.h"
#include "tenfold/creation.h"
#include "tenfold/elementwise.h"
#include "tenfold/gpu.h"

namespace tenfold::python {
namespace {

/// An object that speaks DLPack for the memory of `x`. It owns a handle that no update can rebind.
template <class... Access>
nb::object exported(const Tensor& x) {
  void* const data = const_cast<void*>(x.data());
  std::vector<std::size_t> shape;
  for (const Dim extent : x.shape()) shape.push_back(static_cast<std::size_t>(extent.value()));
  const auto [type, index] = to_dlpack_device(x.device());
  return nb::ndarray<nb::array_api, Access...>(data, shape.size(), shape.data(), to_python(x),
                                               x.strides().data(), to_dlpack_dtype(x.dtype()), type,
                                               index)
      .cast();
}

/// The same values in a dtype that NumPy has by itself.
nb::object to_plain_numpy(const Tensor& x) {
  return to_numpy(x.dtype() == bfloat16 ? astype(x, float32) : x);
}

nb::object as_numpy_array(const Tensor& x, nb::handle dtype, nb::handle copy_wanted) {
  if (!x.device().is_cpu() && !x.is_traced()) {
    throw DeviceError("NumPy cannot read a tensor on " + to_string(x.device()) +
                      "; copy it to the host first, with .to(\"cpu\")");
  }
  check_export_to_numpy(x);
  return numpy().attr("asarray")(to_numpy(x), "dtype"_a = dtype, "copy"_a = copy_wanted);
}

nb::tuple dlpack_device_of(const Tensor& x) {
  const auto [type, index] = to_dlpack_device(x.device());
  return nb::make_tuple(type, index);
}

Device requested_device(nb::handle pair) {
  const auto type = from_python<int>(pair[0]);
  const auto index = from_python<int>(pair[1]);
  if (type == nb::device::cpu::value && index == 0) return cpu();
  if (type == nb::device::cuda::value) return cuda(index);
  throw nb::buffer_error("__dlpack__: dl_device must be the CPU, (1, 0), or a CUDA GPU, (2, N)");
}

/// The stream that must wait for the tensor, if any.
std::optional<Stream> consumer_stream(Device device, nb::handle stream) {
  if (device.is_cpu()) {
    if (!stream.is_none()) throw nb::buffer_error("__dlpack__: a CPU tensor takes no stream");
    return std::nullopt;
  }
  if (stream.is_none()) return Stream{device, legacy_stream};
  const auto handle = from_python<std::int64_t>(stream);
  if (handle == -1) return std::nullopt;
  if (handle <= 0) {
    throw nb::buffer_error(
        "__dlpack__: the stream must be a handle, 1 or None for the legacy default stream, 2 for "
        "the thread's default stream, or -1 for no synchronisation; 0 is ambiguous");
  }
  return Stream{device, static_cast<std::uintptr_t>(handle)};
}

/// Sets DLPack's flag for memory that is the consumer's alone. nanobind has no way to.
void mark_as_copied(nb::handle capsule) {
  /// How a DLManagedTensorVersioned starts.
  struct Header {
    std::uint32_t major_version, minor_version;
    void *context, *deleter;
    std::uint64_t flags;
  };
  constexpr std::uint64_t is_copied = 2;
  static_cast<Header*>(nb::borrow<nb::capsule>(capsule).data("dltensor_versioned"))->flags |=
      is_copied;
}

nb::object to_dlpack(const Tensor& x, nb::handle stream, nb::handle max_version, nb::handle device,
                     nb::handle copy_wanted) {
  const Device wanted = device.is_none() ? x.device() : requested_device(device);
  const std::optional<Stream> consumer = consumer_stream(wanted, stream);
  const bool moves = wanted != x.device();
  if (moves && copy_wanted.is(Py_False)) {
    throw nb::buffer_error("__dlpack__: the tensor is on another device, so it needs a copy");
  }
  const bool can_say_read_only = !max_version.is_none() && from_python<int>(max_version[0]) >= 1;
  if (!can_say_read_only && copy_wanted.is(Py_False)) {
    throw nb::buffer_error(
        "__dlpack__: a tensor is read-only, which DLPack before 1.0 cannot say, so it needs a "
        "copy");
  }
  const bool shares = can_say_read_only && !moves && !copy_wanted.is(Py_True);
  const nb::object source =
      shares ? exported<nb::ro>(x)
             : exported(moves ? value_on(x, wanted) : unlocked_if_large(copy)(x));
  if (consumer) unlocked(run_before)(*consumer);
  nb::object capsule = source.attr("__dlpack__")("max_version"_a = max_version);
  if (can_say_read_only && !shares) mark_as_copied(capsule);
  return capsule;
}

}  // namespace

Tensor value_on(const Tensor& x, Device device) {
  if (x.device() == device || x.is_traced()) return x;
  const Unlocked others_run;
  return x.detach().to(device);
}

nb::object to_numpy(const Tensor& x) {
  if (x.dtype() == bfloat16)
    return to_numpy(bitcast(x, uint16)).attr("view")(to_numpy_dtype(bfloat16));
  return numpy().attr("from_dlpack")(exported<nb::ro>(value_on(x, cpu())));
}

void bind_export(nb::class_<TensorObject>& tensor) {
  tensor
      .def("__array__", as_numpy_array, "dtype"_a = nb::none(), "copy"_a = nb::none(),
           nb::sig("def __array__(self, dtype: numpy.typing.DTypeLike | None = None, "
                   "copy: bool | None = None) -> numpy.typing.NDArray[typing.Any]"),
           "A read-only NumPy array over the same memory, which must be the CPU's.")
      .def("__array_wrap__", check_numpy_result, "array"_a, "context"_a = nb::none(),
           "return_scalar"_a = false,
           nb::sig("def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool "
                   "= False) -> Any"),
           "Refuses the result of a NumPy ufunc that has lost a gradient.")
      .def("__array_function__", call_numpy_function, "func"_a, "types"_a, "args"_a, "kwargs"_a,
           nb::sig("def __array_function__(self, func: Any, types: Any, args: Any, kwargs: Any) -> "
                   "Any"),
           "Calls a function of NumPy's, and refuses a result that has lost a gradient.")
      .def(
          "__dlpack__", to_dlpack, nb::kw_only(), "stream"_a = nb::none(),
          "max_version"_a = nb::none(), "dl_device"_a = nb::none(), "copy"_a = nb::none(),
          nb::sig("def __dlpack__(self, *, stream: typing.Any = None, max_version: tuple[int, int] "
                  "| None = None, dl_device: tuple[int, int] | None = None, copy: bool | None = "
                  "None) -> typing.Any"),
          "The memory, marked read-only; or a copy, for a consumer of DLPack before 1.0 or on\n"
          "another device. On a GPU, `stream` is made to wait for the tensor.")
      .def("__dlpack_device__", dlpack_device_of,
           nb::sig("def __dlpack_device__(self) -> tuple[int, int]"))
      .def(
          "tolist", [](const Tensor& x) { return to_plain_numpy(x).attr("tolist")(); },
          nb::sig("def tolist(self) -> typing.Any"), "The elements as nested lists of numbers.");
}

}  // namespace tenfold::python
