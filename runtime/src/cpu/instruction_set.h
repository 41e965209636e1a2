#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace tenfold {

/// Levels of vector support. Avx2 is x86-64-v3 (with FMA) and Avx512 is x86-64-v4. Processors other
/// than x86-64 are always Baseline.
enum class InstructionSet : std::uint8_t { Baseline, Avx2, Avx512 };

/// "baseline", "avx2" or "avx512".
std::string_view target_name(InstructionSet instruction_set);
std::optional<InstructionSet> parse_instruction_set(std::string_view target);

/// The best level that this processor runs, capped by TENFOLD_CPU=baseline|avx2|avx512. It is the
/// same for the whole process. Any other value of the variable throws ArgumentError.
InstructionSet instruction_set();

}  // namespace tenfold
