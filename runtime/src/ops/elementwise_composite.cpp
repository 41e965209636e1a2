#include "runtime/src/ops/elementwise_composite.h"

#include "runtime/src/ops/promotion.h"
#include "runtime/src/primitives/interpreter.h"
#include "runtime/src/primitives/size_checks.h"

namespace tenfold {

TensorType broadcast_type(const CompositeAttributes& attributes, const Refs<TensorType>& operands) {
  TensorType type = operands[0];
  for (const TensorType& operand : operands) {
    type.shape = broadcast_shape(attributes.definition->name, type.shape, operand.shape);
  }
  return type;
}

Tensor bind_unary(const Composite& definition, const Tensor& x) {
  return bind(Op::Composite, CompositeAttributes{&definition}, {x});
}

Tensor apply_to_reals(const Composite& definition, const Tensor& x) {
  return bind_unary(definition,
                    *Converted(definition.name, x, float_dtype(definition.name, x.dtype())));
}

Tensor apply_to_reals(const Composite& definition, const Operand& a, const Operand& b) {
  const DType dtype = float_dtype(definition.name, promoted_dtype({a, b}));
  return bind(Op::Composite, CompositeAttributes{&definition},
              {*Converted(definition.name, a, dtype), *Converted(definition.name, b, dtype)});
}

}  // namespace tenfold
