#pragma once

#include <span>

#include "autodiff/src/mask.h"
#include "graph/src/tracing/trace.h"
#include "runtime/src/primitives/interpreter.h"

namespace tenfold {

/// An interpreter whose tensors each wrap one of the interpreter outside it.
class WrappingInterpreter : public Interpreter {
 public:
  using Interpreter::Interpreter;

  Tensor apply(Op op, const Attributes& attributes, const Refs<Tensor>& operands,
               TensorType result) final;

  /// Calls `function` with this interpreter active, and checks that no result has escaped.
  Tensors run(const TraceFunction& function, std::span<const Tensor> arguments);

  const Tensor& unwrap(Tensor&& x) const = delete;
  const Tensor& unwrap(const Tensor& x) const { return owns(x) ? TensorImpl::of(x).inner : x; }
  Tensors unwrap(std::span<const Tensor> tensors) const;
  Mask owned_among(const Refs<Tensor>& tensors) const;

 protected:
  /// It runs with the outer interpreter active, and only if some operand is this one's.
  /// `inner` has the operands unwrapped.
  virtual Tensor apply_to_own(Op op, const Attributes& attributes, const Refs<Tensor>& operands,
                              const Refs<Tensor>& inner, TensorType result) = 0;

  /// A new tensor of this interpreter, as weak as `inner` is.
  Tensor stand_in(Stands stands, TensorType type, Tensor inner) const;
};

}  // namespace tenfold
