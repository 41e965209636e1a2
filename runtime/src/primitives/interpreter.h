#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "runtime/src/core/refs.h"
#include "runtime/src/core/sizes.h"
#include "runtime/src/core/tensor_impl.h"
#include "runtime/src/core/tensor_type.h"
#include "runtime/src/primitives/attributes.h"
#include "runtime/src/primitives/call.h"
#include "runtime/src/primitives/op.h"
#include "tenfold/tensor.h"

namespace tenfold {

/// Gives primitives another meaning, such as recording or differentiating them. Interpreters nest:
/// each takes apart the tensors that carry its number, and leaves the rest to the one outside it.
/// Outside them all is the tape, and then the eager kernels.
class Interpreter {
 public:
  /// Nests inside this thread's active interpreter, with a number that no other has had.
  Interpreter();
  /// The same, but takes over the tensors of an interpreter that is no longer running.
  explicit Interpreter(std::uint64_t number);
  Interpreter(const Interpreter&) = delete;
  Interpreter& operator=(const Interpreter&) = delete;
  virtual ~Interpreter() = default;

  /// `result` is what the shape rule gave for these operands.
  virtual Tensor apply(Op op, const Attributes& attributes, const Refs<Tensor>& operands,
                       TensorType result) = 0;

  // By default these are left to the outer interpreter.
  virtual Tensors apply_call(const CallRef& call, std::span<const Tensor> operands);
  virtual void assume(Constraint constraint);
  /// True if ops end up in a graph instead of running.
  virtual bool is_staging() const;

  std::uint64_t number() const { return number_; }
  Interpreter* outer() const { return outer_; }
  bool owns(const Tensor& x) const { return TensorImpl::of(x).traced.trace == number_; }

 private:
  Interpreter* outer_;
  std::uint64_t number_;
};

/// Hands a constraint to an interpreter. With none to check it later, it is a ShapeError.
void require(Interpreter* interpreter, Constraint constraint);

/// The innermost interpreter of this thread, or null when ops run eagerly.
Interpreter* active_interpreter();

/// Makes an interpreter, or none, this thread's active one while it lives.
class InterpreterScope {
 public:
  explicit InterpreterScope(Interpreter* interpreter);
  ~InterpreterScope();
  InterpreterScope(const InterpreterScope&) = delete;
  InterpreterScope& operator=(const InterpreterScope&) = delete;

 private:
  Interpreter* outer_;
};

/// The one way in for every op: checks the operands, then hands them to `dispatch`.
Tensor bind(Op op, const Attributes& attributes, const Refs<Tensor>& operands);

/// Hands a checked primitive to the active interpreter; with none, to the tape if it records an
/// operand, or else to `evaluate`.
Tensor dispatch(Op op, const Attributes& attributes, const Refs<Tensor>& operands,
                TensorType result);

/// The same way in for a call, whose maker has checked the operands.
Tensors bind_call(const CallRef& call, std::span<const Tensor> operands);

/// Throws ArgumentError if `x` belongs to an interpreter that is not around the current code.
void check_not_escaped(std::string_view op, const Tensor& x);
[[noreturn]] void throw_escaped(std::string_view op, const Tensor& x);

/// Computes a checked primitive now, whatever interpreter or tape is active. A View shares its
/// operand's storage where it can. A traced operand has escaped from its trace, which is an
/// ArgumentError.
Tensor evaluate(Op op, const Attributes& attributes, const Refs<Tensor>& operands,
                TensorType result);

}  // namespace tenfold
