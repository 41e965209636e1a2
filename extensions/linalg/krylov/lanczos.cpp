// Lanczos's method with full reorthogonalisation, and Wu and Simon's thick restart. Every array has
// its full size from the start, since a loop's state keeps its shape.

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

#include "extensions/errors.h"
#include "extensions/linalg/krylov/linear_system.h"
#include "extensions/linalg/krylov/vectors.h"
#include "extensions/linalg/rules/algebra.h"
#include "tenfold/contraction.h"
#include "tenfold/control_flow.h"
#include "tenfold/creation.h"
#include "tenfold/detail/flat_transforms.h"
#include "tenfold/elementwise.h"
#include "tenfold/indexing.h"
#include "tenfold/linalg/factorisations.h"
#include "tenfold/operators.h"
#include "tenfold/reductions.h"

namespace tenfold::linalg {
namespace krylov {
namespace {

/// The basis; the lower triangle of the operator in it; how many rows of that are known; how far
/// the operator takes the last of those outside the basis, or after a restart the residual; the
/// largest element that the operator has had; and the steps.
using State = std::array<Tensor, 6>;

struct Iteration {
  LinearOperator a;
  std::int64_t size;
  double tolerance;
  Dim step_limit;

  Tensor unfinished(const State& state) const {
    return (state[3] > tolerance * state[4]) & (state[5] < step_limit);
  }

  /// Fills the basis, unless it comes to span a space that the operator does not leave.
  State extended(const State& first) const {
    const auto has_room = [&](const State& state) { return unfinished(state) & (state[2] < size); };
    const auto step = [&](const State& state) -> State {
      const auto& [basis, matrix, j, outside, scale, steps] = state;
      const auto [components, below, direction] = decompose(a(row_at(basis, j)), basis);
      const Tensor row = rules::real_part(components[Slice{0, size}]);
      return {with_row(basis, j + 1, direction),
              with_row(matrix, j, row),
              j + 1,
              below,
              maximum(maximum(scale, max(abs(row))), below),
              steps + 1};
    };
    return while_loop(has_room, step, first);
  }

  /// Keeps the lower half of the eigenvectors within the basis, and the direction that leaves it.
  State restarted(const State& state) const {
    const auto& [basis, matrix, count, outside, scale, steps] = state;
    const std::int64_t kept = size / 2;
    const Tensor places = iota({size}, 0, int64, basis.device());
    // Rows that are not in use get a value above all the others.
    const Tensor known = over(matrix, scale);
    const Tensor unused = embed_diagonal(astype(places >= count, known.dtype()) * (2 * size));
    const auto [values, vectors] =
        eigh(tril(known) + matrix_transpose(tril(known, -1)) + unused, {.nan_on_failure = true});
    const Tensor better =
        matmul(matrix_transpose(vectors[{Slice{}, Slice{0, kept}}]), basis[Slice{0, size}]);
    return {pad(concat({better, basis[Slice{size}]}), {{0, size - kept}, {}}),
            embed_diagonal(where(places < kept, values * scale, 0)),
            counter(kept, basis),
            outside * abs(row_at(vectors, count - 1)[0]),
            scale,
            steps};
  }
};

struct Eigensolver {
  ClosedOperator a;
  Convergence convergence;
  std::int64_t basis_size;

  // The arguments of these are the start and the parameters. They give the least eigenvalue, its
  // vector, and an estimate of |a|.

  Tensors iterate(std::span<const Tensor> arguments) const {
    const Tensor& start = arguments[0];
    const Iteration iteration{a.at(arguments.subspan(1)), basis_size, convergence.tolerance,
                              convergence.step_limit(start)};
    const DType real = real_dtype(start.dtype());
    const State first = {basis_from(start / length(start), basis_size + 1),
                         zeros({basis_size, basis_size}, real, start.device()),
                         counter(0, start),
                         ones({}, real, start.device()),
                         zeros({}, real, start.device()),
                         counter(0, start)};
    const State last = while_loop(
        [&](const State& state) { return iteration.unfinished(state); },
        [&](const State& state) { return iteration.restarted(iteration.extended(state)); }, first);

    // The iteration's own estimate of the residual holds only if the operator is Hermitian.
    const Tensor vector = last[0][0] / sqrt(sum_squares(last[0][0]));
    const Tensor image = iteration.a(vector);
    const Tensor value = rules::real_part(inner(vector, image));
    const Tensor scale = where(last[4] == 0, 1, last[4]);
    const Tensor checked = convergence.checked(vector, length(image - value * vector) / scale, 4);
    return {where(any(isnan(checked)), std::numeric_limits<double>::quiet_NaN(), value), checked,
            scale};
  }

