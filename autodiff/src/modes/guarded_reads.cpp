#include "autodiff/src/modes/guarded_reads.h"

#include <utility>

#include "autodiff/src/modes/wrapping_interpreter.h"

namespace tenfold {
namespace {

class ReadGuard final : public WrappingInterpreter {
 public:
  Tensor wrap(Tensor x) const {
    if (!x.defined() || !is_taped(x)) return x;
    TensorType type = type_of(x);
    return stand_in(Stands::Differentiated, std::move(type), std::move(x));
  }

  Tensors wrap(Tensors tensors) const {
    for (Tensor& x : tensors) x = wrap(std::move(x));
    return tensors;
  }

  Tensors apply_call(const CallRef& call, std::span<const Tensor> operands) override {
    return wrap(Interpreter::apply_call(call, unwrap(operands)));
  }

 private:
  Tensor apply_to_own(Op op, const Attributes& attributes, const Refs<Tensor>& /*operands*/,
                      const Refs<Tensor>& inner, TensorType result) override {
    return wrap(dispatch(op, attributes, inner, std::move(result)));
  }
};

}  // namespace

Tensors run_guarding_reads(const TraceFunction& function, std::span<const Tensor> arguments) {
  ReadGuard guard;
  const InterpreterScope inside(&guard);
  Tensors results = function(guard.wrap(Tensors(arguments.begin(), arguments.end())));
  for (Tensor& result : results) {
    if (!result.defined()) continue;
    check_not_escaped("backward", result);
    result = Tensor(guard.unwrap(result));
  }
  return results;
}

}  // namespace tenfold
