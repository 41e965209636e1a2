#include "runtime/src/cpu/loops/loops.h"

#include "runtime/src/cpu/instruction_set.h"

namespace tenfold::cpu_kernels {

const Loops& loops() {
#if defined(__x86_64__)
  switch (instruction_set()) {
    case InstructionSet::Avx512: return avx512::table;
    case InstructionSet::Avx2: return avx2::table;
    case InstructionSet::Baseline: break;
  }
#endif
  return baseline::table;
}

}  // namespace tenfold::cpu_kernels
