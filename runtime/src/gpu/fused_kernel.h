#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "runtime/src/core/sizes.h"
#include "runtime/src/gpu/work.h"

// What a KernelStep runs on a GPU, at every size. Its Dims are in the symbols of `step_symbol` and
// of `derived_symbol`.

namespace tenfold::gpu {

/// A number that is worked out on the host, from the step's sizes and earlier such numbers.
struct DerivedSize {
  /// It is at least 0.
  Dim size = 0;
  /// To a power of two.
  bool rounds_up = false;

  bool operator==(const DerivedSize& other) const = default;
};

inline Dim derived_symbol(std::size_t number) { return symbol("d" + std::to_string(number)); }

struct SizedPlace {
  int buffer = 0;
  Dim offset = 0;
};

/// A Launch whose numbers may depend on sizes.
struct SizedLaunch {
  CodeRef code;
  /// It is left out at sizes where this is 0, since other launches do its work.
  Dim runs = 1;
  std::array<Dim, 2> grid = {1, 1};
  Dim threads = 1;
  std::vector<SizedPlace> pointers = {};
  /// The members of the kernel's struct: an int64 for each of the first, and then a `Reciprocal` of
  /// prelude/teams.cuh for each of the second, which are at least 1.
  std::vector<Dim> numbers = {};
  std::vector<Dim> divisors = {};
};

struct FusedKernel {
  std::vector<DerivedSize> derived = {};
  std::vector<SizedLaunch> launches = {};
  Dim workspace_bytes = 0;
};

/// The values of a KernelStep's sizes, and of what is derived from them.
SizeValues derive_sizes(std::span<const DerivedSize> derived, std::span<const std::int64_t> sizes);

/// For the values of a KernelStep's sizes. Throws ShapeError if no grid is large enough.
Work work_for(const FusedKernel& kernel, std::span<const std::int64_t> sizes);

}  // namespace tenfold::gpu
