#include "tenfold/profiler.h"

#include <algorithm>
#include <functional>
#include <mutex>
#include <new>
#include <utility>

#include "runtime/src/files/disk.h"
#include "runtime/src/profiler/recording.h"
#include "runtime/src/profiler/reports.h"
#include "runtime/src/threads/mutex.h"

namespace tenfold {

struct Profiler::State {
  std::shared_ptr<const Profile> profile() {
    const std::scoped_lock lock(mutex);
    return is_recording ? std::make_shared<const Profile>(recorded_so_far()) : finished;
  }

  Mutex mutex;
  bool is_recording = true;
  std::shared_ptr<const Profile> finished = std::make_shared<const Profile>();
};

Profiler::Profiler(const ProfilerOptions& options) : state_(std::make_unique<State>()) {
  begin_recording(options);
}

Profiler::~Profiler() {
  try {
    stop();
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): nobody can read the result.
  }
}

void Profiler::stop() {
  const std::scoped_lock lock(state_->mutex);
  if (!std::exchange(state_->is_recording, false)) return;
  state_->finished = std::make_shared<const Profile>(end_recording());
}

std::vector<ProfileRow> Profiler::rows() const {
  std::vector<ProfileRow> rows = state_->profile()->rows;
  std::ranges::stable_sort(rows, std::greater(), &ProfileRow::seconds);
  return rows;
}

std::string Profiler::table() const { return as_table(rows()); }

std::string Profiler::chrome_trace() const { return as_chrome_trace(*state_->profile()); }

void Profiler::save_chrome_trace(const std::filesystem::path& path) const {
  write_atomically(path, chrome_trace(), {.is_durable = false});
}

std::uint64_t Profiler::dropped_events() const { return state_->profile()->dropped_events; }

}  // namespace tenfold
