#pragma once

#include <Halide.h>

#include <map>
#include <span>
#include <string>

#include "codegen/src/halide/maths/elementwise.h"
#include "schedules/src/kernel/kernel.h"

namespace tenfold::halide {

/// Carries arithmetic through Halide's lowering as opaque, pure calls, which it can vectorise and
/// hoist but not rewrite. That keeps IEEE 754 safe from the simplifier, and the lowering quick,
/// since an `exp` is one node instead of fifty.
class DeferredMaths {
 public:
  Value apply(Op op, DType operand_dtype, DType result_dtype, std::span<const Value> operands);
  Value constant(DType dtype, const ElementBytes& bytes);

  /// The arithmetic that `call` stands for, applied to `arguments`. It is undefined if the call is
  /// not one of this object's.
  Halide::Expr expand(const Halide::Internal::Call& call,
                      const std::vector<Halide::Expr>& arguments,
                      const Halide::Target& target) const;

 private:
  struct Meaning {
    DType result_dtype;
    bool imaginary_part = false;
    /// A constant has `bytes` and no operands.
    ElementBytes bytes = {};
    Op op = {};
    DType operand_dtype = {};
    std::vector<bool> operand_is_complex = {};
  };

  Value calls(const std::string& name, Meaning meaning, const std::vector<Halide::Expr>& arguments);

  std::map<std::string, Meaning> meanings_;
};

}  // namespace tenfold::halide
