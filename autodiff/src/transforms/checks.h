#pragma once

#include <span>
#include <string_view>

#include "runtime/src/primitives/call.h"

// Checks on what users pass to transforms and return from rules. Errors are in the name of `op`,
// and call the tensor `what`.

namespace tenfold {

/// Throws DTypeError unless `x` is a float or complex.
void check_differentiable(std::string_view op, std::string_view what, const Tensor& x);

/// Throws DTypeError unless all are complex.
void check_holomorphic(std::string_view op, std::span<const Tensor> primals,
                       std::span<const Tensor> values);

/// `tangent` as a tensor of exactly `type`. It must have that shape, a dtype of no higher kind,
/// and that device, unless it has rank 0 and one of the two is on the CPU.
Tensor as_tangent(std::string_view op, std::string_view what, const Tensor& tangent,
                  const TensorType& type);

/// The same for each that is `defined`, after checking their number. Those of bools and integers
/// are dropped.
Tensors as_tangents(std::string_view op, std::string_view what, std::span<const Tensor> tangents,
                    std::span<const TensorType> types);

}  // namespace tenfold
