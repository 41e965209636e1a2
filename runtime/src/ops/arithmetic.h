#pragma once

#include "runtime/src/primitives/op.h"
#include "tenfold/operand.h"
#include "tenfold/tensor.h"

namespace tenfold {

/// The primitive, and the dtype for its operands, that a public binary op comes down to.
struct Arithmetic {
  Op op;
  DType dtype;
};

/// Applies promotion and NumPy's rules for bools and integers to the op named by `op`, which is an
/// Elementwise primitive that yields its operands' dtype.
Arithmetic choose_arithmetic(Op op, const Operand& a, const Operand& b);

}  // namespace tenfold
