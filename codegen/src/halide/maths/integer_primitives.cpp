#include "codegen/src/halide/maths/primitives.h"
#include "runtime/src/primitives/threefry.h"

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

Lanes is_within_width(const Lanes& count) { return (count & -count.width()) == 0; }

Lanes hash(const Lanes& key, const Lanes& counter) {
  const Lanes first = cast(uint32, key >> 32);
  const Lanes second = cast(uint32, key);
  const Lanes keys[] = {first, second, first ^ second ^ threefry::parity};
  Lanes x = cast(uint32, counter >> 32) + first;
  Lanes y = cast(uint32, counter) + second;
  for (int round = 1; round <= threefry::rounds; ++round) {
    const int places = threefry::rotations[(round - 1) % std::ssize(threefry::rotations)];
    x = x + y;
    y = ((y << places) | (y >> (32 - places))) ^ x;
    if (round % threefry::rounds_between_keys == 0) {
      const int injection = round / threefry::rounds_between_keys;
      x = x + keys[injection % 3];
      y = y + (keys[(injection + 1) % 3] + injection);
    }
  }
  return (cast(int64, x) << 32) | cast(int64, y);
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
    case Op::BitwiseAnd: return {{a & b}};
    case Op::BitwiseOr: return {{a | b}};
    case Op::BitwiseXor: return {{a ^ b}};
    case Op::ShiftLeft:
      return {{select(is_within_width(b), shift_left(a, b & (b.width() - 1)), 0)}};
    case Op::ShiftRight: return {{shift_right(a, select(is_within_width(b), b, b.width() - 1))}};
    case Op::Threefry: return {{hash(a, b)}};
    case Op::Maximum: return {{at_least(a, b)}};
    case Op::Minimum: return {{at_most(a, b)}};
    case Op::Less: return {{a < b}};
    case Op::LessEqual: return {{a <= b}};
    default: reject(op);
  }
}

}  // namespace tenfold::halide
