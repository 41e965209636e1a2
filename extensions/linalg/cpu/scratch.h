#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "tenfold/error.h"

namespace tenfold::linalg::cpu {

/// One worker's part of the workspace, which is handed out from its front. A copy hands out the
/// same memory again.
class Scratch {
 public:
  static constexpr std::size_t alignment = 64;

  explicit Scratch(std::span<std::byte> bytes) : bytes_(bytes) {}

  template <class T>
  T* take(std::int64_t count) {
    const std::size_t size =
        (static_cast<std::size_t>(count) * sizeof(T) + alignment - 1) / alignment * alignment;
    if (size > bytes_.size()) throw InternalError("linalg: a kernel's workspace is too small");
    T* const taken = reinterpret_cast<T*>(bytes_.data());
    bytes_ = bytes_.subspan(size);
    return taken;
  }

  /// All that is left, for LAPACK, which fits its blocks to what it is given.
  template <class T>
  std::span<T> rest() const {
    return {reinterpret_cast<T*>(bytes_.data()), bytes_.size() / sizeof(T)};
  }

 private:
  std::span<std::byte> bytes_;
};

}  // namespace tenfold::linalg::cpu
