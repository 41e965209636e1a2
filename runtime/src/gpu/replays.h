#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "runtime/src/gpu/backend.h"
#include "runtime/src/gpu/tasks.h"
#include "runtime/src/threads/mutex.h"

namespace tenfold::gpu {

/// For the whole process.
struct ReplayStatistics {
  /// The tasks in all the replays that exist.
  std::int64_t tasks = 0;
  std::int64_t built = 0;
  std::int64_t submitted = 0;
  std::int64_t patched_tasks = 0;
  /// The times that the driver would not build or patch one.
  std::int64_t refused = 0;
};

ReplayStatistics replay_statistics();

/// Queues the task lists of one program, those that recur as replays. A replay owns no memory: it
/// is found by its addresses, which in a steady loop the pool repeats, or else is patched. Any
/// thread may use it. The program's works must outlive it.
class Replays {
 public:
  /// Shorter lists are as quick without.
  static constexpr std::size_t fewest_tasks = 3;
  /// For all of a program's replays together, since the driver keeps memory for each task.
  static constexpr std::size_t most_tasks = 32768;
  /// For each sequence of commands. A loop that feeds results back alternates between addresses.
  static constexpr std::size_t most_variants = 4;

  Replays() = default;
  ~Replays();
  Replays(const Replays&) = delete;
  Replays& operator=(const Replays&) = delete;

  /// A long loop comes in pieces, which may have the same commands. `piece` counts them from 0.
  void submit(Backend& backend, const TaskList& list, std::size_t piece);

 private:
  struct Variant {
    std::vector<std::byte*> addresses;
    std::unique_ptr<Replay> replay;
    std::uint64_t last_use = 0;
  };

  /// The lists that differ only in addresses.
  struct Family {
    std::vector<Task> tasks;
    bool allows_tf32;
    std::list<Variant> variants = {};
    std::uint64_t uses = 0;
    int refusals = 0;
    /// The first use at which the driver is asked again after a refusal.
    std::uint64_t next_attempt = 0;
  };

  /// Null at first sight, so that what runs once never pays for a replay.
  Family* family_of(const TaskList& list);
  /// These give null if the list is better queued as it is.
  Variant* variant_for(Backend& backend, Family& family, const TaskList& list, std::size_t piece);
  Variant* build(Backend& backend, Family& family, const TaskList& list);
  Variant* patch(Family& family, const TaskList& list);
  void count_tasks(std::int64_t change);

  Mutex mutex_;
  std::unordered_multimap<std::size_t, Family> families_;
  std::size_t remembered_tasks_ = 0;
  std::size_t replayed_tasks_ = 0;
};

}  // namespace tenfold::gpu
