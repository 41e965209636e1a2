#include "autodiff/src/modes/batch.h"

#include <utility>

#include "autodiff/src/batching/batching_rules.h"
#include "autodiff/src/calls/call_rules.h"
#include "autodiff/src/modes/wrapping_interpreter.h"
#include "runtime/src/core/fail.h"

namespace tenfold {
namespace {

class BatchInterpreter final : public WrappingInterpreter {
 public:
  explicit BatchInterpreter(Dim size) : size_(size) {}
  BatchInterpreter(Dim size, std::uint64_t resumed) : WrappingInterpreter(resumed), size_(size) {}

  Tensor wrap(Tensor batch) const {
    TensorType item = type_of(batch);
    item.shape.erase(item.shape.begin());
    return stand_in(Stands::Batched, std::move(item), std::move(batch));
  }

  Tensors wrap(std::span<const Tensor> values, const Mask& batched) const {
    Tensors wrapped(values.begin(), values.end());
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (batched[i]) wrapped[i] = wrap(values[i]);
    }
    return wrapped;
  }

  Tensors apply_call(const CallRef& call, std::span<const Tensor> operands) override {
    const InterpreterScope outside(outer());
    const Mask batched = owned_among(operands);
    // A function that has not been traced may capture batched tensors.
    const bool is_opaque =
        call->kind() == Call::Kind::Custom && !static_cast<const CustomCall&>(*call).is_traced();
    if (!batched.contains(true) && !is_opaque) return bind_call(call, operands);
    const Batch results =
        transform_call(BatchRequest{call, unwrap(operands), batched, size_, number()});
    return wrap(results.values, results.batched);
  }

 private:
  Tensor apply_to_own(Op op, const Attributes& attributes, const Refs<Tensor>& operands,
                      const Refs<Tensor>& inner, TensorType result) override {
    Tensor x = wrap(apply_to_batch(op, attributes, inner, owned_among(operands), size_));
    ensure(type_of(x) == result, "each item of a batch has the type of the op's result");
    return x;
  }

  Dim size_;
};

}  // namespace

Batch run_batched(const TraceFunction& function, std::span<const Tensor> operands,
                  const Mask& batched, Dim size, std::uint64_t number) {
  BatchInterpreter interpreter =
      number == 0 ? BatchInterpreter(size) : BatchInterpreter(size, number);
  const Tensors results = interpreter.run(function, interpreter.wrap(operands, batched));
  return {interpreter.unwrap(results), interpreter.owned_among(results)};
}

}  // namespace tenfold
