#include "runtime/src/cpu/instruction_set.h"

#include <algorithm>
#include <cstdlib>
#include <string_view>

#include "runtime/src/core/fail.h"
#include "tenfold/instruction_set.h"

namespace tenfold {
namespace {

InstructionSet best_supported() {
#if defined(__x86_64__)
  __builtin_cpu_init();
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
      !__builtin_cpu_supports("bmi") || !__builtin_cpu_supports("bmi2")) {
    return InstructionSet::Baseline;
  }
  if (!__builtin_cpu_supports("avx512f") || !__builtin_cpu_supports("avx512bw") ||
      !__builtin_cpu_supports("avx512cd") || !__builtin_cpu_supports("avx512dq") ||
      !__builtin_cpu_supports("avx512vl")) {
    return InstructionSet::Avx2;
  }
  return InstructionSet::Avx512;
#else
  return InstructionSet::Baseline;
#endif
}

InstructionSet greatest_allowed() {
  const char* const text = std::getenv("TENFOLD_CPU");
  const std::string_view cap = text == nullptr ? "" : text;
  if (cap.empty()) return InstructionSet::Avx512;
  if (const std::optional<InstructionSet> named = parse_instruction_set(cap)) return *named;
  fail<ArgumentError>("TENFOLD_CPU is '{}'; set it to baseline, avx2 or avx512, or unset it", cap);
}

}  // namespace

std::string_view target_name(InstructionSet instruction_set) {
  switch (instruction_set) {
    case InstructionSet::Avx512: return "avx512";
    case InstructionSet::Avx2: return "avx2";
    case InstructionSet::Baseline: break;
  }
  return "baseline";
}

std::optional<InstructionSet> parse_instruction_set(std::string_view target) {
  for (const auto set : {InstructionSet::Baseline, InstructionSet::Avx2, InstructionSet::Avx512}) {
    if (target_name(set) == target) return set;
  }
  return std::nullopt;
}

InstructionSet instruction_set() {
  static const InstructionSet chosen = std::min(best_supported(), greatest_allowed());
  return chosen;
}

std::string_view instruction_set_name() { return target_name(instruction_set()); }

}  // namespace tenfold
