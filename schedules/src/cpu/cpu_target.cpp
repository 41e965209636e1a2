#include "schedules/src/cpu/cpu_target.h"

#include <unistd.h>

namespace tenfold {

int CpuTarget::vector_bytes() const {
  switch (instruction_set) {
    case InstructionSet::Avx512: return 64;
    case InstructionSet::Avx2: return 32;
    case InstructionSet::Baseline: break;
  }
  return 16;
}

CpuTarget host_cpu() {
  // Asking for cache sizes runs `cpuid`, which is slow in a virtual machine.
  static const CpuTarget host = [] {
    CpuTarget target{instruction_set()};
#ifdef _SC_LEVEL1_DCACHE_SIZE
    if (const long bytes = sysconf(_SC_LEVEL1_DCACHE_SIZE); bytes > 0)
      target.first_cache_bytes = bytes;
    if (const long bytes = sysconf(_SC_LEVEL2_CACHE_SIZE); bytes > 0)
      target.second_cache_bytes = bytes;
#endif
    return target;
  }();
  return host;
}

}  // namespace tenfold
