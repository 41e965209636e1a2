// Python reaches a bound method through several lookups and a generic dispatch, which together
// cost more than to make a view. These slots serve the commonest views directly, and leave all
// else, errors too, to the methods.

#include <cstdint>
#include <exception>
#include <optional>

#include "python/src/arrays/subscripts.h"
#include "python/src/arrays/tensor_object.h"
#include "python/src/conversions.h"
#include "tenfold/indexing.h"
#include "tenfold/manipulation.h"

namespace tenfold::python {
namespace {

binaryfunc bound_subscript = nullptr;

Tensor reverse_axes(const Tensor& x) {
  AxisList axes;
  for (int axis = x.ndim() - 1; axis >= 0; --axis) axes.push_back(axis);
  return permute_dims(x, axes);
}

/// Gives `view` of a concrete tensor, which runs no Python code that could change the object. If
/// that is not `defined` or fails, it calls `method`.
template <class View, class Method>
PyObject* quickly(PyObject* self, const View& view, const Method& method) noexcept {
  try {
    if (const Tensor& x = TensorObject::of(self)->value(); !x.is_traced()) {
      if (Tensor result = view(x); result.defined())
        return to_python(std::move(result)).release().ptr();
    }
  } catch (nb::python_error& error) {
    error.restore();
    return nullptr;
  } catch (const std::exception&) {
    return method();
  }
  return method();
}

bool read_position(PyObject* source, std::int64_t& position) {
  if (!PyLong_CheckExact(source)) return false;
  int overflow = 0;
  position = PyLong_AsLongLongAndOverflow(source, &overflow);
  return overflow == 0 && position > -far && position < far;
}

bool read_bound(PyObject* source, std::optional<Dim>& bound) {
  if (source == Py_None) return true;
  std::int64_t position = 0;
  if (!read_position(source, position)) return false;
  bound = position;
  return true;
}

PyObject* subscript(PyObject* self, PyObject* key) noexcept {
  const auto view = [key](const Tensor& x) {
    if (std::int64_t position = 0; read_position(key, position)) return x[position];
    if (!PySlice_Check(key)) return Tensor();
    const auto* const range = reinterpret_cast<const PySliceObject*>(key);
    Slice slice;
    const bool is_plain = range->step == Py_None && read_bound(range->start, slice.start) &&
                          read_bound(range->stop, slice.stop);
    return is_plain ? x[slice] : Tensor();
  };
  return quickly(self, view, [&] { return bound_subscript(self, key); });
}

/// `bound` is `reverse_axes` as a function of Python's.
PyObject* transpose(PyObject* self, void* bound) noexcept {
  return quickly(
      self, [](const Tensor& x) { return reverse_axes(x); },
      [&] { return PyObject_CallOneArg(static_cast<PyObject*>(bound), self); });
}

}  // namespace

void bind_quick_views(nb::class_<TensorObject>& tensor) {
  auto* const type = reinterpret_cast<PyTypeObject*>(tensor.ptr());
  bound_subscript = std::exchange(type->tp_as_mapping->mp_subscript, subscript);

  static PyGetSetDef reversed{"T", transpose, nullptr, "A view with the axes in reverse order.",
                              nullptr};
  const nb::object bound = nb::cpp_function(reverse_axes);
  // The class keeps it alive.
  tensor.attr("_reverse_axes") = bound;
  reversed.closure = bound.ptr();
  tensor.attr("T") = checked(PyDescr_NewGetSet(type, &reversed));
}

}  // namespace tenfold::python
