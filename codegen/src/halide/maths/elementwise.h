#pragma once

#include <Halide.h>

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "runtime/src/primitives/op.h"
#include "tenfold/dtype.h"

// The meaning of each elementwise primitive, as Halide expressions of any number of lanes. They are
// built after Halide has vectorised and simplified a pipeline, and go straight to its code
// generator, so none of its rewrites, which hold only for finite numbers, ever sees them.

namespace tenfold::halide {

/// A scalar or a vector of elements. `imag` is defined for complex dtypes alone. A bool is a
/// Halide::Bool, a half is its bits, and every other part has its natural Halide type.
struct Value {
  Halide::Expr real;
  Halide::Expr imag;
};

/// The scalar type of one part of a Value.
Halide::Type part_type(DType dtype);

/// Applies an Elementwise primitive to operands with equal numbers of lanes. `operand_dtype` is
/// that of the last operand. The result is a graph with shared nodes, made with ordinary operators;
/// it is right only after common subexpression elimination and then `make_strict`.
Value apply(Op op, DType operand_dtype, DType result_dtype, std::span<const Value> operands,
            const Halide::Target& target);

/// A scalar with every bit of the element at `bytes`.
Value constant(DType dtype, const std::byte* bytes);

/// Makes the floating-point operations of `statement` follow IEEE 754, in a module that is marked
/// with `set_any_strict_float(true)`. It takes time in proportion to the statement as a tree.
Halide::Internal::Stmt make_strict(const Halide::Internal::Stmt& statement);

/// A function with C linkage that the expressions call on the lanes that their fast path misses.
struct ExternalFunction {
  std::string name;
  void* address;
};

/// All of them. Each is exported by the runtime library, so that kernels need nothing else but
/// libm.
std::vector<ExternalFunction> external_functions();

}  // namespace tenfold::halide
