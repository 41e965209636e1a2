#include "python/src/conversions.h"

#include <algorithm>
#include <complex>
#include <string>

#include "python/src/arrays/dims.h"
#include "python/src/arrays/implicit_reads.h"
#include "python/src/arrays/import.h"
#include "python/src/arrays/tensor_object.h"
#include "tenfold/detail/trace_cache.h"

namespace tenfold::python {
namespace {

/// The value of an integer, or nothing if it lies outside int64.
std::optional<std::int64_t> integer_value(nb::handle source) {
  if (PyIndex_Check(source.ptr()) == 0) {
    throw DTypeError("expected an integer, not " + class_name(source));
  }
  int overflow = 0;
  const std::int64_t value = PyLong_AsLongLongAndOverflow(source.ptr(), &overflow);
  if (value == -1 && PyErr_Occurred() != nullptr) throw nb::python_error();
  return overflow == 0 ? std::optional(value) : std::nullopt;
}

template <class T>
InlineVector<T> each_from_python(nb::handle source) {
  InlineVector<T> values;
  for (const nb::handle item : integers_of(source)) values.push_back(from_python<T>(item));
  return values;
}

}  // namespace

HeldOperand::HeldOperand(nb::handle source) {
  PyObject* const object = source.ptr();
  if (PyFloat_CheckExact(object)) {
    scalar_ = PyFloat_AS_DOUBLE(object);
  } else if (PyBool_Check(object)) {
    scalar_ = object == Py_True;
  } else if (PyComplex_CheckExact(object)) {
    scalar_ = std::complex(PyComplex_RealAsDouble(object), PyComplex_ImagAsDouble(object));
  } else if (!PyLong_CheckExact(object)) {
    tensor_ = from_python<Tensor>(source);
  } else if (const std::optional<std::int64_t> value = integer_value(source)) {
    scalar_ = *value;
  } else if (const std::uint64_t bits = PyLong_AsUnsignedLongLong(object);
             PyErr_Occurred() == nullptr) {
    scalar_ = bits;
  } else {
    PyErr_Clear();
    beyond_int64_ = true;
    scalar_ = PyLong_AsDouble(object);
    if (PyErr_Occurred() != nullptr) {
      PyErr_Clear();
      throw DTypeError("this Python integer is too large for any dtype, even float64");
    }
  }
}

bool HeldOperand::is_inexact() const {
  if (tensor_.defined()) return tenfold::is_inexact(tensor_.dtype());
  return !beyond_int64_ && scalar_.kind() >= DTypeKind::Float;
}

Operand HeldOperand::operand(bool meets_inexact) const {
  if (tensor_.defined()) return tensor_;
  if (beyond_int64_ && !meets_inexact) {
    throw DTypeError("a Python integer of about " + to_string(scalar_) +
                     " does not fit 64 bits; make it a float");
  }
  return scalar_;
}

bool is_integer(nb::handle source) {
  if (PyLong_Check(source.ptr())) return true;
  // Arrays of every rank have __index__.
  return PyIndex_Check(source.ptr()) != 0 &&
         nb::getattr(source, "ndim", nb::int_(0)).equal(nb::int_(0));
}

std::int64_t clamped_integer(nb::handle source, std::int64_t low, std::int64_t high) {
  if (const std::optional<std::int64_t> value = integer_value(source)) {
    return std::clamp(*value, low, high);
  }
  return source < nb::int_(0) ? low : high;
}

double real_number(nb::handle source) {
  if (const TensorObject* const object = TensorObject::of(source)) {
    check_no_gradient_is_lost("an option that is a plain number", object->value());
  }
  const double value = PyFloat_AsDouble(source.ptr());
  if (value == -1 && PyErr_Occurred() != nullptr) throw nb::python_error();
  return value;
}

std::string utf8_of(nb::handle source) {
  Py_ssize_t size = 0;
  const char* const text = PyUnicode_AsUTF8AndSize(source.ptr(), &size);
  if (text == nullptr) throw nb::python_error();
  return {text, static_cast<std::size_t>(size)};
}

nb::tuple items_of(nb::handle source, std::string_view expected) {
  PyObject* const object = source.ptr();
  if (Py_TYPE(object)->tp_iter == nullptr || PyUnicode_Check(object) || PyAnySet_Check(object) ||
      PyDict_Check(object)) {
    throw DTypeError("expected " + std::string(expected) + ", not " + class_name(source));
  }
  return nb::tuple(source);
}

nb::tuple integers_of(nb::handle source) {
  if (is_integer(source)) return nb::make_tuple(source);
  return items_of(source, "an integer or a sequence of integers");
}

template <>
bool from_python<bool>(nb::handle source) {
  return static_cast<bool>(nb::bool_(source));
}

template <>
std::int64_t from_python<std::int64_t>(nb::handle source) {
  if (const std::optional<std::int64_t> value = integer_value(source)) return *value;
  throw ShapeError(std::string(nb::str(source).c_str()) + " does not fit in 64 bits");
}

template <>
int from_python<int>(nb::handle source) {
  const auto value = from_python<std::int64_t>(source);
  if (!std::in_range<int>(value)) {
    throw ShapeError("axis " + std::to_string(value) + " is out of range");
  }
  return static_cast<int>(value);
}

template <>
Dim from_python<Dim>(nb::handle source) {
  if (const std::optional<Dim> size = symbolic_size(source)) return *size;
  return from_python<std::int64_t>(source);
}

template <>
Shape from_python<Shape>(nb::handle source) {
  return each_from_python<Dim>(source);
}

template <>
AxisList from_python<AxisList>(nb::handle source) {
  return each_from_python<int>(source);
}

template <>
Axes from_python<Axes>(nb::handle source) {
  if (source.is_none()) return Axes::all();
  if (PyLong_Check(source.ptr())) return from_python<int>(source);
  return from_python<AxisList>(source);
}

template <>
Tensor from_python<Tensor>(nb::handle source) {
  if (TensorObject* const object = TensorObject::of(source)) return object->value();
  // A number promotes as it would if it were the argument of a jitted function.
  if (is_plain_number(source)) return detail::weak_tensor(from_python<Scalar>(source));
  if (const std::optional<Dim> size = symbolic_size(source)) return size_value(*size);
  return import_array(source);
}

template <>
std::vector<Tensor> from_python<std::vector<Tensor>>(nb::handle source) {
  std::vector<Tensor> tensors;
  for (const nb::handle item : items_of(source, "a sequence of tensors")) {
    tensors.push_back(from_python<Tensor>(item));
  }
  return tensors;
}

template <>
HeldOperand from_python<HeldOperand>(nb::handle source) {
  return HeldOperand(source);
}

template <>
Scalar from_python<Scalar>(nb::handle source) {
  if (symbolic_size(source)) return from_python<std::int64_t>(source);
  const HeldOperand held(source);
  const Operand operand = held.operand();
  if (!operand.is_tensor()) return operand.scalar();
  check_no_gradient_is_lost("an option that is a plain number", operand.tensor());
  return operand.tensor().item();
}

nb::object to_python(const Scalar& value) {
  switch (value.kind()) {
    case DTypeKind::Bool: return nb::bool_(value.integer() != 0);
    case DTypeKind::Integer:
      return value.exceeds_int64() ? nb::int_(static_cast<std::uint64_t>(value.integer()))
                                   : nb::int_(value.integer());
    case DTypeKind::Float: return nb::float_(value.inexact().real());
    case DTypeKind::Complex:
    case DTypeKind::Registered: break;
  }
  return checked(PyComplex_FromDoubles(value.inexact().real(), value.inexact().imag()));
}

nb::object to_python(const Shape& shape) {
  nb::object extents = checked(PyTuple_New(std::ssize(shape)));
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    PyTuple_SET_ITEM(extents.ptr(), axis, size_to_python(shape[axis]).release().ptr());
  }
  return extents;
}

}  // namespace tenfold::python
