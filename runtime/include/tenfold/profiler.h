#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "tenfold/device.h"

namespace tenfold {

struct ProfilerOptions {
  /// The trace keeps this many events, the first to end, at 48 bytes each. The table counts all.
  std::size_t max_events = 1 << 20;
  /// Whether the type of its result is part of an op's name, so that each shape has its own row.
  bool by_shape = false;
};

/// The sums over all runs of one op, or of one step of compiled code.
struct ProfileRow {
  /// A step has the name that `explain` gives it, and a generated kernel then lists its ops.
  std::string name;
  /// "eager", "compiled", or "compiler" for the time that it takes to compile a kernel.
  std::string kind;
  Device device = {};
  std::uint64_t calls = 0;
  /// Without what has rows of its own, such as the body of a loop. Each op on a GPU is waited for
  /// and timed by the host, so its launch and the wait are included, and nothing overlaps.
  double seconds = 0;
  /// These two are worked out from shapes, and not measured.
  double bytes = 0;
  double flops = 0;
};

/// Records what all threads run, from its construction until `stop` or its destruction. Any thread
/// may read it at any time.
class Profiler {
 public:
  /// Throws ArgumentError if another is recording.
  explicit Profiler(const ProfilerOptions& options = {});
  ~Profiler();
  Profiler(const Profiler&) = delete;
  Profiler& operator=(const Profiler&) = delete;

  void stop();

  /// The one with the most time first.
  std::vector<ProfileRow> rows() const;
  std::string table() const;

  /// JSON in the Trace Event Format, which Perfetto and chrome://tracing show.
  std::string chrome_trace() const;
  /// Throws FileError.
  void save_chrome_trace(const std::filesystem::path& path) const;
  /// How many events the trace had no room for.
  std::uint64_t dropped_events() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tenfold
