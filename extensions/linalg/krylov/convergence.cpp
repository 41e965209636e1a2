#include "extensions/linalg/krylov/convergence.h"

#include <cmath>
#include <limits>
#include <utility>

#include "extensions/errors.h"
#include "extensions/linalg/krylov/vectors.h"
#include "tenfold/creation.h"
#include "tenfold/elementwise.h"
#include "tenfold/operators.h"

namespace tenfold::linalg::krylov {
namespace {

using extensions::fail;

void check_residuals(const BufferContext& context) {
  const Tensor residuals = context.operand_tensor(0);
  const auto caller = context.attribute<std::string>("caller");
  const auto bound = context.attribute<double>("bound");
  for (const double residual : astype(residuals, float64).to_vector<double>()) {
    if (residual <= bound) continue;
    if (!std::isfinite(residual)) {
      fail<NumericalError>(
          "{}: the iteration met NaN or an infinity; the vectors must be finite, and the operator "
          "{}. To get NaN instead of this error, set nan_on_failure",
          caller, context.attribute<std::string>("requirement"));
    }
    if (context.attributes().contains("at_zero")) {
      fail<NumericalError>(
          "{}: the operator is not linear, since it makes {:.2g} of zero; move what is constant, "
          "such as boundary values, into b",
          caller, residual);
    }
    fail<NumericalError>(
        "{}: it did not converge, since the relative residual is {:.2g}, not {:.2g}; raise "
        "max_iterations or the tolerance, and check that the operator is {}. To get NaN instead of "
        "this error, set nan_on_failure",
        caller, residual, bound, context.attribute<std::string>("requirement"));
  }
  context.set_result(0, ones_like(residuals, bool_));
}

}  // namespace

Convergence Convergence::from(std::string caller, DType dtype, std::optional<double> tolerance,
                              std::optional<std::int64_t> max_iterations, bool nan_on_failure) {
  if (tolerance && !(*tolerance > 0 && *tolerance < 1)) {
    fail<ArgumentError>("{}: the tolerance is {}, but must lie between 0 and 1", caller,
                        *tolerance);
  }
  if (max_iterations && *max_iterations < 1) {
    fail<ArgumentError>("{}: max_iterations is {}, but must be at least 1", caller,
                        *max_iterations);
  }
  return {std::move(caller), tolerance.value_or(real_dtype(dtype) == float64 ? 1e-10 : 1e-5),
          max_iterations, nan_on_failure};
}

Dim Convergence::step_limit(const Tensor& vector) const {
  return max_iterations ? Dim(*max_iterations) : (10 * vector.shape()[0]) + 100;
}

Tensor Convergence::checked(const Tensor& x, const Tensor& residual, double slack) const {
  const double bound = tolerance * slack;
  if (nan_on_failure) return where(residual <= bound, x, std::numeric_limits<double>::quiet_NaN());
  // An op that can fail runs even if nothing reads its result. The iteration compares in its own
  // precision, in which the bound may have been rounded up.
  const double rounded = residual.dtype() == float32 ? static_cast<float>(bound) : bound;
  convergence_check()({residual},
                      {{"caller", caller}, {"bound", rounded}, {"requirement", requirement}});
  return x;
}

Tensor Convergence::if_linear(const Tensor& x, const Tensor& image) const {
  const Tensor size = length(image);
  if (nan_on_failure) return where(size == 0, x, std::numeric_limits<double>::quiet_NaN());
  convergence_check()(
      {size},
      {{"caller", caller}, {"bound", 0.0}, {"requirement", requirement}, {"at_zero", true}});
  return x;
}

const Extension& convergence_check() {
  static const Extension op({
      .name = "tenfold.linalg.convergence_check",
      .shape =
          [](const ShapeContext& context) {
            context.require_operands(1);
            return ResultSpecs{{{bool_, context.operand_spec(0).shape}}};
          },
      .cpu = check_residuals,
      .cuda = check_residuals,
      .batch =
          [](const BatchContext& context) {
            return context.op()(context.operands(), context.attributes());
          },
  });
  return op;
}

}  // namespace tenfold::linalg::krylov
