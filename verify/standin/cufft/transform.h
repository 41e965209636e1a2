#pragma once

#include <cufft.h>

#include <cstdint>
#include <vector>

#include "verify/standin/driver/allocation.h"
#include "verify/standin/driver/stream.h"

namespace standin {

/// A batch of transforms, computed in long double. It takes the liberties that cuFFT may: a
/// transform to real numbers destroys its input, and is wrong unless that is Hermitian.
struct Transform {
  cufftType type;
  std::vector<std::int64_t> lengths;
  std::int64_t batch;
  std::int64_t stride = 1;
  /// Between items, or 0 if they are dense and in a row.
  std::int64_t distance = 0;

  /// The spectrum's size, or several times that for a length with a large prime factor.
  std::size_t work_bytes() const;

  Action bound(void* input, void* output, void* work_area, int sign, const Context& context) const;
};

}  // namespace standin
