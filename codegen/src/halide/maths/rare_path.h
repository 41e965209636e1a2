#pragma once

#include <span>

#include "codegen/src/halide/maths/elementwise.h"

namespace tenfold::halide {

/// `fast` on the `covered` lanes, and the eager kernel's result on the others, behind one branch.
/// The operands have `dtype`, which is not bool, and `fast` has that or the dtype of its parts.
/// It is one pure call until `make_strict`, so that nothing moves out of the branch before then.
Value with_rare_path(Op op, DType dtype, std::span<const Value> operands, const Value& fast,
                     const Halide::Expr& covered);

/// The branch that such a call stands for, or `expr` itself if it is anything else.
Halide::Expr expand_rare_path(const Halide::Expr& expr);

}  // namespace tenfold::halide
