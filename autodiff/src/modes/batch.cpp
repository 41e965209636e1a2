#include "autodiff/src/modes/batch.h"

#include <utility>

#include "autodiff/src/batching/batching_rules.h"
#include "autodiff/src/calls/call_rules.h"
#include "autodiff/src/modes/wrapping_interpreter.h"
#include "runtime/src/core/axes.h"
#include "runtime/src/core/fail.h"
#include "runtime/src/primitives/conform.h"
#include "runtime/src/primitives/devices.h"

namespace tenfold {
namespace {

/// Enough for a vector of indices that is made of numbers.
constexpr std::int64_t largest_uploaded_item = 64;

/// Where an op runs on a batch if its items would run on the CPU. Batches that lie on a GPU stay
/// there, since a download waits, unless they meet a large array of the CPU.
Device place_of_host_op(const Refs<Tensor>& items, const Refs<Tensor>& batches,
                        const Mask& batched) {
  const Device home = home_of(batches, batched);
  for (std::size_t i = 0; !home.is_cpu() && i < items.size(); ++i) {
    if (batches[i].device().is_cpu() &&
        is_less_equal(element_count(items[i].shape()), largest_uploaded_item) != Truth::Yes) {
      return cpu();
    }
  }
  return home;
}

/// The operands that a call takes as numbers, which a scan does with each slice of a vector.
Mask numbers_taken(const Call& call, std::span<const Tensor> operands) {
  return numbers_among(call.kind() == Call::Kind::Scan
                           ? input_types(static_cast<const ScanCall&>(call).body())
                           : types_of(operands));
}

/// The batch behind a stand-in on the CPU may lie on a GPU, until it is `settled`.
class BatchInterpreter final : public WrappingInterpreter {
 public:
  explicit BatchInterpreter(Dim size) : size_(size) {}
  BatchInterpreter(Dim size, std::uint64_t resumed) : WrappingInterpreter(resumed), size_(size) {}

  Tensor wrap(Tensor batch, bool items_are_on_cpu) const {
    TensorType item = type_of(batch);
    item.shape.erase(item.shape.begin());
    if (items_are_on_cpu) item.device = cpu();
    return stand_in(Stands::Batched, std::move(item), std::move(batch));
  }

  Tensors wrap(std::span<const Tensor> values, const Mask& batched, const Mask& on_cpu) const {
    Tensors wrapped(values.begin(), values.end());
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (batched[i]) wrapped[i] = wrap(values[i], !on_cpu.empty() && on_cpu[i]);
    }
    return wrapped;
  }

  /// Unwraps the items, with the batches of `numbers` at `home` and the others where their items
  /// are.
  Batch settled(std::span<const Tensor> items, Mask numbers, Device home) const {
    Batch batch{unwrap(items), owned_among(items), std::move(numbers)};
    for (std::size_t i = 0; i < items.size(); ++i) {
      if (!batch.batched[i]) continue;
      batch.values[i] =
          on_device(std::move(batch.values[i]), batch.numbers[i] ? home : items[i].device());
    }
    return batch;
  }

  Tensors apply_call(const CallRef& call, std::span<const Tensor> operands) override {
    const InterpreterScope outside(outer());
    const Mask batched = owned_among(operands);
    // A function that has not been traced may capture batched tensors.
    const bool is_opaque =
        call->kind() == Call::Kind::Custom && !static_cast<const CustomCall&>(*call).is_traced();
    if (!batched.contains(true) && !is_opaque) return bind_call(call, operands);
    const Device home = home_of_call(*call, operands, batched);
    const Batch given = settled(operands, numbers_taken(*call, operands), home);
    const Batch results = transform_call(
        BatchRequest{call, given.values, batched, given.numbers, {size_, home}, number()});
    if (is_opaque) return wrap(results.values, results.batched, results.numbers);
    Mask on_cpu;
    for (const TensorType& type : call->result_types()) on_cpu.push_back(type.device.is_cpu());
    return wrap(results.values, results.batched, on_cpu);
  }

 private:
  /// An extension op has a kernel for the device of its items, and perhaps for no other.
  Device home_of_call(const Call& call, std::span<const Tensor> operands,
                      const Mask& batched) const {
    if (call.kind() == Call::Kind::Extension) return cpu();
    const Device of_items = home_of(operands, batched);
    return of_items.is_cpu() ? home_of(unwrap(operands), batched) : of_items;
  }

  Tensor apply_to_own(Op op, const Attributes& attributes, const Refs<Tensor>& operands,
                      const Refs<Tensor>& inner, TensorType result) override {
    Tensor batch = compute(op, attributes, operands, inner, result);
    if (!is_static(batch.shape()) || !is_static(result.shape))
      batch = conformed(std::move(batch), joined({size_}, result.shape));
    Tensor x = wrap(std::move(batch), result.device.is_cpu());
    ensure(type_of(x) == result, "each item of a batch has the type of the op's result");
    return x;
  }

  Tensor compute(Op op, const Attributes& attributes, const Refs<Tensor>& operands,
                 const Refs<Tensor>& inner, const TensorType& result) const {
    if (op == Op::Transfer) {
      const Device device = mixes_anywhere(result) ? inner[0].device() : result.device;
      return with_weakness(on_device(inner[0], device), false);
    }
    const Mask batched = owned_among(operands);
    if (!result.device.is_cpu() || home_of(inner, batched).is_cpu()) {
      return apply_to_batch(op, attributes, inner, batched, size_);
    }
    const Device device = place_of_host_op(operands, inner, batched);
    Tensors placed;
    placed.reserve(inner.size());
    for (const Tensor& x : inner) {
      placed.push_back(mixes_anywhere(type_of(x)) ? x : on_device(x, device));
    }
    return apply_to_batch(op, attributes, placed, batched, size_);
  }

  Dim size_;
};

}  // namespace

Batch run_batched(const TraceFunction& function, std::span<const Tensor> operands,
                  const Mask& batched, const BatchAxis& axis, const Mask& numbers,
                  std::uint64_t number) {
  BatchInterpreter interpreter =
      number == 0 ? BatchInterpreter(axis.size) : BatchInterpreter(axis.size, number);
  const Tensors results = interpreter.run(function, interpreter.wrap(operands, batched, numbers));
  return interpreter.settled(results, numbers_among(types_of(results)), axis.home);
}

}  // namespace tenfold
