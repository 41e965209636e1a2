#include "codegen/src/kernels/kernel_images.h"

#if defined(__x86_64__)
#include <cpuid.h>
#endif
#include <sys/auxv.h>

#include <array>
#include <chrono>
#include <cstdlib>
#include <utility>

#include "codegen/src/cuda/nvrtc.h"
#include "codegen/src/cuda/prelude.h"
#include "codegen/src/kernels/disk_store.h"
#include "codegen/src/kernels/halide_backend.h"
#include "codegen/src/kernels/library_identity.h"
#include "codegen/src/kernels/shared_object.h"
#include "runtime/src/files/bytes.h"
#include "runtime/src/files/paths.h"
#include "runtime/src/log/log.h"
#include "runtime/src/profiler/span.h"
#include "runtime/src/threads/large_stack.h"
#include "runtime/src/threads/long_work.h"
#include "runtime/src/threads/thread_pool.h"
#include "schedules/src/cpu/chain.h"

// A key names the compiler by the identity of its library. Before that is loaded, this is the file
// that the loader is expected to pick. Code is only ever stored under the identity of the library
// that was in fact loaded, so a wrong guess, or a file that is replaced, cannot mislabel an entry.

namespace tenfold {
namespace {

using Clock = std::chrono::steady_clock;

std::int64_t milliseconds_since(Clock::time_point start) {
  return std::chrono::duration_cast<std::chrono::milliseconds>(Clock::now() - start).count();
}

/// Halide tunes its code by the maker, family and model.
std::string processor() {
#if defined(__x86_64__)
  std::array<unsigned, 4> maker{};
  std::array<unsigned, 4> model{};
  __cpuid(0, maker[0], maker[1], maker[2], maker[3]);
  __cpuid(1, model[0], model[1], model[2], model[3]);
  constexpr unsigned stepping = 0xf;
  return fmt::format("x86-64 {:x} {:x}", maker[1], model[0] & ~stepping);
#else
  const auto* const platform = reinterpret_cast<const char*>(getauxval(AT_PLATFORM));
  return fmt::format("{} {:x}", platform == nullptr ? "" : platform, getauxval(AT_HWCAP));
#endif
}

/// All that a CPU kernel's code depends on but the kernel. Empty if the disk cache cannot be used.
std::string cpu_toolchain() {
  if (!is_disk_cache_on()) return {};
  // It takes `cpuid`, which is slow in a virtual machine.
  static const auto* const tuning = new std::string(processor());
  const char* const options = std::getenv("HL_LLVM_ARGS");
  std::string text = fmt::format("convention {}\nprocessor {}\nLLVM options {}\n",
                                 kernel_convention_version, *tuning, options ? options : "");
  const std::filesystem::path backend = halide_backend_path();
  for (const std::string name : {"libtenfold_runtime.so", "libtenfold_schedules.so",
                                 "libtenfold_codegen.so", "libtenfold_halide.so", "libHalide.so"}) {
    std::string identity = identity_of_loaded(name);
    if (identity.empty()) {
      identity = name == backend.filename() ? identity_of_file(backend)
                                            : expected_identity(name, beside(backend, "tenfold"));
    }
    if (identity.empty()) {
      write_log(LogTopic::DiskCache, "it is not used, since {} is not found", name);
      return {};
    }
    text += fmt::format("{} {}\n", name, identity);
  }
  return text;
}

std::optional<KernelImage> find_image(const std::string& toolchain, std::string_view text) {
  if (toolchain.empty()) return {};
  const std::optional<std::string> value = find_on_disk(toolchain + std::string(text));
  if (!value) return {};
  ByteReader reader(*value);
  const ScratchNeed scratch{reader.integer(), reader.number() != 0};
  return KernelImage{std::string(reader.rest()), scratch};
}

void store_image(const std::string& toolchain, std::string_view text, const KernelImage& image) {
  if (toolchain.empty()) return;
  ByteWriter value;
  value.integer(image.scratch.bytes);
  value.number(image.scratch.for_each_worker ? 1 : 0);
  value.raw(image.library);
  store_on_disk(toolchain + std::string(text), value.bytes());
}

}  // namespace

ImageSource::ImageSource() : expected_(cpu_toolchain()) {}

std::optional<KernelImage> ImageSource::find(std::string_view text) const {
  return find_image(expected_, text);
}

KernelImage ImageSource::compile(const CpuKernel& kernel, std::string_view text) const {
  const HalideBackend& backend = halide_backend();
  const std::string toolchain = cpu_toolchain();
  if (toolchain != expected_) {
    if (std::optional<KernelImage> found = find_image(toolchain, text)) return std::move(*found);
  }
  const Clock::time_point start = Clock::now();
  KernelImage image;
  image.library = link_library(
      [&](const std::string& path) { image.scratch = backend.write_object(kernel, path); });
  write_log(LogTopic::Compile, "a kernel for the CPU ({}) took {} ms", label_of(kernel).ops,
            milliseconds_since(start));
  store_image(toolchain, text, image);
  return image;
}

void ImageSource::keep(std::string_view text, const KernelImage& image) {
  store_image(cpu_toolchain(), text, image);
}

std::vector<KernelImage> kernel_images(std::span<const CpuKernel> kernels) {
  const ImageSource source;
  std::vector<KernelImage> images(kernels.size());
  parallel_for(std::ssize(kernels), 1, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t i = begin; i < end; ++i) {
      const std::string text = to_string(kernels[i]);
      std::optional<KernelImage> found = source.find(text);
      images[i] = found ? std::move(*found) : source.compile(kernels[i], text);
    }
  });
  return images;
}

std::string gpu::kernel_image(const Code& code, int architecture) {
  const auto key_for = [&](const std::string& nvrtc) {
    return fmt::format("NVRTC {}\nlibtenfold_codegen.so {}\nsm_{} {}\nentry {}\n{}{}", nvrtc,
                       identity_of_loaded("libtenfold_codegen.so"), architecture,
                       list_to_string(nvrtc_options), code.entry, prelude_for(code.body),
                       code.body);
  };
  std::string key;
  if (is_disk_cache_on()) {
    for (const auto identify : {expected_nvrtc_identity, loaded_nvrtc_identity}) {
      const std::string nvrtc = identify();
      if (nvrtc.empty()) key.clear();
      if (nvrtc.empty() || std::exchange(key, key_for(nvrtc)) == key) continue;
      if (std::optional<std::string> found = find_on_disk(key)) return std::move(*found);
    }
  }
  const Clock::time_point start = Clock::now();
  const Span span([] { return Activity{Activity::Kind::Compiler, "nvrtc"}; });
  std::string image;
  {
    const LongWork compiling;
    on_large_stack([&] { image = compile(code, architecture); });
  }
  write_log(LogTopic::Compile, "the kernel {} for sm_{} took {} ms", code.entry, architecture,
            milliseconds_since(start));
  if (!key.empty()) store_on_disk(key, image);
  return image;
}

}  // namespace tenfold
