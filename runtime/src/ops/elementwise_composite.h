#pragma once

#include <cstddef>
#include <string_view>

#include "runtime/src/primitives/composite.h"
#include "tenfold/operand.h"

// What the definitions of elementwise composites share.

namespace tenfold {

TensorType broadcast_type(const CompositeAttributes& attributes, const Refs<TensorType>& operands);

Tensor bind_unary(const Composite& definition, const Tensor& x);

/// For a public function of real numbers: these check and promote the operands first.
Tensor apply_to_reals(const Composite& definition, const Tensor& x);
Tensor apply_to_reals(const Composite& definition, const Operand& a, const Operand& b);

template <Tensor (*Formula)(const Tensor& x)>
constexpr Composite unary_composite(std::string_view name, CompositeRule rule) {
  return {
      .name = name,
      .infer = broadcast_type,
      .decompose = [](const CompositeAttributes&, const Refs<Tensor>& x) { return Formula(x[0]); },
      .rule = rule,
      .is_elementwise = true};
}

template <Tensor (*Formula)(const Tensor& x), Tensor (*Slope)(const Tensor& x)>
constexpr Composite unary_composite(std::string_view name) {
  return unary_composite<Formula>(
      name, {.reads_operands = 0b1, .partial = [](const CompositeUse& use, std::size_t) {
               return Slope(use.operands[0]);
             }});
}

template <Tensor (*Formula)(const Tensor& a, const Tensor& b),
          Tensor (*Partial)(const Tensor& a, const Tensor& b, std::size_t operand)>
constexpr Composite binary_composite(std::string_view name) {
  return {.name = name,
          .infer = broadcast_type,
          .decompose = [](const CompositeAttributes&,
                          const Refs<Tensor>& x) { return Formula(x[0], x[1]); },
          .rule = {.reads_operands = 0b11,
                   .partial =
                       [](const CompositeUse& use, std::size_t operand) {
                         return Partial(use.operands[0], use.operands[1], operand);
                       }},
          .is_elementwise = true};
}

}  // namespace tenfold
