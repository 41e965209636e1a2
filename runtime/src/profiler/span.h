#pragma once

#include <atomic>
#include <cstdint>
#include <string>

#include "runtime/src/core/tensor_type.h"

namespace tenfold {

/// The number of the recording that is under way, or 0.
extern std::atomic<std::uint32_t> current_recording;

inline bool is_profiling() { return current_recording.load(std::memory_order_relaxed) != 0; }

/// Something that the profiler times.
struct Activity {
  enum class Kind : std::uint8_t { Eager, Compiled, Compiler };

  Kind kind = Kind::Eager;
  std::string name = {};
  /// Of its first result. The device is the one that does the work, and that is waited for.
  TensorType type = {};
  double bytes = 0;
  double flops = 0;
};

/// Times its scope, which may lie inside others. While nothing records, it costs two branches.
class Span {
 public:
  /// `describe()` gives an Activity.
  template <class Describe>
  explicit Span(const Describe& describe) {
    if (is_profiling()) [[unlikely]] {
      open_ = open([](const void* f) -> Activity { return (*static_cast<const Describe*>(f))(); },
                   &describe);
    }
  }
  ~Span() {
    if (open_ != nullptr) [[unlikely]]
      close(open_);
  }
  Span(const Span&) = delete;
  Span& operator=(const Span&) = delete;

  struct Open;

 private:
  static Open* open(Activity (*describe)(const void*), const void* context);
  static void close(Open* span) noexcept;

  Open* open_ = nullptr;
};

/// For work that finds only once it has begun that it has nothing to do.
void discard_innermost_span();

}  // namespace tenfold
