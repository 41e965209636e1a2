#include "codegen/src/jit/runner.h"

#include <algorithm>
#include <list>
#include <memory>
#include <mutex>
#include <utility>

#include "codegen/src/cuda/fused/fused.h"
#include "codegen/src/jit/call_signature.h"
#include "codegen/src/kernels/kernel_cache.h"
#include "graph/src/passes/devices.h"
#include "graph/src/passes/passes.h"
#include "runtime/src/core/float_mode.h"
#include "runtime/src/core/tensor_impl.h"
#include "runtime/src/executable/loaded_program.h"
#include "runtime/src/gpu/gpu.h"
#include "schedules/src/plan.h"

namespace tenfold {
namespace {

/// One graph is compiled for at most this many orders of its arguments' axes. After that they are
/// copied to row-major order.
constexpr std::size_t most_variants = 8;

LoadedProgram compile_for_gpu(const Graph& graph, std::span<const Strides> strides, Device device) {
  Plan plan = schedule(optimise(erase_devices(graph, device)), gpu::target_of(device),
                       options_for(strides));
  std::vector<gpu::Work> kernels(plan.gpu_kernels.size());
  std::ranges::transform(plan.gpu_kernels, kernels.begin(), gpu::fused_work);
  std::vector<Device> result_devices;
  result_devices.reserve(graph.outputs.size());
  for (const NodeId output : graph.outputs) result_devices.push_back(graph[output].type.device);
  return {std::move(plan.program), std::move(kernels), device, std::move(result_devices)};
}

LoadedProgram compile(const Graph& graph, std::span<const Strides> strides) {
  const DefaultFloatMode mode;
  if (const Device device = device_of(graph); !device.is_cpu()) {
    return compile_for_gpu(graph, strides, device);
  }
  Plan plan = schedule(optimise(graph), host_cpu(), options_for(strides));
  return {std::move(plan.program), load_kernels(plan.kernels)};
}

/// The executables made from one graph.
class Variants {
 public:
  explicit Variants(const Graph& graph) : graph_(graph) {}

  std::vector<Tensor> run(std::span<const Tensor> arguments) {
    const Variant& variant = variant_for(strides_to_compile_for(arguments));
    std::vector<Tensor> copied;
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      const ArrayRef array = array_of(arguments[i], "jit");
      const bool permuted =
          !variant.strides.empty() && !is_contiguous(array.shape, variant.strides[i]);
      if (permuted || is_contiguous(array.shape, array.strides)) continue;
      if (copied.empty()) copied.assign(arguments.begin(), arguments.end());
      copied[i] = copy_of(arguments[i]);
    }
    return execute(variant.executable, copied.empty() ? arguments : copied);
  }

 private:
  struct Variant {
    std::vector<Strides> strides;
    LoadedProgram executable;
  };

  /// Compiles under the lock, so that threads which make the same first call share the work.
  const Variant& variant_for(std::vector<Strides> strides) {
    const std::scoped_lock lock(mutex_);
    auto found = std::ranges::find(variants_, strides, &Variant::strides);
    if (found == variants_.end() && variants_.size() >= most_variants) {
      strides.clear();
      found = std::ranges::find(variants_, strides, &Variant::strides);
    }
    if (found != variants_.end()) return *found;
    LoadedProgram executable = compile(graph_, strides);
    return variants_.emplace_back(Variant{std::move(strides), std::move(executable)});
  }

  const Graph& graph_;
  std::mutex mutex_;
  std::list<Variant> variants_;
};

}  // namespace

JitCall::Runner compiling_runner(const Graph& graph) {
  return [variants = std::make_shared<Variants>(graph)](std::span<const Tensor> arguments) {
    return variants->run(arguments);
  };
}

}  // namespace tenfold
