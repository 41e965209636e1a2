#include "python/src/arrays/dims.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

#include "python/src/arrays/tensor_object.h"
#include "python/src/conversions.h"
#include "tenfold/detail/size_guards.h"
#include "tenfold/error.h"
#include "tenfold/operand.h"

namespace tenfold::python {
namespace {

struct DimObject {
  Dim size;
};

PyObject* dim_type = nullptr;

using Binary = PyObject* (*)(PyObject*, PyObject*);

/// True of a Dim and of Python's and NumPy's integers. A tensor stays a tensor.
bool is_size(nb::handle other) {
  return PyLong_Check(other.ptr()) || (TensorObject::of(other) == nullptr &&
                                       PySequence_Check(other.ptr()) == 0 && is_integer(other));
}

bool is_array(nb::handle other) {
  return TensorObject::of(other) != nullptr || nb::hasattr(other, "__array__") ||
         nb::hasattr(other, "__dlpack__");
}

bool is_inexact_number(nb::handle other) {
  return PyFloat_Check(other.ptr()) || PyComplex_Check(other.ptr());
}

nb::object as_int(Dim size, std::string_view asker) {
  return nb::int_(detail::decide_value(asker, size));
}

/// A Dim as the tensor, or the int, that it stands for. Anything else stays as it is.
nb::object as_tensor(nb::handle object) {
  const std::optional<Dim> size = symbolic_size(object);
  return size ? to_python(size_value(*size)) : nb::borrow(object);
}

nb::object as_int(nb::handle object, std::string_view asker) {
  const std::optional<Dim> size = symbolic_size(object);
  return size ? as_int(*size, asker) : nb::borrow(object);
}

Dim divisor(Dim size) {
  if (size != 0) return size;
  PyErr_SetString(PyExc_ZeroDivisionError, "a size is divided by zero");
  throw nb::python_error();
}

struct Arithmetic {
  const char* name;
  Binary on_objects;
  /// Null if the result is no size.
  Dim (*on_sizes)(Dim, Dim);
};

const Arithmetic arithmetic[] = {
    {"add", PyNumber_Add, [](Dim a, Dim b) { return a + b; }},
    {"sub", PyNumber_Subtract, [](Dim a, Dim b) { return a - b; }},
    {"mul", PyNumber_Multiply, [](Dim a, Dim b) { return a * b; }},
    {"floordiv", PyNumber_FloorDivide, [](Dim a, Dim b) { return a / divisor(b); }},
    {"mod", PyNumber_Remainder, [](Dim a, Dim b) { return a % divisor(b); }},
    {"truediv", PyNumber_TrueDivide, nullptr},
};

/// These have no symbolic form.
const std::pair<const char*, Binary> bitwise[] = {{"and", PyNumber_And},
                                                  {"or", PyNumber_Or},
                                                  {"xor", PyNumber_Xor},
                                                  {"lshift", PyNumber_Lshift},
                                                  {"rshift", PyNumber_Rshift}};

nb::object apply(const Arithmetic& op, nb::handle a, nb::handle b) {
  if (op.on_sizes != nullptr && is_size(a) && is_size(b)) {
    return size_to_python(op.on_sizes(from_python<Dim>(a), from_python<Dim>(b)));
  }
  return checked(op.on_objects(as_tensor(a).ptr(), as_tensor(b).ptr()));
}

nb::object power(nb::handle base, nb::handle exponent) {
  constexpr std::int64_t highest_symbolic = 16;
  if (!is_size(base) || !is_size(exponent)) {
    return checked(PyNumber_Power(as_tensor(base).ptr(), as_tensor(exponent).ptr(), Py_None));
  }
  const std::int64_t count =
      detail::decide_value("a size as an exponent", from_python<Dim>(exponent));
  if (!symbolic_size(base) || count < 0 || count > highest_symbolic) {
    const nb::object number = count < 0 ? as_tensor(base) : as_int(base, "a high power");
    return checked(PyNumber_Power(number.ptr(), nb::int_(count).ptr(), Py_None));
  }
  Dim product = 1;
  for (std::int64_t i = 0; i < count; ++i) product = product * *symbolic_size(base);
  return size_to_python(product);
}

nb::object compare(nb::handle self, nb::handle other, int relation) {
  constexpr std::string_view asker = "a comparison of sizes";
  if (!is_size(other)) {
    const nb::object number = is_inexact_number(other) ? as_int(self, asker) : as_tensor(self);
    return checked(PyObject_RichCompare(number.ptr(), other.ptr(), relation));
  }
  constexpr std::int64_t far = std::int64_t{1} << 61;
  const Dim a = from_python<Dim>(self);
  const Dim b = symbolic_size(other) ? *symbolic_size(other) : clamped_integer(other, -far, far);
  if (relation == Py_EQ || relation == Py_NE)
    return nb::bool_(detail::decide_equal(asker, a, b) == (relation == Py_EQ));
  if (relation == Py_LE || relation == Py_GT)
    return nb::bool_(detail::decide_less_equal(asker, a, b) == (relation == Py_LE));
  return nb::bool_(detail::decide_less_equal(asker, b, a) == (relation == Py_GE));
}

/// Where `n == 3` can be true, `n in {3}` must be too, so the hash is then that of the value.
Py_hash_t hash(const DimObject& self) {
  try {
    return nb::hash(as_int(self.size, "hash()"));
  } catch (const ShapeError&) {
    return nb::hash(nb::int_(self.size.bits()));
  }
}

/// `method` is given the operands in their written order, if the other one is a number or an array.
template <class Method>
void bind_operator(nb::class_<DimObject>& type, const std::string& name, bool is_reflected,
                   Method method) {
  const std::string dunder = (is_reflected ? "__r" : "__") + name + "__";
  const std::string signature = "def " + dunder + "(self, other: typing.Any, /) -> typing.Any";
  type.def(
      dunder.c_str(),
      [method, is_reflected](nb::handle self, nb::handle other) -> nb::object {
        if (!is_size(other) && !is_inexact_number(other) && !is_array(other))
          return nb::borrow(Py_NotImplemented);
        return is_reflected ? method(other, self) : method(self, other);
      },
      nb::is_operator(), nb::sig(signature.c_str()));
}

void bind_operators(nb::class_<DimObject>& type) {
  for (const bool is_reflected : {false, true}) {
    for (const Arithmetic& op : arithmetic)
      bind_operator(type, op.name, is_reflected, std::bind_front(apply, op));
    for (const auto& [name, function] : bitwise) {
      bind_operator(type, name, is_reflected, [op = function](nb::handle a, nb::handle b) {
        return checked(
            op(as_int(a, "a bitwise operator").ptr(), as_int(b, "a bitwise operator").ptr()));
      });
    }
    bind_operator(type, "pow", is_reflected, power);
    bind_operator(type, "divmod", is_reflected, [](nb::handle a, nb::handle b) -> nb::object {
      return nb::make_tuple(checked(PyNumber_FloorDivide(a.ptr(), b.ptr())),
                            checked(PyNumber_Remainder(a.ptr(), b.ptr())));
    });
  }
  const std::pair<const char*, int> comparisons[] = {{"eq", Py_EQ}, {"ne", Py_NE}, {"lt", Py_LT},
                                                     {"le", Py_LE}, {"gt", Py_GT}, {"ge", Py_GE}};
  for (const auto& [name, relation] : comparisons) {
    bind_operator(type, name, false,
                  [which = relation](nb::handle a, nb::handle b) { return compare(a, b, which); });
  }
  for (const char* const name : {"__pos__", "__round__", "__trunc__", "__floor__", "__ceil__"}) {
    type.def(name, [](const DimObject& self) { return self; });
  }
  type.def("__neg__", [](const DimObject& self) { return DimObject{-self.size}; })
      .def("__abs__",
           [](const DimObject& self) { return DimObject{maximum(self.size, -self.size)}; });
}

void bind_values(nb::class_<DimObject>& type) {
  type.def("__bool__",
           [](const DimObject& self) { return !detail::decide_equal("bool()", self.size, 0); })
      .def("__int__",
           [](const DimObject& self) { return detail::decide_value("int()", self.size); })
      .def("__index__",
           [](const DimObject& self) {
             return detail::decide_value("a size used as a Python int", self.size);
           })
      .def("__float__",
           [](const DimObject& self) {
             return static_cast<double>(detail::decide_value("float()", self.size));
           })
      .def(
          "__array__",
          [](const DimObject& self, nb::handle dtype, nb::handle /*copy*/) {
            return numpy().attr("asarray")(as_int(self.size, "NumPy"), dtype);
          },
          "dtype"_a = nb::none(), "copy"_a = nb::none(),
          nb::sig("def __array__(self, dtype: typing.Any = None, copy: typing.Any = None) -> "
                  "typing.Any"))
      .def("__format__",
           [](const DimObject& self, const nb::str& spec) -> nb::object {
             if (nb::len(spec) == 0) return nb::cast(to_string(self.size));
             return as_int(self.size, "format()").attr("__format__")(spec);
           })
      .def("__hash__", hash)
      .def("__repr__", [](const DimObject& self) { return to_string(self.size); });
  // With this, NumPy's operators leave `array * n` to the Dim.
  type.attr("__array_priority__") = 100.0;
}

}  // namespace

std::optional<Dim> symbolic_size(nb::handle object) {
  if (!object.type().is(dim_type)) return std::nullopt;
  if (!nb::inst_ready(object)) throw ArgumentError("this Dim holds nothing; use symbol()");
  return nb::inst_ptr<DimObject>(object)->size;
}

nb::object size_to_python(Dim size) {
  return size.is_static() ? nb::object(nb::int_(size.value())) : nb::cast(DimObject{size});
}

bool may_be_equal(const Shape& a, const Shape& b) {
  return std::ranges::equal(a, b,
                            [](Dim left, Dim right) { return is_equal(left, right) != Truth::No; });
}

void bind_dims(nb::module_& module) {
  nb::class_<DimObject> type(
      module, "Dim", nb::is_final(),
      "A size that depends on symbols, as found in the shape of a traced tensor.\n\n"
      "With integers, + - * // and % give sizes; /, floats and arrays give tensors. A\n"
      "comparison, or a conversion to int, is answered if the answer holds at every size. If\n"
      "not, it is taken from the trace's hints and checked at each call, and with no hints it\n"
      "is a ShapeError.");
  dim_type = type.ptr();
  bind_operators(type);
  bind_values(type);
  const auto bind_extremum = [&](const std::string& name, Dim (*choose)(Dim, Dim),
                                 const char* doc) {
    const std::string signature =
        "def " + name + "(a: int | tenfold.Dim, b: int | tenfold.Dim, /) -> typing.Any";
    type.def_static(
        name.c_str(), [choose](Dim a, Dim b) { return size_to_python(choose(a, b)); },
        nb::sig(signature.c_str()), doc);
  };
  bind_extremum("minimum", minimum,
                "The lesser size. Unlike `min`, it does not need to know which.");
  bind_extremum("maximum", maximum,
                "The greater size. Unlike `max`, it does not need to know which.");
  module.def(
      "symbol", [](std::string_view name) { return DimObject{symbol(name)}; }, "name"_a,
      "A size that is not known yet, and is at least 0. Equal names give the same symbol.");
}

}  // namespace tenfold::python
