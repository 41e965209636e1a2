#include "autodiff/src/modes/forward.h"

#include <utility>

#include "autodiff/src/calls/call_rules.h"
#include "autodiff/src/modes/wrapping_interpreter.h"
#include "autodiff/src/rules/rules.h"
#include "runtime/src/core/fail.h"
#include "runtime/src/primitives/conform.h"

namespace tenfold {
namespace {

class ForwardInterpreter final : public WrappingInterpreter {
 public:
  /// A value whose tangent is zero is not wrapped, so it costs nothing and can be read.
  Tensor wrap(Tensor primal, Tensor tangent) const {
    if (!tangent.defined()) return primal;
    tangent = conformed(std::move(tangent), type_of(primal).shape);
    ensure(type_of(tangent) == type_of(primal), "a tangent has the type of its value");
    Tensor x = stand_in(Stands::Differentiated, type_of(tangent), std::move(primal));
    TensorImpl::of(x).tangent = std::move(tangent);
    return x;
  }

  Tensors wrap(std::span<const Tensor> primals, std::span<const Tensor> tangents) const {
    Tensors wrapped;
    wrapped.reserve(primals.size());
    for (std::size_t i = 0; i < primals.size(); ++i) {
      wrapped.push_back(wrap(primals[i], tangents[i]));
    }
    return wrapped;
  }

  Duals take_apart(std::span<const Tensor> tensors) const {
    Duals duals{unwrap(tensors), Tensors(tensors.size())};
    for (std::size_t i = 0; i < tensors.size(); ++i) {
      if (owns(tensors[i])) duals.tangents[i] = TensorImpl::of(tensors[i]).tangent;
    }
    return duals;
  }

  Tensors apply_call(const CallRef& call, std::span<const Tensor> operands) override {
    const InterpreterScope outside(outer());
    if (!owned_among(operands).contains(true)) return bind_call(call, operands);
    const Duals given = take_apart(operands);
    const Duals results = transform_call(ForwardRequest{call, given.primals, given.tangents});
    return wrap(results.primals, results.tangents);
  }

 private:
  Tensor apply_to_own(Op op, const Attributes& attributes, const Refs<Tensor>& operands,
                      const Refs<Tensor>& inner, TensorType result) override {
    Tensor value = dispatch(op, attributes, inner, std::move(result));
    Refs<TensorType> types;
    for (const Tensor& x : operands) types.push_back(type_of(x));
    const Application application{{op, attributes, types}, inner, value};
    const Tensor zero;
    Refs<Tensor> tangents;
    bool any = false;
    for (std::size_t i = 0; i < operands.size(); ++i) {
      const bool carries = owns(operands[i]) && carries_derivative(application, value.dtype(), i);
      tangents.push_back(carries ? TensorImpl::of(operands[i]).tangent : zero);
      any = any || carries;
    }
    Tensor tangent = any ? push_forward(application, tangents) : Tensor();
    return wrap(std::move(value), std::move(tangent));
  }
};

}  // namespace

Duals run_forward(const TraceFunction& function, std::span<const Tensor> primals,
                  std::span<const Tensor> tangents) {
  ForwardInterpreter interpreter;
  return interpreter.take_apart(interpreter.run(function, interpreter.wrap(primals, tangents)));
}

}  // namespace tenfold
