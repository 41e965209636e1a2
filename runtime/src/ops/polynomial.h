#pragma once

#include <span>

#include "tenfold/operators.h"

namespace tenfold {

/// Horner's rule, for at least two coefficients, which start at the constant term.
inline Tensor polynomial(const Tensor& x, std::span<const double> coefficients) {
  std::size_t next = coefficients.size() - 2;
  Tensor total = (x * coefficients.back()) + coefficients[next];
  while (next-- > 0) total = (total * x) + coefficients[next];
  return total;
}

}  // namespace tenfold
