#include "verify/gpu_tests/fused_runs.h"

#include <array>
#include <cstdlib>

#include "codegen/src/cuda/fused/fused.h"
#include "graph/src/passes/passes.h"
#include "runtime/src/executable/loaded_program.h"
#include "runtime/src/executable/size_binding.h"
#include "runtime/src/executable/specialise.h"

namespace tenfold::tests {

Tensor FusedRuns::numbers(const Shape& shape, DType dtype) {
  std::vector<std::int64_t> values(element_count(shape).value());
  for (std::int64_t& value : values) value = static_cast<std::int64_t>(random_() % 19) - 9;
  const Tensor real = astype(tensor(values, shape), dtype);
  return is_complex(dtype) ? real + flip(real) * std::complex<double>(0, 1) : real;
}

TraceFunction FusedRuns::random_nest() {
  std::vector<std::array<int, 4>> steps(2 + pick(5));
  for (auto& step : steps) step = {pick(6), pick(100), pick(100), 1 + pick(7)};
  return [steps, results = 1 + pick(2)](Arguments x) {
    Tensors values(x.begin(), x.end());
    const bool is_square = x[0].shape()[0] == x[0].shape()[2];
    for (const auto& [kind, first, second, mask] : steps) {
      const Tensor a = values[values.size() - 1 - (first % 4 == 0 ? 1 : 0)];
      const Tensor b = values[second % values.size()];
      AxisList axes;
      for (int axis = 0; axis < 3; ++axis) {
        if ((mask >> axis) % 2 == 1) axes.push_back(axis);
      }
      const AccumulateOptions same{.dtype = a.dtype(), .keepdims = true};
      if (kind == 0) values.push_back(a * b + 1);
      if (kind == 1) values.push_back(sum(a * b, axes, same));
      if (kind == 2) values.push_back(b - max(a, axes, {.keepdims = true}));
      if (kind == 3) values.push_back(b * sum(a + 3, axes, same));
      if (kind == 4) values.push_back(floor_divide(a, abs(min(b, axes, {.keepdims = true})) + 2));
      if (kind == 5) values.push_back(a + (is_square ? permute_dims(b, {2, 1, 0}) : flip(b, axes)));
    }
    return Tensors(values.end() - results, values.end());
  };
}

int FusedRuns::trials(int usual) {
  const char* const wanted = std::getenv("TENFOLD_FUSED_TRIALS");
  return wanted == nullptr ? usual : std::stoi(wanted);
}

Tensors FusedRuns::run(const TraceFunction& function, const Tensors& arguments, int multiprocessors,
                       int skew) {
  std::vector<TraceInput> inputs = inputs_like(arguments);
  for (std::size_t i = 0; i < shapes_.size(); ++i) inputs[i].type.shape = shapes_[i];
  const Graph graph = trace(inputs, function);
  Plan plan = schedule(optimise(graph), gpu::Target{.multiprocessors = multiprocessors});
  Program program = specialise(
      plan.program, SizeBinding(input_types(graph), graph.constraints, "run").bind(arguments));
  std::vector<gpu::Work> works;
  for (Step& step : program.steps) {
    auto* const call = std::get_if<KernelStep>(&step);
    if (call == nullptr) continue;
    gpu::GpuKernel kernel = plan.gpu_kernels[call->kernel];
    std::vector<std::int64_t> sizes(call->sizes.size());
    std::ranges::transform(call->sizes, sizes.begin(), &Dim::value);
    note_paths(kernel, gpu::derive_sizes(kernel.derived, sizes));
    kernel.wide = kernel.wide || widens_;
    call->kernel = static_cast<int>(works.size());
    works.push_back(gpu::work_for(gpu::fused_kernel(kernel), sizes));
  }
  Tensors moved;
  for (const Tensor& x : arguments) {
    const Tensor padded = pad(reshape(x, {-1}), {{skew, 0}}).to(cuda());
    moved.push_back(reshape(padded[Slice{.start = skew}], x.shape()));
  }
  const std::vector<Device> devices(program.results.size(), cpu());
  return execute(LoadedProgram(std::move(program), std::move(works), cuda(), devices), moved);
}

void FusedRuns::expect_agrees(const TraceFunction& function, const Tensors& arguments,
                              int multiprocessors, double tolerance, int skew) {
  schedules_.clear();
  const Tensors actual = run(function, arguments, multiprocessors, skew);
  const Tensors expected = function(arguments);
  for (std::size_t i = 0; i < expected.size(); ++i) {
    ASSERT_EQ(actual[i].shape(), expected[i].shape());
    const Tensor agrees = tolerance == 0
                              ? actual[i] == expected[i]
                              : abs(actual[i] - expected[i]) <= tolerance * abs(expected[i]);
    EXPECT_TRUE(all(agrees).item<bool>())
        << "result " << i << " for " << to_string(arguments[0].shape()) << " of\n"
        << schedules_;
  }
}

void FusedRuns::note_paths(const gpu::GpuKernel& kernel, const SizeValues& sizes) {
  schedules_ += to_string(kernel.kernel) + to_string(kernel);
  if (kernel.wide) paths_.insert("wide");
  bool follows_whole_rows = false;
  for (const gpu::Pass& pass : kernel.passes) {
    if (sizes(pass.runs) == 0) continue;
    if (pass.tile) paths_.insert("tile");
    if (pass.part_loop >= 0) paths_.insert("partial");
    if (sizes(pass.parts) > 1 && pass.part_loop < 0) paths_.insert("repeated");
    if (!pass.kept.empty()) paths_.insert("kept");
    if (sizes(pass.rows.lane_step) > 1) paths_.insert("spread");
    if (pass.rows.has_packs && sizes(pass.rows.lane_step) == 1) paths_.insert("packs");
    for (const gpu::Sweep& sweep : pass.sweeps) {
      if (sizes(sweep.walk.lane_step) > 1) paths_.insert("spread sweep");
    }
    if (sizes(pass.team_stride) > 1) paths_.insert("across");
    if (sizes(pass.team) > gpu::warp_threads) paths_.insert("block");
    if (std::exchange(follows_whole_rows, pass.parts == 1)) paths_.insert("apart");
  }
}

}  // namespace tenfold::tests
