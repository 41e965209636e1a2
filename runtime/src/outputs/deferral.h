#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "runtime/src/core/tensor_type.h"
#include "runtime/src/primitives/attributes.h"
#include "runtime/src/primitives/call.h"
#include "tenfold/tensor.h"

namespace tenfold::outputs {

/// A checked primitive, less its operands.
struct Step {
  Op op;
  Attributes attributes;
  TensorType type;
};

/// What a function gives: a value, or else the work that is still to do for it.
struct Deferred {
  Tensor value = {};
  /// An op, and then the views that lead from its result to the function's. Each is a Permute, or
  /// else keeps the row-major order of the elements.
  std::vector<Step> steps = {};
  /// Those of the first step. They are concrete, and the tape does not follow them.
  Tensors operands = {};

  const TensorType& type() const;
};

/// Runs all of `function` but its last op. Under an interpreter, and where the tape follows that
/// op, it runs that too.
Deferred defer_last_op(const std::function<Tensor()>& function);

/// Does the remaining work, into new buffers.
Tensor value_of(const Deferred& result);

}  // namespace tenfold::outputs
