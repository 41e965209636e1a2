#include <array>

#include "extensions/linalg/krylov/linear_system.h"
#include "extensions/linalg/krylov/vectors.h"
#include "extensions/linalg/rules/algebra.h"
#include "tenfold/control_flow.h"
#include "tenfold/elementwise.h"
#include "tenfold/operators.h"
#include "tenfold/reductions.h"

namespace tenfold::linalg::krylov {

Attempt conjugate_gradients(const Problem& problem) {
  // x, the residual r, its squared length, the direction, rᴴ z for the preconditioned z, and steps.
  using State = std::array<Tensor, 6>;
  const auto unfinished = [&](const State& state) {
    return (sqrt(state[2]) > problem.tolerance) & (state[5] < problem.step_limit);
  };
  const auto step = [&](const State& state) -> State {
    const auto& [x, r, square, direction, weight, steps] = state;
    const Tensor image = problem.a(direction);
    const Tensor distance = weight / rules::real_part(inner(direction, image));
    const Tensor next = r - distance * image;
    const Tensor z = problem.preconditioner(next);
    const Tensor next_weight = rules::real_part(inner(next, z));
    return {x + distance * direction,
            next,
            sum_squares(next),
            z + (next_weight / weight) * direction,
            next_weight,
            steps + 1};
  };
  const Tensor r = problem.b - problem.a(problem.start);
  const Tensor z = problem.preconditioner(r);
  const State last = while_loop(
      unfinished, step,
      State{problem.start, r, sum_squares(r), z, rules::real_part(inner(r, z)), counter(0, r)});
  return {last[0], sqrt(last[2])};
}

}  // namespace tenfold::linalg::krylov
