#pragma once

#include <cstddef>
#include <span>

#include "autodiff/src/rules/rule.h"
#include "runtime/src/ops/chain_rule.h"
#include "tenfold/operand.h"

// What the rules of elementwise ops share.

namespace tenfold {

/// `tangent` broadcast to the shape of the op's result.
Tensor spread_to_result(const Signature& signature, Tensor tangent);

/// The adjoint of broadcasting an operand of this shape as NumPy does.
Tensor sum_to_shape(Tensor cotangent, const Shape& shape);

/// The adjoint of `chain_multiply(tangent, partial)`, but for broadcasting.
Tensor chain_conjugate(const Tensor& cotangent, const Tensor& partial);

/// A tangent, or the number 0 if it is absent.
inline Operand or_zero(const Tensor& tangent) {
  return tangent.defined() ? Operand(tangent) : Operand(0);
}

/// The derivative of a real or holomorphic op in one operand. It broadcasts to the result's shape.
using Partial = Tensor (*)(const Application& use, std::size_t operand);

Tensor push_partials(Partial partial, const Application& use, const Refs<Tensor>& tangents);
void pull_partials(Partial partial, const Application& use, const Tensor& cotangent,
                   const Mask& wanted, std::span<Tensor> cotangents);

template <Partial Derivative>
constexpr Rule rule_of_partials(decltype(Rule::reads) reads) {
  return {reads,
          [](const Application& use, const Refs<Tensor>& tangents) {
            return push_partials(Derivative, use, tangents);
          },
          [](const Application& use, const Tensor& cotangent, const Mask& wanted,
             std::span<Tensor> cotangents) {
            pull_partials(Derivative, use, cotangent, wanted, cotangents);
          }};
}

}  // namespace tenfold
