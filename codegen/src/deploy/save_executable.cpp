#include "tenfold/save_executable.h"

#include <algorithm>
#include <utility>

#include "codegen/src/deploy/saved_targets.h"
#include "graph/src/passes/devices.h"
#include "runtime/src/core/float_mode.h"
#include "runtime/src/executable/size_binding.h"
#include "runtime/src/files/disk.h"
#include "runtime/src/files/file_errors.h"
#include "runtime/src/gpu/gpu.h"
#include "tenfold/gpu.h"
#include "tenfold/trace_graph.h"

namespace tenfold {
namespace {

constexpr bool has_wider_vectors = host_platform.starts_with("x86_64");

std::vector<std::string> default_targets(Device device) {
  if (device.is_cpu()) {
    if (!has_wider_vectors) return {"baseline"};
    return {"baseline", "avx2", "avx512"};
  }
  if (std::ranges::count(devices(), device) == 0) {
    fail<ArgumentError>(
        "the function is for {}, which is not present; name its architecture in `targets`, as in "
        "\"sm_90\"",
        device);
  }
  return {fmt::format("sm_{}", gpu::target_of(device).architecture)};
}

void check_targets(const std::vector<std::string>& targets) {
  for (const std::string& target : targets) {
    const std::optional<InstructionSet> instruction_set = parse_instruction_set(target);
    if (!instruction_set && !parse_architecture(target)) {
      fail<ArgumentError>(
          "there is no target \"{}\"; use \"baseline\", \"avx2\", \"avx512\", or a CUDA "
          "architecture such as \"sm_90\"",
          target);
    }
    if (instruction_set > InstructionSet::Baseline && !has_wider_vectors) {
      fail<UnsupportedError>("the target \"{}\" can be compiled only on x86-64", target);
    }
    if (std::ranges::count(targets, target) > 1) {
      fail<ArgumentError>("the target \"{}\" is named twice", target);
    }
  }
}

std::string file_for(const detail::TracedGraphData& traced, std::vector<std::string> targets) {
  const InterpreterScope eager(nullptr);
  const DefaultFloatMode mode;
  const Device device = device_of(*traced.graph);
  if (device.kind == Device::Kind::Custom) {
    fail<UnsupportedError>("the function uses {}, but only the CPU and CUDA devices can be saved",
                           device);
  }
  if (targets.empty()) targets = default_targets(device);
  check_targets(targets);
  // What the loader would refuse is refused now.
  const SizeBinding binding(input_types(*traced.graph), traced.graph->constraints,
                            "save_executable");
  Pool pool;
  ExecutableRoot root{.prefers_gpu = !device.is_cpu(), .trees = traced.trees};
  for (const std::string& target : targets) {
    const std::optional<int> architecture = parse_architecture(target);
    root.targets.push_back(architecture
                               ? save_for_gpu(pool, traced, *architecture)
                               : save_for_cpu(pool, traced, *parse_instruction_set(target)));
  }
  const Pool::Piece piece = write_piece(pool, root);
  return std::move(pool).finish(FileKind::Executable, piece);
}

}  // namespace

void save_executable(const std::string& path, const TracedGraph& graph,
                     const SaveExecutableOptions& options) {
  naming_file("save_executable", quoted_path(path),
              [&] { write_atomically(path, file_for(data_of(graph), options.targets)); });
}

void save_executable(const std::string& path, const Executable& executable,
                     const SaveExecutableOptions& options) {
  save_executable(path, traced_graph(executable), options);
}

}  // namespace tenfold
