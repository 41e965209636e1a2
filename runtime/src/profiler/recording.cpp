#include "runtime/src/profiler/recording.h"

#include <unistd.h>

#include <array>
#include <chrono>
#include <map>
#include <mutex>
#include <string>
#include <tuple>
#include <utility>

#include "runtime/src/core/fail.h"
#include "runtime/src/threads/mutex.h"

namespace tenfold {

constinit std::atomic<std::uint32_t> current_recording = 0;

namespace {

/// Further names share a row, so that a run of ever new shapes takes bounded memory.
constexpr std::size_t most_rows = 10'000;

/// A Profile that can be added to.
class Tally {
 public:
  /// Adds to the row with the same name, kind and device, and gives its number.
  std::size_t add(ProfileRow part) {
    const auto key = [&] { return Key(part.name, part.kind, part.device.kind, part.device.index); };
    if (profile.rows.size() >= most_rows && !numbers_.contains(key())) part.name = "(others)";
    const auto [place, is_new] = numbers_.try_emplace(key(), profile.rows.size());
    if (is_new) {
      try {
        profile.rows.push_back({part.name, part.kind, part.device});
      } catch (...) {
        numbers_.erase(place);
        throw;
      }
    }
    ProfileRow& row = profile.rows[place->second];
    row.calls += part.calls;
    row.seconds += part.seconds;
    row.bytes += part.bytes;
    row.flops += part.flops;
    return place->second;
  }

  void add(const Profile& part) {
    std::vector<std::size_t> rows;
    rows.reserve(part.rows.size());
    for (const ProfileRow& row : part.rows) rows.push_back(add(row));
    for (const TraceEvent& event : part.events)
      profile.events.emplace_back(event).row = rows[event.row];
    profile.dropped_events += part.dropped_events;
  }

  Profile profile;

 private:
  using Key = std::tuple<std::string, std::string, Device::Kind, int>;

  std::map<Key, std::size_t> numbers_;
};

/// Threads are spread over these, so that they seldom wait for each other, and so that memory does
/// not grow with the number of threads that there have been.
struct alignas(64) Stripe {
  Mutex mutex;
  Tally tally;
};

struct Recorder {
  /// Held to begin and to end. The three that follow change only while nothing is recorded.
  Mutex mutex;
  std::uint32_t begun = 0;
  ProfilerOptions options;
  std::int64_t start = 0;
  std::atomic<std::size_t> events = 0;
  std::array<Stripe, 16> stripes;
};

Recorder& recorder() {
  // Never destroyed, since other threads may run ops while the process exits.
  static auto* const instance = new Recorder;
  return *instance;
}

}  // namespace

std::int64_t nanoseconds_now() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void begin_recording(const ProfilerOptions& options) {
  Recorder& all = recorder();
  const std::scoped_lock lock(all.mutex);
  if (is_profiling()) {
    fail<ArgumentError>(
        "Profiler: another is recording, and it sees every thread; stop that one first");
  }
  all.options = options;
  all.start = nanoseconds_now();
  all.events = 0;
  current_recording = ++all.begun;
}

void record(std::uint32_t recording, const Activity& activity, const Interval& interval) {
  constexpr std::array kinds = {"eager", "compiled", "compiler"};
  const std::int64_t thread = gettid();
  Recorder& all = recorder();
  Stripe& stripe = all.stripes[thread % all.stripes.size()];
  const std::scoped_lock lock(stripe.mutex);
  if (recording == 0 || recording != current_recording) return;

  const std::int64_t duration = interval.end - interval.start;
  const bool shows_shape =
      all.options.by_shape && activity.kind != Activity::Kind::Compiler && activity.bytes > 0;
  const std::size_t row = stripe.tally.add(ProfileRow{
      shows_shape ? fmt::format("{} {}{}", activity.name, activity.type.dtype, activity.type.shape)
                  : activity.name,
      kinds[static_cast<std::size_t>(activity.kind)], activity.type.device, 1,
      1e-9 * static_cast<double>(duration - interval.inner_time), activity.bytes, activity.flops});
  Profile& profile = stripe.tally.profile;
  if (all.events++ >= all.options.max_events) {
    ++profile.dropped_events;
    return;
  }
  profile.events.push_back(
      {interval.start - all.start, duration, activity.bytes, activity.flops, row, thread});
}

Profile recorded_so_far() {
  Tally total;
  for (Stripe& stripe : recorder().stripes) {
    const std::scoped_lock lock(stripe.mutex);
    total.add(stripe.tally.profile);
  }
  return std::move(total.profile);
}

Profile end_recording() {
  Recorder& all = recorder();
  const std::scoped_lock lock(all.mutex);
  current_recording = 0;
  // All are emptied before anything can throw.
  std::array<Profile, std::tuple_size_v<decltype(all.stripes)>> parts;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const std::scoped_lock stripe_lock(all.stripes[i].mutex);
    parts[i] = std::exchange(all.stripes[i].tally, {}).profile;
  }
  Tally total;
  for (Profile& part : parts) total.add(std::exchange(part, {}));
  return std::move(total.profile);
}

}  // namespace tenfold
