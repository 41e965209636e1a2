#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "autodiff/src/mask.h"
#include "runtime/src/core/refs.h"
#include "runtime/src/core/tensor_type.h"
#include "runtime/src/primitives/attributes.h"
#include "tenfold/tensor.h"

// The derivatives of primitives and composites. Rules are ordinary functions of tensors, so they
// compute eagerly, emit graph under a trace, and are differentiated in turn. A tangent or cotangent
// has exactly the type of its value, and one that is not `defined` is zero.

namespace tenfold {

/// An op with the types of its operands.
struct Signature {
  Op op;
  const Attributes& attributes;
  const Refs<TensorType>& types;
};

/// One use of an op. Of its operands and result, only those that `reads` names need be `defined`.
struct Application : Signature {
  const Refs<Tensor>& operands;
  const Tensor& result;
};

/// False if the derivative in an operand is zero everywhere: it or the result is a bool or an
/// integer, or the op is piecewise constant in it, or stops gradients.
bool carries_derivative(const Signature& signature, DType result, std::size_t operand);

/// The values that a rule needs. An op is linear in a set of operands exactly if the rule for each
/// of them reads neither the result nor any operand of the set.
struct Reads {
  /// A bit for each operand. Only the first eight can be read.
  std::uint8_t operands = 0;
  bool result = false;
};

/// What the derivative in an operand that carries one reads, in either mode.
Reads reads(const Signature& signature, std::size_t operand);

/// The result's tangent. Some tangent is defined, and only where `carries_derivative`.
Tensor push_forward(const Application& application, const Refs<Tensor>& tangents);

/// Writes the cotangent of each `wanted` operand, which carries a derivative: the adjoint of
/// `push_forward` under the inner product Re(sum(conj(a) b)). It may leave one that is zero alone.
void pull_back(const Application& application, const Tensor& cotangent, const Mask& wanted,
               std::span<Tensor> cotangents);

}  // namespace tenfold
