#include "runtime/src/gpu/libraries.h"

#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <sstream>
#include <utility>
#include <vector>

#include "runtime/src/core/fail.h"
#include "runtime/src/files/paths.h"
#include "runtime/src/files/runtime_folder.h"
#include "tenfold/gpu_library.h"

namespace tenfold::gpu {
namespace {

namespace fs = std::filesystem;

void* open(const fs::path& path) { return dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL); }

bool is_there(const fs::path& path) {
  std::error_code error;
  return fs::exists(path, error);
}

/// Whether the process or its user has already decided which copy of the library is meant.
bool is_chosen(const std::string& file) {
  if (dlopen(file.c_str(), RTLD_LAZY | RTLD_NOLOAD) != nullptr) return true;
  const char* const variable = std::getenv("LD_LIBRARY_PATH");
  std::istringstream folders(variable != nullptr ? variable : "");
  for (std::string folder; std::getline(folders, folder, ':');) {
    if (is_there(inside(folder, file))) return true;
  }
  return false;
}

}  // namespace

std::vector<fs::path> toolkit_candidates(const std::string& file, const fs::path& packages) {
  std::vector<fs::path> candidates;
  const auto add = [&](const fs::path& folder) {
    if (is_there(inside(folder, file))) candidates.push_back(inside(folder, file));
  };
  std::error_code error;
  for (fs::directory_iterator entry(inside(packages, "nvidia"), error), end; !error && entry != end;
       entry.increment(error)) {
    add(inside(entry->path(), "lib"));
  }
  std::ranges::sort(candidates);
  // PyTorch and JAX open the wheels' libraries by path. If the system's cuBLAS came first, theirs
  // would be bound to the system's libcublasLt, and fail unless the two are of one version.
  candidates.insert(is_chosen(file) ? candidates.begin() : candidates.end(), file);
  for (const char* const variable : {"CUDA_HOME", "CUDA_PATH"}) {
    const char* const root = std::getenv(variable);
    if (root == nullptr || *root == '\0') continue;
    add(inside(root, "lib64"));
    add(inside(root, "lib"));
  }
  add("/usr/local/cuda/lib64");
  return candidates;
}

std::vector<fs::path> toolkit_candidates(const std::string& file) {
  // In a wheel the runtime lies in site-packages/tenfold/lib.
  return toolkit_candidates(file, inside(runtime_folder(), "../.."));
}

void* open_own_library(const std::string& file) {
  if (void* const library = open(inside(runtime_folder(), file))) return library;
  fail<DeviceError>("cuda: kernels cannot be made without {}, which belongs beside the runtime: {}",
                    file, dlerror());
}

void* open_toolkit_library(std::string_view name, const std::string& file) {
  std::string reason;
  for (const fs::path& path : toolkit_candidates(file)) {
    if (void* const library = open(path)) return library;
    // Why a file that is there cannot be opened says more than that the loader found none.
    if (path.has_parent_path() || reason.empty()) reason = dlerror();
  }
  fail<DeviceError>(
      "cuda: {} cannot be loaded ({}); install that version of the CUDA toolkit, and name its "
      "folder in CUDA_HOME",
      name, reason);
}

void* find_symbol(void* library, std::string_view name, const char* symbol) {
  if (void* const address = dlsym(library, symbol)) return address;
  fail<DeviceError>("cuda: {} has no function {}, so it is too old for this build of Tenfold", name,
                    symbol);
}

}  // namespace tenfold::gpu

namespace tenfold {

GpuLibrary::GpuLibrary(std::string name, const std::string& file)
    : name_(std::move(name)), handle_(gpu::open_toolkit_library(name_, file)) {}

bool GpuLibrary::has(const char* symbol) const { return dlsym(handle_, symbol) != nullptr; }

void* GpuLibrary::address_of(const char* symbol) const {
  return gpu::find_symbol(handle_, name_, symbol);
}

}  // namespace tenfold
