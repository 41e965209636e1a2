#pragma once

#include <complex>
#include <string_view>

#include "tenfold/outputs.h"

namespace tenfold::outputs {

/// The factors of `alpha * result + beta * output`, rounded to the output's dtype.
class Scales {
 public:
  /// Throws DTypeError, in the name of `op`, if they do not suit the dtype.
  Scales(std::string_view op, const OutputOptions& options, DType dtype);

  bool scales_result() const { return scales_result_; }
  bool reads_output() const { return reads_output_; }
  bool scales_output() const { return scales_output_; }
  /// True if the result just replaces the output.
  bool is_plain() const { return !scales_result_ && !reads_output_; }

  const Scalar& alpha() const { return alpha_; }
  const Scalar& beta() const { return beta_; }

 private:
  Scalar alpha_;
  Scalar beta_;
  bool scales_result_ = false;
  bool reads_output_ = false;
  bool scales_output_ = false;
};

}  // namespace tenfold::outputs
