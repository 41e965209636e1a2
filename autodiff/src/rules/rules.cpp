#include "autodiff/src/rules/rules.h"

#include "autodiff/src/rules/rule.h"
#include "runtime/src/core/fail.h"
#include "runtime/src/ops/composite_table.h"

namespace tenfold {
namespace {

/// Null for an op whose derivative is zero.
const Rule* find_rule(const Signature& signature) {
  const auto on_complex = [&] { return is_complex(signature.types[0].dtype); };
  switch (signature.op) {
    case Op::Convert: return &convert_rule;
    case Op::Negative: return &negative_rule;
    case Op::Abs: return on_complex() ? &complex_abs_rule : &real_abs_rule;
    case Op::Sign: return on_complex() ? &complex_sign_rule : nullptr;
    case Op::Conj: return &conj_rule;
    case Op::Real: return &real_rule;
    case Op::Imag: return on_complex() ? &imag_rule : nullptr;
    case Op::Exp: return &exp_rule;
    case Op::Expm1: return &expm1_rule;
    case Op::Log: return &log_rule;
    case Op::Log1p: return &log1p_rule;
    case Op::Sin: return &sin_rule;
    case Op::Cos: return &cos_rule;
    case Op::Tanh: return &tanh_rule;
    case Op::Sqrt: return &sqrt_rule;
    case Op::Rsqrt: return &rsqrt_rule;
    case Op::Erf: return &erf_rule;
    case Op::Erfc: return &erfc_rule;
    case Op::Log2: return &log2_rule;
    case Op::Log10: return &log10_rule;
    case Op::Tan: return &tan_rule;
    case Op::Asin: return &asin_rule;
    case Op::Acos: return &acos_rule;
    case Op::Sinh: return &sinh_rule;
    case Op::Cosh: return &cosh_rule;
    case Op::Asinh: return &asinh_rule;
    case Op::Acosh: return &acosh_rule;
    case Op::Atanh: return &atanh_rule;
    case Op::Lgamma: return &lgamma_rule;
    case Op::Atan2: return &atan2_rule;
    case Op::Add: return &add_rule;
    case Op::Subtract: return &subtract_rule;
    case Op::Multiply:
    case Op::ChainMultiply: return &multiply_rule;
    case Op::Divide: return &divide_rule;
    case Op::Remainder: return &remainder_rule;
    case Op::Pow: return &pow_rule;
    case Op::Maximum:
    case Op::Minimum: return &extremum_rule;
    case Op::MakeComplex: return &make_complex_rule;
    case Op::Where: return &where_rule;
    case Op::Sum: return &sum_rule;
    case Op::Prod: return &prod_rule;
    case Op::Max:
    case Op::Min: return &extreme_element_rule;
    case Op::CumSum: return &cumsum_rule;
    case Op::CumProd: return &cumprod_rule;
    case Op::Recurrence: return &recurrence_rule;
    case Op::Permute: return &permute_rule;
    case Op::Reshape: return &reshape_rule;
    case Op::Broadcast: return &broadcast_rule;
    case Op::Slice: return &slice_rule;
    case Op::Diagonal: return &diagonal_rule;
    case Op::Pad: return &pad_rule;
    case Op::Concat: return &concat_rule;
    case Op::Gather: return &gather_rule;
    case Op::Scatter: return &scatter_rule;
    case Op::DotGeneral: return &dot_general_rule;
    case Op::Composite:
      return std::get<CompositeAttributes>(signature.attributes).definition ==
                     &chain_divide_definition
                 ? &divide_rule
                 : &composite_rule;
    case Op::Transfer: return &transfer_rule;
    case Op::Barrier: return &identity_rule;
    case Op::Full:
    case Op::Iota:
    case Op::Size:
    case Op::ReadSize:
    case Op::Bitcast:
    case Op::Floor:
    case Op::Ceil:
    case Op::Trunc:
    case Op::Round:
    case Op::BitwiseAnd:
    case Op::BitwiseOr:
    case Op::BitwiseXor:
    case Op::ShiftLeft:
    case Op::ShiftRight:
    case Op::Threefry:
    case Op::ArgSort:
    case Op::IsNan:
    case Op::IsFinite:
    case Op::LogicalNot:
    case Op::FloorDivide:
    case Op::Equal:
    case Op::NotEqual:
    case Op::Less:
    case Op::LessEqual:
    case Op::LogicalAnd:
    case Op::LogicalOr:
    case Op::Any:
    case Op::All:
    case Op::CheckIndex:
    case Op::StopGradient: return nullptr;
    case Op::Call:
    case Op::Result: break;
  }
  fail<InternalError>("internal error, please report it: {} is not differentiated as a primitive",
                      info(signature.op).name);
}

const Rule& rule_of(const Signature& signature) {
  const Rule* const rule = find_rule(signature);
  ensure(rule != nullptr, "only an op that carries a derivative is asked for it");
  return *rule;
}

}  // namespace

bool carries_derivative(const Signature& signature, DType result, std::size_t operand) {
  return is_inexact(result) && is_inexact(signature.types[operand].dtype) &&
         find_rule(signature) != nullptr;
}

Reads reads(const Signature& signature, std::size_t operand) {
  return rule_of(signature).reads(signature, operand);
}

Tensor push_forward(const Application& application, const Refs<Tensor>& tangents) {
  return rule_of(application).push_forward(application, tangents);
}

void pull_back(const Application& application, const Tensor& cotangent, const Mask& wanted,
               std::span<Tensor> cotangents) {
  rule_of(application).pull_back(application, cotangent, wanted, cotangents);
}

}  // namespace tenfold
