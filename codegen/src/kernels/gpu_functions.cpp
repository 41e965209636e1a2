#include "codegen/src/kernels/gpu_functions.h"

#include <array>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "codegen/src/kernels/kernel_images.h"
#include "codegen/src/kernels/kernel_store.h"
#include "runtime/src/gpu/gpu.h"
#include "runtime/src/threads/mutex.h"
#include "runtime/src/threads/thread_pool.h"

namespace tenfold::gpu {
namespace {

/// What the driver is taken to keep for a loaded module, beside its code.
constexpr std::size_t bytes_of_a_module = 16 << 10;

/// Hashing a body takes about as long as a launch, and eager ops bring the same codes again and
/// again, so the latest hashes are remembered by the address of their code.
std::size_t hash_of(const CodeRef& code) {
  struct Known {
    Mutex mutex;
    /// Holding it keeps its address from being used again.
    CodeRef code;
    std::size_t hash = 0;
  };
  static auto& table = *new std::array<Known, 509>;
  Known& known = table[reinterpret_cast<std::uintptr_t>(code.get()) % table.size()];
  const std::scoped_lock lock(known.mutex);
  if (known.code != code) {
    known.code = code;
    known.hash = std::hash<std::string>()(code->body);
  }
  return known.hash;
}

/// It starts with a zero, which the text of no CPU kernel does.
std::string key_of(const CodeRef& code) {
  const std::size_t hash = hash_of(code);
  return std::string(1, '\0').append(reinterpret_cast<const char*>(&hash), sizeof(hash));
}

/// What the cache has of a code. A GPU that is added replaces the entry.
struct CachedCode {
  CodeRef code;
  /// The latest image, which serves any further GPU of its architecture.
  std::string image;
  int architecture = 0;
  /// By the index of the device. Some may be null.
  std::vector<FunctionRef> functions;

  FunctionRef on(Device device) const {
    return device.index < functions.size() ? functions[device.index] : nullptr;
  }
};

/// Null on a miss. The hash only finds the entry; the whole text decides.
std::shared_ptr<const CachedCode> find(const CodeRef& code) {
  auto found = std::static_pointer_cast<const CachedCode>(kernel_store().find(key_of(code)));
  return found && (found->code == code || found->code->body == code->body) ? found : nullptr;
}

struct Missing {
  CodeRef code;
  /// What other GPUs have of it, or null.
  std::shared_ptr<const CachedCode> known;
  /// Its places among the codes.
  std::vector<std::size_t> numbers;
};

FunctionRef load_and_keep(const Missing& missing, Device device) {
  auto entry =
      std::make_shared<CachedCode>(missing.known ? *missing.known : CachedCode{missing.code});
  const int architecture = target_of(device).architecture;
  if (std::exchange(entry->architecture, architecture) != architecture) {
    entry->image = kernel_image(*missing.code, architecture);
  }
  if (entry->functions.size() <= device.index) entry->functions.resize(device.index + 1);
  entry->functions[device.index] = load_function(device, entry->image, missing.code->entry);
  std::size_t bytes = missing.code->body.size() + entry->image.size();
  for (const FunctionRef& function : entry->functions) {
    if (function) bytes += entry->image.size() + bytes_of_a_module;
  }
  kernel_store().insert(key_of(missing.code), entry, bytes);
  return entry->functions[device.index];
}

}  // namespace

std::vector<FunctionRef> load_functions(std::span<const CodeRef> codes, Device device) {
  std::vector<FunctionRef> functions(codes.size());
  std::vector<Missing> missing;
  std::unordered_map<std::string_view, std::size_t> place_in_missing;
  for (std::size_t number = 0; number < codes.size(); ++number) {
    const Code& code = *codes[number];
    if (!missing.empty()) {
      if (const auto same = place_in_missing.find(code.body); same != place_in_missing.end()) {
        missing[same->second].numbers.push_back(number);
        continue;
      }
    }
    auto known = find(codes[number]);
    if (known) functions[number] = known->on(device);
    if (functions[number]) continue;
    place_in_missing.emplace(code.body, missing.size());
    missing.push_back({codes[number], std::move(known), {number}});
  }
  parallel_for(std::ssize(missing), 1, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t i = begin; i < end; ++i) {
      const FunctionRef function = load_and_keep(missing[i], device);
      for (const std::size_t number : missing[i].numbers) functions[number] = function;
    }
  });
  return functions;
}

}  // namespace tenfold::gpu
