#include <utility>
#include <vector>

#include "extensions/errors.h"
#include "extensions/linalg/functions/attachment.h"
#include "extensions/linalg/functions/operands.h"
#include "extensions/linalg/ops/ops.h"
#include "extensions/linalg/rules/ties.h"
#include "tenfold/contraction.h"
#include "tenfold/creation.h"
#include "tenfold/custom_rules.h"
#include "tenfold/elementwise.h"
#include "tenfold/indexing.h"
#include "tenfold/linalg/matrix_functions.h"
#include "tenfold/manipulation.h"
#include "tenfold/operators.h"
#include "tenfold/reductions.h"

namespace tenfold::linalg {
namespace {

/// The share of the largest value at which to cut, with an axis for the values.
Tensor tolerance(std::string_view caller, const Tensor& a, const RankOptions& options) {
  const DType dtype = real_dtype(a.dtype());
  if (!options.rtol) {
    const Tensor side = astype(size_value(maximum(row_count(a), column_count(a))), dtype);
    return side * epsilon(dtype);
  }
  if (is_complex(options.rtol->dtype())) {
    extensions::fail<DTypeError>("{}: rtol must be real", caller);
  }
  const Tensor given = astype(stop_gradient(*options.rtol), dtype).to(a.device());
  return expand_dims(broadcast_to(given, batch_shape(a)), -1);
}

Tensor is_kept(const Tensor& s, const Tensor& rtol) {
  return s > maximum(rtol, 0) * rules::largest_size(s);
}

/// The SVD of a matrix, cut at its rank, as constants. Rules then give the results derivatives.
struct CutSvd {
  CutSvd(std::string_view caller, const Tensor& a, const RankOptions& options)
      : factors(ops::svd()({stop_gradient(a)}, attributes(caller, options.nan_on_failure))),
        kept(is_kept(factors[1], tolerance(caller, a, options))),
        uh(adjoint(factors[0])),
        // What the default tolerance drops is rounding, and stays so at a constant rank.
        inverted(options.rtol ? without_dropped(caller, a, factors, ~kept) : a) {}

  /// The pseudo-inverse times b, given uᴴ b.
  Tensor finish(const Tensor& projected) const {
    return matmul(adjoint(factors[2]),
                  where(expand_dims(kept, -1), projected / expand_dims(factors[1], -1), 0));
  }

  std::vector<Tensor> factors;
  Tensor kept, uh;
  /// The matrix whose pseudo-inverse is taken, with its derivative.
  Tensor inverted;
};

/// Golub and Pereyra's formula, which holds where values tie. `p` is the pseudo-inverse.
Tensor pinv_tangent(const Tensor& a, const Tensor& p, const Tensor& da) {
  const Tensor ph = adjoint(p);
  const Tensor dah = adjoint(da);
  // In this order no product is square in the longer side.
  const bool is_wide = is_less_equal(row_count(a), column_count(a)) == Truth::Yes;
  const auto product = [&](const Tensor& x, const Tensor& y, const Tensor& z) {
    return is_wide ? matmul(x, matmul(y, z)) : matmul(matmul(x, y), z);
  };
  // p pᴴ alone could leave the range where the result does not.
  const Tensor unit = stop_gradient(sum(abs(p), {-2, -1}, {.keepdims = true}));
  const Tensor scale = where(unit > 0, unit, 1);
  const Tensor left = product(p, ph / scale, dah * scale);
  const Tensor right = product(dah * scale, ph / scale, p);
  return left - product(left, a, p) + right - product(p, a, right) - product(p, da, p);
}

// Each of these three gives its last argument, which is a constant, the derivative that it should
// have as a function of the others.

Tensor as_pseudo_inverse(const Tensor& matrix, const Tensor& inverse) {
  const auto value = [](const Tensor& /*a*/, const Tensor& constant) { return constant; };
  const auto rule = [](const Tensor& a, const Tensor& constant, const Tensor& da, const Tensor&) {
    const Tensor p = as_pseudo_inverse(a, constant);
    return std::pair(p, pinv_tangent(a, p, da));
  };
  return custom_jvp(value, rule, {"pinv"})(matrix, inverse);
}

Tensor as_product(const Tensor& matrix, const Tensor& sides, const Tensor& product) {
  const auto value = [](const Tensor&, const Tensor&, const Tensor& constant) { return constant; };
  const auto rule = [](const Tensor& p, const Tensor& b, const Tensor& constant, const Tensor& dp,
                       const Tensor& db, const Tensor&) {
    return std::pair(as_product(p, b, constant), matmul(dp, b) + matmul(p, db));
  };
  return custom_jvp(value, rule, {"lstsq"})(matrix, sides, product);
}

Tensor as_singular_values(const Tensor& matrix, const Tensor& values) {
  const auto value = [](const Tensor& /*a*/, const Tensor& constant) { return constant; };
  const auto rule = [](const Tensor& a, const Tensor& constant, const Tensor& da, const Tensor&) {
    const std::vector<Tensor> factors = ops::svd()({a}, attributes("lstsq", true));
    return std::pair(as_singular_values(a, constant),
                     real(sum(conj(factors[0]) * matmul(da, adjoint(factors[2])), -2)));
  };
  return custom_jvp(value, rule, {"lstsq"})(matrix, values);
}

}  // namespace

Tensor matrix_rank(const Tensor& a, const RankOptions& options) {
  const Tensor matrix = as_matrices("matrix_rank", stop_gradient(a));
  const Tensor s = ops::svdvals()({matrix}, attributes("matrix_rank", options.nan_on_failure))[0];
  return sum(is_kept(s, tolerance("matrix_rank", matrix, options)), -1);
}

Tensor pinv(const Tensor& a, const RankOptions& options) {
  const CutSvd f("pinv", as_matrices("pinv", a), options);
  return as_pseudo_inverse(f.inverted, f.finish(f.uh));
}

LeastSquares lstsq(const Tensor& a, const Tensor& b, const RankOptions& options) {
  const System system("lstsq", a, b, -1);
  require_equal("lstsq", row_count(a), row_count(system.b),
                "the rows of the matrix and the length of a right-hand side");
  const CutSvd f("lstsq", system.a, options);
  // A product with the pseudo-inverse would leave a residual that grows with the condition number,
  // so that serves only for derivatives.
  const Tensor x = as_product(as_pseudo_inverse(f.inverted, f.finish(f.uh)), system.b,
                              f.finish(matmul(f.uh, stop_gradient(system.b))));
  const Tensor residuals = sum_squares(matmul(system.a, x) - system.b, -2);
  return {system.shaped_as_sides(x), system.shaped_as_sides(residuals), sum(f.kept, -1),
          as_singular_values(system.a, f.factors[1])};
}

}  // namespace tenfold::linalg
