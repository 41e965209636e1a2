#pragma once

#include <bit>
#include <cstring>
#include <optional>

#include "runtime/src/cpu/loops/loops.h"
#include "runtime/src/cpu/traversal/box_copy.h"
#include "runtime/src/cpu/traversal/tiling.h"
#include "runtime/src/threads/interrupts.h"

// The kept axes are cut into tiles, and the reduced axes into slabs. Each slab of a tile gives one
// row of partial results, and the rows are combined pairwise, element by element.

namespace tenfold::cpu_kernels::reducing {

inline constexpr int in_operand = 0;
inline constexpr int in_result = 1;

inline constexpr std::int64_t row_bytes = 4096;
inline constexpr std::int64_t grouped_row_bytes = 1024;
inline constexpr std::int64_t folded_slab_bytes = std::int64_t{32} << 10;
/// With fewer tiles than this, the slabs are shared out too.
inline constexpr std::int64_t enough_tasks = 64;
inline constexpr std::int64_t leaves_between_interrupts = 256;

inline std::int64_t whole_lines(std::int64_t bytes) { return ceil_divide(bytes, 64) * 64; }

struct Reduction {
  FoldLoops fold;
  std::int64_t item = 0;
  const std::byte* operand = nullptr;
  std::byte* result = nullptr;
  LoopNest kept;
  LoopNest reduced;
};

struct Plan {
  explicit Plan(const Reduction& reduction) : tiles(reduction.kept), slabs(reduction.reduced) {
    const std::int64_t item = reduction.item;
    const Loop along = innermost(reduction.reduced);
    const Loop across = innermost(reduction.kept);
    folds_slabs =
        along.strides[in_operand] == item && (reduction.reduced.size() == 1 || along.extent >= 16);
    if (folds_slabs) {
      const std::int64_t length = std::min(along.extent, folded_slab_bytes / item);
      slabs.widen_to(length);
      tiles.widen_to(std::min(row_bytes, folded_slab_bytes / length) / item);
      return;
    }
    const bool is_across_closer = across.strides[in_operand] != 0 &&
                                  std::abs(across.strides[in_operand]) < along.strides[in_operand];
    const std::int64_t width = is_across_closer ? across.extent : 1;
    if (2 * width * item <= grouped_row_bytes && width * count_of(reduction.reduced) >= 1024) {
      tiles.widen_to(width);
      slabs.widen_to(grouped_row_bytes / item / width);
    } else {
      tiles.widen_to(row_bytes / item);
    }
  }

  /// How many groups of a tile's elements a row of partial results has.
  std::int64_t groups() const { return folds_slabs ? 1 : count_of(slabs.box()); }
  std::int64_t row_pitch(std::int64_t item) const {
    return whole_lines(count_of(tiles.box()) * groups() * item);
  }
  /// The room for the rows of one thread.
  std::int64_t rows_bytes(std::int64_t item) const {
    const auto levels = std::bit_width(static_cast<std::uint64_t>(count_of(slabs.boxes())));
    return row_pitch(item) * (max_folded_rows + static_cast<std::int64_t>(levels));
  }

  Tiling tiles;
  Tiling slabs;
  /// Whether a slab is a dense run, which folds to one element of the row. If not, the row is the
  /// slab itself: a group of the tile's elements for each of its positions.
  bool folds_slabs = false;
};

/// Reduces tiles on one thread.
class TileReducer {
 public:
  TileReducer(const Reduction& reduction, const Plan& plan, std::byte* rows)
      : reduction_(reduction),
        plan_(plan),
        groups_(plan.groups()),
        row_pitch_(plan.row_pitch(reduction.item)),
        rows_(rows) {}

  /// Combines the slabs [begin, end) of `tile`, which starts at `operand`.
  void operator()(const LoopNest& tile, const std::byte* operand, std::int64_t begin,
                  std::int64_t end, std::byte* result) {
    if (!has_tile_ || tile != tile_) prepare(tile);
    std::byte* const total = groups_ == 1 && !unpack_ ? result : level(0);
    combine_slabs(operand, begin, end, total);
    for (std::int64_t groups = groups_; groups > 1; groups -= groups / 2) {
      combine(total, total + (groups - groups / 2) * width_ * reduction_.item, groups / 2 * width_);
    }
    if (unpack_) {
      (*unpack_)(total, result);
    } else if (total != result) {
      std::memcpy(result, total, static_cast<std::size_t>(width_ * reduction_.item));
    }
  }

