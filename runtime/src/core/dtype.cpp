#include "tenfold/dtype.h"

#include <algorithm>
#include <ostream>
#include <utility>

#include "runtime/src/core/fail.h"

namespace tenfold {
namespace {

std::size_t part_bytes(DType dtype) { return itemsize(dtype) / (is_complex(dtype) ? 2 : 1); }

DType common_integer(DType a, DType b) {
  if (itemsize(a) > itemsize(b)) std::swap(a, b);
  if (is_unsigned(a) == is_unsigned(b) || (is_unsigned(a) && itemsize(a) < itemsize(b))) return b;
  // One is signed, and cannot hold the other, which is unsigned.
  switch (itemsize(b)) {
    case 1: return int16;
    case 2: return int32;
    case 4: return int64;
    default: return float64;
  }
}

}  // namespace

DType real_dtype(DType dtype) {
  if (!is_complex(dtype)) return dtype;
  return dtype == complex64 ? float32 : float64;
}

DType result_type(DType a, DType b) {
  if (a == b) return a;
  if (kind(a) > kind(b)) std::swap(a, b);
  if (kind(b) == DTypeKind::Registered) {
    fail<DTypeError>("{} is a registered dtype, so it does not mix with {}", b, a);
  }
  if (kind(a) == DTypeKind::Bool) return b;
  if (kind(b) == DTypeKind::Integer) return common_integer(a, b);
  // A float needs twice an integer's width to hold it, and NumPy stops at float64.
  const std::size_t bytes = is_inexact(a) ? part_bytes(a) : 2 * itemsize(a);
  const bool is_double = std::max(bytes, part_bytes(b)) >= sizeof(double);
  if (is_complex(b)) return is_double ? complex128 : complex64;
  if (is_double) return float64;
  return is_half(b) && itemsize(a) == 1 ? b : float32;
}

std::ostream& operator<<(std::ostream& stream, DType dtype) { return stream << name(dtype); }

}  // namespace tenfold
