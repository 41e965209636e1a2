#include "runtime/src/outputs/deferral.h"

#include <algorithm>
#include <utility>

#include "runtime/src/core/float_mode.h"
#include "runtime/src/primitives/composite.h"
#include "runtime/src/primitives/interpreter.h"

namespace tenfold::outputs {
namespace {

bool can_wait(Op op) {
  switch (class_of(op)) {
    case OpClass::Source:
    case OpClass::Elementwise:
    case OpClass::Reduction:
    case OpClass::Assembly:
    case OpClass::GatherScatter:
    case OpClass::Contraction:
    case OpClass::Composite: return true;
    default: return op == Op::Transfer;
  }
}

/// A Broadcast that repeats nothing only adds axes, and is then a Reshape.
bool only_rearranges(Op op, const Refs<Tensor>& operands, const Shape& result) {
  return op == Op::Permute || op == Op::Reshape ||
         (op == Op::Broadcast && element_count(result) == element_count(operands[0].shape()));
}

bool is_recorded(const Refs<Tensor>& operands) {
  for (const Tensor& x : operands) {
    if (is_taped(x)) return is_recording();
  }
  return false;
}

/// Nothing says which op is a function's last, so each waits until another comes or its result is
/// needed. Only one waits at a time, so values are freed about when they are in plain eager code.
///
/// The `inner` of a stand-in is a cell, which its weak and strong copies share. The cell's own
/// `inner` is the value, once there is one, so that goes with the last stand-in.
class Deferrer final : public Interpreter {
 public:
  Tensor apply(Op op, const Attributes& attributes, const Refs<Tensor>& operands,
               TensorType result) override {
    const bool has_size = is_static(result.shape);
    if (has_size && only_rearranges(op, operands, result.shape) && is_waiting(operands[0])) {
      return add_waiting({op, attributes, std::move(result)}, cell_of(operands[0]).traced.value);
    }
    if (op == Op::Composite && !is_recorded(operands)) {
      const auto& composite = std::get<CompositeAttributes>(attributes);
      if (composite.definition->kernel == nullptr || !result.device.is_cpu()) {
        const DefaultFloatMode mode;
        return with_weakness(composite.definition->decompose(composite, operands), false);
      }
    }
    Tensors values = values_of(operands);
    if (!can_wait(op) || !has_size || is_recorded(values) ||
        std::ranges::any_of(values, &Tensor::is_traced)) {
      const InterpreterScope outside(nullptr);
      return dispatch(op, attributes, values, std::move(result));
    }
    run_waiting();
    operands_ = std::move(values);
    return add_waiting({op, attributes, std::move(result)}, none);
  }

  Tensors apply_call(const CallRef& call, std::span<const Tensor> operands) override {
    return Interpreter::apply_call(call, values_of(operands));
  }

  Deferred finish(const Tensor& result) {
    if (!is_waiting(result)) return {.value = owns(result) ? cell_of(result).inner : result};
    Deferred deferred{.operands = std::move(operands_)};
    for (int at = cell_of(result).traced.value; at != none; at = waiting_[at].source) {
      deferred.steps.insert(deferred.steps.begin(), std::move(waiting_[at].step));
    }
    return deferred;
  }

 private:
  static constexpr int none = -1;

  /// The op, or a view of what waits at position `source`.
  struct Waiting {
    Step step;
    int source;
    Tensor cell;
  };

  static TensorImpl& cell_of(const Tensor& x) { return TensorImpl::of(TensorImpl::of(x).inner); }

  bool is_waiting(const Tensor& x) const { return owns(x) && !cell_of(x).inner.defined(); }

  Tensor add_waiting(Step step, int source) {
    Tensor x = make_traced(step.type, {.trace = number()});
    Tensor cell = make_traced({}, {.trace = number(), .value = static_cast<int>(waiting_.size())});
    TensorImpl::of(x).inner = cell;
    waiting_.push_back({std::move(step), source, std::move(cell)});
    return x;
  }

  /// If it throws, all is still waiting.
  void run_waiting() {
    Tensors values;
    values.reserve(waiting_.size());
    for (const auto& [step, source, cell] : waiting_) {
      const Refs<Tensor> operands = source == none ? operands_ : Refs<Tensor>(values[source]);
      values.push_back(evaluate(step.op, step.attributes, operands, step.type));
    }
    for (std::size_t i = 0; i < values.size(); ++i) {
      TensorImpl::of(waiting_[i].cell).inner = std::move(values[i]);
    }
    waiting_.clear();
    operands_.clear();
  }

  Tensors values_of(const Refs<Tensor>& operands) {
    Tensors values;
    values.reserve(operands.size());
    for (const Tensor& x : operands) {
      if (is_waiting(x)) run_waiting();
      values.push_back(owns(x) ? cell_of(x).inner : x);
    }
    return values;
  }

  std::vector<Waiting> waiting_;
  Tensors operands_;
};

}  // namespace

const TensorType& Deferred::type() const {
  return steps.empty() ? type_of(value) : steps.back().type;
}

Deferred defer_last_op(const std::function<Tensor()>& function) {
  if (active_interpreter() != nullptr) return {.value = function()};
  Deferrer deferrer;
  const InterpreterScope scope(&deferrer);
  return deferrer.finish(function());
}

Tensor value_of(const Deferred& result) {
  Tensor value = result.value;
  for (const Step& step : result.steps) {
    value = evaluate(step.op, step.attributes,
                     value.defined() ? Refs<Tensor>(value) : result.operands, step.type);
  }
  return value;
}

}  // namespace tenfold::outputs
