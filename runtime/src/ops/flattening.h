#pragma once

#include "tenfold/manipulation.h"

namespace tenfold {

/// The elements as a vector, in row-major order.
inline Tensor flattened(const Tensor& x) { return reshape(x, {element_count(x.shape())}); }

}  // namespace tenfold
