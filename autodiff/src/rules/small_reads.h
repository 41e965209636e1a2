#pragma once

#include "autodiff/src/rules/rules.h"

// The adjoint of a read is an array as large as the one that was read. Summing such arrays would
// make the gradient of a loop over n rows cost n², so a small read adds to the sum in place.

namespace tenfold {

/// True of a Slice or Gather that reads so little of its first operand that this pays.
bool is_small_read(const Signature& signature);

/// Adds to `total` the cotangent of the first operand of a small read.
void add_read_back(const Application& use, const Tensor& cotangent, Tensor& total);

}  // namespace tenfold