 private:
  std::byte* input(std::int64_t i) const { return rows_ + i * row_pitch_; }
  std::byte* level(std::int64_t i) const { return input(max_folded_rows + i); }

  LoopNest with_tile(const LoopNest& slab) const {
    LoopNest box = tile_;
    box.append(slab.begin(), slab.end());
    return box;
  }

  void prepare(const LoopNest& tile) {
    const std::int64_t item = reduction_.item;
    has_tile_ = true;
    tile_ = tile;
    width_ = count_of(tile);
    unpack_.reset();
    if (!is_dense(tile, in_result, item)) unpack_.emplace(unpacking(tile, in_result, item), item);
    pack_.reset();
    if (plan_.folds_slabs) return;
    const LoopNest box = with_tile(plan_.slabs.box());
    if (!is_dense(box, in_operand, item)) pack_.emplace(packing(box, in_operand, item), item);
  }

  void combine(std::byte* total, const std::byte* other, std::int64_t length) const {
    const std::byte* const rows[] = {total, other};
    reduction_.fold.columns(rows, 2, length, total);
  }

  /// The row of one slab, either where it lies or in `buffer`.
  const std::byte* read_slab(const std::byte* operand, const Odometer& slab,
                             std::byte* buffer) const {
    const std::int64_t item = reduction_.item;
    const std::byte* const start = operand + slab.offsets()[in_operand];
    const bool is_whole = plan_.slabs.is_whole(slab);
    if (plan_.folds_slabs) {
      const std::int64_t length =
          (is_whole ? plan_.slabs.box()[0] : plan_.slabs.box_at(slab)[0]).extent;
      const std::int64_t pitch = innermost(tile_).strides[in_operand];
      for_each_run(tile_, 0, width_, [&](const Odometer& at, std::int64_t done, std::int64_t rows) {
        reduction_.fold.rows(start + at.offsets()[in_operand], pitch, rows, length,
                             buffer + done * item);
      });
    } else if (!is_whole) {
      const LoopNest box = with_tile(plan_.slabs.box_at(slab));
      const std::int64_t count = count_of(box);
      BoxCopy(packing(box, in_operand, item), item)(start, buffer);
      reduction_.fold.columns(nullptr, 0, groups_ * width_ - count, buffer + count * item);
    } else if (pack_) {
      (*pack_)(start, buffer);
    } else {
      return start;
    }
    return buffer;
  }

  /// Keeps a stack of partial results like the digits of a binary counter.
  void combine_slabs(const std::byte* operand, std::int64_t begin, std::int64_t end,
                     std::byte* total) const {
    Odometer slab(plan_.slabs.boxes(), begin);
    if (plan_.folds_slabs && end - begin == 1) {
      read_slab(operand, slab, total);
      return;
    }
    const std::int64_t length = groups_ * width_;
    const auto partial = [&](std::int64_t i) { return i == 0 ? total : level(i); };
    std::int64_t depth = 0;
    const auto merge_top = [&] {
      --depth;
      combine(partial(depth - 1), partial(depth), length);
    };
    for (std::int64_t leaves = 1; begin < end; ++leaves) {
      const std::byte* rows[max_folded_rows];
      int count = 0;
      for (; count < max_folded_rows && begin < end; ++count, ++begin, slab.advance()) {
        rows[count] = read_slab(operand, slab, input(count));
      }
      reduction_.fold.columns(rows, count, length, partial(depth++));
      for (std::int64_t carry = leaves; carry % 2 == 0; carry /= 2) merge_top();
      if (leaves % leaves_between_interrupts == 0) check_interrupt();
    }
    while (depth > 1) merge_top();
  }

  const Reduction& reduction_;
  const Plan& plan_;
  std::int64_t groups_;
  std::int64_t row_pitch_;
  std::byte* rows_;
  bool has_tile_ = false;
  LoopNest tile_;
  std::int64_t width_ = 0;
  std::optional<BoxCopy> pack_;
  std::optional<BoxCopy> unpack_;
};

}  // namespace tenfold::cpu_kernels::reducing
