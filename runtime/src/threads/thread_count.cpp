#include "runtime/src/threads/thread_count.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <charconv>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <locale>
#include <optional>
#include <string_view>
#include <thread>

#include "runtime/src/core/fail.h"
#include "runtime/src/threads/thread_scopes.h"
#include "tenfold/settings.h"

namespace tenfold {
namespace {

/// 0 until it is first asked for.
constinit std::atomic<int> thread_count = 0;

std::string_view environment(const char* variable) {
  const char* const text = std::getenv(variable);
  return text == nullptr ? "" : text;
}

std::optional<int> parse_count(std::string_view text) {
  int count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  if (count < 1 || count > max_threads) return std::nullopt;
  return count;
}

std::int64_t usable_cpus() {
  cpu_set_t mask;
  std::int64_t cpus = std::thread::hardware_concurrency();
  if (sched_getaffinity(0, sizeof(mask), &mask) == 0) cpus = CPU_COUNT(&mask);
  // A container often sees every CPU of its host, but is paused once it has used its quota.
  std::int64_t quota = 0;
  std::int64_t period = 0;
  std::ifstream limits("/sys/fs/cgroup/cpu.max");
  limits.imbue(std::locale::classic());
  if (limits >> quota >> period && quota > 0 && period > 0) {
    cpus = std::min(cpus, (quota + period - 1) / period);
  }
  return cpus;
}

}  // namespace

int default_thread_count() {
  if (const std::string_view text = environment("TENFOLD_NUM_THREADS"); !text.empty()) {
    if (const std::optional<int> count = parse_count(text)) return *count;
    fail<ArgumentError>("TENFOLD_NUM_THREADS is '{}'; set it to an integer from 1 to {}", text,
                        max_threads);
  }
  // OpenMP takes a count for each level of nesting. The variable is not ours to find fault with.
  const std::string_view levels = environment("OMP_NUM_THREADS");
  if (const std::optional<int> count = parse_count(levels.substr(0, levels.find(',')))) {
    return *count;
  }
  return static_cast<int>(std::clamp<std::int64_t>(usable_cpus(), 1, max_threads));
}

int num_threads() {
  if (const ThreadScope* const scope = ThreadScopes::innermost) return ThreadScopes::count(*scope);
  int count = thread_count.load(std::memory_order_relaxed);
  if (count == 0) [[unlikely]] {
    const int initial = default_thread_count();
    if (thread_count.compare_exchange_strong(count, initial)) count = initial;
  }
  return count;
}

void check_thread_count(const char* caller, int count) {
  if (count < 1 || count > max_threads) {
    fail<ArgumentError>("{}: the count is {}, but must be from 1 to {}", caller, count,
                        max_threads);
  }
}

void set_num_threads(int count) {
  check_thread_count("set_num_threads", count);
  thread_count.store(count, std::memory_order_relaxed);
}

}  // namespace tenfold
