#pragma once

#include <functional>
#include <string_view>

#include "runtime/src/core/tensor_impl.h"

namespace tenfold {

/// True of a tensor that `requires_grad_` has made a leaf of the tape.
inline bool is_leaf(const Tensor& x) { return is_taped(x) && TensorImpl::of(x).record->is_leaf(); }

/// Calls `change`, which gives the leaf `x` a new value of its type, with `x` off the tape, and
/// then makes it the same leaf again. While the tape is recording, that is an ArgumentError.
void update_leaf(std::string_view op, Tensor& x, const std::function<void()>& change);

}  // namespace tenfold
