#include "tenfold/linalg/matrix_functions.h"

#include <utility>
#include <vector>

#include "extensions/linalg/functions/operands.h"
#include "extensions/linalg/ops/composed.h"
#include "extensions/linalg/ops/ops.h"
#include "tenfold/contraction.h"
#include "tenfold/elementwise.h"
#include "tenfold/manipulation.h"

namespace tenfold::linalg {
namespace {

Tensor inverse(std::string_view caller, const Tensor& given, const FailureOptions& options) {
  const Tensor a = as_square_matrices(caller, given);
  const ExtensionAttributes settings = attributes(caller, options.nan_on_failure);
  const std::vector<Tensor> factors = ops::lu()({stop_gradient(a)}, settings);
  return ops::lu_solve()({a, factors[0], factors[1], broadcast_to(identity_like(a), a.shape())},
                         settings)[0];
}

}  // namespace

Tensor inv(const Tensor& a, const FailureOptions& options) { return inverse("inv", a, options); }

Tensor det(const Tensor& a, const FailureOptions& options) {
  return ops::det()({as_square_matrices("det", a)}, attributes("det", options.nan_on_failure))[0];
}

Slogdet slogdet(const Tensor& a, const FailureOptions& options) {
  std::vector<Tensor> results = ops::slogdet()({as_square_matrices("slogdet", a)},
                                               attributes("slogdet", options.nan_on_failure));
  return {std::move(results[0]), std::move(results[1])};
}

Tensor matrix_power(const Tensor& a, std::int64_t exponent, const FailureOptions& options) {
  require_square("matrix_power", a);
  if (exponent == 0) return broadcast_to(identity_like(a), a.shape());
  Tensor square = exponent < 0 ? inverse("matrix_power", a, options) : a;
  const auto bits = static_cast<std::uint64_t>(exponent);
  Tensor result;
  for (std::uint64_t rest = exponent < 0 ? -bits : bits; rest > 0; rest /= 2) {
    if (rest % 2 == 1) result = result.defined() ? matmul(result, square) : square;
    if (rest > 1) square = matmul(square, square);
  }
  return result;
}

Tensor expm(const Tensor& a, const FailureOptions& options) {
  return ops::expm()({as_square_matrices("expm", a)},
                     attributes("expm", options.nan_on_failure))[0];
}

}  // namespace tenfold::linalg
