#include "codegen/src/halide/maths/lanes.h"

#include <Halide.h>

#include <bit>
#include <cstddef>
#include <string>
#include <vector>

#include "codegen/src/halide/maths/elementwise.h"
#include "runtime/src/core/fail.h"

namespace tenfold::halide {
namespace {

namespace ir = Halide::Internal;
using Halide::Expr;
using Halide::Type;

Expr reinterpret_as(halide_type_code_t code, const Expr& x) {
  return x.type().code() == code ? x : ir::Reinterpret::make(x.type().with_code(code), x);
}

Expr unsigned_bits(const Expr& x) { return reinterpret_as(Type::UInt, x); }

/// Halide takes the float constants -0 and 0 for equal, so all constants start as integers.
Lanes from_bits(Type type, std::uint64_t bits) {
  const Expr scalar =
      reinterpret_as(type.code(), ir::UIntImm::make(Halide::UInt(type.bits()), bits));
  return Lanes(type.is_vector() ? ir::Broadcast::make(scalar, type.lanes()) : scalar);
}

struct Operands {
  Expr a;
  Expr b;
};

Operands matched(const Lanes& a, const Lanes& b) {
  const Lanes& model = a.has_type() ? a : b;
  return {model.like(a).expr(), model.like(b).expr()};
}

/// Halide lets signed overflow be undefined, so integers are computed as unsigned.
template <class Node>
Lanes arithmetic(const Lanes& left, const Lanes& right) {
  const auto [a, b] = matched(left, right);
  if (a.type().is_float()) return Lanes(Node::make(a, b));
  return Lanes(reinterpret_as(a.type().code(), Node::make(unsigned_bits(a), unsigned_bits(b))));
}

Lanes bitwise(ir::Call::IntrinsicOp op, const Lanes& left, const Lanes& right) {
  const auto [a, b] = matched(left, right);
  const Expr result = ir::Call::make(a.type().with_code(Type::UInt), op,
                                     {unsigned_bits(a), unsigned_bits(b)}, ir::Call::PureIntrinsic);
  return Lanes(reinterpret_as(a.type().code(), result));
}

/// Calls the function whose name is `stem` followed by the width of the type.
Lanes call(const std::string& stem, const std::vector<Expr>& arguments) {
  const Type type = arguments[0].type();
  return Lanes(
      ir::Call::make(type, stem + std::to_string(type.bits()), arguments, ir::Call::PureExtern));
}

}  // namespace

Lanes::Lanes(const Expr& expr) : expr_(std::make_shared<const Expr>(expr)) {}

const Expr& Lanes::expr() const {
  ensure(has_type(), "each operation of the vector maths has a typed operand");
  return *expr_;
}

Lanes Lanes::like(const Lanes& other) const {
  if (other.has_type()) return other;
  const Type type = expr().type();
  if (!type.is_float()) return integer(static_cast<std::int64_t>(other.number_));
  if (width() == 64) return from_bits(type, std::bit_cast<std::uint64_t>(other.number_));
  return from_bits(type, std::bit_cast<std::uint32_t>(static_cast<float>(other.number_)));
}

Lanes Lanes::integer(std::int64_t value) const {
  return from_bits(expr().type(), static_cast<std::uint64_t>(value));
}

int Lanes::width() const { return expr().type().bits(); }

Lanes operator+(const Lanes& a, const Lanes& b) { return arithmetic<ir::Add>(a, b); }
Lanes operator-(const Lanes& a, const Lanes& b) { return arithmetic<ir::Sub>(a, b); }
Lanes operator*(const Lanes& a, const Lanes& b) { return arithmetic<ir::Mul>(a, b); }
Lanes operator/(const Lanes& a, const Lanes& b) { return arithmetic<ir::Div>(a, b); }
Lanes operator-(const Lanes& x) { return x.expr().type().is_float() ? x ^ -0.0 : 0 - x; }

Lanes fma(const Lanes& a, const Lanes& b, const Lanes& c) {
  // Halide 21 has no FMA. It makes one call a lane to LLVM's, which LLVM packs into a vector again.
  const Lanes& model = a.has_type() ? a : b;
  return call("llvm.fma.f", {model.like(a).expr(), model.like(b).expr(), model.like(c).expr()});
}

Lanes sqrt(const Lanes& x) { return call("sqrt_f", {x.expr()}); }
Lanes floor(const Lanes& x) { return call("floor_f", {x.expr()}); }

Lanes truncated_quotient(const Lanes& a, const Lanes& b) {
  return Lanes(ir::Call::make(a.expr().type(), ir::Call::div_round_to_zero, {a.expr(), b.expr()},
                              ir::Call::PureIntrinsic));
}

Lanes operator==(const Lanes& a, const Lanes& b) {
  const auto [left, right] = matched(a, b);
  return Lanes(ir::EQ::make(left, right));
}

Lanes operator<(const Lanes& a, const Lanes& b) {
  const auto [left, right] = matched(a, b);
  return Lanes(ir::LT::make(left, right));
}

Lanes operator<=(const Lanes& a, const Lanes& b) {
  const auto [left, right] = matched(a, b);
  return Lanes(ir::LE::make(left, right));
}

Lanes operator!=(const Lanes& a, const Lanes& b) { return !(a == b); }
Lanes operator>(const Lanes& a, const Lanes& b) { return b < a; }
Lanes operator>=(const Lanes& a, const Lanes& b) { return b <= a; }
Lanes operator!(const Lanes& condition) { return Lanes(ir::Not::make(condition.expr())); }

Lanes select(const Lanes& condition, const Lanes& if_true, const Lanes& if_false) {
  const auto [a, b] = matched(if_true, if_false);
  return Lanes(ir::Select::make(condition.expr(), a, b));
}

Lanes operator&(const Lanes& a, const Lanes& b) { return bitwise(ir::Call::bitwise_and, a, b); }
Lanes operator|(const Lanes& a, const Lanes& b) { return bitwise(ir::Call::bitwise_or, a, b); }
Lanes operator^(const Lanes& a, const Lanes& b) { return bitwise(ir::Call::bitwise_xor, a, b); }

Lanes operator<<(const Lanes& x, int count) {
  return bitwise(ir::Call::shift_left, x, x.integer(count));
}

Lanes operator>>(const Lanes& x, int count) {
  return bitwise(ir::Call::shift_right, x, x.integer(count));
}

Lanes shift_left(const Lanes& x, const Lanes& count) {
  return bitwise(ir::Call::shift_left, x, count);
}

Lanes shift_right(const Lanes& x, const Lanes& count) {
  return Lanes(ir::Call::make(x.expr().type(), ir::Call::shift_right,
                              {x.expr(), unsigned_bits(count.expr())}, ir::Call::PureIntrinsic));
}

Lanes bitcast(DType dtype, const Lanes& x) {
  return Lanes(reinterpret_as(part_type(dtype).code(), x.expr()));
}

Lanes as_integer(const Lanes& x) { return Lanes(reinterpret_as(Type::Int, x.expr())); }
Lanes as_float(const Lanes& x) { return Lanes(reinterpret_as(Type::Float, x.expr())); }

Lanes cast(DType dtype, const Lanes& x) {
  const Type type = part_type(dtype).with_lanes(x.expr().type().lanes());
  if (type == x.expr().type()) return x;
  return dtype == bool_ ? x != 0 : Lanes(ir::Cast::make(type, x.expr()));
}

Lanes is_nan(const Lanes& x) { return Lanes(ir::NE::make(x.expr(), x.expr())); }
Lanes abs(const Lanes& x) { return x & (x.integer(-1) >> 1); }

Lanes polynomial(const Lanes& x, const Table& coefficients) {
  const std::span<const double> c = coefficients(x);
  // Taking the terms in pairs costs a multiplication, and halves the chain of dependent steps.
  const std::size_t step = c.size() > 4 ? 2 : 1;
  const Lanes power = step == 2 ? x * x : x;
  const auto group = [&](std::size_t first) {
    return step == 2 && first + 1 < c.size() ? fma(x, c[first + 1], c[first]) : x.like(c[first]);
  };
  std::size_t first = (c.size() - 1) / step * step;
  Lanes sum = group(first);
  while (first > 0) {
    first -= step;
    sum = fma(sum, power, group(first));
  }
  return sum;
}

}  // namespace tenfold::halide
