#include <cstddef>
#include <new>
#include <utility>
#include <vector>

#include "python/src/arrays/dlpack.h"
#include "python/src/arrays/implicit_reads.h"
#include "python/src/arrays/tensor_object.h"
#include "python/src/conversions.h"
#include "tenfold/creation.h"
#include "tenfold/tape.h"

namespace tenfold::python {
namespace {

/// An object that speaks DLPack for the memory of `x`. It owns a handle that no update can rebind.
template <class... Access>
nb::object exported(const Tensor& x) {
  void* const data = const_cast<void*>(x.data());
  std::vector<std::size_t> shape;
  for (const Dim extent : x.shape()) shape.push_back(static_cast<std::size_t>(extent.value()));
  return nb::ndarray<nb::array_api, Access...>(data, shape.size(), shape.data(), to_python(x),
                                               x.strides().data(), to_dlpack_dtype(x.dtype()))
      .cast();
}

nb::object to_numpy(const Tensor& x) { return numpy().attr("from_dlpack")(exported<nb::ro>(x)); }

nb::object to_dlpack(const Tensor& x, nb::handle stream, nb::handle max_version, nb::handle device,
                     nb::handle copy_wanted) {
  if (!stream.is_none()) throw nb::buffer_error("__dlpack__: a CPU tensor takes no stream");
  const bool can_say_read_only = !max_version.is_none() && from_python<int>(max_version[0]) >= 1;
  if (!can_say_read_only && copy_wanted.is(Py_False)) {
    throw nb::buffer_error(
        "__dlpack__: a tensor is read-only, which DLPack before 1.0 cannot say, so it needs a "
        "copy");
  }
  const bool shares = can_say_read_only && !copy_wanted.is(Py_True);
  const nb::object source = shares ? exported<nb::ro>(x) : exported(unlocked_if_large(copy)(x));
  return source.attr("__dlpack__")("max_version"_a = max_version, "dl_device"_a = device);
}

/// A leaf of its own, so that the copy of a model does not train the original.
Tensor new_leaf(Tensor value, const Tensor& gradient) {
  value.requires_grad_();
  if (gradient.defined()) value.set_grad(gradient.detach());
  return value;
}

Tensor deep_copy(const Tensor& x, nb::handle /*memo*/) {
  return detail::is_tape_leaf(x) ? new_leaf(copy(x.detach()), x.grad()) : copy(x);
}

/// The elements and, for a leaf of the tape, its gradient or None.
nb::tuple state_of(nb::handle self) {
  const auto x = from_python<Tensor>(self);
  if (!detail::is_tape_leaf(x)) {
    check_no_gradient_is_lost("pickle", x);
    return nb::make_tuple(to_numpy(x));
  }
  const nb::object gradient = self.attr("grad");
  return nb::make_tuple(to_numpy(x),
                        gradient.is_none() ? gradient : to_numpy(from_python<Tensor>(gradient)));
}

void restore(TensorObject& self, const nb::tuple& state) {
  auto x = from_python<Tensor>(nb::handle(state)[0]);
  if (state.size() > 1)
    x = new_leaf(x, state[1].is_none() ? Tensor() : from_python<Tensor>(state[1]));
  new (&self) TensorObject(std::move(x));
}

}  // namespace

void bind_export(nb::class_<TensorObject>& tensor) {
  tensor
      .def(
          "__array__",
          [](const Tensor& x, nb::handle dtype, nb::handle copy_wanted) {
            check_export_to_numpy(x);
            return numpy().attr("asarray")(to_numpy(x), "dtype"_a = dtype, "copy"_a = copy_wanted);
          },
          "dtype"_a = nb::none(), "copy"_a = nb::none(),
          nb::sig("def __array__(self, dtype: numpy.typing.DTypeLike | None = None, "
                  "copy: bool | None = None) -> numpy.typing.NDArray[typing.Any]"),
          "A read-only NumPy array over the same memory.")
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
          "The memory, marked read-only; or a copy, for a consumer of DLPack before 1.0.")
      .def(
          "__dlpack_device__",
          [](const TensorObject& /*self*/) { return nb::make_tuple(+nb::device::cpu::value, 0); },
          nb::sig("def __dlpack_device__(self) -> tuple[int, int]"))
      .def(
          "tolist", [](const Tensor& x) { return to_numpy(x).attr("tolist")(); },
          nb::sig("def tolist(self) -> typing.Any"), "The elements as nested lists of numbers.")
      .def("__copy__", [](const Tensor& x) { return x; })
      .def("__deepcopy__", unlocked(deep_copy))
      .def("__getstate__", state_of, nb::sig("def __getstate__(self) -> object"))
      .def("__setstate__", restore, nb::sig("def __setstate__(self, state: object, /) -> None"));
}

}  // namespace tenfold::python
