#include "autodiff/src/modes/tangents.h"
#include "autodiff/src/rules/elementwise.h"
#include "runtime/src/ops/slicing.h"
#include "tenfold/elementwise.h"
#include "tenfold/manipulation.h"

// The derivative of a cumulative product is a Recurrence, and so is that of a Recurrence. Nothing
// is divided, so zeros are right at every order.

namespace tenfold {
namespace {

int axis_of(const Application& use) { return std::get<AxesAttributes>(use.attributes).axes[0]; }

Tensor reversed(const Application& use, const Tensor& x) { return flip(x, axis_of(use)); }

/// For each element, the one before it, and `first` for the first.
Tensor delayed(const Application& use, const Tensor& x, int first) {
  const int axis = axis_of(use);
  auto widths = InlineVector<PadWidth>::filled(x.ndim(), {});
  widths[axis].low = 1;
  return slice_along(pad(x, widths, {.value = first}), axis, {0, x.shape()[axis]});
}

Tensor recurrence(const Application& use, const Tensor& factors, const Tensor& terms) {
  return bind(Op::Recurrence, use.attributes, {factors, terms});
}

/// The adjoint of the Recurrence whose factors are the first operand, which runs backwards.
Tensor recurrence_back(const Application& use, const Tensor& cotangent) {
  const Tensor& factors = use.operands[0];
  const Tensor backwards = reversed(use, is_complex(factors.dtype()) ? conj(factors) : factors);
  return reversed(use, recurrence(use, delayed(use, backwards, 0), reversed(use, cotangent)));
}

Tensor summed_from_the_end(const Application& use, const Tensor& cotangent) {
  return reversed(use, bind(Op::CumSum, use.attributes, {reversed(use, cotangent)}));
}

Tensor push_cumprod(const Application& use, const Refs<Tensor>& tangents) {
  return recurrence(use, use.operands[0], chain_multiply(tangents[0], delayed(use, use.result, 1)));
}

Tensor pull_cumprod(const Application& use, const Tensor& cotangent) {
  return chain_conjugate(recurrence_back(use, cotangent), delayed(use, use.result, 1));
}

Reads reads_recurrence(const Signature& /*signature*/, std::size_t operand) {
  return {.operands = 0b01, .result = operand == 0};
}

Tensor push_recurrence(const Application& use, const Refs<Tensor>& tangents) {
  Tensor terms = tangents[1];
  if (tangents[0].defined()) {
    accumulate(terms, chain_multiply(tangents[0], delayed(use, use.result, 0)));
  }
  return recurrence(use, use.operands[0], terms);
}

void pull_recurrence(const Application& use, const Tensor& cotangent, const Mask& wanted,
                     std::span<Tensor> cotangents) {
  const Tensor of_terms = recurrence_back(use, cotangent);
  if (wanted[0]) cotangents[0] = chain_conjugate(of_terms, delayed(use, use.result, 0));
  if (wanted[1]) cotangents[1] = of_terms;
}

}  // namespace

constexpr Rule cumsum_rule = linear_rule<summed_from_the_end>;
constexpr Rule cumprod_rule{always_reads<0b1, true>, push_cumprod, to_first<pull_cumprod>};
constexpr Rule recurrence_rule{reads_recurrence, push_recurrence, pull_recurrence};

}  // namespace tenfold
