#pragma once

#include <functional>

#include "runtime/src/core/refs.h"
#include "runtime/src/core/tensor_type.h"
#include "tenfold/tensor.h"

// An elementwise function that is made of many ops runs far faster eagerly if its intermediate
// values stay in the cache.

namespace tenfold {

/// True if ops on these would run at once on the CPU, the result is large, and each operand is one
/// element or is contiguous and of the result's size.
bool gains_from_pieces(const Refs<Tensor>& operands, const TensorType& result);

/// Then gives `function(operands)`, by calling it on vectors cut from them, from several threads.
Tensor evaluate_in_pieces(const Refs<Tensor>& operands, const TensorType& result,
                          const std::function<Tensor(const Refs<Tensor>&)>& function);

}  // namespace tenfold
