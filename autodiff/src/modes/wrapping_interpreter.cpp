#include "autodiff/src/modes/wrapping_interpreter.h"

#include <utility>

namespace tenfold {

Tensor WrappingInterpreter::apply(Op op, const Attributes& attributes, const Refs<Tensor>& operands,
                                  TensorType result) {
  const InterpreterScope outside(outer());
  Refs<Tensor> inner;
  bool any_own = false;
  for (const Tensor& x : operands) {
    inner.push_back(unwrap(x));
    any_own = any_own || owns(x);
  }
  return any_own ? apply_to_own(op, attributes, operands, inner, std::move(result))
                 : dispatch(op, attributes, operands, std::move(result));
}

Tensors WrappingInterpreter::run(const TraceFunction& function, std::span<const Tensor> arguments) {
  const InterpreterScope inside(this);
  Tensors results = function(arguments);
  for (const Tensor& result : results) check_not_escaped("return", result);
  return results;
}

Tensors WrappingInterpreter::unwrap(std::span<const Tensor> tensors) const {
  Tensors inner;
  inner.reserve(tensors.size());
  for (const Tensor& x : tensors) inner.push_back(unwrap(x));
  return inner;
}

Mask WrappingInterpreter::owned_among(const Refs<Tensor>& tensors) const {
  Mask mask;
  for (const Tensor& x : tensors) mask.push_back(owns(x));
  return mask;
}

Tensor WrappingInterpreter::stand_in(Stands stands, TensorType type, Tensor inner) const {
  Tensor x = make_traced(std::move(type), {number(), 0, stands});
  TensorImpl& impl = TensorImpl::of(x);
  impl.weak = inner.defined() && inner.is_weak();
  impl.inner = std::move(inner);
  return x;
}

}  // namespace tenfold
