#include "runtime/src/profiler/span.h"

#include <memory>
#include <new>

#include "runtime/src/gpu/gpu.h"
#include "runtime/src/profiler/recording.h"

namespace tenfold {

struct Span::Open {
  std::uint32_t recording;
  /// Before it was described. The profiler's own work is charged to no span.
  std::int64_t entered;
  Activity activity;
  Open* outer;
  std::int64_t start = 0;
  std::int64_t inner_time = 0;
};

namespace {

constinit thread_local Span::Open* innermost = nullptr;

void wait_for(const Activity& activity) {
  if (activity.kind != Activity::Kind::Compiler) gpu::finish_quietly(activity.type.device);
}

}  // namespace

Span::Open* Span::open(Activity (*describe)(const void*), const void* context) {
  innermost = new Open{current_recording, nanoseconds_now(), describe(context), innermost};
  wait_for(innermost->activity);
  innermost->start = nanoseconds_now();
  return innermost;
}

void discard_innermost_span() {
  if (innermost != nullptr) innermost->recording = 0;
}

void Span::close(Open* span) noexcept {
  const std::unique_ptr<Open> owner(span);
  wait_for(span->activity);
  const std::int64_t end = nanoseconds_now();
  innermost = span->outer;
  try {
    record(span->recording, span->activity, {span->start, end, span->inner_time});
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the op itself has succeeded.
  }
  if (span->outer != nullptr) span->outer->inner_time += nanoseconds_now() - span->entered;
}

}  // namespace tenfold
