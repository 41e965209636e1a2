#include "autodiff/src/rules/elementwise.h"
#include "runtime/src/ops/composite_table.h"
#include "tenfold/elementwise.h"
#include "tenfold/operators.h"

namespace tenfold {
namespace {

Tensor negated(const Application& /*use*/, const Tensor& cotangent) { return -cotangent; }

/// Either may be absent, but not both.
Tensor difference(const Tensor& a, const Tensor& b) {
  if (!b.defined()) return a;
  return a.defined() ? bind(Op::Subtract, NoAttributes{}, {a, b}) : -b;
}

Tensor push_add(const Application& use, const Refs<Tensor>& tangents) {
  if (tangents[0].defined() && tangents[1].defined())
    return bind(Op::Add, NoAttributes{}, tangents);
  return spread_to_result(use, tangents[tangents[0].defined() ? 0 : 1]);
}

void pull_add(const Application& use, const Tensor& cotangent, const Mask& wanted,
              std::span<Tensor> cotangents) {
  if (wanted[0]) cotangents[0] = sum_to_shape(cotangent, use.types[0].shape);
  if (wanted[1]) cotangents[1] = sum_to_shape(cotangent, use.types[1].shape);
}

Tensor push_subtract(const Application& use, const Refs<Tensor>& tangents) {
  return spread_to_result(use, difference(tangents[0], tangents[1]));
}

void pull_subtract(const Application& use, const Tensor& cotangent, const Mask& wanted,
                   std::span<Tensor> cotangents) {
  pull_add(use, cotangent, wanted, cotangents);
  if (wanted[1]) cotangents[1] = -cotangents[1];
}

Tensor other_factor(const Application& use, std::size_t operand) {
  return use.operands[1 - operand];
}

// The derivative of y = a / b is (da - y db) / b, in which no square of b can overflow. Its own
// division has a name, and this same rule, since the derivative of 1 / b would bring the square
// back.

Tensor chain_divide(const Tensor& tangent, const Tensor& divisor) {
  return bind(Op::Composite, CompositeAttributes{&chain_divide_definition}, {tangent, divisor});
}

Reads reads_divide(const Signature& /*signature*/, std::size_t operand) {
  return {.operands = 0b10, .result = operand == 1};
}

Tensor push_divide(const Application& use, const Refs<Tensor>& tangents) {
  const Tensor lost = tangents[1].defined() ? chain_multiply(tangents[1], use.result) : Tensor();
  return chain_divide(difference(tangents[0], lost), use.operands[1]);
}

void pull_divide(const Application& use, const Tensor& cotangent, const Mask& wanted,
                 std::span<Tensor> cotangents) {
  const Tensor& b = use.operands[1];
  const Tensor divisor = is_complex(b.dtype()) ? conj(b) : b;
  if (wanted[0]) cotangents[0] = sum_to_shape(chain_divide(cotangent, divisor), use.types[0].shape);
  if (wanted[1]) {
    // A cotangent times its own value has the scale of the function's result, so that comes first.
    const Tensor weight = sum_to_shape(chain_conjugate(cotangent, use.result), use.types[1].shape);
    cotangents[1] = -chain_divide(weight, divisor);
  }
}

/// The dividend's rule needs no value, but naming it says that the op is not linear in it.
Reads reads_remainder(const Signature& /*signature*/, std::size_t operand) {
  return {.operands = operand == 0 ? std::uint8_t{0b01} : std::uint8_t{0b11}};
}

Tensor times_quotient(const Application& use, const Tensor& tangent) {
  return chain_multiply(tangent, floor_divide(use.operands[0], use.operands[1]));
}

Tensor push_remainder(const Application& use, const Refs<Tensor>& tangents) {
  const Tensor lost = tangents[1].defined() ? times_quotient(use, tangents[1]) : Tensor();
  return spread_to_result(use, difference(tangents[0], lost));
}

void pull_remainder(const Application& use, const Tensor& cotangent, const Mask& wanted,
                    std::span<Tensor> cotangents) {
  if (wanted[0]) cotangents[0] = sum_to_shape(cotangent, use.types[0].shape);
  if (wanted[1]) cotangents[1] = -sum_to_shape(times_quotient(use, cotangent), use.types[1].shape);
}

}  // namespace

constexpr Rule negative_rule = linear_rule<negated>;
constexpr Rule add_rule{always_reads<0>, push_add, pull_add};
constexpr Rule subtract_rule{always_reads<0>, push_subtract, pull_subtract};
constexpr Rule multiply_rule = rule_of_partials<other_factor>(reads_other_factor);
constexpr Rule divide_rule{reads_divide, push_divide, pull_divide};
constexpr Rule remainder_rule{reads_remainder, push_remainder, pull_remainder};

}  // namespace tenfold
