#pragma once

#include "codegen/src/halide/maths/lanes.h"
#include "runtime/src/primitives/op.h"
#include "tenfold/dtype.h"

// The elementwise primitives that compute, by the kind of their operands. Those that only move or
// compare values are in elementwise.cpp.

namespace tenfold::halide {

/// `imag` has a type for complex dtypes alone.
struct Parts {
  Lanes real;
  Lanes imag;
};

/// A result that is right on the lanes where `covered` is true, or on all if that has no type.
/// The eager kernel computes the others, so that special values are written once.
struct FastPath {
  Parts result;
  Lanes covered;
};

/// A primitive with one operand ignores `b`.
FastPath bool_primitive(Op op, const Lanes& a, const Lanes& b);
FastPath integer_primitive(Op op, const Lanes& a, const Lanes& b);
FastPath float_primitive(Op op, const Lanes& a, const Lanes& b);
FastPath complex_primitive(Op op, const Parts& a, const Parts& b);

Parts convert(DType from, DType to, const Parts& x);

/// Throws InternalError: the shape rule lets no such primitive through.
[[noreturn]] void reject(Op op);

}  // namespace tenfold::halide
