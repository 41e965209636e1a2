#pragma once

#include <cstdint>
#include <limits>

#include "tenfold/dim.h"
#include "tenfold/tensor.h"

namespace tenfold {

/// For a count that is known to be in range.
inline constexpr Dim no_limit = std::numeric_limits<std::int64_t>::max();

/// An integer scalar as a size, clamped to lie between 0 and `limit`. If `count` is traced, this
/// binds ReadSize with the limit as its attribute. The trace that has the value clamps it and gives
/// it a new symbol, which is then the attribute of its node.
Dim read_size(const Tensor& count, Dim limit = no_limit);

}  // namespace tenfold
