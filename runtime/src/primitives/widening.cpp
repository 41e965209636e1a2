#include "runtime/src/primitives/widening.h"

#include <cstdint>
#include <limits>

#include "runtime/src/core/fail.h"
#include "runtime/src/primitives/evaluate_in_pieces.h"
#include "runtime/src/primitives/interpreter.h"
#include "tenfold/elementwise.h"
#include "tenfold/operators.h"

namespace tenfold {
namespace {

constexpr std::int64_t top_bit = std::numeric_limits<std::int64_t>::min();
constexpr std::int64_t other_bits = std::numeric_limits<std::int64_t>::max();

Tensor converted(const Tensor& x, DType dtype) {
  return x.dtype() == dtype ? x : bind(Op::Convert, ConvertAttributes{dtype}, {x});
}

/// Whether the op's result depends only on the order of its operands' elements. No composite but
/// argmax and argmin takes integers.
bool compares(Op op) {
  return op == Op::Less || op == Op::LessEqual || op == Op::Maximum || op == Op::Minimum ||
         op == Op::Max || op == Op::Min || op == Op::ArgSort || op == Op::Composite;
}

/// Whether the same bits give other results as signed integers than as unsigned ones.
bool sees_sign(Op op) {
  return compares(op) || op == Op::Abs || op == Op::Sign || op == Op::FloorDivide ||
         op == Op::Remainder || op == Op::Pow || op == Op::ShiftRight;
}

DType working_dtype(Op op, DType dtype) {
  if (is_working(dtype) || is_half(dtype)) return widened_float(dtype);
  return dtype == uint64 || (dtype == uint32 && sees_sign(op)) ? int64 : int32;
}

// No signed type holds uint64, so these work on its bits, as an int64.

Tensor unsigned_less(const Tensor& a, const Tensor& b) { return (a ^ top_bit) < (b ^ top_bit); }

Tensor unsigned_shift_right(const Tensor& x, const Tensor& count) {
  // After the first place the top bit is 0. A count out of range is still so when it is less 1.
  return where(count == 0, x, ((x >> 1) & other_bits) >> (count - 1));
}

/// Twice the quotient of half the dividend is right or 1 too small (Hacker's Delight, section 9-3).
Tensor unsigned_quotient(const Tensor& a, const Tensor& b) {
  const Tensor estimate = where(b < 0, 0, floor_divide((a >> 1) & other_bits, b) << 1);
  return where(unsigned_less(a - (estimate * b), b) | (b == 0), estimate, estimate + 1);
}

Tensor on_unsigned_bits(Op op, const Attributes& attributes, Tensors& bits, DType result) {
  const Tensor& a = bits.front();
  const Tensor& b = bits.back();
  switch (op) {
    case Op::Abs: return a;
    case Op::Sign: return a != 0;
    case Op::ShiftRight: return unsigned_shift_right(a, b);
    case Op::FloorDivide: return unsigned_quotient(a, b);
    case Op::Remainder: return where(b == 0, 0, a - (unsigned_quotient(a, b) * b));
    // Powers of an odd base repeat after 2^62, and those of an even one are 0 long before.
    case Op::Pow: return pow(a, where(b < 0, (b & other_bits) | (std::int64_t{1} << 62), b));
    default: break;
  }
  for (Tensor& x : bits) x = x ^ top_bit;
  const Tensor value = tenfold::bind(op, attributes, bits);
  return result == uint64 ? value ^ top_bit : value;
}

bool only_moves(Op op, const Attributes& attributes) {
  if (op == Op::Scatter) return std::get<ScatterAttributes>(attributes).mode == ScatterMode::Set;
  return info(op).accepts == Accepts::Stored || op == Op::Transfer || op == Op::Convert ||
         op == Op::Bitcast;
}

bool has_narrow_indices(Op op, const Refs<Tensor>& operands) {
  return class_of(op) == OpClass::GatherScatter && !is_working(operands[1].dtype());
}

Tensor compute_widened(Op op, const Attributes& attributes, const Refs<Tensor>& operands,
                       DType result) {
  Tensors wide;
  for (const Tensor& x : operands) wide.push_back(converted(x, working_dtype(op, x.dtype())));
  return converted(operands[0].dtype() == uint64 && sees_sign(op)
                       ? on_unsigned_bits(op, attributes, wide, result)
                       : tenfold::bind(op, attributes, wide),
                   result);
}

}  // namespace

Tensor as_indices(const Tensor& indices) {
  const DType dtype = indices.dtype();
  if (dtype == uint64) return converted(minimum(indices, other_bits), int64);
  return converted(indices, itemsize(dtype) < 4 || dtype == int32 ? int32 : int64);
}

bool needs_widening(Op op, const Attributes& attributes, const Refs<Tensor>& operands,
                    DType result) {
  return !all_are_working(operands, result) &&
         (!only_moves(op, attributes) || has_narrow_indices(op, operands));
}

Tensor bind_widened(Op op, const Attributes& attributes, const Refs<Tensor>& operands,
                    const TensorType& result) {
  if (has_narrow_indices(op, operands)) {
    const Tensor indices = as_indices(operands[1]);
    if (op == Op::Gather) return bind(op, attributes, {operands[0], indices});
    return bind(op, attributes, {operands[0], indices, operands[2]});
  }
  if (kind(result.dtype) == DTypeKind::Registered) {
    fail<DTypeError>("{}: cannot add elements of {}, a registered dtype", info(op).name,
                     result.dtype);
  }
  if (op == Op::Iota) {
    IotaAttributes iota = std::get<IotaAttributes>(attributes);
    iota.type.dtype = int64;
    return converted(bind(op, iota, {}), result.dtype);
  }
  const auto compute = [&](const Refs<Tensor>& given) {
    return compute_widened(op, attributes, given, result.dtype);
  };
  return class_of(op) == OpClass::Elementwise && gains_from_pieces(operands, result)
             ? evaluate_in_pieces(operands, result, compute)
             : compute(operands);
}

}  // namespace tenfold
