#pragma once

#include <cstdint>
#include <string_view>

#include "tenfold/dtype.h"

namespace tenfold {

struct FloatLimits {
  DType dtype;
  int bits;
  /// The distance from 1 to the next float.
  double eps;
  /// The least and the greatest finite values.
  double min, max;
  double smallest_normal;
};

/// Of a float, or of the parts of a complex dtype. Any other is a DTypeError.
FloatLimits finfo(DType dtype);

struct IntegerLimits {
  DType dtype;
  int bits;
  std::int64_t min;
  std::uint64_t max;
};

IntegerLimits iinfo(DType dtype);

/// True if promotion takes `from` to `to`.
bool can_cast(DType from, DType to);

/// `family` is "bool", "signed integer", "unsigned integer", "integral", "real floating", "complex
/// floating" or "numeric", as in the array API standard. Any other is an ArgumentError.
bool isdtype(DType dtype, std::string_view family);

}  // namespace tenfold
