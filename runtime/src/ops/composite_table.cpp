#include "runtime/src/ops/composite_table.h"

#include "runtime/src/ops/chain_rule.h"
#include "runtime/src/primitives/shape_rules.h"
#include "tenfold/elementwise.h"

namespace tenfold {
namespace {

TensorType quotient_type(const CompositeAttributes& /*unused*/, const Refs<TensorType>& operands) {
  return infer(Op::Divide, NoAttributes{}, operands);
}

Tensor times_reciprocal(const CompositeAttributes& /*unused*/, const Refs<Tensor>& operands) {
  return chain_multiply(operands[0], reciprocal(operands[1]));
}

}  // namespace

constexpr Composite chain_divide_definition{"chain_divide", quotient_type, times_reciprocal};

const Composite* find_composite(std::string_view name) {
  if (name == chain_divide_definition.name) return &chain_divide_definition;
  for (const auto list :
       {activation_composites, float_bit_composites, inverse_erf_composites, log_density_composites,
        normalization_composites, polygamma_composites, reduction_composites, search_composites,
        softmax_composites, trigonometric_composites}) {
    for (const Composite* definition : list()) {
      if (definition->name == name) return definition;
    }
  }
  return nullptr;
}

}  // namespace tenfold
