#include "runtime/src/ops/arithmetic.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>

#include "runtime/src/core/fail.h"
#include "runtime/src/ops/chain_rule.h"
#include "runtime/src/ops/promotion.h"
#include "runtime/src/primitives/dtype_rules.h"
#include "runtime/src/primitives/interpreter.h"
#include "runtime/src/primitives/rebind.h"
#include "runtime/src/primitives/size_checks.h"
#include "runtime/src/primitives/small_maps.h"
#include "tenfold/creation.h"
#include "tenfold/dtype_limits.h"
#include "tenfold/elementwise.h"

namespace tenfold {
namespace {

Tensor binary(Op op, DType dtype, const Operand& a, const Operand& b) {
  const std::string_view op_name = info(op).name;
  return bind(op, NoAttributes{}, {*Converted(op_name, a, dtype), *Converted(op_name, b, dtype)});
}

/// For a public op that is not named as its primitive is, so that errors carry its own name.
Tensor binary_as(std::string_view op_name, Op op, DType dtype, const Operand& a, const Operand& b) {
  check_dtype(op_name, info(op).accepts, dtype);
  broadcast_shape(op_name, shape_of_operand(a), shape_of_operand(b));
  return binary(op, dtype, *Converted(op_name, a, dtype), *Converted(op_name, b, dtype));
}

[[gnu::noinline]] Tensor promoted_arithmetic(Op op, const Operand& a, const Operand& b) {
  const Arithmetic chosen = choose_arithmetic(op, a, b);
  return chosen.op == op ? binary(op, chosen.dtype, a, b)
                         : binary_as(info(op).name, chosen.op, chosen.dtype, a, b);
}

Tensor arithmetic(Op op, const Operand& a, const Operand& b) {
  Tensor result = map_operands_if_small(op, a, b);
  if (!result.defined()) result = promoted_arithmetic(op, a, b);
  return result;
}

bool is_integer(const Operand& operand) {
  return kind(dtype_of_operand(operand)) == DTypeKind::Integer;
}

bool may_overflow(const Operand& operand, DType dtype) {
  if (!is_weak(operand) || !is_integer(operand)) return false;
  return operand.is_tensor() ? operand.tensor().dtype() != dtype : !fits(operand.scalar(), dtype);
}

/// One is a uint64 and the other is signed, so no dtype holds both.
Tensor compare_across_signs(std::string_view op_name, Op op, const Operand& a, const Operand& b) {
  const bool signed_first = dtype_of_operand(b) == uint64;
  const Tensor number = *Converted(op_name, signed_first ? a : b, int64);
  const Tensor bits = astype(number, uint64);
  const Tensor usual = signed_first ? binary_as(op_name, op, uint64, bits, b)
                                    : binary_as(op_name, op, uint64, a, bits);
  const bool if_negative = op == Op::NotEqual || (op != Op::Equal && signed_first);
  return where(less(number, 0), if_negative, usual);
}

/// Integers are compared exactly, whatever their dtypes.
Tensor compare(std::string_view op_name, Op op, const Operand& a, const Operand& b) {
  if (Tensor small = map_operands_if_small(op, a, b); small.defined()) return small;
  const DType dtype = promoted_dtype({a, b});
  const bool is_exact = kind(dtype) == DTypeKind::Integer
                            ? !may_overflow(a, dtype) && !may_overflow(b, dtype)
                            : !is_integer(a) || !is_integer(b);
  if (is_exact) return binary_as(op_name, op, dtype, a, b);
  if (dtype_of_operand(a) != uint64 && dtype_of_operand(b) != uint64) {
    return binary_as(op_name, op, int64, a, b);
  }
  return compare_across_signs(op_name, op, a, b);
}

/// Compares bits, so that the host's floating-point mode cannot make a subnormal pass for 0.
bool is_exactly(const Scalar& value, int wanted) {
  return value.identical(wanted) || value.identical(static_cast<double>(wanted));
}

/// Powers that cheaper ops give with the same special values, and within 2 ULP.
std::optional<Tensor> simple_power(const Tensor& x, const Scalar& exponent) {
  const DType dtype = x.dtype();
  if (is_exactly(exponent, 0)) return ones_like(x);
  if (is_exactly(exponent, 1)) return as_result(x);
  if (is_exactly(exponent, 2)) return multiply(x, x);
  if (is_exactly(exponent, 3) && !is_complex(dtype) && !is_half(dtype))
    return multiply(multiply(x, x), x);
  if (is_exactly(exponent, -1) && is_inexact(dtype)) return reciprocal(x);
  if (exponent.identical(0.5) && kind(dtype) == DTypeKind::Float) {
    constexpr double infinity = std::numeric_limits<double>::infinity();
    // Adding 0 turns -0 into +0.
    return where(equal(x, -infinity), infinity, add(sqrt(x), 0));
  }
  return std::nullopt;
}

/// A weak integer beyond the dtype's range holds nothing back, and must not wrap into it.
Tensor limited(Op op, DType dtype, const Tensor& x, const Operand& bound) {
  if (kind(dtype) != DTypeKind::Integer) return binary_as("clip", op, dtype, x, bound);
  const IntegerLimits range = iinfo(dtype);
  const bool is_lower = op == Op::Maximum;
  const std::int64_t edge =
      is_lower ? range.min
               : static_cast<std::int64_t>(std::min<std::uint64_t>(range.max, INT64_MAX));
  if (!bound.is_tensor()) {
    const Scalar& number = bound.scalar();
    const bool is_beyond = number.exceeds_int64() ? !is_lower && dtype != uint64
                           : is_lower             ? number.integer() < edge
                                                  : number.integer() > edge;
    return is_beyond ? astype(x, dtype) : binary_as("clip", op, dtype, x, bound);
  }
  const Tensor& given = bound.tensor();
  if (dtype == int64 || !given.is_weak() || given.dtype() != int64) {
    return binary_as("clip", op, dtype, x, bound);
  }
  return binary_as("clip", op, dtype, x, astype(binary(op, int64, given, edge), dtype));
}

}  // namespace

Arithmetic choose_arithmetic(Op op, const Operand& a, const Operand& b) {
  const DType dtype = promoted_dtype({a, b});
  if (op == Op::Divide) return {op, inexact_dtype(dtype)};
  if (dtype != bool_ || is_accepted(info(op).accepts, bool_)) return {op, dtype};
  if (op == Op::Add || op == Op::BitwiseOr) return {Op::LogicalOr, bool_};
  if (op == Op::Multiply || op == Op::BitwiseAnd) return {Op::LogicalAnd, bool_};
  if (op == Op::BitwiseXor) return {Op::NotEqual, bool_};
  if (op == Op::Subtract) {
    fail<DTypeError>("subtract: does not take two bools; use logical_xor, or astype first");
  }
  return {op, int8};
}

Tensor add(const Operand& a, const Operand& b) { return arithmetic(Op::Add, a, b); }
Tensor subtract(const Operand& a, const Operand& b) { return arithmetic(Op::Subtract, a, b); }
Tensor multiply(const Operand& a, const Operand& b) { return arithmetic(Op::Multiply, a, b); }
Tensor divide(const Operand& a, const Operand& b) { return arithmetic(Op::Divide, a, b); }
Tensor floor_divide(const Operand& a, const Operand& b) {
  return arithmetic(Op::FloorDivide, a, b);
}
Tensor remainder(const Operand& a, const Operand& b) { return arithmetic(Op::Remainder, a, b); }
Tensor maximum(const Operand& a, const Operand& b) { return arithmetic(Op::Maximum, a, b); }
Tensor minimum(const Operand& a, const Operand& b) { return arithmetic(Op::Minimum, a, b); }

Tensor pow(const Operand& base, const Operand& exponent) {
  if (exponent.is_tensor()) return arithmetic(Op::Pow, base, exponent);
  const DType dtype = choose_arithmetic(Op::Pow, base, exponent).dtype;
  const Converted x("pow", base, dtype);
  check_dtype("pow", Accepts::Number, dtype);
  check_fits("pow", exponent.scalar(), dtype);
  std::optional<Tensor> simple = simple_power(*x, exponent.scalar());
  return simple ? std::move(*simple) : binary(Op::Pow, dtype, *x, exponent);
}

Tensor chain_multiply(const Tensor& a, const Tensor& b) {
  return bind(Op::ChainMultiply, NoAttributes{}, {a, b});
}

Tensor square(const Tensor& x) { return multiply(x, x); }
Tensor reciprocal(const Tensor& x) { return divide(1, x); }

Tensor complex(const Operand& real_part, const Operand& imaginary_part) {
  const DType dtype = float_dtype("complex", promoted_dtype({real_part, imaginary_part}));
  return binary(Op::MakeComplex, dtype, real_part, imaginary_part);
}

Tensor clip(const Tensor& x, const std::optional<OwnedOperand>& low,
            const std::optional<OwnedOperand>& high) {
  const Operand value = x;
  const DType dtype = promoted_dtype({value, low ? *low : value, high ? *high : value});
  check_dtype("clip", Accepts::Ordered, dtype);
  if (!low && !high) return as_result(x);
  const Tensor above = low ? limited(Op::Maximum, dtype, x, *low) : x;
  return high ? limited(Op::Minimum, dtype, above, *high) : above;
}

Tensor equal(const Operand& a, const Operand& b) { return compare("equal", Op::Equal, a, b); }
Tensor less(const Operand& a, const Operand& b) { return compare("less", Op::Less, a, b); }
Tensor greater(const Operand& a, const Operand& b) { return compare("greater", Op::Less, b, a); }

Tensor not_equal(const Operand& a, const Operand& b) {
  return compare("not_equal", Op::NotEqual, a, b);
}

Tensor less_equal(const Operand& a, const Operand& b) {
  return compare("less_equal", Op::LessEqual, a, b);
}

Tensor greater_equal(const Operand& a, const Operand& b) {
  return compare("greater_equal", Op::LessEqual, b, a);
}

Tensor logical_and(const Operand& a, const Operand& b) {
  return binary(Op::LogicalAnd, bool_, a, b);
}

Tensor logical_or(const Operand& a, const Operand& b) { return binary(Op::LogicalOr, bool_, a, b); }

Tensor logical_xor(const Operand& a, const Operand& b) {
  return binary_as("logical_xor", Op::NotEqual, bool_, a, b);
}

Tensor bitwise_and(const Operand& a, const Operand& b) { return arithmetic(Op::BitwiseAnd, a, b); }
Tensor bitwise_or(const Operand& a, const Operand& b) { return arithmetic(Op::BitwiseOr, a, b); }
Tensor bitwise_xor(const Operand& a, const Operand& b) { return arithmetic(Op::BitwiseXor, a, b); }

Tensor bitwise_invert(const Tensor& x) {
  if (x.dtype() == bool_) return logical_not(x);
  check_dtype("bitwise_invert", Accepts::Integer, x.dtype());
  return bind(Op::BitwiseXor, NoAttributes{}, {x, make_scalar(-1, x.dtype())});
}

Tensor bitwise_left_shift(const Operand& x, const Operand& count) {
  return binary_as("bitwise_left_shift", Op::ShiftLeft,
                   choose_arithmetic(Op::ShiftLeft, x, count).dtype, x, count);
}

Tensor bitwise_right_shift(const Operand& x, const Operand& count) {
  return binary_as("bitwise_right_shift", Op::ShiftRight,
                   choose_arithmetic(Op::ShiftRight, x, count).dtype, x, count);
}

Tensor where(const Operand& condition, const Operand& if_true, const Operand& if_false) {
  const DType dtype = promoted_dtype({if_true, if_false});
  return bind(Op::Where, NoAttributes{},
              {*Converted("where", condition, bool_), *Converted("where", if_true, dtype),
               *Converted("where", if_false, dtype)});
}

}  // namespace tenfold
