#pragma once

#include "tenfold/dtype.h"

namespace tenfold {

/// The signed integer that holds the bits of a real float.
constexpr DType bits_of(DType dtype) {
  return dtype == float64 ? int64 : dtype == float32 ? int32 : int16;
}

/// The stored bits of its significand.
constexpr int fraction_bits(DType dtype) {
  if (is_half(dtype)) return dtype == float16 ? 10 : 7;
  return dtype == float32 ? 23 : 52;
}

}  // namespace tenfold
