#include "python/src/arrays/dtypes.h"

#include <nanobind/stl/string_view.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <iterator>

#include "python/src/arrays/dims.h"
#include "python/src/conversions.h"

namespace tenfold::python {
namespace {

std::array<PyObject*, std::size(all_dtypes)> dtype_objects;

char numpy_kind(DType dtype) {
  switch (kind(dtype)) {
    case DTypeKind::Bool: return 'b';
    case DTypeKind::Integer: return is_unsigned(dtype) ? 'u' : 'i';
    case DTypeKind::Float: return 'f';
    case DTypeKind::Complex: return 'c';
    case DTypeKind::Registered: break;
  }
  return 'V';
}

bool equals(const DTypeObject& self, nb::handle other) {
  try {
    return self.dtype == from_python<DType>(other);
  } catch (const DTypeError&) {
    return false;
  }
}

/// What `other` becomes when it meets a plain number of this kind.
DType weak_dtype(DTypeKind number, DType other) {
  if (kind(other) >= number) return other;
  if (kind(other) == DTypeKind::Float) return result_type(other, complex64);
  return number == DTypeKind::Integer ? int64 : number == DTypeKind::Float ? float64 : complex128;
}

DType result_type_of(const nb::args& arguments) {
  if (arguments.empty()) throw ArgumentError("result_type: needs at least one argument");
  DType result = bool_;
  DTypeKind numbers = DTypeKind::Bool;
  for (const nb::handle argument : arguments) {
    if (is_plain_number(argument)) {
      numbers = std::max(numbers, from_python<Scalar>(argument).kind());
    } else if (symbolic_size(argument)) {
      numbers = std::max(numbers, DTypeKind::Integer);
    } else if (nb::hasattr(argument, "__dlpack__") && !argument.is_type()) {
      const auto x = from_python<Tensor>(argument);
      if (x.is_weak()) {
        numbers = std::max(numbers, kind(x.dtype()));
      } else {
        result = result_type(result, x.dtype());
      }
    } else {
      result = result_type(result, from_python<DType>(argument));
    }
  }
  return weak_dtype(numbers, result);
}

}  // namespace

std::optional<DType> from_numpy_dtype(nb::handle numpy_dtype) {
  const char code = *nb::str(numpy_dtype.attr("kind")).c_str();
  const auto bytes = nb::cast<std::size_t>(numpy_dtype.attr("itemsize"));
  for (const DType dtype : all_dtypes) {
    if (dtype != bfloat16 && numpy_kind(dtype) == code && itemsize(dtype) == bytes) return dtype;
  }
  if (numpy_dtype.attr("name").equal(nb::str("bfloat16"))) return bfloat16;
  return std::nullopt;
}

nb::object to_numpy_dtype(DType dtype) {
  if (dtype == bfloat16) {
    try {
      nb::module_::import_("ml_dtypes");
    } catch (const nb::python_error& error) {
      if (!error.matches(PyExc_ImportError)) throw;
      throw DTypeError(
          "NumPy has bfloat16 only with the package ml_dtypes; install that, or convert to float32 "
          "first");
    }
  }
  return numpy().attr("dtype")(name(dtype));
}

void throw_unsupported_dtype(const std::string& description) {
  std::string message = "Tenfold has no dtype for " + description + "; convert it to one of ";
  for (const DType dtype : all_dtypes) {
    message.append(dtype == all_dtypes[0] ? "" : ", ").append(name(dtype));
  }
  throw DTypeError(message);
}

template <>
DType from_python<DType>(nb::handle source) {
  for (const DType dtype : all_dtypes) {
    if (source.is(dtype_objects[static_cast<std::size_t>(dtype)])) return dtype;
  }
  if (nb::isinstance<nb::str>(source) && source.equal(nb::str("bfloat16"))) return bfloat16;
  nb::object numpy_dtype;
  try {
    // NumPy takes None for float64.
    if (!source.is_none()) numpy_dtype = numpy().attr("dtype")(source);
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_TypeError) && !error.matches(PyExc_ValueError)) throw;
  }
  if (!numpy_dtype) throw DTypeError(std::string(nb::repr(source).c_str()) + " is not a dtype");
  if (const std::optional<DType> dtype = from_numpy_dtype(numpy_dtype)) return *dtype;
  throw_unsupported_dtype(nb::str(numpy_dtype).c_str());
}

nb::object to_python(DType dtype) {
  if (kind(dtype) == DTypeKind::Registered) {
    throw DTypeError(std::string(name(dtype)) + " is a registered dtype, which only C++ can use");
  }
  return nb::borrow(dtype_objects[static_cast<std::size_t>(dtype)]);
}

void bind_dtypes(nb::module_& module) {
  const auto get_name = [](const DTypeObject& self) { return name(self.dtype); };
  nb::class_<DTypeObject>(module, "DType", nb::is_final(),
                          "A type of element. It equals NumPy's dtype of the same name.")
      .def_prop_ro("name", get_name)
      .def_prop_ro("itemsize", [](const DTypeObject& self) { return itemsize(self.dtype); })
      .def_prop_ro(
          "dtype", [](const DTypeObject& self) { return to_numpy_dtype(self.dtype); },
          nb::for_getter(nb::sig("def dtype(self, /) -> numpy.dtype[typing.Any]")),
          "NumPy's dtype of the same name, through which NumPy accepts this one.")
      .def("__eq__", equals, nb::arg().none())
      .def("__hash__",
           [](const DTypeObject& self) {
             return nb::hash(self.dtype == bfloat16 ? nb::str("bfloat16")
                                                    : to_numpy_dtype(self.dtype));
           })
      .def("__str__", get_name)
      .def("__repr__",
           [](const DTypeObject& self) { return nb::str("tenfold.{}").format(name(self.dtype)); })
      .def("__reduce__", get_name);

  for (const DType dtype : all_dtypes) {
    const nb::handle object = nb::cast(DTypeObject{dtype}).release();
    dtype_objects[static_cast<std::size_t>(dtype)] = object.ptr();
    module.attr(nb::cast(name(dtype))) = object;
  }

  module.def("result_type", result_type_of,
             "The dtype that these tensors, dtypes and plain numbers promote to.");
}

}  // namespace tenfold::python