  Tensors solve(std::span<const Tensor> arguments) const {
    const auto rule = [self = *this](std::span<const Tensor> all) {
      const Tensors results = self.solve(all);
      const detail::FlatPullback pullback =
          [self, results,
           kept = Tensors(all.begin() + 1, all.end())](std::span<const Tensor> cotangents) {
            return self.pull_back(kept, results, cotangents);
          };
      return std::pair(results, pullback);
    };
    const auto function = [&](std::span<const Tensor> all) { return iterate(all); };
    return detail::custom_vjp(convergence.caller, function, rule, arguments);
  }

  /// dλ = vᴴ da v, and (λ - a) dv is the part of da v that is orthogonal to v.
  Tensors pull_back(const Tensors& parameters, const Tensors& results,
                    std::span<const Tensor> cotangents) const {
    // a - λ is singular along v alone, so a multiple of v vᴴ makes it positive definite.
    const auto shifted = [product = a.apply](std::span<const Tensor> all, const Tensor& x) {
      return product(all.subspan(3), x) - all[0] * x + (all[2] * inner(all[1], x)) * all[1];
    };
    const Tensor& v = results[1];
    Tensors all = {results[0], v, stop_gradient(results[2])};
    all.insert(all.end(), parameters.begin(), parameters.end());
    LinearSolver solver{conjugate_gradients, convergence, {shifted, all.size()}};
    solver.convergence.caller = "the derivative of " + convergence.caller;
    solver.convergence.requirement = "Hermitian, and its eigenvalue not tied";
    const Tensor y = solver.solve(cotangents[1] - inner(v, cotangents[1]) * v, zeros_like(v), all);
    Tensors pulled = a.parameter_gradients(parameters, v, cotangents[0] * v - y);
    pulled.insert(pulled.begin(), Tensor());
    return pulled;
  }
};

}  // namespace
}  // namespace krylov

Eigenpair lanczos(const LinearOperator& a, const Tensor& start, const LanczosOptions& options) {
  if (options.basis_size < 2) {
    extensions::fail<ArgumentError>("lanczos: basis_size is {}, but must be at least 2",
                                    options.basis_size);
  }
  const Dim dimension = element_count(start.shape());
  if (is_less_equal(1, dimension) == Truth::No) {
    extensions::fail<ShapeError>("lanczos: start has shape {}, so there is no eigenvalue",
                                 to_string(start.shape()));
  }
  auto [closed, arguments, dtype] = krylov::trace_operator("lanczos", "the operator", a, start);
  if (options.largest) {
    closed.apply = [product = closed.apply](std::span<const Tensor> parameters, const Tensor& x) {
      return -product(parameters, x);
    };
  }
  krylov::Eigensolver solver{
      std::move(closed),
      krylov::Convergence::from("lanczos", dtype, options.tolerance, options.max_iterations,
                                options.nan_on_failure),
      dimension.is_static() ? std::clamp<std::int64_t>(dimension.value(), 2, options.basis_size)
                            : options.basis_size};
  solver.convergence.requirement = "Hermitian, with a start that is not zero";
  const Tensor flat = krylov::flattened(start, dtype);
  arguments.insert(arguments.begin(), stop_gradient(flat));
  const std::vector<Tensor> results = solver.solve(arguments);

  const Tensor overlap = krylov::inner(results[1], flat);
  return {options.largest ? -results[0] : results[0],
          reshape(results[1] * sign(where(overlap == 0, 1, overlap)), start.shape())};
}

}  // namespace tenfold::linalg
