#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "python/src/module.h"
#include "tenfold/operand.h"
#include "tenfold/tensor.h"

// How the library's types pass to and from Python. Tensors are passed as handles of their own, so
// that another thread cannot change an argument while the GIL is released.

namespace tenfold::python {

/// A tensor, or a plain Python number, which is weakly typed.
class HeldOperand {
 public:
  explicit HeldOperand(nb::handle source);

  bool is_inexact() const;

  /// An integer beyond int64 passes, as a float, only if it is going to meet floats anyway.
  Operand operand(bool meets_inexact = false) const;

 private:
  Tensor tensor_;
  Scalar scalar_;
  bool beyond_int64_ = false;
};

/// True of exactly bool, int, float and complex. NumPy's scalars derive from some of them.
inline bool is_plain_number(nb::handle source) {
  PyObject* const object = source.ptr();
  return PyFloat_CheckExact(object) || PyLong_CheckExact(object) || PyBool_Check(object) ||
         PyComplex_CheckExact(object);
}

inline bool is_list_or_tuple(nb::handle source) {
  return PyList_Check(source.ptr()) || PyTuple_Check(source.ptr());
}

/// True of an int or anything that stands for one, but not of a vector of them.
bool is_integer(nb::handle source);

/// The value of an integer, limited to [low, high].
std::int64_t clamped_integer(nb::handle source, std::int64_t low, std::int64_t high);

/// An option that is a plain real number. A tensor that the tape is following is refused.
double real_number(nb::handle source);

/// The text of a str.
std::string utf8_of(nb::handle source);

/// The items of a sequence, in a tuple that cannot change while they are converted. For anything
/// else it throws DTypeError, saying what was `expected`.
nb::tuple items_of(nb::handle source, std::string_view expected);

/// The items of a sequence, or a lone integer as the only one.
nb::tuple integers_of(nb::handle source);

/// Converts, or throws an error that says why not.
template <class T>
T from_python(nb::handle source);

nb::object to_python(Tensor x);
nb::object to_python(DType dtype);
nb::object to_python(Device device);
nb::object to_python(const Scalar& value);
nb::object to_python(const Shape& shape);

template <class Range>
nb::tuple to_tuple(const Range& items) {
  nb::list list;
  for (const auto& item : items) list.append(item);
  return nb::tuple(list);
}

/// Converts when the bound function is called rather than when its overload is chosen, since only
/// then may an error be thrown.
template <class T>
struct Caster {
  template <class>
  using Cast = T;
  template <class>
  static constexpr bool can_cast() {
    return true;
  }

  bool from_python(nb::handle object, std::uint32_t /*flags*/,
                   nb::detail::cleanup_list* /*cleanup*/) noexcept {
    source = object;
    return true;
  }
  explicit operator T() const { return python::from_python<T>(source); }

  template <class Value>
  static nb::handle from_cpp(Value&& value, nb::rv_policy /*policy*/,
                             nb::detail::cleanup_list* /*cleanup*/) {
    return to_python(std::forward<Value>(value)).release();
  }

  nb::handle source;
};

template <>
bool from_python<bool>(nb::handle source);
template <>
int from_python<int>(nb::handle source);
template <>
std::int64_t from_python<std::int64_t>(nb::handle source);

}  // namespace tenfold::python

/// Declares the conversion of `Type`, and how signatures show it as an argument and as a result.
#define TENFOLD_CASTER(Type, argument, result)                                 \
  template <>                                                                  \
  Type tenfold::python::from_python<Type>(nanobind::handle source);            \
  template <>                                                                  \
  struct nanobind::detail::type_caster<Type> : tenfold::python::Caster<Type> { \
    static constexpr auto Name = io_name(argument, result);                    \
  };

// NOLINTBEGIN(readability-identifier-naming): nanobind asks for `Name`.
TENFOLD_CASTER(tenfold::Tensor, "numpy.typing.ArrayLike", "tenfold.Tensor")
TENFOLD_CASTER(tenfold::python::HeldOperand, "numpy.typing.ArrayLike", "")
TENFOLD_CASTER(std::vector<tenfold::Tensor>, "collections.abc.Iterable[numpy.typing.ArrayLike]", "")
TENFOLD_CASTER(tenfold::Scalar, "complex", "typing.Any")
TENFOLD_CASTER(tenfold::DType, "numpy.typing.DTypeLike", "tenfold.DType")
TENFOLD_CASTER(tenfold::Device, "tenfold.Device | str", "tenfold.Device")
TENFOLD_CASTER(tenfold::Dim, "int", "int")
TENFOLD_CASTER(tenfold::Shape, "int | collections.abc.Sequence[int]", "tuple[int, ...]")
TENFOLD_CASTER(tenfold::AxisList, "int | collections.abc.Sequence[int]", "")
TENFOLD_CASTER(tenfold::Axes, "int | collections.abc.Sequence[int]", "")

template <class T>
struct nanobind::detail::type_caster<std::optional<T>> : tenfold::python::Caster<std::optional<T>> {
  static constexpr auto Name = make_caster<T>::Name;

  explicit operator std::optional<T>() const {
    if (this->source.is_none()) return std::nullopt;
    return tenfold::python::from_python<T>(this->source);
  }
};
// NOLINTEND(readability-identifier-naming)

#undef TENFOLD_CASTER
