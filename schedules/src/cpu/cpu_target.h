#pragma once

#include <cstdint>

#include "runtime/src/cpu/instruction_set.h"

namespace tenfold {

/// What schedules are chosen for. The thread count is no part of it, so that it cannot change the
/// order of a sum.
struct CpuTarget {
  InstructionSet instruction_set = InstructionSet::Baseline;
  std::int64_t first_cache_bytes = 32 << 10;
  std::int64_t second_cache_bytes = 512 << 10;

  int vector_bytes() const;
};

CpuTarget host_cpu();

}  // namespace tenfold
