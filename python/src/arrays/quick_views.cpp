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

/// Null unless views of it run no Python code, which could change the object.
const Tensor* concrete_value(PyObject* self) {
  const Tensor& x = TensorObject::of(self)->value();
  return x.is_traced() ? nullptr : &x;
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
  try {
    const Tensor* const x = concrete_value(self);
    if (std::int64_t position = 0; x != nullptr && read_position(key, position)) {
      return to_python((*x)[position]).release().ptr();
    }
    if (x != nullptr && PySlice_Check(key)) {
      const auto* const range = reinterpret_cast<const PySliceObject*>(key);
      Slice slice;
      if (range->step == Py_None && read_bound(range->start, slice.start) &&
          read_bound(range->stop, slice.stop)) {
        return to_python((*x)[slice]).release().ptr();
      }
    }
  } catch (nb::python_error& error) {
    error.restore();
    return nullptr;
  } catch (const std::exception&) {
    return bound_subscript(self, key);
  }
  return bound_subscript(self, key);
}

}  // namespace

void bind_quick_views(nb::class_<TensorObject>& tensor) {
  PyMappingMethods& mapping = *reinterpret_cast<PyTypeObject*>(tensor.ptr())->tp_as_mapping;
  bound_subscript = std::exchange(mapping.mp_subscript, subscript);
}

}  // namespace tenfold::python
