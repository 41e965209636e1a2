#include "autodiff/src/modes/tangents.h"
#include "autodiff/src/rules/elementwise.h"
#include "tenfold/elementwise.h"
#include "tenfold/operators.h"

// Ops that give one of their operands. The rules select too, so what was not chosen may be NaN.

namespace tenfold {
namespace {

Tensor push_where(const Application& use, const Refs<Tensor>& tangents) {
  return spread_to_result(use, where(use.operands[0], or_zero(tangents[1]), or_zero(tangents[2])));
}

void pull_where(const Application& use, const Tensor& cotangent, const Mask& wanted,
                std::span<Tensor> cotangents) {
  const Tensor& condition = use.operands[0];
  if (wanted[1]) cotangents[1] = sum_to_shape(where(condition, cotangent, 0), use.types[1].shape);
  if (wanted[2]) cotangents[2] = sum_to_shape(where(condition, 0, cotangent), use.types[2].shape);
}

Tensor halved_at_ties(const Application& use, const Tensor& tangent) {
  return where(use.operands[0] == use.operands[1], tangent * 0.5, tangent);
}

/// Beside a NaN, neither operand loses.
Tensor unless_beaten(const Application& use, std::size_t operand, const Tensor& tangent) {
  const Tensor& own = use.operands[operand];
  const Tensor& other = use.operands[1 - operand];
  return where(use.op == Op::Maximum ? own < other : other < own, 0, tangent);
}

Tensor push_extremum(const Application& use, const Refs<Tensor>& tangents) {
  Tensor total;
  for (std::size_t i = 0; i < 2; ++i) {
    if (!tangents[i].defined()) continue;
    accumulate(total, unless_beaten(use, i, halved_at_ties(use, tangents[i])));
  }
  return total;
}

void pull_extremum(const Application& use, const Tensor& cotangent, const Mask& wanted,
                   std::span<Tensor> cotangents) {
  const Tensor share = halved_at_ties(use, cotangent);
  for (std::size_t i = 0; i < 2; ++i) {
    if (wanted[i]) cotangents[i] = sum_to_shape(unless_beaten(use, i, share), use.types[i].shape);
  }
}

}  // namespace

constexpr Rule where_rule{always_reads<0b1>, push_where, pull_where};
constexpr Rule extremum_rule{always_reads<0b11>, push_extremum, pull_extremum};

}  // namespace tenfold
