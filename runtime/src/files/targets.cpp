#include "runtime/src/files/targets.h"

#include <charconv>
#include <cstdlib>
#include <vector>

#include "runtime/src/core/fail.h"
#include "runtime/src/gpu/gpu.h"

namespace tenfold {
namespace {

/// Higher is better, and there is none for a target that the device does not run.
std::optional<int> rank_on(const TargetName& target, Device device) {
  if (device.is_cpu()) {
    const auto needed = parse_instruction_set(target.name);
    if (target.platform != host_platform || !needed || *needed > instruction_set()) return {};
    return static_cast<int>(*needed);
  }
  const auto needed = parse_architecture(target.name);
  if (target.platform != cuda_platform || !needed) return {};
  // A cubin runs on the later minor versions of its major one.
  const int present = gpu::target_of(device).architecture;
  return *needed <= present && *needed / 10 == present / 10 ? needed : std::nullopt;
}

std::string ability_of(Device device) {
  if (!device.is_cpu()) {
    return fmt::format("{} is sm_{}", device, gpu::target_of(device).architecture);
  }
  const char* const cap = std::getenv("TENFOLD_CPU");
  return fmt::format("this CPU runs at most {}{}", target_name(instruction_set()),
                     cap != nullptr && *cap != 0 ? fmt::format(" with TENFOLD_CPU={}", cap) : "");
}

}  // namespace

std::optional<int> parse_architecture(std::string_view target) {
  constexpr std::string_view prefix = "sm_";
  if (!target.starts_with(prefix)) return std::nullopt;
  int number = 0;
  std::from_chars(target.begin() + prefix.size(), target.end(), number);
  if (number < 10 || number > 999 || target != fmt::format("sm_{}", number)) return std::nullopt;
  return number;
}

std::size_t best_target(std::span<const TargetName> targets, Device device) {
  std::optional<int> best_rank;
  std::size_t best = 0;
  std::vector<std::string> names;
  for (std::size_t i = 0; i < targets.size(); ++i) {
    const auto& [platform, name] = targets[i];
    const bool is_foreign = platform != host_platform && platform != cuda_platform;
    names.push_back(is_foreign ? fmt::format("{} on {}", name, platform) : name);
    if (const std::optional<int> rank = rank_on(targets[i], device); rank > best_rank) {
      best_rank = rank;
      best = i;
    }
  }
  if (best_rank) return best;
  fail<UnsupportedError>("it has code for {}, but {}; save it again with that among its targets",
                         list_to_string(names), ability_of(device));
}

}  // namespace tenfold
