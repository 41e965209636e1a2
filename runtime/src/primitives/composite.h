#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "runtime/src/core/layout.h"
#include "runtime/src/core/refs.h"
#include "runtime/src/core/tensor_type.h"
#include "runtime/src/primitives/attributes.h"
#include "tenfold/tensor.h"

namespace tenfold {

/// One use of a composite. Only the values that its rule says it reads need be `defined`.
struct CompositeUse {
  const CompositeAttributes& attributes;
  const Refs<Tensor>& operands;
  const Tensor& result;
};

/// A composite's derivative, written with ops so that it is differentiated in turn. With neither
/// `partial` nor `tangent`, the decomposition is differentiated.
struct CompositeRule {
  /// A bit for each operand.
  std::uint8_t reads_operands = 0;
  bool reads_result = false;

  /// For an elementwise composite: its derivative in one operand.
  Tensor (*partial)(const CompositeUse& use, std::size_t operand) = nullptr;

  /// For any other, whose first operand alone is inexact: the result's tangent.
  Tensor (*tangent)(const CompositeUse& use, const Tensor& tangent) = nullptr;
  /// Optional: the adjoint of `tangent`, which is otherwise found by transposing that.
  Tensor (*cotangent)(const CompositeUse& use, const Tensor& cotangent) = nullptr;
};

/// A function of other primitives that keeps its name in a graph until just before scheduling, so
/// that it can have rules of its own. Definitions are constants with unique names.
struct Composite {
  std::string_view name;

  /// The result's type, given operands that the public op has checked and promoted.
  TensorType (*infer)(const CompositeAttributes& attributes, const Refs<TensorType>& operands);

  /// What it means, written with public ops.
  Tensor (*decompose)(const CompositeAttributes& attributes, const Refs<Tensor>& operands);

  /// Optional: fills a contiguous result in place of the decomposition, eagerly on the CPU.
  void (*kernel)(const CompositeAttributes& attributes, const Refs<ArrayRef>& operands,
                 const ArrayRef& result) = nullptr;

  CompositeRule rule = {};

  /// Whether each element follows from those of the broadcast operands at the same position, so
  /// that eager code may work in pieces that stay in the cache.
  bool is_elementwise = false;
};

}  // namespace tenfold
