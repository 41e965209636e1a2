#include "runtime/src/ops/rows.h"

#include "runtime/src/core/axes.h"
#include "runtime/src/core/fail.h"
#include "runtime/src/ops/promotion.h"
#include "runtime/src/primitives/interpreter.h"
#include "runtime/src/primitives/size_checks.h"
#include "tenfold/manipulation.h"
#include "tenfold/reductions.h"

namespace tenfold {

TensorType same_type(const CompositeAttributes& /*unused*/, const Refs<TensorType>& operands) {
  return operands[0];
}

Tensor row_sum(const Tensor& x, const AxisList& axes) { return sum(x, axes, {.keepdims = true}); }
Tensor row_mean(const Tensor& x, const AxisList& axes) { return mean(x, axes, {.keepdims = true}); }

Tensor row_max(const Tensor& x, const AxisList& axes) {
  // Unlike `max`, the primitive takes rows that are, or may be, empty.
  return expand_dims(bind(Op::Max, AxesAttributes{axes}, {x}), axes);
}

Tensor over_rows(const Composite& definition, const Tensor& x, const Axes& axes, const Tensor* mask,
                 double parameter) {
  const std::string_view op = definition.name;
  const CompositeAttributes attributes{&definition, resolve_axes(op, axes, x.ndim()), parameter};
  const Converted values(op, x, float_dtype(op, x.dtype()));
  if (mask == nullptr) return bind(Op::Composite, attributes, {*values});
  if (mask->dtype() != bool_) {
    fail<DTypeError>("{}: the mask must be bool, not {}; compare first", op, mask->dtype());
  }
  check_broadcasts_to(op, mask->shape(), x.shape());
  return bind(Op::Composite, attributes, {*values, *mask});
}

}  // namespace tenfold
