#include "extensions/linalg/krylov/linear_system.h"

#include <utility>

#include "extensions/errors.h"
#include "extensions/linalg/functions/operands.h"
#include "extensions/linalg/krylov/vectors.h"
#include "tenfold/creation.h"
#include "tenfold/detail/flat_transforms.h"
#include "tenfold/elementwise.h"
#include "tenfold/manipulation.h"
#include "tenfold/operators.h"

namespace tenfold::linalg {
namespace krylov {
namespace {

using extensions::fail;

// The arguments of these two are b, the start, and the parameters.

Tensor iterate(const LinearSolver& solver, std::span<const Tensor> arguments) {
  const std::span<const Tensor> parameters = arguments.subspan(2);
  const std::size_t count = solver.a.parameter_count;
  const Tensor size = length(arguments[0]);
  const LinearOperator a = solver.a.at(parameters.first(count));
  // With a constant term in the operator, an iteration may converge, but to no solution.
  const Tensor b = solver.convergence.if_linear(arguments[0], a(zeros_like(arguments[0])));
  const Attempt attempt = solver.method({
      .a = a,
      .preconditioner = solver.preconditioner.at(parameters.subspan(count)),
      .b = over(b, size),
      .start = where(size == 0, 0, over(arguments[1], size)),
      .tolerance = solver.convergence.tolerance,
      .step_limit = solver.convergence.step_limit(arguments[0]),
  });
  // Over a length that has overflowed, b is zero, which the iteration solves at once.
  return solver.convergence.checked(attempt.x * size,
                                    where(isfinite(size), attempt.residual, size));
}

/// From a x = b follows a dx = db - da x.
Tensors pull_back(const LinearSolver& solver, std::span<const Tensor> arguments, const Tensor& x,
                  const Tensor& cotangent) {
  const LinearSolver adjoint{solver.method, solver.convergence, solver.a.adjoint(),
                             solver.preconditioner.adjoint()};
  const std::span<const Tensor> parameters = arguments.subspan(2);
  const Tensor y = adjoint.solve(cotangent, zeros_like(x), parameters);
  Tensors cotangents =
      solver.a.parameter_gradients(parameters.first(solver.a.parameter_count), x, -y);
  cotangents.insert(cotangents.begin(), {y, Tensor()});
  cotangents.resize(arguments.size());
  return cotangents;
}

Tensor solution(std::string_view caller, std::string_view requirement,
                std::function<Attempt(const Problem&)> method, const LinearOperator& a,
                const Tensor& b, const IterativeOptions& options) {
  auto [closed, parameters, dtype] = trace_operator(caller, "the operator", a, b);
  LinearSolver solver{std::move(method),
                      Convergence::from(std::string(caller), dtype, options.tolerance,
                                        options.max_iterations, options.nan_on_failure),
                      std::move(closed)};
  solver.convergence.requirement = requirement;
  if (options.preconditioner) {
    const auto in_dtype = [&, wanted = dtype](const Tensor& x) {
      return astype(options.preconditioner(x), wanted);
    };
    TracedOperator inverse =
        trace_operator(caller, "the preconditioner", in_dtype, astype(b, dtype));
    solver.preconditioner = std::move(inverse.closed);
    for (const Tensor& x : inverse.parameters) parameters.push_back(stop_gradient(x));
  }
  const Tensor side = flattened(b, dtype);
  Tensor start = zeros_like(side);
  if (options.start) {
    if (options.start->ndim() != b.ndim()) {
      fail<ShapeError>("{}: start has shape {}, but b has shape {}", caller,
                       to_string(options.start->shape()), to_string(b.shape()));
    }
    for (int axis = 0; axis < b.ndim(); ++axis) {
      require_equal(caller, options.start->shape()[axis], b.shape()[axis],
                    "the extents of start and b");
    }
    start = reshape(astype(stop_gradient(*options.start), dtype), side.shape());
  }
  return reshape(solver.solve(side, start, parameters), b.shape());
}

}  // namespace

Tensor LinearSolver::solve(const Tensor& b, const Tensor& start,
                           std::span<const Tensor> parameters) const {
  const auto function = [&](std::span<const Tensor> all) { return Tensors{iterate(*this, all)}; };
  // Forward mode transposes this rule. The converse would not work: the function of a jvp rule is
  // transposed by its body, which here is a loop of unknown length.
  const auto rule = [self = *this](std::span<const Tensor> all) {
    const Tensor x = self.solve(all[0], all[1], all.subspan(2));
    const detail::FlatPullback pullback =
        [self, x, kept = Tensors(all.begin(), all.end())](std::span<const Tensor> cotangents) {
          return pull_back(self, kept, x, cotangents[0]);
        };
    return std::pair(Tensors{x}, pullback);
  };
  Tensors arguments = {b, start};
  arguments.insert(arguments.end(), parameters.begin(), parameters.end());
  return detail::custom_vjp(convergence.caller, function, rule, arguments)[0];
}

}  // namespace krylov

Tensor cg(const LinearOperator& a, const Tensor& b, const IterativeOptions& options) {
  return krylov::solution("cg", "Hermitian and positive definite", krylov::conjugate_gradients, a,
                          b, options);
}

Tensor gmres(const LinearOperator& a, const Tensor& b, const IterativeOptions& options) {
  if (options.restart < 1) {
    extensions::fail<ArgumentError>("gmres: restart is {}, but must be at least 1",
                                    options.restart);
  }
  const auto method = [restart = options.restart](const krylov::Problem& problem) {
    return krylov::restarted_gmres(problem, restart);
  };
  return krylov::solution("gmres", "linear and invertible", method, a, b, options);
}

}  // namespace tenfold::linalg
