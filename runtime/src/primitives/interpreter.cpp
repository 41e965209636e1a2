#include "runtime/src/primitives/interpreter.h"

#include <algorithm>
#include <atomic>
#include <utility>

#include "runtime/src/core/fail.h"
#include "runtime/src/core/small_tensors.h"
#include "runtime/src/primitives/conform.h"
#include "runtime/src/primitives/nesting.h"
#include "runtime/src/primitives/shape_rules.h"
#include "runtime/src/primitives/small_maps.h"
#include "runtime/src/primitives/widening.h"

namespace tenfold {
namespace {

std::atomic<std::uint64_t> interpreters_made = 0;

/// The record of an operand that the tape must follow, or null.
template <class Operands>
const GradientRecord* find_record(const Operands& operands) {
  for (const Tensor& x : operands) {
    if (is_taped(x)) [[unlikely]] {
      return is_recording() ? TensorImpl::of(x).record.get() : nullptr;
    }
  }
  return nullptr;
}

/// An operand on the CPU that carries a derivative or a batch must be moved by an op of its own:
/// its gradient then comes back to the CPU, and a batch of numbers is no longer of rank 0. Any
/// other stays where it is, and goes to the GPU with the launch.
bool needs_transfer(const Tensor& x) {
  const TensorImpl& impl = TensorImpl::of(x);
  return impl.type.device.is_cpu() && (impl.traced.stands != Stands::Staged || is_taped(x));
}

[[gnu::noinline]] Tensor dispatch_to_gpu(Op op, const Attributes& attributes,
                                         const Refs<Tensor>& operands, TensorType result) {
  bool any = false;
  for (const Tensor& x : operands) any = any || needs_transfer(x);
  if (!any || op == Op::Transfer) return dispatch(op, attributes, operands, std::move(result));
  Tensors placed;
  placed.reserve(operands.size());
  for (const Tensor& x : operands) placed.push_back(needs_transfer(x) ? x.to(result.device) : x);
  return dispatch(op, attributes, placed, std::move(result));
}

}  // namespace

Interpreter::Interpreter() : Interpreter(++interpreters_made) {}

Interpreter::Interpreter(std::uint64_t number) : outer_(thread_state.innermost), number_(number) {
  int depth = 1;
  for (const Interpreter* around = outer_; around != nullptr; around = around->outer_) ++depth;
  check_nesting(depth);
}

Tensors Interpreter::apply_call(const CallRef& call, std::span<const Tensor> operands) {
  const InterpreterScope outside(outer_);
  return bind_call(call, operands);
}

void Interpreter::assume(Constraint constraint) { require(outer_, std::move(constraint)); }

bool Interpreter::is_staging() const { return outer_ != nullptr && outer_->is_staging(); }

void require(Interpreter* interpreter, Constraint constraint) {
  if (interpreter == nullptr) {
    fail<ShapeError>(
        "{}: cannot tell whether {} {} {}; symbolic sizes work only in traced code", constraint.op,
        constraint.left,
        constraint.relation == Constraint::Relation::Equal ? "==" : "<=", constraint.right);
  }
  interpreter->assume(std::move(constraint));
}

Interpreter* active_interpreter() { return thread_state.innermost; }

InterpreterScope::InterpreterScope(Interpreter* interpreter)
    : outer_(std::exchange(thread_state.innermost, interpreter)) {}

InterpreterScope::~InterpreterScope() { thread_state.innermost = outer_; }

Tensor bind(Op op, const Attributes& attributes, const Refs<Tensor>& operands) {
  if (class_of(op) == OpClass::Elementwise && operands.size() <= 2 && !operands.empty() &&
      std::cmp_equal(operands.size(), info(op).operands) &&
      std::holds_alternative<NoAttributes>(attributes)) {
    if (Tensor small = map_if_small(op, operands[0], operands[operands.size() - 1]);
        small.defined())
      return small;
  }
  TensorType result = infer(op, attributes, operands);
  if (!all_are_working(operands, result.dtype)) [[unlikely]] {
    if (needs_widening(op, attributes, operands, result.dtype)) {
      return bind_widened(op, attributes, operands, result);
    }
  }
  if (thread_state.innermost != nullptr) [[unlikely]] {
    if (const auto padded = with_static_ones(op, attributes, operands, result.shape)) {
      return tenfold::bind(op, attributes, *padded);
    }
  }
  if (!result.device.is_cpu()) return dispatch_to_gpu(op, attributes, operands, std::move(result));
  return dispatch(op, attributes, operands, std::move(result));
}

Tensor dispatch(Op op, const Attributes& attributes, const Refs<Tensor>& operands,
                TensorType result) {
  if (Interpreter* const interpreter = thread_state.innermost) {
    return interpreter->apply(op, attributes, operands, std::move(result));
  }
  if (const GradientRecord* const tape = find_record(operands)) {
    return tape->record(op, attributes, operands,
                        evaluate(op, attributes, operands, std::move(result)));
  }
  return evaluate(op, attributes, operands, std::move(result));
}

Tensors bind_call(const CallRef& call, std::span<const Tensor> operands) {
  if (Interpreter* const interpreter = thread_state.innermost)
    return interpreter->apply_call(call, operands);
  for (const Tensor& x : operands) check_not_escaped(call->name(), x);
  if (std::ranges::none_of(operands, is_taped)) return call->evaluate(operands);
  if (const GradientRecord* const tape = find_record(operands)) return tape->record(call, operands);
  Tensors values(operands.size());
  std::ranges::transform(operands, values.begin(), detached);
  return call->evaluate(values);
}

void check_not_escaped(std::string_view op, const Tensor& x) {
  if (TensorImpl::of(x).traced.trace == 0) return;
  for (const Interpreter* level = thread_state.innermost; level != nullptr;
       level = level->outer()) {
    if (level->owns(x)) return;
  }
  throw_escaped(op, x);
}

void throw_escaped(std::string_view op, const Tensor& x) {
  fail<ArgumentError>(
      "{}: a traced tensor ({}) has escaped from its jit, grad, vmap or loop, or is used on "
      "another thread; return it from the transformed function instead of keeping it, and pass it "
      "as an argument to a function that has a custom rule",
      op, to_string(type_of(x)));
}

}  // namespace tenfold
