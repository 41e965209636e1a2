#include "runtime/src/files/memory_library.h"

#include <dlfcn.h>
#include <sys/mman.h>

#include <atomic>
#include <cerrno>
#include <cstdint>
#include <string>
#include <system_error>

#include "runtime/src/core/fail.h"
#include "runtime/src/files/disk.h"
#include "runtime/src/threads/fork.h"

namespace tenfold {
namespace {

/// MFD_EXEC, which systems from Linux 6.3 on may ask for, and older ones do not know.
constexpr unsigned may_be_run = 0x10;

int create_memory_file() {
  const int number = memfd_create("tenfold-kernels", MFD_CLOEXEC | may_be_run);
  return number >= 0 ? number : memfd_create("tenfold-kernels", MFD_CLOEXEC);
}

/// The loader takes a path that it has seen for the same library, and descriptors' numbers are used
/// again. So a count is spelt in parts of a path that lead nowhere: "./" for 1, and "/" for 0.
std::string unseen_path(const Descriptor& file) {
  static std::atomic<std::uint64_t> loaded = 0;
  std::string path = "/proc/self/fd/";
  for (std::uint64_t count = ++loaded; count != 0; count /= 2) path += count % 2 == 1 ? "./" : "/";
  return path + std::to_string(file.number());
}

void unload(void* handle) {
  const ForkDelay delay;
  dlclose(handle);
}

}  // namespace

std::shared_ptr<void> load_library_from_memory(std::string_view image) {
  const Descriptor file(create_memory_file());
  if (file.number() < 0 || !file.write_all(image)) {
    fail<UnsupportedError>("the system gives no file in memory to hold machine code: {}",
                           std::generic_category().message(errno));
  }
  const ForkDelay delay;
  void* const handle = dlopen(unseen_path(file).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) {
    fail<UnsupportedError>(
        "the system does not load the machine code ({}); that needs /proc, and leave to run code "
        "from memfd_create",
        dlerror());
  }
  return {handle, unload};
}

}  // namespace tenfold
