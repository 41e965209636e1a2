#include <bit>
#include <cstdint>
#include <limits>
#include <numbers>

#include "runtime/src/ops/composite_table.h"
#include "runtime/src/ops/elementwise_composite.h"
#include "runtime/src/ops/float_bits.h"
#include "runtime/src/ops/polynomial.h"
#include "tenfold/elementwise.h"
#include "tenfold/special.h"

// Normal random numbers come from this, so it uses only the operations that every device rounds
// alike. The coefficients are from codegen/tools/fit_inverse_erf.py.

namespace tenfold {
namespace {

// The relative error is 1.4e-8.
constexpr double single_numerator[] = {0.8862269362649394,    0.30636147801131364,
                                       0.059538849572886535,  0.007758008491048368,
                                       0.0006432381911362327, 2.4377180286415673e-05};
constexpr double single_denominator[] = {1.0,
                                         0.08389286696509628,
                                         0.032185717481833964,
                                         0.0018719251234444755,
                                         0.00017975001248784163,
                                         1.295779501966581e-06};
// The relative error is 5.5e-18.
constexpr double double_numerator[] = {
    0.886226925452758,      0.4653549084193478,    0.15865893372676917,    0.03835148297396588,
    0.007246222590314031,   0.00109227229133942,   0.0001341373614446236,  1.3533830199443724e-05,
    1.1253717724887936e-06, 7.747326979156522e-08, 4.4324472943642794e-09, 2.0758406479556855e-10,
    7.223348278775188e-12,  2.460355903177529e-13, 2.4670130961611367e-15, 4.262397395183113e-18};
constexpr double double_denominator[] = {1.0,
                                         0.2632973961668823,
                                         0.09706430141563872,
                                         0.017067218377032622,
                                         0.003281592167338033,
                                         0.00039215684129065097,
                                         4.879207404954834e-05,
                                         3.936722068074038e-06,
                                         3.3478906815409986e-07,
                                         1.844909874340683e-08,
                                         1.0883035769724475e-09,
                                         3.790041034982613e-11,
                                         1.506109780313054e-12,
                                         2.992257434119661e-14,
                                         1.337665610037406e-16,
                                         6.08490277293889e-20};

/// 2 atanh(s) / s, in powers of s².
constexpr double log_series[] = {2.0,      2.0 / 3,  2.0 / 5,  2.0 / 7,  2.0 / 9,
                                 2.0 / 11, 2.0 / 13, 2.0 / 15, 2.0 / 17, 2.0 / 19};

/// Of a positive normal number.
Tensor portable_log(const Tensor& x) {
  const DType dtype = x.dtype();
  const bool is_single = dtype == float32;
  constexpr double root_half = std::numbers::sqrt2 / 2;
  const std::int64_t least = is_single ? std::bit_cast<std::int32_t>(static_cast<float>(root_half))
                                       : std::bit_cast<std::int64_t>(root_half);
  const int places = fraction_bits(dtype);
  const Tensor bits = bitcast(x, bits_of(dtype)) - least;
  const Tensor significand = bitcast((bits & ((std::int64_t{1} << places) - 1)) + least, dtype);
  const Tensor s = (significand - 1) / (significand + 1);
  return (astype(astype(bits >> places, int32), dtype) * std::numbers::ln2) +
         (s * polynomial(square(s), std::span(log_series).first(is_single ? 5 : 10)));
}

Tensor inverse_erf(const Tensor& x) {
  const Tensor rest = (1 - x) * (1 + x);
  const Tensor w = -portable_log(rest);
  const Tensor ratio = x.dtype() == float32
                           ? polynomial(w, single_numerator) / polynomial(w, single_denominator)
                           : polynomial(w, double_numerator) / polynomial(w, double_denominator);
  using Limits = std::numeric_limits<double>;
  return x * where(rest < 0, Limits::quiet_NaN(), where(rest == 0, Limits::infinity(), ratio));
}

Tensor inverse_erf_slope(const CompositeUse& use, std::size_t /*operand*/) {
  return (0.5 / std::numbers::inv_sqrtpi) * exp(square(use.result));
}

constexpr Composite erfinv_definition =
    unary_composite<inverse_erf>("erfinv", {.reads_result = true, .partial = inverse_erf_slope});

}  // namespace

std::vector<const Composite*> inverse_erf_composites() { return {&erfinv_definition}; }

Tensor erfinv(const Tensor& x) { return apply_to_reals(erfinv_definition, x); }

}  // namespace tenfold
