#pragma once

#include <cstdint>
#include <string>

#include "runtime/src/core/refs.h"
#include "runtime/src/core/tensor_type.h"
#include "runtime/src/primitives/attributes.h"
#include "runtime/src/primitives/op.h"
#include "tenfold/tensor.h"

namespace tenfold {

/// A relation between sizes that an op needs, and that could not be decided from their symbols.
struct Constraint {
  enum class Relation : std::uint8_t { Equal, LessEqual };

  Relation relation;
  Dim left;
  Dim right;
  std::string op;

  bool operator==(const Constraint& other) const = default;
};

/// Gives primitives another meaning, such as recording them. Interpreters nest, a stack a thread.
class Interpreter {
 public:
  Interpreter() = default;
  Interpreter(const Interpreter&) = delete;
  Interpreter& operator=(const Interpreter&) = delete;
  virtual ~Interpreter() = default;

  /// `result` is what the shape rule gave for these operands.
  virtual Tensor apply(Op op, const Attributes& attributes, const Refs<Tensor>& operands,
                       TensorType result) = 0;

  virtual void assume(Constraint constraint) = 0;
};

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

/// The one way in for every op: checks the operands, then hands them to the active interpreter or,
/// with none, to `evaluate`.
Tensor bind(Op op, const Attributes& attributes, const Refs<Tensor>& operands);

/// Computes a checked primitive now, whatever interpreter is active. A View shares its operand's
/// storage where it can. A traced operand has escaped from its trace, which is an ArgumentError.
Tensor evaluate(Op op, const Attributes& attributes, const Refs<Tensor>& operands,
                TensorType result);

}  // namespace tenfold
