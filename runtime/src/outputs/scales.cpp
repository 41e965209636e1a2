#include "runtime/src/outputs/scales.h"

#include "runtime/src/core/fail.h"
#include "runtime/src/core/float_mode.h"
#include "runtime/src/core/scalar_memory.h"
#include "runtime/src/ops/promotion.h"

namespace tenfold::outputs {
namespace {

Scalar rounded(std::string_view op, std::string_view name, const Scalar& value, DType dtype) {
  const std::complex<double> number = value.inexact();
  if (number == 0.0 || number == 1.0) return number == 0.0 ? 0 : 1;
  if (value.kind() > kind(dtype)) {
    fail<DTypeError>("{}: {} is {}, which cannot scale an output of {}; give an output of {}", op,
                     name, value, dtype, value.dtype());
  }
  check_fits(op, value, dtype);
  std::complex<double> room;
  store_scalar(value, dtype, &room);
  return load_scalar(&room, dtype);
}

}  // namespace

Scales::Scales(std::string_view op, const OutputOptions& options, DType dtype) {
  const DefaultFloatMode mode;
  alpha_ = rounded(op, "alpha", options.alpha, dtype);
  beta_ = rounded(op, "beta", options.beta, dtype);
  scales_result_ = alpha_.inexact() != 1.0;
  reads_output_ = beta_.inexact() != 0.0;
  scales_output_ = beta_.inexact() != 1.0;
  if (dtype == bool_ && !is_plain()) {
    fail<DTypeError>(
        "{}: alpha is {} and beta is {}, but bools cannot be scaled or added to; use logical_or",
        op, options.alpha, options.beta);
  }
}

}  // namespace tenfold::outputs
