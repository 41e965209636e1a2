#include "runtime/src/core/scalar_memory.h"

#include <cmath>
#include <cstring>
#include <limits>
#include <type_traits>

#include "runtime/src/core/float_mode.h"
#include "runtime/src/core/visit_dtype.h"

namespace tenfold {
namespace {

template <class Integer>
Integer saturate(double value) {
  using Limits = std::numeric_limits<Integer>;
  if (std::isnan(value)) return 0;
  if (value <= static_cast<double>(Limits::min())) return Limits::min();
  if (value >= static_cast<double>(Limits::max())) return Limits::max();
  return static_cast<Integer>(value);
}

template <class T>
T convert(const Scalar& value) {
  const bool exact = value.kind() <= DTypeKind::Integer;
  if constexpr (std::is_same_v<T, bool>) {
    return exact ? value.integer() != 0 : value.inexact() != 0.0;
  } else if constexpr (std::is_integral_v<T>) {
    return exact ? static_cast<T>(value.integer()) : saturate<T>(value.inexact().real());
  } else if constexpr (is_complex(dtype_of<T>)) {
    using Part = typename T::value_type;
    return {convert<Part>(value), static_cast<Part>(value.inexact().imag())};
  } else if constexpr (is_half(dtype_of<T>)) {
    return T(value.real());
  } else {
    if (value.exceeds_int64()) return static_cast<T>(static_cast<std::uint64_t>(value.integer()));
    return exact ? static_cast<T>(value.integer()) : static_cast<T>(value.inexact().real());
  }
}

}  // namespace

Scalar load_scalar(const void* address, DType dtype) {
  if (dtype == bool_) return *static_cast<const unsigned char*>(address) != 0;
  return visit_dtype(dtype, [&]<class T>(std::type_identity<T>) {
    return Scalar(*static_cast<const T*>(address));
  });
}

void check_blank(std::string_view op, const Scalar& value, DType dtype) {
  if (value.kind() > DTypeKind::Integer || value.integer() != 0) {
    fail<DTypeError>("{}: {} is a registered dtype, so no number but 0 converts to it, and not {}",
                     op, dtype, value);
  }
}

void store_scalar(const Scalar& value, DType dtype, void* address) {
  if (kind(dtype) == DTypeKind::Registered) [[unlikely]] {
    check_blank("scalar", value, dtype);
    std::memset(address, 0, itemsize(dtype));
    return;
  }
  const DefaultFloatMode mode;
  visit_dtype(dtype, [&]<class T>(std::type_identity<T>) {
    *static_cast<T*>(address) = convert<T>(value);
  });
}

}  // namespace tenfold
