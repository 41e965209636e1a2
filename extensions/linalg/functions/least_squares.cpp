#include <utility>
#include <vector>

#include "extensions/errors.h"
#include "extensions/linalg/functions/operands.h"
#include "extensions/linalg/ops/ops.h"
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

/// What the rules remember of a call.
struct Settings {
  std::string_view caller;
  bool nan_on_failure;
  /// Whether the values that are dropped may be more than rounding.
  bool has_own_tolerance;
};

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
  if (is_less_equal(1, s.shape().back()) != Truth::Yes) {
    auto widths = InlineVector<PadWidth>::filled(s.shape().size(), {});
    widths.back().high = 1;
    return s > maximum(rtol, 0) * pad(s, widths)[{ellipsis, Slice{0, 1}}];
  }
  return s > maximum(rtol, 0) * s[{ellipsis, Slice{0, 1}}];
}

struct CutSvd {
  CutSvd(const Tensor& a, const Tensor& rtol, const Settings& settings) {
    const std::vector<Tensor> factors =
        ops::svd()({a}, attributes(settings.caller, settings.nan_on_failure));
    uh = adjoint(factors[0]);
    s = factors[1];
    v = adjoint(factors[2]);
    kept = is_kept(stop_gradient(s), rtol);
  }

  /// The pseudo-inverse times b, given uᴴ b.
  Tensor finish(const Tensor& projected) const {
    return matmul(v, where(expand_dims(kept, -1), projected / expand_dims(s, -1), 0));
  }

  Tensor uh, s, v, kept;
};

/// What the values that were dropped add to the derivative, by turning the space of those kept.
Tensor tangent_from_dropped(const CutSvd& f, const Tensor& da) {
  const Tensor pairs = expand_dims(f.kept, -1) & ~expand_dims(f.kept, -2);
  const Tensor large = where(pairs, expand_dims(f.s, -1), 1);
  const Tensor ratio = where(pairs, expand_dims(f.s, -2), 0) / large;
  const Tensor weight = ratio / ((1 - ratio) * (1 + ratio)) / large;
  const auto turned = [&](const Tensor& e) { return (e + ratio * adjoint(e)) / large * weight; };
  const Tensor e = matmul(matmul(f.uh, da), f.v);
  return matmul(matmul(f.v, turned(e) + adjoint(turned(adjoint(e)))), f.uh);
}

/// Golub and Pereyra's formula, which holds where values tie. `p` is the pseudo-inverse.
Tensor pinv_tangent(const Tensor& a, const Tensor& p, const Tensor& da, const Tensor& rtol,
                    const Settings& settings) {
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
  const Tensor tangent =
      left - product(left, a, p) + right - product(p, a, right) - product(p, da, p);
  if (!settings.has_own_tolerance) return tangent;
  return tangent + tangent_from_dropped(CutSvd(a, rtol, settings), da);
}

Tensor pseudo_inverse(const Tensor& matrix, const Tensor& cut, const Settings& settings) {
  const auto value = [settings](const Tensor& a, const Tensor& rtol) {
    const CutSvd f(a, rtol, settings);
    return f.finish(f.uh);
  };
  const auto rule = [settings](const Tensor& a, const Tensor& rtol, const Tensor& da,
                               const Tensor& /*drtol*/) {
    const Tensor p = pseudo_inverse(a, rtol, settings);
    return std::pair(p, pinv_tangent(a, p, da, rtol, settings));
  };
  return custom_jvp(value, rule, {"pinv"})(matrix, cut);
}

/// The solution and the singular values. The factors are applied one by one, since a product with
/// the pseudo-inverse leaves a residual that grows with the condition number.
std::pair<Tensor, Tensor> shortest_solution(const Tensor& matrix, const Tensor& sides,
                                            const Tensor& cut, const Settings& settings) {
  const auto value = [settings](const Tensor& a, const Tensor& b, const Tensor& rtol) {
    const CutSvd f(a, rtol, settings);
    return std::pair(f.finish(matmul(f.uh, b)), f.s);
  };
  const auto rule = [settings](const Tensor& a, const Tensor& b, const Tensor& rtol,
                               const Tensor& da, const Tensor& db, const Tensor& /*drtol*/) {
    const Tensor p = pseudo_inverse(a, rtol, settings);
    const Tensor dx = matmul(p, db) + matmul(pinv_tangent(a, p, da, rtol, settings), b);
    const CutSvd f(a, rtol, settings);
    const Tensor ds = real(sum(matrix_transpose(f.uh) * matmul(da, f.v), -2));
    return std::pair(shortest_solution(a, b, rtol, settings), std::pair(dx, ds));
  };
  return custom_jvp(value, rule, {"lstsq"})(matrix, sides, cut);
}

}  // namespace

Tensor matrix_rank(const Tensor& a, const RankOptions& options) {
  const Tensor matrix = as_matrices("matrix_rank", stop_gradient(a));
  const Tensor s = ops::svdvals()({matrix}, attributes("matrix_rank", options.nan_on_failure))[0];
  return sum(is_kept(s, tolerance("matrix_rank", matrix, options)), -1);
}

Tensor pinv(const Tensor& a, const RankOptions& options) {
  const Tensor matrix = as_matrices("pinv", a);
  return pseudo_inverse(matrix, tolerance("pinv", matrix, options),
                        {"pinv", options.nan_on_failure, options.rtol.has_value()});
}

LeastSquares lstsq(const Tensor& a, const Tensor& b, const RankOptions& options) {
  const System system("lstsq", a, b, -1);
  require_equal("lstsq", row_count(a), row_count(system.b),
                "the rows of the matrix and the length of a right-hand side");
  const Tensor rtol = tolerance("lstsq", system.a, options);
  const auto [x, s] = shortest_solution(
      system.a, system.b, rtol, {"lstsq", options.nan_on_failure, options.rtol.has_value()});
  const Tensor residuals = sum_squares(matmul(system.a, x) - system.b, -2);
  return {system.shaped_as_sides(x), system.shaped_as_sides(residuals),
          sum(is_kept(stop_gradient(s), rtol), -1), s};
}

}  // namespace tenfold::linalg
