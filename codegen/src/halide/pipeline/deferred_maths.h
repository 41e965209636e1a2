#pragma once

#include <Halide.h>

#include <map>
#include <span>
#include <string>

#include "codegen/src/halide/maths/elementwise.h"
#include "schedules/src/kernel/kernel.h"

namespace tenfold::halide {

/// The unsigned type in which one part of an element goes through lowering. Halide's rewrites are
/// exact for no other: it turns a vector (a, b) into the ramp a + i * (b - a), for example.
Halide::Type carrier_type(DType dtype);

/// Carries arithmetic through Halide's lowering as opaque calls, which it can vectorise but not
/// rewrite. That keeps IEEE 754 safe from the simplifier, and the lowering quick,
/// since an `exp` is one node instead of fifty. Operands and results are of carrier types.
class DeferredMaths {
 public:
  Value apply(Op op, const std::vector<DType>& operand_dtypes, DType result_dtype,
              std::span<const Value> operands);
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

    std::vector<DType> operand_dtypes = {};
  };

  Value calls(const std::string& name, Meaning meaning, const std::vector<Halide::Expr>& arguments);

  std::map<std::string, Meaning> meanings_;
};

}  // namespace tenfold::halide
