#include <memory>
#include <new>

#include "extensions/errors.h"
#include "extensions/fft/cpu/axis_plan.h"
#include "extensions/fft/transform.h"
#include "tenfold/creation.h"
#include "tenfold/instruction_set.h"
#include "tenfold/plan_cache.h"

namespace tenfold::fft {
namespace {

struct HeldPlan {
  std::unique_ptr<const AxisPlan> plan;

  std::size_t bytes() const { return plan->bytes(); }
};

AxisPlan* new_plan(const AxisProblem& problem) {
#ifdef __x86_64__
  if (instruction_set_name() != "baseline") return avx2::new_plan(problem);
#endif
  return baseline::new_plan(problem);
}

std::shared_ptr<const HeldPlan> plan_for(const AxisProblem& problem) {
  static const PlanCache<HeldPlan> plans(std::size_t{256} << 20);
  const int form = static_cast<int>(problem.kind) << 3 | int{problem.is_forward} << 2 |
                   int{problem.is_double} << 1 | int{problem.is_by_line};
  return plans.get({{"form", form}, {"length", problem.length}},
                   [&] { return HeldPlan{std::unique_ptr<const AxisPlan>(new_plan(problem))}; });
}

/// A line in each lane needs enough lines, and several of them must fit in the cache.
bool is_better_by_line(const AxisProblem& problem, const AxisPass& pass) {
  const bool is_paired = problem.kind != Kind::Complex && problem.length % 2 == 0;
  const std::int64_t length = is_paired ? problem.length / 2 : problem.length;
  if (pass.inner > 1 || pass.input == pass.output || length < shortest_by_line) return false;
  return length > 1024 || pass.outer < (problem.is_double ? 3 : 5);
}

/// Applies the transforms along single axes.
class Passes {
 public:
  Passes(const Transform& transform, const CpuKernelContext& context)
      : transform_(transform),
        context_(context),
        spectrum_(transform.kind == Kind::ToReal ? context.operand(0).shape()
                                                 : context.result(0).shape()),
        is_double_(real_dtype(context.operand(0).dtype()) == float64),
        scale_(transform.scale(context)) {}

  void run(Kind kind, int axis, const void* input, void* output) {
    const std::size_t position = spectrum_.size() + axis;
    // The first pass divides, so that the later ones cannot overflow early.
    AxisPass pass = {input, output, 1, 1, std::exchange(scale_, 1)};
    for (std::size_t other = 0; other < spectrum_.size(); ++other) {
      if (other != position)
        (other < position ? pass.outer : pass.inner) *= spectrum_[other].value();
    }
    const std::int64_t length = transform_.whole_shape(context_)[position].value();
    AxisProblem problem = {kind, length, transform_.is_forward, is_double_, false};
    problem.is_by_line = is_better_by_line(problem, pass);
    try {
      plan_for(problem)->plan->run(pass, context_);
    } catch (const std::bad_alloc&) {
      extensions::fail<MemoryError>("fft: out of memory for a transform of length {}", length);
    }
  }

 private:
  const Transform& transform_;
  const CpuKernelContext& context_;
  const Shape& spectrum_;
  bool is_double_;
  double scale_;
};

}  // namespace

void run_on_cpu(const Transform& transform, const CpuKernelContext& context) {
  if (context.result(0).size() == 0) return;
  const void* input = context.operand(0).data();
  void* const output = context.result(0).data();
  const std::vector<int>& axes = transform.axes;
  Passes passes(transform, context);
  if (transform.kind == Kind::ToReal) {
    void* const spectrum = context.workspace().data();
    for (std::size_t i = 0; i + 1 < axes.size(); ++i) {
      passes.run(Kind::Complex, axes[i], std::exchange(input, spectrum), spectrum);
    }
    return passes.run(Kind::ToReal, -1, input, output);
  }
  passes.run(transform.kind, axes.back(), input, output);
  for (auto axis = axes.rbegin() + 1; axis != axes.rend(); ++axis) {
    passes.run(Kind::Complex, *axis, output, output);
  }
}

}  // namespace tenfold::fft
