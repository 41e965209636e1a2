#include "python/src/arrays/tensor_object.h"

#include <nanobind/stl/string.h>

#include <chrono>
#include <new>
#include <string>
#include <thread>

#include "python/src/arrays/dims.h"
#include "python/src/arrays/inspection.h"
#include "python/src/conversions.h"
#include "python/src/devices/devices.h"
#include "tenfold/elementwise.h"
#include "tenfold/manipulation.h"
#include "tenfold/operators.h"

namespace tenfold::python {
namespace {

PyObject* tensor_type = nullptr;

Scalar item_of(const Tensor& x) {
  const Unlocked others_run(!x.device().is_cpu());
  return x.item();
}

std::string text_of(const Tensor& x) {
  const Unlocked others_run(!x.device().is_cpu());
  return to_string(x);
}

Tensor moved(const Tensor& x, Device device) {
  const Unlocked others_run(Work(x, device).is_large());
  return x.to(device);
}

Tensor moved_on_stream(const Tensor& x, Device device, nb::handle source) {
  if (source.is_none()) return moved(x, device);
  const Stream stream = to_stream(source, device.is_cpu() ? x.device() : device);
  const Unlocked others_run;
  const StreamScope scope(stream);
  return x.to(device);
}

Tensor reshape_to(const Tensor& x, const nb::args& extents) {
  const auto shape = from_python<Shape>(extents.size() == 1 ? extents[0] : nb::handle(extents));
  const Unlocked others_run(Work(x).is_large());
  return reshape(x, shape);
}

nb::object format(const Tensor& x, const nb::str& specification) {
  const bool is_number = x.ndim() == 0 && !x.is_traced();
  if (!is_number && nb::len(specification) == 0) return nb::cast(text_of(x));
  return checked(PyObject_Format(to_python(item_of(x)).ptr(), specification.ptr()));
}

bool truth(const Tensor& x) {
  if (!x.is_traced() && x.size() != 1) {
    throw ShapeError("bool: a tensor of shape " + to_string(x.shape()) +
                     " is neither true nor false; use any() or all()");
  }
  return PyObject_IsTrue(to_python(item_of(x)).ptr()) != 0;
}

nb::object real_item(const Tensor& x, const std::string& op) {
  if (is_complex(x.dtype())) throw DTypeError(op + ": the tensor is complex; take real() first");
  return to_python(item_of(x));
}

nb::int_ as_index(const Tensor& x) {
  if (kind(x.dtype()) != DTypeKind::Integer || x.ndim() != 0) {
    throw DTypeError("only an integer tensor of rank 0 can stand for an integer, not " +
                     std::string(name(x.dtype())) + to_string(x.shape()));
  }
  if (x.is_traced()) {
    throw ArgumentError(
        "a size, an axis, a list's index or the bound of a slice cannot be traced; name the "
        "argument that it comes from in static_argnums, or use dynamic_slice(); to index a list "
        "with it, make that a tensor with asarray()");
  }
  return nb::int_(to_python(item_of(x)));
}

void bind_properties(nb::class_<TensorObject>& tensor) {
  using View = Tensor (*)(const Tensor&);
  const auto view = [&](const char* name, View function, const char* doc) {
    tensor.def_prop_ro(name, unlocked_if_large(function), doc);
  };
  view("mT", matrix_transpose, "A view with the last two axes swapped.");
  view("real", [](const Tensor& x) { return detail::as_weak_as(real(x), x); }, "The real part.");
  view(
      "imag", [](const Tensor& x) { return detail::as_weak_as(imag(x), x); },
      "The imaginary part.");
  tensor.def_prop_ro("dtype", [](const TensorObject& self) { return self.value().dtype(); })
      .def_prop_ro("shape", [](const TensorObject& self) { return self.value().shape(); })
      .def_prop_ro("ndim", [](const TensorObject& self) { return self.value().ndim(); })
      .def_prop_ro(
          "size",
          [](const TensorObject& self) {
            return size_to_python(element_count(self.value().shape()));
          },
          nb::for_getter(nb::sig("def size(self) -> int")))
      .def_prop_ro("device", [](const TensorObject& self) { return self.value().device(); })
      .def_prop_ro(
          "is_traced", [](const TensorObject& self) { return self.value().is_traced(); },
          "True of a stand-in inside a transform, which has a dtype and a shape but cannot be "
          "read.");
}

void bind_python_values(nb::class_<TensorObject>& tensor) {
  tensor.def("item", item_of, "The only element, as a Python number.")
      .def("__bool__", truth)
      .def("__index__", as_index)
      .def("__int__", [](const Tensor& x) { return nb::int_(real_item(x, "int")); })
      .def("__float__", [](const Tensor& x) { return nb::float_(real_item(x, "float")); })
      .def(
          "__complex__",
          [](const Tensor& x) {
            return nb::handle(reinterpret_cast<PyObject*>(&PyComplex_Type))(item_of(x));
          },
          nb::sig("def __complex__(self) -> complex"))
      .def("__repr__", text_of)
      .def("__format__", format, nb::sig("def __format__(self, specification: str, /) -> str"));
}

}  // namespace

TensorObject* TensorObject::of(nb::handle object) {
  if (!object.type().is(tensor_type)) return nullptr;
  if (!nb::inst_ready(object)) throw ArgumentError("this Tensor holds nothing; use asarray()");
  return nb::inst_ptr<TensorObject>(object);
}

void TensorObject::refuse_traced_update() {
  throw ArgumentError(
      "a transformed function or loop body cannot give a traced value to a tensor that it captures "
      "or is passed untransformed; return the new value, or pass that tensor to jit as an "
      "argument");
}

void TensorObject::wait_for_update() const {
  while (!value_.defined()) {
    if (is_donated_) {
      throw ArgumentError(
          "this tensor was donated to a compiled function, and has no value now; use what that "
          "call returned, or leave the argument out of donate_argnums");
    }
    PyThreadState* const first = PyInterpreterState_ThreadHead(PyInterpreterState_Get());
    if (PyThreadState_Next(first) == nullptr) {
      throw ArgumentError(
          "this tensor has no value: another thread was updating it in place when the process was "
          "forked; use a copy that is made before the fork");
    }
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    const Unlocked others_run;
    std::this_thread::sleep_for(std::chrono::microseconds(50));
  }
}

nb::object to_python(Tensor x) {
  nb::object object = checked(nb::inst_alloc(tensor_type).release().ptr());
  new (nb::inst_ptr<TensorObject>(object)) TensorObject(std::move(x));
  nb::inst_mark_ready(object);
  return object;
}

void bind_tensor(nb::module_& module) {
  nb::class_<TensorObject> tensor(
      module, "Tensor", nb::is_final(), nb::pooled(),
      "An n-dimensional array, as made by `asarray`.\n\n"
      "Values never change: `x += v` and `x[i] = v` give the object `x` a new value, and views,\n"
      "copies and exported arrays keep the old one.");
  tensor_type = tensor.ptr();

  bind_properties(tensor);
  bind_python_values(tensor);
  bind_operators(tensor);
  bind_subscripts(module, tensor);
  bind_export(tensor);
  bind_pickling(tensor);
  bind_tape_methods(tensor);
  bind_inspection(module, tensor);
  tensor.def("astype", unlocked_if_large(astype), "dtype"_a, "The elements converted to `dtype`.")
      .def("to", moved, "device"_a,
           "The same value on `device`, with no copy if it is there already. Gradients flow back\n"
           "through it.")
      .def("to_device", moved_on_stream, "device"_a, nb::kw_only(), "stream"_a = nb::none(),
           "The array API's name for `to`. A `stream` is used as `StreamScope` would use it.")
      .def("conj", unlocked_if_large(conj), "The complex conjugate.")
      .def("reshape", reshape_to, "The same elements in row-major order, in another shape.");
  bind_quick_views(tensor);
}

}  // namespace tenfold::python
