#include "tenfold/dtype_limits.h"

#include <limits>

#include "runtime/src/core/fail.h"

namespace tenfold {
namespace {

template <class T>
FloatLimits limits_of() {
  using Limits = std::numeric_limits<T>;
  return {dtype_of<T>,      8 * sizeof(T), Limits::epsilon(),
          Limits::lowest(), Limits::max(), Limits::min()};
}

}  // namespace

FloatLimits finfo(DType dtype) {
  if (!is_inexact(dtype)) fail<DTypeError>("finfo: {} is neither a float nor complex", dtype);
  if (dtype == float16) return {dtype, 16, 0x1p-10, -0x1.ffcp15, 0x1.ffcp15, 0x1p-14};
  if (dtype == bfloat16) return {dtype, 16, 0x1p-7, -0x1.fep127, 0x1.fep127, 0x1p-126};
  return real_dtype(dtype) == float32 ? limits_of<float>() : limits_of<double>();
}

IntegerLimits iinfo(DType dtype) {
  if (kind(dtype) != DTypeKind::Integer)
    fail<DTypeError>("iinfo: {} is not an integer dtype", dtype);
  const int bits = 8 * static_cast<int>(itemsize(dtype));
  const std::uint64_t all_ones = UINT64_MAX >> (64 - bits);
  if (is_unsigned(dtype)) return {dtype, bits, 0, all_ones};
  return {dtype, bits, INT64_MIN >> (64 - bits), all_ones / 2};
}

bool can_cast(DType from, DType to) {
  if (kind(from) == DTypeKind::Registered || kind(to) == DTypeKind::Registered) return from == to;
  return result_type(from, to) == to;
}

bool isdtype(DType dtype, std::string_view family) {
  const bool is_integer = kind(dtype) == DTypeKind::Integer;
  if (family == "bool") return dtype == bool_;
  if (family == "signed integer") return is_integer && !is_unsigned(dtype);
  if (family == "unsigned integer") return is_unsigned(dtype);
  if (family == "integral") return is_integer;
  if (family == "real floating") return kind(dtype) == DTypeKind::Float;
  if (family == "complex floating") return is_complex(dtype);
  if (family == "numeric") return is_integer || is_inexact(dtype);
  fail<ArgumentError>(
      "isdtype: \"{}\" is none of bool, signed integer, unsigned integer, integral, real floating, "
      "complex floating and numeric",
      family);
}

}  // namespace tenfold
