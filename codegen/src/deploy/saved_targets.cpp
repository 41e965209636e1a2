#include "codegen/src/deploy/saved_targets.h"

#include <algorithm>
#include <utility>

#include "codegen/src/deploy/imports.h"
#include "codegen/src/jit/planning.h"
#include "codegen/src/kernels/halide_backend.h"
#include "codegen/src/kernels/kernel_images.h"
#include "graph/src/passes/devices.h"
#include "runtime/src/executable/gpu_steps.h"
#include "runtime/src/executable/prepared.h"
#include "runtime/src/executable/specialise.h"
#include "runtime/src/files/gpu_records.h"
#include "runtime/src/files/lasting_convention.h"
#include "runtime/src/gpu/gpu.h"
#include "runtime/src/threads/thread_pool.h"
#include "tenfold/gpu.h"

namespace tenfold {
namespace {

template <class Place>
void place_interface(ExecutableData& data, const Place& place) {
  for (std::vector<TensorType>* types : {&data.inputs, &data.outputs}) {
    for (TensorType& type : *types) type.device = place(type.device);
  }
}

/// Launches are shaped for a GPU of this architecture that is present, if one is.
gpu::Target gpu_target(int architecture) {
  for (const Device device : devices()) {
    if (device.is_cuda() && gpu::target_of(device).architecture == architecture) {
      return gpu::target_of(device);
    }
  }
  return {.architecture = architecture};
}

/// Links a static phase with no GPU, to learn what that asks of the compiler.
void record_works(const Phase& phase, const gpu::Target& target, gpu::PlannedWorks& works) {
  const gpu::SavedPlanner recorder(works);
  const Program program = specialise(phase.program, {});
  GpuLinkage linkage(target, recorder, std::vector<gpu::Work>(phase.gpu_kernels.size()));
  const LinkedProgram linked({program, program.constants, nullptr, &linkage});
}

std::vector<Pool::Piece> add_cubins(Pool& pool, const std::vector<gpu::CodeRef>& codes,
                                    int architecture) {
  std::vector<std::string> cubins(codes.size());
  parallel_for(std::ssize(codes), 1, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t i = begin; i < end; ++i) {
      cubins[i] = gpu::kernel_image(*codes[i], architecture);
    }
  });
  std::vector<Pool::Piece> pieces;
  pieces.reserve(cubins.size());
  for (const std::string& cubin : cubins) pieces.push_back(pool.add(cubin));
  return pieces;
}

}  // namespace

SavedTarget save_for_cpu(Pool& pool, const detail::TracedGraphData& traced,
                         InstructionSet instruction_set) {
  CpuTarget target = host_cpu();
  target.instruction_set = instruction_set;
  PlannedExecutable planned =
      plan_executable(*traced.graph, cpu(), target, {.donated = traced.donated});
  SavedFunction function{std::move(planned.data)};
  place_interface(function.data, [](Device /*traced_on*/) { return cpu(); });
  for (const std::vector<CpuKernel>& kernels : planned.cpu_kernels) {
    std::vector<SavedKernel>& saved = function.kernels.emplace_back();
    for (const KernelImage& image : kernel_images(kernels)) {
      check_imports(image.library);
      saved.push_back({pool.add(image.library), kernel_symbol, image.scratch});
    }
  }
  return {{std::string(host_platform), std::string(target_name(instruction_set))},
          lasting_convention_version,
          write_piece(pool, function)};
}

SavedTarget save_for_gpu(Pool& pool, const detail::TracedGraphData& traced, int architecture) {
  const Device traced_on = device_of(*traced.graph);
  const gpu::Target target = gpu_target(architecture);
  SavedFunction function{plan_executable(*traced.graph, traced_on.is_cpu() ? cuda(0) : traced_on,
                                         target, {.donated = traced.donated})
                             .data};
  place_interface(function.data, [&](Device device) {
    return device.is_cpu() && !traced_on.is_cpu() ? cpu() : cuda(0);
  });
  // Only the first phase of a static function is known before the call.
  const auto has_static_shape = [](const TensorType& type) { return is_static(type.shape); };
  if (std::ranges::all_of(function.data.inputs, has_static_shape)) {
    record_works(function.data.phases.front(), target, function.works);
  }
  Archive archive(pool);
  transcribe(archive, function);
  std::vector<Pool::Piece> cubins =
      add_cubins(pool, archive.state<gpu::CodeTable>().codes, architecture);
  transcribe(archive, cubins);
  return {{std::string(cuda_platform), "sm_" + std::to_string(architecture)},
          lasting_convention_version,
          pool.add(archive.take())};
}

}  // namespace tenfold
