#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "runtime/src/cpu/indexing/window_mover.h"
#include "runtime/src/cpu/indexing/windows.h"
#include "runtime/src/primitives/attributes.h"

namespace tenfold::cpu_kernels {

/// A scatter of a few windows, on one thread, that is planned once and run at many addresses.
class SmallScatter {
 public:
  static bool suits(const ArrayRef& indices, const ArrayRef& updates);

  /// It reads shapes and strides alone.
  SmallScatter(const ScatterAttributes& attributes, const ArrayRef& indices,
               const ArrayRef& updates, const ArrayRef& table);

  /// Updates the table in place. If a window does not lie wholly inside it, this does nothing and
  /// gives false.
  bool operator()(const std::byte* indices, const std::byte* updates, std::byte* table) const;

 private:
  static constexpr std::int64_t most_vectors = 64;

  Windows windows_;
  WindowMover move_;
  /// For each index vector, its offsets in the arrays of `Windows`.
  std::vector<Offsets> vectors_;
  std::vector<std::int64_t> list_offsets_;
};

}  // namespace tenfold::cpu_kernels
