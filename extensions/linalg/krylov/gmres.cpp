// Saad and Schultz's GMRES, preconditioned on the right so that it minimises the true residual.
// Every array has its full size from the start, since a loop's state keeps its shape.

#include <algorithm>
#include <array>

#include "extensions/linalg/krylov/linear_system.h"
#include "extensions/linalg/krylov/vectors.h"
#include "extensions/linalg/rules/algebra.h"
#include "tenfold/contraction.h"
#include "tenfold/control_flow.h"
#include "tenfold/creation.h"
#include "tenfold/elementwise.h"
#include "tenfold/indexing.h"
#include "tenfold/linalg/solve.h"
#include "tenfold/operators.h"
#include "tenfold/reductions.h"

namespace tenfold::linalg::krylov {
namespace {

/// The best correction within at most `size` steps, given the residual, and the steps it took.
std::array<Tensor, 2> correction(const Problem& problem, const Tensor& r, const Tensor& r_length,
                                 std::int64_t size, const Tensor& most_steps) {
  // The basis; the product of the rotations that make the operator triangular in it; that triangle,
  // transposed; the length of the residual; and the steps.
  using State = std::array<Tensor, 5>;
  const Tensor places = iota({size + 1}, 0, int64, r.device());
  const auto unfinished = [&](const State& state) {
    return (state[3] > problem.tolerance) & (state[4] < minimum(most_steps, size));
  };
  const auto step = [&](const State& state) -> State {
    const auto& [basis, rotations, triangle, residual, j] = state;
    const auto [components, below, direction] =
        decompose(problem.a(problem.preconditioner(row_at(basis, j))), basis);
    const Tensor column = matmul(rotations, components);
    const Tensor corner = sum(where(places == j, column, 0));
    const Tensor pivot = length(stack({abs(corner), below}));
    const Tensor cosine = corner / pivot;
    const Tensor sine = below / pivot;
    const Tensor upper = row_at(rotations, j);
    const Tensor lower = astype(places == j + 1, r.dtype());
    const Tensor rotated =
        with_row(with_row(rotations, j, rules::conjugate(cosine) * upper + sine * lower), j + 1,
                 cosine * lower - sine * upper);
    return {with_row(basis, j + 1, direction), rotated,
            with_row(triangle, j, where(places == j, pivot, column)), residual * sine, j + 1};
  };
  const Tensor identity = eye(size + 1, {.dtype = r.dtype(), .device = r.device()});
  const auto [basis, rotations, triangle, residual, steps] = while_loop(
      unfinished, step,
      State{basis_from(over(r, r_length), size + 1), identity, identity, r_length, counter(0, r)});
  const Tensor side = where(places < steps, rotations[{Slice{}, 0}] * r_length, 0);
  // A failure here gives a residual of NaN, which is then reported in the solver's name.
  const Tensor weights =
      triangular_solve(matrix_transpose(triangle), side, {.nan_on_failure = true});
  return {problem.preconditioner(matmul(weights, basis)), steps};
}

}  // namespace

Attempt restarted_gmres(const Problem& problem, std::int64_t restart) {
  // No more vectors than there are dimensions can be independent.
  const Dim dimension = problem.b.shape()[0];
  const std::int64_t size =
      dimension.is_static() ? std::clamp<std::int64_t>(dimension.value(), 1, restart) : restart;

  // x, the residual, its length, and the steps.
  using State = std::array<Tensor, 4>;
  const auto state_at = [&](const Tensor& x, const Tensor& steps) -> State {
    const Tensor r = problem.b - problem.a(x);
    return {x, r, length(r), steps};
  };
  const auto unfinished = [&](const State& state) {
    return (state[2] > problem.tolerance) & (state[3] < problem.step_limit);
  };
  const auto cycle = [&](const State& state) {
    const auto& [x, r, r_length, steps] = state;
    const auto [change, taken] = correction(problem, r, r_length, size, problem.step_limit - steps);
    return state_at(x + change, steps + taken);
  };
  const State last = while_loop(unfinished, cycle, state_at(problem.start, counter(0, problem.b)));
  return {last[0], last[2]};
}

}  // namespace tenfold::linalg::krylov
