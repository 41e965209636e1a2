#include "runtime/src/cpu/traversal/box_copy.h"

#include <bit>
#include <cstdlib>
#include <cstring>
#include <type_traits>
#include <utility>

#include "runtime/src/core/fail.h"

namespace tenfold::cpu_kernels {
namespace {

constexpr std::int64_t cache_line = 64;
constexpr std::int64_t widest_item = 32;
/// A loop of fewer steps spends most of its time starting and stopping.
constexpr std::int64_t long_loop = 16;

LoopNest with_dense_side(const LoopNest& box, int array, int dense_side, std::int64_t item_bytes) {
  LoopNest nest = box;
  for (Loop& loop : nest) loop.strides = {loop.strides[array], loop.strides[array]};
  make_dense(nest, dense_side, item_bytes);
  return nest;
}

/// Transposes a square of items, 16 bytes a side, in registers.
template <std::size_t Bytes>
void transpose_square(const std::byte* source, std::int64_t source_pitch, std::byte* destination,
                      std::int64_t destination_pitch) {
  using Words = std::uint32_t __attribute__((vector_size(16)));
  constexpr std::int64_t side = 16 / Bytes;
  Words in[side];
  Words out[side];
  for (std::int64_t i = 0; i < side; ++i) std::memcpy(&in[i], source + i * source_pitch, 16);
  if constexpr (side == 4) {
    const Words low[] = {__builtin_shufflevector(in[0], in[1], 0, 4, 1, 5),
                         __builtin_shufflevector(in[2], in[3], 0, 4, 1, 5)};
    const Words high[] = {__builtin_shufflevector(in[0], in[1], 2, 6, 3, 7),
                          __builtin_shufflevector(in[2], in[3], 2, 6, 3, 7)};
    out[0] = __builtin_shufflevector(low[0], low[1], 0, 1, 4, 5);
    out[1] = __builtin_shufflevector(low[0], low[1], 2, 3, 6, 7);
    out[2] = __builtin_shufflevector(high[0], high[1], 0, 1, 4, 5);
    out[3] = __builtin_shufflevector(high[0], high[1], 2, 3, 6, 7);
  } else if constexpr (side == 2) {
    out[0] = __builtin_shufflevector(in[0], in[1], 0, 1, 4, 5);
    out[1] = __builtin_shufflevector(in[0], in[1], 2, 3, 6, 7);
  } else {
    out[0] = in[0];
  }
  for (std::int64_t i = 0; i < side; ++i) {
    std::memcpy(destination + i * destination_pitch, &out[i], 16);
  }
}

template <std::size_t Bytes>
void copy_items(const Loop rows, const Loop columns, const std::byte* source,
                std::byte* destination) {
  for (std::int64_t row = 0; row < rows.extent; ++row) {
    const std::byte* const from = source + row * rows.strides[copy_source];
    std::byte* const to = destination + row * rows.strides[copy_destination];
#pragma GCC unroll 4
    for (std::int64_t i = 0; i < columns.extent; ++i) {
      std::memcpy(to + i * columns.strides[copy_destination],
                  from + i * columns.strides[copy_source], Bytes);
    }
  }
}

}  // namespace

BoxCopy::BoxCopy(const LoopNest& box, std::int64_t item_bytes)
    : outer_(box), item_bytes_(item_bytes) {
  // An element of a registered dtype may have any size, and is then moved in equal parts.
  if (const std::int64_t part = std::min(item_bytes & -item_bytes, widest_item);
      part != item_bytes) {
    merge_loops(outer_);
    outer_.push_back({item_bytes / part, {part, part}});
    item_bytes = item_bytes_ = part;
  }
  sort_loops(outer_, copy_destination);
  merge_loops(outer_);
  const Loop inner = innermost(outer_);
  if (inner.strides[copy_source] == item_bytes && inner.strides[copy_destination] == item_bytes) {
    const std::int64_t run = inner.extent * item_bytes;
    if (run <= widest_item && std::has_single_bit(static_cast<std::uint64_t>(run))) {
      item_bytes_ = run;
      outer_.erase(outer_.begin());
    } else if (run >= cache_line || outer_.size() == 1) {
      take_plane(1);
      kernel_ = copy_runs;
      return;
    }
  }
  switch (item_bytes_) {
    case 1: choose_kernel<1>(); break;
    case 2: choose_kernel<2>(); break;
    case 4: choose_kernel<4>(); break;
    case 8: choose_kernel<8>(); break;
    case 16: choose_kernel<16>(); break;
    case 32: choose_kernel<32>(); break;
    default: ensure(false, "the size of an item is a power of two up to 32");
  }
}

LoopNest packing(const LoopNest& box, int array, std::int64_t item_bytes) {
  return with_dense_side(box, array, copy_destination, item_bytes);
}

LoopNest unpacking(const LoopNest& box, int array, std::int64_t item_bytes) {
  return with_dense_side(box, array, copy_source, item_bytes);
}

template <std::size_t Bytes>
void BoxCopy::choose_kernel() {
  const Loop inner = innermost(outer_);
  const bool writes_runs = inner.strides[copy_destination] == item_bytes_;
  if (writes_runs && inner.strides[copy_source] == 0 && inner.extent >= long_loop) {
    take_plane(1);
    kernel_ = fill_plane<Bytes>;
    return;
  }
  if constexpr (Bytes >= 4 && Bytes <= 16) {
    for (std::size_t i = 1; writes_runs && i < outer_.size(); ++i) {
      if (outer_[i].strides[copy_source] == item_bytes_ &&
          std::min(inner.extent, outer_[i].extent) * item_bytes_ >= cache_line &&
          inner.extent * outer_[i].extent >= 4 * long_loop) {
        take_plane(i);
        kernel_ = transpose_plane<Bytes>;
        return;
      }
    }
  }
  if (outer_.size() > 2 && std::max(inner.extent, outer_[1].extent) < long_loop) {
    take_table();
    kernel_ = copy_table<Bytes>;
    return;
  }
  take_plane(1);
  if (columns_.extent < long_loop / 2 && rows_.extent > columns_.extent) std::swap(rows_, columns_);
  kernel_ = copy_plane<Bytes>;
}

void BoxCopy::take_plane(std::size_t row_loop) {
  if (row_loop < outer_.size()) {
    rows_ = outer_[row_loop];
    outer_.erase(outer_.begin() + row_loop);
  }
  if (!outer_.empty()) {
    columns_ = outer_[0];
    outer_.erase(outer_.begin());
  }
}

void BoxCopy::take_table() {
  table_.push_back({0, 0});
  // Whole lines of the destination come first, and then of the source, so that each is used up
  // before others that map to the same cache set evict it.
  const auto take_loops = [&](int side, std::int64_t below_step) {
    sort_loops(outer_, side);
    while (!outer_.empty() && std::abs(outer_[0].strides[side]) < below_step &&
           outer_[0].extent <= most_moves / std::ssize(table_)) {
      const Loop& loop = outer_[0];
      const std::size_t before = table_.size();
      for (std::size_t i = 0; i < before * static_cast<std::size_t>(loop.extent - 1); ++i) {
        table_.push_back({table_[i].source + loop.strides[copy_source],
                          table_[i].destination + loop.strides[copy_destination]});
      }
      outer_.erase(outer_.begin());
    }
  };
  take_loops(copy_destination, cache_line);
  take_loops(copy_source, cache_line);
  take_loops(copy_destination, INT64_MAX);
}

void BoxCopy::operator()(const std::byte* source, std::byte* destination) const {
  if (outer_.empty()) {
    kernel_(*this, source, destination);
    return;
  }
  Odometer position(outer_);
  for (std::int64_t left = count_of(outer_); left > 0; --left, position.advance()) {
    kernel_(*this, source + position.offsets()[copy_source],
            destination + position.offsets()[copy_destination]);
  }
}

void BoxCopy::copy_runs(const BoxCopy& plan, const std::byte* source, std::byte* destination) {
  const Loop rows = plan.rows_;
  const auto run = static_cast<std::size_t>(plan.columns_.extent * plan.item_bytes_);
  for (std::int64_t row = 0; row < rows.extent; ++row) {
    std::memcpy(destination + row * rows.strides[copy_destination],
                source + row * rows.strides[copy_source], run);
  }
}

template <std::size_t Bytes>
void BoxCopy::copy_plane(const BoxCopy& plan, const std::byte* source, std::byte* destination) {
  copy_items<Bytes>(plan.rows_, plan.columns_, source, destination);
}

template <std::size_t Bytes>
void BoxCopy::fill_plane(const BoxCopy& plan, const std::byte* source, std::byte* destination) {
  constexpr std::size_t chunk = 32;
  const Loop rows = plan.rows_;
  const std::size_t run = static_cast<std::size_t>(plan.columns_.extent) * Bytes;
  for (std::int64_t row = 0; row < rows.extent; ++row) {
    const std::byte* const item = source + row * rows.strides[copy_source];
    std::byte* const to = destination + row * rows.strides[copy_destination];
    if constexpr (Bytes == 1) {
      std::memset(to, static_cast<int>(*item), run);
    } else {
      std::byte pattern[chunk];
      for (std::size_t i = 0; i < chunk; i += Bytes) std::memcpy(pattern + i, item, Bytes);
#pragma GCC unroll 2
      for (std::size_t i = 0; i < run - chunk; i += chunk) std::memcpy(to + i, pattern, chunk);
      std::memcpy(to + run - chunk, pattern, chunk);
    }
  }
}

template <std::size_t Bytes>
void BoxCopy::transpose_plane(const BoxCopy& plan, const std::byte* source,
                              std::byte* destination) {
  constexpr std::int64_t item = Bytes;
  constexpr std::int64_t side = cache_line / item;
  constexpr std::int64_t square = 16 / item;
  const std::int64_t rows = plan.rows_.extent;
  const std::int64_t columns = plan.columns_.extent;
  const std::int64_t source_pitch = plan.columns_.strides[copy_source];
  const std::int64_t destination_pitch = plan.rows_.strides[copy_destination];
  // Blocks a cache line wide pass through a buffer, so that each line is touched once, however the
  // pitches collide in the cache. The last block of a row or a column overlaps the one before.
  alignas(cache_line) std::byte block[side * cache_line];
  for (std::int64_t next_row = 0; next_row < rows; next_row += side) {
    const std::int64_t row = std::min(next_row, rows - side);
    for (std::int64_t next_column = 0; next_column < columns; next_column += side) {
      const std::int64_t column = std::min(next_column, columns - side);
      const std::byte* const from = source + column * source_pitch + row * item;
      for (std::int64_t j = 0; j < side; j += square) {
        for (std::int64_t i = 0; i < side; i += square) {
          transpose_square<Bytes>(from + j * source_pitch + i * item, source_pitch,
                                  block + i * cache_line + j * item, cache_line);
        }
      }
      for (std::int64_t i = 0; i < side; ++i) {
        std::memcpy(destination + (row + i) * destination_pitch + column * item,
                    block + i * cache_line, cache_line);
      }
    }
  }
}

template <std::size_t Bytes>
void BoxCopy::copy_table(const BoxCopy& plan, const std::byte* source, std::byte* destination) {
  const Move* const moves = plan.table_.begin();
  const std::size_t size = plan.table_.size();
#pragma GCC unroll 4
  for (std::size_t i = 0; i < size; ++i) {
    std::memcpy(destination + moves[i].destination, source + moves[i].source, Bytes);
  }
}

}  // namespace tenfold::cpu_kernels
