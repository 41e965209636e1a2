#pragma once

#include "tenfold/scalar.h"
#include "tenfold/tensor.h"

/// For language bindings. It is not a stable interface.
namespace tenfold::detail {

/// A number as the rank-0, weakly typed tensor that a transformed function is given.
Tensor weak_tensor(const Scalar& value);

}  // namespace tenfold::detail
