#include "runtime/src/cpu/contraction/private_library.h"

#include <dlfcn.h>
#include <sched.h>

#include <string>

#include "runtime/src/core/fail.h"
#include "runtime/src/files/runtime_folder.h"

namespace tenfold::cpu_kernels {
namespace {

/// Confines this thread to the CPU that it is on. Unlike an environment variable, that is seen by
/// no other thread.
class OneCpuScope {
 public:
  OneCpuScope() {
    const int cpu = sched_getcpu();
    if (cpu < 0 || cpu >= CPU_SETSIZE || sched_getaffinity(0, sizeof(saved_), &saved_) != 0) return;
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(cpu, &one);
    confined_ = sched_setaffinity(0, sizeof(one), &one) == 0;
  }
  ~OneCpuScope() {
    if (confined_) sched_setaffinity(0, sizeof(saved_), &saved_);
  }
  OneCpuScope(const OneCpuScope&) = delete;
  OneCpuScope& operator=(const OneCpuScope&) = delete;

 private:
  cpu_set_t saved_ = {};
  bool confined_ = false;
};

}  // namespace

PrivateLibrary::PrivateLibrary(const char* file_name) {
  const std::string path = runtime_folder() + "/tenfold/" + file_name;
  handle_ = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NOLOAD);
  is_shared_ = handle_ != nullptr;
  if (is_shared_) return;
  const OneCpuScope one_cpu;
  handle_ = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle_ == nullptr) {
    fail<UnsupportedError>("cannot load {}: {}; install Tenfold again", file_name, dlerror());
  }
}

void* PrivateLibrary::symbol(const char* name) const {
  void* const address = dlsym(handle_, name);
  if (address == nullptr) {
    fail<UnsupportedError>("cannot find {}: {}; install Tenfold again", name, dlerror());
  }
  return address;
}

}  // namespace tenfold::cpu_kernels
