#include "tenfold/linalg/solve.h"

#include <vector>

#include "extensions/linalg/functions/operands.h"
#include "extensions/linalg/ops/ops.h"
#include "tenfold/elementwise.h"

namespace tenfold::linalg {

Tensor solve(const Tensor& a, const Tensor& b, const FailureOptions& options) {
  const System system("solve", a, b, -1);
  require_square("solve", a);
  require_equal("solve", row_count(a), row_count(system.b),
                "the order of the matrix and the length of a right-hand side");
  const ExtensionAttributes settings = attributes("solve", options.nan_on_failure);
  // Each matrix is factored once, however many right-hand sides it is broadcast to.
  const std::vector<Tensor> factors = ops::lu()({stop_gradient(system.a)}, settings);
  const Shape& batch = system.batch;
  return system.shaped_as_sides(
      ops::lu_solve()({with_batch(system.a, batch), with_batch(factors[0], batch),
                       with_batch(factors[1], batch, 1), system.b},
                      settings)[0]);
}

Tensor triangular_solve(const Tensor& a, const Tensor& b, const TriangularOptions& options) {
  constexpr std::string_view caller = "triangular_solve";
  const System system(caller, a, b, options.from_right ? -2 : -1);
  require_square(caller, a);
  require_equal(caller, row_count(a),
                options.from_right ? column_count(system.b) : row_count(system.b),
                "the order of the matrix and the length of a right-hand side");
  return system.shaped_as_sides(
      ops::triangular_solve()({with_batch(system.a, system.batch), system.b},
                              attributes(caller, options.nan_on_failure,
                                         {{"lower", options.lower},
                                          {"unit_diagonal", options.unit_diagonal},
                                          {"adjoint", options.adjoint},
                                          {"from_right", options.from_right}}))[0]);
}

}  // namespace tenfold::linalg
