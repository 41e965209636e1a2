#pragma once

#include <initializer_list>
#include <span>

#include "tenfold/einsum.h"

namespace tenfold::tropical {

/// `einsum` with the greatest in place of a sum, and a sum in place of a product. It takes floats,
/// and bools and integers count as float64. An empty sum is -inf, and NaN wins.
///
/// The derivative of an element of the result is 1 in each operand at the element that the winning
/// values of the labels pick. Of several winners, it has one.
Tensor max_plus(const EinsumEquation& equation, std::span<const Tensor> operands,
                const EinsumOptions& options = {});

inline Tensor max_plus(const EinsumEquation& equation, std::initializer_list<Tensor> operands,
                       const EinsumOptions& options = {}) {
  return max_plus(equation, std::span(operands.begin(), operands.size()), options);
}

/// The same with the least, and +inf.
Tensor min_plus(const EinsumEquation& equation, std::span<const Tensor> operands,
                const EinsumOptions& options = {});

inline Tensor min_plus(const EinsumEquation& equation, std::initializer_list<Tensor> operands,
                       const EinsumOptions& options = {}) {
  return min_plus(equation, std::span(operands.begin(), operands.size()), options);
}

}  // namespace tenfold::tropical
