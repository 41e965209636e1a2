#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/src/cpu/traversal/loop_nest.h"

namespace tenfold::cpu_kernels {

/// The arrays of a nest that describes a copy.
inline constexpr int copy_source = 0;
inline constexpr int copy_destination = 1;

/// The copies between array `array` of `box` and a dense buffer in the order of its loops.
LoopNest packing(const LoopNest& box, int array, std::int64_t item_bytes);
LoopNest unpacking(const LoopNest& box, int array, std::int64_t item_bytes);

/// A strided copy on one thread that is planned once and run at many addresses. It does nothing to
/// keep data in the cache, so a large transposition is cut into boxes first.
class BoxCopy {
 public:
  /// `box` is not empty, and visits no byte of the destination twice.
  BoxCopy(const LoopNest& box, std::int64_t item_bytes);

  void operator()(const std::byte* source, std::byte* destination) const;

 private:
  static constexpr std::int64_t most_moves = 256;

  struct Move {
    std::int64_t source;
    std::int64_t destination;
  };
  using Kernel = void (*)(const BoxCopy& plan, const std::byte* source, std::byte* destination);

  template <std::size_t Bytes>
  void choose_kernel();
  void take_plane(std::size_t row_loop);
  void take_table();

  template <std::size_t Bytes>
  static void copy_plane(const BoxCopy& plan, const std::byte* source, std::byte* destination);
  template <std::size_t Bytes>
  static void fill_plane(const BoxCopy& plan, const std::byte* source, std::byte* destination);
  template <std::size_t Bytes>
  static void transpose_plane(const BoxCopy& plan, const std::byte* source, std::byte* destination);
  template <std::size_t Bytes>
  static void copy_table(const BoxCopy& plan, const std::byte* source, std::byte* destination);
  static void copy_runs(const BoxCopy& plan, const std::byte* source, std::byte* destination);

  /// The kernel handles either the plane of `rows_` and `columns_`, or the moves in `table_`. It
  /// runs at each position of `outer_`.
  Kernel kernel_ = nullptr;
  LoopNest outer_;
  std::int64_t item_bytes_;
  Loop rows_;
  Loop columns_;
  FixedVector<Move, most_moves> table_;
};

}  // namespace tenfold::cpu_kernels
