#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "runtime/src/cpu/instruction_set.h"
#include "tenfold/device.h"

// The names by which users and files know what machine code is for.

namespace tenfold {

/// The processor and the system that this build's CPU code is for.
inline constexpr std::string_view host_platform =
#if defined(__x86_64__)
    "x86_64-linux";
#elif defined(__aarch64__)
    "aarch64-linux";
#else
    "other";
#endif

/// The platform of every CUDA target.
inline constexpr std::string_view cuda_platform = "cuda";

/// 90 for "sm_90".
std::optional<int> parse_architecture(std::string_view target);

struct TargetName {
  std::string platform = {};
  std::string name = {};
};

/// The place of the best target that the device runs. Throws UnsupportedError if there is none.
std::size_t best_target(std::span<const TargetName> targets, Device device);

}  // namespace tenfold
