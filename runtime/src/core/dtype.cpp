#include "tenfold/dtype.h"

#include <algorithm>
#include <ostream>
#include <utility>

#include "runtime/src/core/fail.h"

namespace tenfold {
namespace {

std::size_t part_bytes(DType dtype) { return itemsize(dtype) / (is_complex(dtype) ? 2 : 1); }

/// The table lists each kind from narrow to wide.
DType narrowest(DTypeKind wanted, std::size_t least_part_bytes) {
  for (const detail::DTypeFacts& facts : detail::dtype_facts) {
    if (facts.kind == wanted && part_bytes(facts.dtype) >= least_part_bytes) return facts.dtype;
  }
  fail<DTypeError>("no dtype of the kind needed has parts of {} bytes", least_part_bytes);
}

}  // namespace

DType real_dtype(DType dtype) {
  return is_complex(dtype) ? narrowest(DTypeKind::Float, part_bytes(dtype)) : dtype;
}

DType result_type(DType a, DType b) {
  if (a == b) return a;
  if (kind(a) > kind(b)) std::swap(a, b);
  if (kind(a) == DTypeKind::Bool) return b;
  std::size_t bytes = part_bytes(a);
  // A float needs twice an integer's width to hold it, and NumPy stops at float64.
  if (kind(a) == DTypeKind::Integer && is_inexact(b)) bytes = std::min(2 * bytes, sizeof(double));
  return narrowest(kind(b), std::max(bytes, part_bytes(b)));
}

std::ostream& operator<<(std::ostream& stream, DType dtype) { return stream << name(dtype); }

}  // namespace tenfold
