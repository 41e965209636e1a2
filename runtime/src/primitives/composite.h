#pragma once

#include <string_view>

#include "runtime/src/core/layout.h"
#include "runtime/src/core/refs.h"
#include "runtime/src/core/tensor_type.h"
#include "runtime/src/primitives/attributes.h"
#include "tenfold/tensor.h"

namespace tenfold {

/// A function of other primitives that keeps its name in a graph until just before scheduling, so
/// that it can have rules of its own. Definitions are constants with unique names.
struct Composite {
  std::string_view name;

  /// The result's type, given operands that the public op has checked and promoted.
  TensorType (*infer)(const CompositeAttributes& attributes, const Refs<TensorType>& operands);

  /// What it means, written with public ops.
  Tensor (*decompose)(const CompositeAttributes& attributes, const Refs<Tensor>& operands);

  /// Optional: fills a contiguous result in place of the decomposition when running eagerly.
  void (*kernel)(const CompositeAttributes& attributes, const Refs<ArrayRef>& operands,
                 const ArrayRef& result) = nullptr;
};

}  // namespace tenfold
