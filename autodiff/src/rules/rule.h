#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "autodiff/src/rules/rules.h"
#include "runtime/src/primitives/interpreter.h"

// The rule of each primitive, grouped by the file that defines it.

namespace tenfold {

/// The functions of rules.h, for one primitive.
struct Rule {
  Reads (*reads)(const Signature& signature, std::size_t operand);
  Tensor (*push_forward)(const Application& use, const Refs<Tensor>& tangents);
  void (*pull_back)(const Application& use, const Tensor& cotangent, const Mask& wanted,
                    std::span<Tensor> cotangents);
};

/// For a rule that reads the same, whichever operand it is asked about.
template <std::uint8_t Operands, bool Result = false>
Reads always_reads(const Signature& /*signature*/, std::size_t /*operand*/) {
  return {Operands, Result};
}

/// For a product of two operands.
inline Reads reads_other_factor(const Signature& /*signature*/, std::size_t operand) {
  return {.operands = operand == 0 ? std::uint8_t{0b10} : std::uint8_t{0b01}};
}

/// The `pull_back` of an op whose first operand alone carries a derivative.
template <Tensor (*Adjoint)(const Application& use, const Tensor& cotangent)>
void to_first(const Application& use, const Tensor& cotangent, const Mask& /*wanted*/,
              std::span<Tensor> cotangents) {
  cotangents[0] = Adjoint(use, cotangent);
}

/// The rule of a linear op of one operand, which is its own derivative.
template <Tensor (*Adjoint)(const Application& use, const Tensor& cotangent)>
inline constexpr Rule linear_rule{always_reads<0>,
                                  [](const Application& use, const Refs<Tensor>& tangents) {
                                    return tenfold::bind(use.op, use.attributes, tangents);
                                  },
                                  to_first<Adjoint>};

// arithmetic.cpp
extern const Rule negative_rule, add_rule, subtract_rule, multiply_rule, divide_rule,
    remainder_rule;
// elementary.cpp
extern const Rule exp_rule, expm1_rule, log_rule, log1p_rule, sin_rule, cos_rule, tanh_rule,
    sqrt_rule, rsqrt_rule, erf_rule, erfc_rule, real_abs_rule, pow_rule, log2_rule, log10_rule,
    tan_rule, asin_rule, acos_rule, sinh_rule, cosh_rule, asinh_rule, acosh_rule, atanh_rule,
    lgamma_rule, atan2_rule;
// complex_parts.cpp
extern const Rule convert_rule, conj_rule, real_rule, imag_rule, make_complex_rule,
    complex_abs_rule, complex_sign_rule;
// choices.cpp
extern const Rule where_rule, extremum_rule;
// reductions.cpp
extern const Rule sum_rule, prod_rule, extreme_element_rule;
// scans.cpp
extern const Rule cumsum_rule, cumprod_rule, recurrence_rule;
// rearrangements.cpp
extern const Rule identity_rule, transfer_rule, permute_rule, reshape_rule, broadcast_rule,
    slice_rule, diagonal_rule, pad_rule, concat_rule;
// gather_scatter.cpp
extern const Rule gather_rule, scatter_rule;
/// Adds the adjoint of a Gather to `total`, in place if that can be done.
void add_gathered_back(const Application& use, const Tensor& cotangent, Tensor& total);
// contraction.cpp
extern const Rule dot_general_rule;
// composites.cpp
extern const Rule composite_rule;

}  // namespace tenfold
