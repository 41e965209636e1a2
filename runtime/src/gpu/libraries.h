#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

// Opening the shared libraries that only work on a GPU needs. None is ever closed. Each function
// throws DeviceError if it finds nothing.

namespace tenfold::gpu {

/// One of Tenfold's own, which lies beside the runtime.
void* open_own_library(const std::string& file);

/// Where a library of the CUDA toolkit is sought, in order: in NVIDIA's wheels under `packages`;
/// where the system's loader looks, for which the bare name stands; and under CUDA_HOME, CUDA_PATH
/// and /usr/local/cuda. A copy that is loaded already, or on LD_LIBRARY_PATH, comes before all.
std::vector<std::filesystem::path> toolkit_candidates(const std::string& file,
                                                      const std::filesystem::path& packages);

/// With the wheels beside Tenfold's.
std::vector<std::filesystem::path> toolkit_candidates(const std::string& file);

/// The first of those that opens. Messages call it `name`.
void* open_toolkit_library(std::string_view name, const std::string& file);

void* find_symbol(void* library, std::string_view name, const char* symbol);

}  // namespace tenfold::gpu

#define TENFOLD_QUOTED(text) #text

/// Sets a member of `table` to the library's function of that name. NVIDIA's headers define names
/// as those of their latest versions, and the old symbols remain, so the name is expanded first.
#define TENFOLD_LOOK_UP(table, library, name, function)        \
  table.function = reinterpret_cast<decltype(table.function)>( \
      ::tenfold::gpu::find_symbol(library, name, TENFOLD_QUOTED(function)));
