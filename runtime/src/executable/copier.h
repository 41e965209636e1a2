#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>

#include "runtime/src/core/layout.h"
#include "runtime/src/cpu/traversal/box_copy.h"
#include "runtime/src/cpu/traversal/loop_nest.h"

namespace tenfold {

/// A copy between arrays of one shape that is planned once and run at many addresses.
class Copier {
 public:
  /// It reads shapes and strides alone.
  Copier(const ArrayRef& source, const ArrayRef& destination);
  /// Between dense arrays.
  explicit Copier(std::int64_t bytes);

  /// The two overlap only if they are the same array, and then nothing is done.
  void operator()(const std::byte* source, std::byte* destination) const {
    if (source == destination) return;
    if (run_bytes_ == sizeof(double)) {
      std::memcpy(destination, source, sizeof(double));
    } else {
      copy(source, destination);
    }
  }

 private:
  Copier(const cpu_kernels::LoopNest& nest, std::int64_t item_bytes);

  void copy(const std::byte* source, std::byte* destination) const;

  std::int64_t item_bytes_;
  /// The size of a copy that is one short run of bytes, and else -1.
  std::int64_t run_bytes_ = -1;
  /// Any other copy has one of these, which are large.
  std::unique_ptr<const cpu_kernels::BoxCopy> box_;
  std::unique_ptr<const cpu_kernels::LoopNest> nest_;
};

}  // namespace tenfold
