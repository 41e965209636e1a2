#include <algorithm>
#include <complex>
#include <cstdint>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "python/src/arrays/dims.h"
#include "python/src/arrays/import.h"
#include "python/src/conversions.h"
#include "tenfold/creation.h"
#include "tenfold/elementwise.h"
#include "tenfold/manipulation.h"

namespace tenfold::python {
namespace {

/// The objects at one depth of the nesting, in row-major order.
using Level = std::vector<nb::object>;

[[noreturn]] void throw_ragged(const Shape& outer, const std::string& one,
                               const std::string& other) {
  throw ShapeError("asarray: the nested lists are ragged: at depth " +
                   std::to_string(outer.size()) + " there are shapes " + one + " and " + other);
}

void check_depth(std::size_t depth) {
  if (depth > max_rank) {
    throw ShapeError("asarray: the lists nest more than " + std::to_string(max_rank) + " deep");
  }
}

/// Opens lists for as long as all at one depth are lists, and appends their lengths to `shape`.
Level innermost_level(nb::handle source, std::size_t depth, Shape& shape) {
  // A list that holds itself must be found before the levels widen without bound.
  std::size_t first_depth = depth;
  for (nb::handle first = source; is_list_or_tuple(first) && Py_SIZE(first.ptr()) > 0;
       first = PySequence_Fast_GET_ITEM(first.ptr(), 0)) {
    check_depth(++first_depth);
  }
  Level level{nb::borrow(source)};
  while (!level.empty() && std::ranges::all_of(level, is_list_or_tuple)) {
    const Py_ssize_t length = Py_SIZE(level.front().ptr());
    Level next;
    next.reserve(level.size() * static_cast<std::size_t>(length));
    for (const nb::object& list : level) {
      if (Py_SIZE(list.ptr()) != length) {
        throw_ragged(shape, to_string(Shape{length}), to_string(Shape{Py_SIZE(list.ptr())}));
      }
      PyObject** const items = PySequence_Fast_ITEMS(list.ptr());
      for (Py_ssize_t i = 0; i < length; ++i) next.push_back(nb::borrow(items[i]));
    }
    shape.push_back(length);
    level = std::move(next);
  }
  return level;
}

DTypeKind kind_of_number(nb::handle number) {
  if (PyBool_Check(number.ptr())) return DTypeKind::Bool;
  if (PyLong_Check(number.ptr())) return DTypeKind::Integer;
  return PyFloat_Check(number.ptr()) ? DTypeKind::Float : DTypeKind::Complex;
}

template <class T>
std::vector<T> read_inexact(const Level& numbers) {
  std::vector<T> values;
  values.reserve(numbers.size());
  for (const nb::object& number : numbers) {
    const Scalar value = HeldOperand(number).operand(true).scalar();
    const std::complex<double> wide = value.inexact();
    if constexpr (std::is_same_v<T, double>) {
      values.push_back(wide.real());
    } else {
      values.push_back(wide);
    }
  }
  return values;
}

/// Each number is converted by itself, so that an integer among floats keeps all of its bits.
std::vector<std::int64_t> read_integers(const Level& numbers, DType dtype) {
  std::vector<std::int64_t> values;
  values.reserve(numbers.size());
  std::int64_t least = 0;
  std::uint64_t greatest = 0;
  for (const nb::object& number : numbers) {
    auto value = from_python<Scalar>(number);
    if (value.kind() >= DTypeKind::Float) value = scalar(value, dtype).item();
    if (value.integer() < 0 && !value.exceeds_int64()) {
      least = std::min(least, value.integer());
    } else {
      greatest = std::max(greatest, static_cast<std::uint64_t>(value.integer()));
    }
    values.push_back(value.integer());
  }
  // These throw if the dtype is too narrow.
  scalar(least, dtype);
  scalar(greatest, dtype);
  return values;
}

Tensor from_numbers(const Level& numbers, const Shape& shape, std::optional<DType> wanted) {
  DTypeKind found = numbers.empty() ? DTypeKind::Float : DTypeKind::Bool;
  for (const nb::object& number : numbers) found = std::max(found, kind_of_number(number));
  constexpr DType defaults[] = {bool_, int64, float64, complex128};
  const DType dtype = wanted.value_or(defaults[static_cast<std::size_t>(found)]);
  if (found == DTypeKind::Complex) {
    return astype(tensor(read_inexact<std::complex<double>>(numbers), shape), dtype);
  }
  if (kind(dtype) == DTypeKind::Integer) {
    return astype(tensor(read_integers(numbers, dtype), shape), dtype);
  }
  return astype(tensor(read_inexact<double>(numbers), shape), dtype);
}

/// It calls itself at most `max_rank` deep.
Tensor from_lists(nb::handle source, std::optional<DType> dtype, std::size_t depth) {
  Shape shape;
  const Level leaves = innermost_level(source, depth, shape);
  if (std::ranges::all_of(leaves, is_plain_number)) return from_numbers(leaves, shape, dtype);
  std::vector<Tensor> parts;
  for (const nb::object& leaf : leaves) {
    parts.push_back(is_list_or_tuple(leaf) ? from_lists(leaf, dtype, depth + shape.size())
                                           : import_array(leaf, dtype));
    if (!may_be_equal(parts.back().shape(), parts.front().shape())) {
      throw_ragged(shape, to_string(parts.front().shape()), to_string(parts.back().shape()));
    }
  }
  shape.append(parts.front().shape().begin(), parts.front().shape().end());
  return reshape(stack(parts), shape);
}

}  // namespace

Tensor import_nested_lists(nb::handle source, std::optional<DType> dtype) {
  return from_lists(source, dtype, 0);
}

}  // namespace tenfold::python
