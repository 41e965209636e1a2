#include "tenfold/load_executable.h"

#include <dlfcn.h>

#include <algorithm>
#include <map>
#include <utility>

#include "runtime/src/core/fail.h"
#include "runtime/src/core/float_mode.h"
#include "runtime/src/files/executable_records.h"
#include "runtime/src/files/extension_records.h"
#include "runtime/src/files/file_errors.h"
#include "runtime/src/files/gpu_records.h"
#include "runtime/src/files/lasting_convention.h"
#include "runtime/src/files/memory_library.h"
#include "runtime/src/primitives/interpreter.h"

namespace tenfold {
namespace {

Device device_for(const ExecutableRoot& root, std::optional<Device> wanted) {
  if (wanted && wanted->kind == Device::Kind::Custom) {
    fail<UnsupportedError>("a saved program runs on the CPU or on CUDA, and not on {}", *wanted);
  }
  if (wanted) return *wanted;
  const auto for_gpu = std::ranges::count(
      root.targets, cuda_platform, [](const SavedTarget& saved) { return saved.target.platform; });
  const bool uses_gpu = for_gpu > 0 && (root.prefers_gpu || for_gpu == std::ssize(root.targets));
  return uses_gpu ? cuda(0) : cpu();
}

const SavedTarget& target_for(const ExecutableRoot& root, Device device) {
  std::vector<TargetName> names;
  names.reserve(root.targets.size());
  for (const SavedTarget& saved : root.targets) names.push_back(saved.target);
  const SavedTarget& best = root.targets[best_target(names, device)];
  if (best.convention > lasting_convention_version) {
    fail<UnsupportedError>(
        "its machine code keeps version {} of the kernel convention, and this release knows "
        "versions up to {}; upgrade Tenfold",
        best.convention, lasting_convention_version);
  }
  return best;
}

void load_cpu_kernels(const Pool& pool, SavedFunction& function) {
  std::map<std::int64_t, std::shared_ptr<void>> libraries;
  for (std::size_t phase = 0; phase < function.kernels.size(); ++phase) {
    for (const auto& [piece, symbol, scratch] : function.kernels[phase]) {
      std::shared_ptr<void>& library = libraries[piece.offset];
      if (!library) library = load_library_from_memory(pool[piece]);
      void* const address = dlsym(library.get(), symbol.c_str());
      if (address == nullptr) fail<FileError>("it is malformed: its code lacks {}", symbol);
      function.data.phases.at(phase).kernels.push_back(std::make_shared<const LoadedKernel>(
          LoadedKernel{reinterpret_cast<KernelFunction>(address), scratch, library}));
    }
  }
}

gpu::SavedPlanner::Functions load_cubins(Archive& archive, Device device) {
  std::vector<Pool::Piece> cubins;
  transcribe(archive, cubins);
  const std::vector<gpu::CodeRef>& codes = archive.state<gpu::CodeTable>().codes;
  if (cubins.size() != codes.size()) fail<FileError>("it is malformed: a kernel has no cubin");
  gpu::SavedPlanner::Functions functions;
  for (std::size_t i = 0; i < codes.size(); ++i) {
    // The copy is aligned, as a driver may need.
    const std::string cubin(archive.pool()[cubins[i]]);
    functions.emplace(codes[i], gpu::load_function(device, cubin, codes[i]->entry));
  }
  return functions;
}

void place_on(Device device, ExecutableData& data) {
  data.device = device;
  for (std::vector<TensorType>* types : {&data.inputs, &data.outputs}) {
    for (TensorType& type : *types) {
      if (!type.device.is_cpu()) type.device = device;
    }
  }
}

detail::ExecutableWithTrees load(std::string_view file, const LoadExecutableOptions& options) {
  const InterpreterScope eager(nullptr);
  const DefaultFloatMode mode;
  Pool pool(file, FileKind::Executable);
  ExecutableRoot root;
  Archive root_archive(pool, pool.root());
  transcribe(root_archive, root);

  const Device device = device_for(root, options.device);
  Archive archive(pool, pool[target_for(root, device).function]);
  archive.state<ExtensionTable>() = {options.extensions, device};
  SavedFunction function;
  transcribe(archive, function);
  place_on(device, function.data);

  if (device.is_cpu()) {
    load_cpu_kernels(pool, function);
  } else {
    function.data.gpu_planner = std::make_shared<const gpu::SavedPlanner>(
        std::move(function.works), load_cubins(archive, device));
  }
  std::optional<Executable> executable;
  read_sound_records([&] { executable = make_executable(std::move(function.data)); });
  return {*executable, std::move(root.trees)};
}

}  // namespace

detail::ExecutableWithTrees detail::load_executable_with_trees(
    const std::string& path, const LoadExecutableOptions& options) {
  return naming_file("load_executable", quoted_path(path),
                     [&] { return load(read_saved_file(path, FileKind::Executable), options); });
}

detail::ExecutableWithTrees detail::load_executable_with_trees(
    std::span<const std::byte> bytes, const LoadExecutableOptions& options) {
  return naming_file("load_executable", name_of_bytes, [&] {
    return load({reinterpret_cast<const char*>(bytes.data()), bytes.size()}, options);
  });
}

Executable load_executable(const std::string& path, const LoadExecutableOptions& options) {
  return detail::load_executable_with_trees(path, options).executable;
}

Executable load_executable(std::span<const std::byte> bytes, const LoadExecutableOptions& options) {
  return detail::load_executable_with_trees(bytes, options).executable;
}

}  // namespace tenfold
