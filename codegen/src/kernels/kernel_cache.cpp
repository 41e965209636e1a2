#include "codegen/src/kernels/kernel_cache.h"

#include <dlfcn.h>

#include <algorithm>
#include <atomic>
#include <optional>
#include <string>
#include <utility>

#include "codegen/src/kernels/halide_backend.h"
#include "codegen/src/kernels/kernel_images.h"
#include "codegen/src/kernels/kernel_store.h"
#include "codegen/src/kernels/race.h"
#include "codegen/src/kernels/shared_object.h"
#include "runtime/src/log/log.h"
#include "runtime/src/profiler/span.h"
#include "runtime/src/threads/thread_pool.h"
#include "schedules/src/cpu/chain.h"
#include "schedules/src/cpu/variants.h"
#include "tenfold/autotuning.h"
#include "tenfold/detail/trace_cache.h"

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

LoadedKernel opened_kernel(const KernelImage& image) {
  const std::shared_ptr<void> library = load_library(image.library);
  void* const function = dlsym(library.get(), kernel_symbol);
  ensure(function != nullptr, "a kernel's library exports the kernel");
  return {reinterpret_cast<KernelFunction>(function), image.scratch, library};
}

std::shared_ptr<const LoadedKernel> load(const std::string& key, const KernelImage& image) {
  return keep(key, opened_kernel(image), image.library.size() + bytes_of_a_library);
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

/// Null if kernels cannot be linked, or there is no memory to time them in.
std::shared_ptr<const LoadedKernel> tune(const CpuKernel& kernel, const std::string& key) try {
  // Timings are noisy, so the usual schedule stays unless another is clearly faster.
  constexpr double least_gain = 1.03;
  const Span span([] { return Activity{Activity::Kind::Compiler, "autotuning"}; });
  std::vector<CpuKernel> forms = variants_of(kernel);
  forms.insert(forms.begin(), kernel);
  const std::vector<KernelImage> images = kernel_images(forms);
  std::vector<LoadedKernel> opened(images.size());
  std::ranges::transform(images, opened.begin(), opened_kernel);
  const std::vector<double> seconds = race(kernel.kernel, opened);
  std::size_t best = std::ranges::min_element(seconds) - seconds.begin();
  if (seconds[best] * least_gain > seconds[0]) best = 0;
  write_log(LogTopic::Compile,
            "of {} schedules for a kernel ({}), the best takes {:.2f} of the usual time",
            forms.size(), label_of(kernel).ops, seconds[best] / seconds[0]);
  ImageSource::keep(key, images[best]);
  return keep(key, opened[best], images[best].library.size() + bytes_of_a_library);
} catch (const UnsupportedError& error) {
  give_up_linking(error);
  return nullptr;
} catch (const MemoryError& error) {
  write_log(LogTopic::Compile, "a kernel ({}) is not tuned: {}", label_of(kernel).ops,
            error.what());
  return nullptr;
}

/// Null if the kernel has no other schedules, or cannot be tuned.
std::shared_ptr<const LoadedKernel> tuned(const CpuKernel& kernel) {
  if (cannot_link || variants_of(kernel).empty()) return nullptr;
  const std::string key = fmt::format("tuned for {} threads\n{}", num_threads(), to_string(kernel));
  auto found = std::static_pointer_cast<const LoadedKernel>(kernel_store().find(key));
  if (!found) found = load_from_disk(key, ImageSource());
  return found ? found : tune(kernel, key);
}

}  // namespace

LruCache<const void>& kernel_store() {
  // Never destroyed, since other threads may be running kernels while the process exits.
  static auto* const instance = new LruCache<const void>(Cache::Kernels);
  return *instance;
}

std::vector<std::shared_ptr<const LoadedKernel>> load_kernels(std::span<const CpuKernel> kernels) {
  // Emptying the cache is the user's way to have the linker tried again.
  if (cannot_link && kernel_store().statistics().entries == 0) cannot_link = false;
  std::vector<std::shared_ptr<const LoadedKernel>> loaded;
  std::vector<std::pair<std::size_t, std::string>> missing;
  std::optional<ImageSource> source;
  const bool tunes = !kernels.empty() && autotuning();
  for (const CpuKernel& kernel : kernels) {
    if (auto best = tunes ? tuned(kernel) : nullptr) {
      loaded.push_back(std::move(best));
      continue;
    }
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

}  // namespace tenfold
