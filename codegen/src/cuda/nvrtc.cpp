#include "codegen/src/cuda/nvrtc.h"

#include "runtime/src/core/fail.h"
#include "runtime/src/files/paths.h"

#if TENFOLD_HAS_CUDA

#include <cuda.h>
#include <dlfcn.h>
#include <nvrtc.h>

#include <algorithm>
#include <memory>
#include <vector>

#include "codegen/src/cuda/prelude.h"
#include "codegen/src/kernels/library_identity.h"
#include "codegen/src/kernels/shared_object.h"
#include "runtime/src/core/float_mode.h"
#include "runtime/src/gpu/libraries.h"
#include "runtime/src/threads/long_work.h"

// clang-format off
#define TENFOLD_NVRTC_FUNCTIONS(X)                                              \
  X(nvrtcVersion) X(nvrtcGetErrorString)                                        \
  X(nvrtcGetNumSupportedArchs) X(nvrtcGetSupportedArchs)                        \
  X(nvrtcCreateProgram) X(nvrtcDestroyProgram) X(nvrtcCompileProgram)           \
  X(nvrtcGetProgramLogSize) X(nvrtcGetProgramLog)                               \
  X(nvrtcGetCUBINSize) X(nvrtcGetCUBIN) X(nvrtcGetPTXSize) X(nvrtcGetPTX)
// clang-format on

namespace tenfold::gpu {
namespace {

struct Nvrtc {
#define TENFOLD_MEMBER(function) decltype(&::function) function = nullptr;
  TENFOLD_NVRTC_FUNCTIONS(TENFOLD_MEMBER)
#undef TENFOLD_MEMBER
  /// In ascending order.
  std::vector<int> architectures;

  void check(nvrtcResult result) const {
    if (result == NVRTC_SUCCESS) return;
    if (result == NVRTC_ERROR_OUT_OF_MEMORY) fail<MemoryError>("cuda: NVRTC is out of memory");
    fail<DeviceError>("cuda: NVRTC failed with {}", nvrtcGetErrorString(result));
  }

  /// One of a program's outputs.
  std::string fetch(nvrtcProgram program, nvrtcResult (*get_size)(nvrtcProgram, std::size_t*),
                    nvrtcResult (*get)(nvrtcProgram, char*)) const {
    std::size_t size = 0;
    check(get_size(program, &size));
    std::string bytes(size, '\0');
    check(get(program, bytes.data()));
    return bytes;
  }
};

/// NVRTC opens this library by its bare name, which fails outside the loader's path unless it is
/// loaded already. If it is not beside NVRTC, NVRTC may yet find it, and else says so.
void load_builtins(const Nvrtc& nvrtc) {
  int major = 0;
  int minor = 0;
  nvrtc.check(nvrtc.nvrtcVersion(&major, &minor));
  const std::filesystem::path path =
      beside(library_holding(reinterpret_cast<const void*>(nvrtc.nvrtcVersion)),
             fmt::format("libnvrtc-builtins.so.{}.{}", major, minor));
  dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
}

std::string file_name() { return fmt::format("libnvrtc.so.{}", CUDA_VERSION / 1000); }

const Nvrtc& nvrtc() {
  // Never destroyed, since other threads may be compiling while the process exits.
  static const Nvrtc* const loaded = [] {
    void* const library = open_toolkit_library("NVRTC", file_name());
    Nvrtc table;
#define TENFOLD_LOAD(function) TENFOLD_LOOK_UP(table, library, "NVRTC", function)
    TENFOLD_NVRTC_FUNCTIONS(TENFOLD_LOAD)
#undef TENFOLD_LOAD
    load_builtins(table);
    int count = 0;
    table.check(table.nvrtcGetNumSupportedArchs(&count));
    table.architectures.resize(count);
    table.check(table.nvrtcGetSupportedArchs(table.architectures.data()));
    return new Nvrtc(std::move(table));
  }();
  return *loaded;
}

/// The newest that NVRTC knows and that a GPU of `architecture` can run.
int nearest_known(const Nvrtc& library, int architecture) {
  const auto after = std::ranges::upper_bound(library.architectures, architecture);
  if (after == library.architectures.begin()) {
    fail<DeviceError>(
        "cuda: this GPU (sm_{}) is too old for the NVRTC of CUDA {}; build Tenfold with an older "
        "toolkit",
        architecture, CUDA_VERSION / 1000);
  }
  return *std::prev(after);
}

}  // namespace

std::string expected_nvrtc_identity() {
  for (const std::filesystem::path& path : toolkit_candidates(file_name())) {
    std::string identity =
        path.has_parent_path() ? identity_of_file(path) : expected_identity(path);
    if (!identity.empty()) return identity;
  }
  return {};
}

std::string loaded_nvrtc_identity() {
  const LongWork loading;
  return identity_of_loaded(
      library_holding(reinterpret_cast<const void*>(nvrtc().nvrtcVersion)).filename().native());
}

std::string compile(const Code& code, int architecture) {
  const LongWork compiling;
  const DefaultFloatMode mode;
  const Nvrtc& library = nvrtc();
  const int known = nearest_known(library, architecture);
  const bool as_cubin = known == architecture;
  const std::string target =
      fmt::format("--gpu-architecture={}_{}", as_cubin ? "sm" : "compute", known);
  std::vector<const char*> options(nvrtc_options.begin(), nvrtc_options.end());
  options.push_back(target.c_str());

  const std::string source = prelude_for(code.body) + code.body;
  nvrtcProgram program = nullptr;
  library.check(library.nvrtcCreateProgram(&program, source.c_str(), (code.entry + ".cu").c_str(),
                                           0, nullptr, nullptr));
  const std::unique_ptr<nvrtcProgram, decltype(library.nvrtcDestroyProgram)> owner(
      &program, library.nvrtcDestroyProgram);
  const nvrtcResult result =
      library.nvrtcCompileProgram(program, static_cast<int>(options.size()), options.data());
  if (result != NVRTC_SUCCESS && result != NVRTC_ERROR_OUT_OF_MEMORY) {
    const std::string log =
        library.fetch(program, library.nvrtcGetProgramLogSize, library.nvrtcGetProgramLog);
    if (result == NVRTC_ERROR_COMPILATION) {
      fail<InternalError>("internal error, please report it: NVRTC rejects the kernel {}:\n{}",
                          code.entry, log.c_str());
    }
    fail<DeviceError>("cuda: NVRTC failed with {}: {}", library.nvrtcGetErrorString(result),
                      log.c_str());
  }
  library.check(result);
  return as_cubin ? library.fetch(program, library.nvrtcGetCUBINSize, library.nvrtcGetCUBIN)
                  : library.fetch(program, library.nvrtcGetPTXSize, library.nvrtcGetPTX);
}

}  // namespace tenfold::gpu

#else

std::string tenfold::gpu::expected_nvrtc_identity() { return {}; }
std::string tenfold::gpu::loaded_nvrtc_identity() { return {}; }

std::string tenfold::gpu::compile(const Code& /*code*/, int /*architecture*/) {
  fail<DeviceError>("cuda: Tenfold was built without GPU support, so it cannot compile for one");
}

#endif
