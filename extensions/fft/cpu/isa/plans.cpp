#include "extensions/fft/cpu/isa/lanes_plan.h"
#include "extensions/fft/cpu/isa/line_plan.h"

namespace tenfold::fft::TENFOLD_ISA {
namespace {

template <class T>
AxisPlan* new_plan_of(const AxisProblem& problem) {
  if (!problem.is_by_line) return new LanesPlan<T>(problem);
  if (rows_to_fold_into<T>(complex_length(problem)) == 0) return new LinePlan<T, Chirp<T>>(problem);
  return new LinePlan<T, FourSteps<T>>(problem);
}

}  // namespace

[[gnu::used]] AxisPlan* new_plan(const AxisProblem& problem) {
  return problem.is_double ? new_plan_of<double>(problem) : new_plan_of<float>(problem);
}

}  // namespace tenfold::fft::TENFOLD_ISA
