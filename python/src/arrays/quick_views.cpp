// Python reaches a bound method through several lookups and a generic dispatch, which together
// cost more than to make a view. These slots serve the commonest views directly, and leave all
// else, errors too, to the methods.

#include <array>
#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <span>
#include <utility>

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

/// Gives `use` of an item of an index that is made of plain integers, and else false.
template <class Use>
bool with_item(PyObject* key, const Use& use) {
  if (std::int64_t position = 0; read_position(key, position)) return use(position);
  if (key == Py_None) return use(newaxis);
  if (key == Py_Ellipsis) return use(ellipsis);
  if (!PySlice_Check(key)) return false;
  const auto* const range = reinterpret_cast<const PySliceObject*>(key);
  Slice slice;
  return read_bound(range->start, slice.start) && read_bound(range->stop, slice.stop) &&
         (range->step == Py_None || read_position(range->step, slice.step)) && use(slice);
}

/// With the length of the tuple known, the index needs no allocation.
template <std::size_t Count>
Tensor view_by_items(const Tensor& x, PyObject* key) {
  auto index = []<std::size_t... I>(std::index_sequence<I...>) {
    return std::array{Index(I)...};
  }(std::make_index_sequence<Count>());
  for (std::size_t i = 0; i < Count; ++i) {
    const auto keep = [&](const auto& item) {
      // What it replaces is an integer, which needs no destructor.
      std::construct_at(&index[i], item);
      return true;
    };
    if (!with_item(PyTuple_GET_ITEM(key, i), keep)) return {};
  }
  return x[std::span<const Index>(index)];
}

Tensor view_by_key(const Tensor& x, PyObject* key) {
  Tensor view;
  if (!PyTuple_CheckExact(key)) {
    with_item(key, [&](const auto& item) { return (view = x[Index(item)]).defined(); });
    return view;
  }
  switch (PyTuple_GET_SIZE(key)) {
    case 2: return view_by_items<2>(x, key);
    case 3: return view_by_items<3>(x, key);
    case 4: return view_by_items<4>(x, key);
    default: return view;
  }
}

PyObject* subscript(PyObject* self, PyObject* key) noexcept {
  return quickly(
      self, [key](const Tensor& x) { return view_by_key(x, key); },
      [&] { return bound_subscript(self, key); });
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
