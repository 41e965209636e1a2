#pragma once

#include <cstdint>

#include "runtime/src/core/float_mode.h"

namespace tenfold {

#if defined(__x86_64__)

/// A DefaultFloatMode that leaves out the x87 unit, whose state is slow to read. It is enough for
/// generated kernels, which never use that unit.
class VectorFloatMode {
 public:
  VectorFloatMode() : saved_(read()) {
    if ((saved_ & ~flags) != default_mode) [[unlikely]] {
      write(default_mode);
    }
  }
  ~VectorFloatMode() {
    if (read() != saved_) [[unlikely]] {
      write(saved_);
    }
  }
  VectorFloatMode(const VectorFloatMode&) = delete;
  VectorFloatMode& operator=(const VectorFloatMode&) = delete;

 private:
  static constexpr std::uint32_t default_mode = 0x1f80;
  static constexpr std::uint32_t flags = 0x3f;

  static std::uint32_t read() {
    std::uint32_t mode;
    asm volatile("stmxcsr %0" : "=m"(mode) : : "memory");
    return mode;
  }
  static void write(std::uint32_t mode) { asm volatile("ldmxcsr %0" : : "m"(mode) : "memory"); }

  std::uint32_t saved_;
};

#else

using VectorFloatMode = DefaultFloatMode;

#endif

}  // namespace tenfold
