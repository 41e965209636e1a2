#include "codegen/src/kernels/kernel_cache.h"

#include <dlfcn.h>

#include <atomic>
#include <string>
#include <utility>

#include "codegen/src/kernels/halide_backend.h"
#include "codegen/src/kernels/kernel_store.h"
#include "codegen/src/kernels/shared_object.h"
#include "runtime/src/core/fail.h"
#include "runtime/src/threads/thread_pool.h"
#include "tenfold/trace_cache.h"

namespace tenfold {
namespace {

/// The pages that a small loaded library maps, and the loader's records of it.
constexpr std::size_t bytes_of_a_library = 32 << 10;

/// Set when linking has failed, so that later kernels are not compiled twice.
std::atomic<bool> cannot_link = false;

LoadedKernel compile(const CpuKernel& kernel) {
  const HalideBackend& backend = halide_backend();
  if (!cannot_link) {
    ScratchNeed scratch;
    const std::shared_ptr<void> library = link_and_load(
        [&](const std::string& path) { scratch = backend.write_object(kernel, path); });
    if (library) {
      void* const function = dlsym(library.get(), kernel_symbol);
      ensure(function != nullptr, "a kernel's library exports the kernel");
      return {reinterpret_cast<KernelFunction>(function), scratch, library};
    }
    cannot_link = true;
  }
  return backend.compile_in_memory(kernel);
}

}  // namespace

LruCache<const void>& kernel_store() {
  // Never destroyed, since other threads may be running kernels while the process exits.
  static auto* const instance = new LruCache<const void>(Cache::Kernels);
  return *instance;
}

std::vector<std::shared_ptr<const LoadedKernel>> load_kernels(std::span<const CpuKernel> kernels) {
  std::vector<std::shared_ptr<const LoadedKernel>> loaded;
  std::vector<std::pair<std::size_t, std::string>> missing;
  for (const CpuKernel& kernel : kernels) {
    std::string key = to_string(kernel);
    loaded.push_back(std::static_pointer_cast<const LoadedKernel>(kernel_store().find(key)));
    if (!loaded.back()) missing.emplace_back(loaded.size() - 1, std::move(key));
  }
  parallel_for(std::ssize(missing), 1, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t i = begin; i < end; ++i) {
      auto& [number, key] = missing[i];
      loaded[number] = std::make_shared<const LoadedKernel>(compile(kernels[number]));
      kernel_store().insert(std::move(key), loaded[number], bytes_of_a_library);
    }
  });
  return loaded;
}

CacheStatistics kernel_cache_statistics() { return cache_statistics(Cache::Kernels); }

void set_kernel_cache_limit(std::size_t bytes) { set_cache_limit(Cache::Kernels, bytes); }

void clear_kernel_cache() {
  kernel_store().clear();
  cannot_link = false;
}

}  // namespace tenfold
