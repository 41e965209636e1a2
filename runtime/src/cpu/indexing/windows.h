#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "runtime/src/core/layout.h"
#include "runtime/src/cpu/traversal/loop_nest.h"
#include "tenfold/dimension_numbers.h"

namespace tenfold::cpu_kernels {

/// What gather and scatter share: each index vector picks a window of a table (their first
/// operand), and a list (the result of gather, or the updates of scatter) holds one window for each
/// vector.
struct Windows {
  /// The arrays of the nests.
  static constexpr int in_table = 0;
  static constexpr int in_list = 1;
  static constexpr int in_indices = 2;
  /// How many index vectors are turned into offsets at a time.
  static constexpr std::int64_t block_length = 512;

  /// The axis of the table that one component of the index vectors runs along.
  struct Component {
    std::int64_t extent;
    std::int64_t window;
    std::int64_t table_stride;
    std::int64_t list_stride;
  };

  /// The dimension numbers, under names that suit both ops.
  struct Axes {
    const AxisList& list_window;
    const AxisList& table_collapsed;
    const AxisList& table_indexed;
    const AxisList& table_batching;
    const AxisList& indices_batching;
  };

  /// `list` is not empty.
  Windows(const Axes& axes, const ArrayRef& table, const ArrayRef& indices, const ArrayRef& list);

  /// Takes from the window its loops over axes that no index moves, where they lie outside all
  /// indexed axes of the table. They are best run outside the loop over the index vectors.
  LoopNest take_outer_loops();

  /// Component `component` of the index vector at `offset`.
  std::int64_t index(std::int64_t offset, std::size_t component) const {
    return index_at(address_of(offset, component));
  }
  std::int64_t index_at(const std::byte* address) const {
    if (index_dtype == int32) return *reinterpret_cast<const std::int32_t*>(address);
    return *reinterpret_cast<const std::int64_t*>(address);
  }

  /// The offsets of up to `block_length` windows.
  struct Block {
    std::int64_t count;
    std::int64_t table[block_length];
    std::int64_t list[block_length];
    /// Whether a start was clamped to keep its window inside the table.
    bool has_clamped;
  };

  /// Locates the windows of the index vectors from `begin`, up to `end` or a full block.
  void locate(std::int64_t begin, std::int64_t end, Block& block) const;

  /// The loops over the index vectors, in row-major order.
  LoopNest vectors;
  /// The loops of a window: over the axes that indices move (one for each component), and the rest.
  AxisVector<Component> components;
  LoopNest unindexed;
  /// Both together, merged.
  LoopNest window() const;

  const std::byte* index_data;
  DType index_dtype;
  std::int64_t component_stride;

 private:
  const std::byte* address_of(std::int64_t offset, std::size_t component) const {
    return index_data + offset + static_cast<std::int64_t>(component) * component_stride;
  }
};

Windows scatter_windows(const ScatterDimensions& axes, const ArrayRef& table,
                        const ArrayRef& indices, const ArrayRef& updates);

/// The loops of a window as those of a copy.
LoopNest from_list_to_table(LoopNest window);

}  // namespace tenfold::cpu_kernels
