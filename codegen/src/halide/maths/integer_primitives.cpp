#include "codegen/src/halide/maths/primitives.h"

namespace tenfold::halide {
namespace {

struct Division {
  Lanes quotient;
  Lanes remainder;
};

Division floored_division(const Lanes& a, const Lanes& b) {
  // The processor traps on a divisor of 0, and of -1 with the least dividend.
  const Lanes traps = (b == 0) | (b == -1);
  const Lanes divisor = select(traps, 1, b);
  const Lanes quotient = truncated_quotient(a, divisor);
  const Lanes remainder = a - quotient * divisor;
  const Lanes rounded_up = (remainder != 0) & ((remainder ^ b) < 0);
  return {select(traps, -a & b, select(rounded_up, quotient - 1, quotient)),
          select(rounded_up, remainder + b, remainder)};
}

/// A constant exponent folds to the multiplications that it needs.
FastPath power(const Lanes& base, const Lanes& exponent) {
  constexpr int exponent_bits = 6;
  Lanes product = 1;
  Lanes square = base;
  for (int bit = 0; bit < exponent_bits; ++bit) {
    product = product * select((exponent & (1 << bit)) == 0, 1, square);
    square = square * square;
  }
  return {{product}, (exponent >> exponent_bits) == 0};
}

}  // namespace

FastPath bool_primitive(Op op, const Lanes& a, const Lanes& b) {
  switch (op) {
    case Op::Abs: return {{a}};
    case Op::LogicalNot: return {{!a}};
    case Op::LogicalAnd:
    case Op::Minimum: return {{a & b}};
    case Op::LogicalOr:
    case Op::Maximum: return {{a | b}};
    case Op::Less: return {{(!a) & b}};
    case Op::LessEqual: return {{(!a) | b}};
    default: reject(op);
  }
}

FastPath integer_primitive(Op op, const Lanes& a, const Lanes& b) {
  switch (op) {
    case Op::Negative: return {{-a}};
    case Op::Abs: return {{select(a < 0, -a, a)}};
    case Op::Sign: return {{at_most(at_least(a, -1), 1)}};
    case Op::Add: return {{a + b}};
    case Op::Subtract: return {{a - b}};
    case Op::Multiply: return {{a * b}};
    case Op::FloorDivide: return {{floored_division(a, b).quotient}};
    case Op::Remainder: return {{floored_division(a, b).remainder}};
    case Op::Pow: return power(a, b);
    case Op::Maximum: return {{at_least(a, b)}};
    case Op::Minimum: return {{at_most(a, b)}};
    case Op::Less: return {{a < b}};
    case Op::LessEqual: return {{a <= b}};
    default: reject(op);
  }
}

}  // namespace tenfold::halide
