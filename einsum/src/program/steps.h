#pragma once

#include "einsum/src/program/program.h"

// The ops of a program's parts, in ordinary arithmetic unless there is a semiring.

namespace tenfold::contraction {

/// The ops of a Read that are for operands alone.
Tensor prepare_operand(Tensor x, const Read& read, DType dtype, const Semiring* semiring = nullptr);
/// The rest of them.
Tensor arrange(Tensor x, const Read& read);

Tensor apply(const Step& step, const Tensor& lhs, const Tensor& rhs,
             const Semiring* semiring = nullptr);

}  // namespace tenfold::contraction
