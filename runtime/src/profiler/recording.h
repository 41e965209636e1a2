#pragma once

#include <cstdint>
#include <vector>

#include "runtime/src/profiler/span.h"
#include "tenfold/profiler.h"

// The one place where spans are collected. Any thread may use it.

namespace tenfold {

std::int64_t nanoseconds_now();

struct TraceEvent {
  /// From the start of the recording, in nanoseconds.
  std::int64_t start;
  std::int64_t duration;
  double bytes;
  double flops;
  std::size_t row;
  std::int64_t thread;
};

struct Profile {
  std::vector<ProfileRow> rows;
  /// In no order.
  std::vector<TraceEvent> events;
  std::uint64_t dropped_events = 0;
};

struct Interval {
  std::int64_t start;
  std::int64_t end;
  /// How much of it the spans inside took.
  std::int64_t inner_time;
};

/// Throws ArgumentError if one is under way.
void begin_recording(const ProfilerOptions& options);
/// Does nothing if that recording has ended.
void record(std::uint32_t recording, const Activity& activity, const Interval& interval);

Profile recorded_so_far();
Profile end_recording();

}  // namespace tenfold
