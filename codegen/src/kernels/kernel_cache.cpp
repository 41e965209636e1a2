#include "codegen/src/kernels/kernel_cache.h"

#include <dlfcn.h>

#include <atomic>
#include <optional>
#include <string>
#include <utility>

#include "codegen/src/kernels/halide_backend.h"
#include "codegen/src/kernels/kernel_images.h"
#include "codegen/src/kernels/kernel_store.h"
#include "codegen/src/kernels/shared_object.h"
#include "runtime/src/log/log.h"
#include "runtime/src/profiler/span.h"
#include "runtime/src/threads/thread_pool.h"
#include "schedules/src/cpu/chain.h"
#include "tenfold/trace_cache.h"

namespace tenfold {
namespace {

/// The pages that a loaded library maps beyond its image, and the loader's records of it.
constexpr std::size_t bytes_of_a_library = 16 << 10;
/// What LLVM is taken to keep for a kernel that was compiled in memory.
constexpr std::size_t bytes_of_a_module = 256 << 10;

/// Set when linking or loading has failed, so that later kernels are not compiled twice.
std::atomic<bool> cannot_link = false;

std::shared_ptr<const LoadedKernel> keep(std::string key, LoadedKernel kernel, std::size_t bytes) {
  auto kept = std::make_shared<const LoadedKernel>(std::move(kernel));
  kernel_store().insert(std::move(key), kept, bytes);
  return kept;
}

std::shared_ptr<const LoadedKernel> load(const std::string& key, const KernelImage& image) {
  const std::shared_ptr<void> library = load_library(image.library);
  void* const function = dlsym(library.get(), kernel_symbol);
  ensure(function != nullptr, "a kernel's library exports the kernel");
  return keep(key, {reinterpret_cast<KernelFunction>(function), image.scratch, library},
              image.library.size() + bytes_of_a_library);
}

void give_up_linking(const UnsupportedError& error) {
  cannot_link = true;
  write_log(LogTopic::Compile, "kernels are compiled in memory, and not kept on disk: {}",
            error.what());
}

/// Null if it is not there.
std::shared_ptr<const LoadedKernel> load_from_disk(const std::string& key,
                                                   const ImageSource& source) try {
  const std::optional<KernelImage> image = source.find(key);
  return image ? load(key, *image) : nullptr;
} catch (const UnsupportedError& error) {
  give_up_linking(error);
  return nullptr;
}

std::shared_ptr<const LoadedKernel> compile(const CpuKernel& kernel, const std::string& key,
                                            const ImageSource& source) {
  // The first one includes the loading of Halide.
  const Span span([] { return Activity{Activity::Kind::Compiler, "halide"}; });
  const HalideBackend& backend = halide_backend();
  try {
    if (!cannot_link) return load(key, source.compile(kernel, key));
  } catch (const UnsupportedError& error) {
    give_up_linking(error);
  }
  write_log(LogTopic::Compile, "a kernel for the CPU ({}) is compiled in memory",
            label_of(kernel).ops);
  return keep(key, backend.compile_in_memory(kernel), bytes_of_a_module);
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
  std::optional<ImageSource> source;
  for (const CpuKernel& kernel : kernels) {
    std::string key = to_string(kernel);
    loaded.push_back(std::static_pointer_cast<const LoadedKernel>(kernel_store().find(key)));
    if (loaded.back()) continue;
    if (!source) source.emplace();
    // The loader has one lock, so threads would gain nothing here.
    loaded.back() = load_from_disk(key, *source);
    if (!loaded.back()) missing.emplace_back(loaded.size() - 1, std::move(key));
  }
  parallel_for(std::ssize(missing), 1, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t i = begin; i < end; ++i) {
      const auto& [number, key] = missing[i];
      loaded[number] = compile(kernels[number], key, *source);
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
