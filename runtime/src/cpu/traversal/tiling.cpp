#include "runtime/src/cpu/traversal/tiling.h"

#include <cstdlib>

namespace tenfold::cpu_kernels {
namespace {

/// Boxes whose sides are multiples of this leave no tail after vector code.
constexpr std::int64_t side_multiple = 16;

}  // namespace

Tiling::Tiling(const LoopNest& nest) : nest_(nest), box_(nest), boxes_(nest) {
  for (Loop& loop : box_) loop.extent = 1;
}

void Tiling::widen(std::size_t loop, std::int64_t at_most) {
  const std::int64_t extent = nest_[loop].extent;
  std::int64_t side = std::min(extent, at_most);
  if (side < extent) {
    const std::int64_t even_share = ceil_divide(extent, ceil_divide(extent, side));
    side = side < side_multiple
               ? even_share
               : std::min(side, even_share + side_multiple - 1) / side_multiple * side_multiple;
  }
  if (side <= box_[loop].extent) return;
  box_[loop].extent = side;
  boxes_[loop].extent = ceil_divide(extent, side);
  for (std::size_t i = 0; i < Offsets().size(); ++i) {
    boxes_[loop].strides[i] = nest_[loop].strides[i] * side;
  }
  if (uneven_loops_.contains(loop)) uneven_loops_.erase(std::ranges::find(uneven_loops_, loop));
  if (extent % side != 0) uneven_loops_.push_back(loop);
}

void Tiling::widen_along(int array, std::int64_t positions) {
  LoopNest order;
  for (std::size_t i = 0; i < nest_.size(); ++i) {
    order.push_back({nest_[i].extent, {nest_[i].strides[array], static_cast<std::int64_t>(i)}});
  }
  sort_loops(order, 0);
  for (const Loop& loop : order) {
    if (positions <= 1) break;
    widen(static_cast<std::size_t>(loop.strides[1]), positions);
    positions /= loop.extent;
  }
}

void Tiling::widen_to(std::int64_t positions) {
  for (std::size_t loop = 0; loop < nest_.size(); ++loop) {
    const std::int64_t side = positions / (count_of(box_) / box_[loop].extent);
    if (side > box_[loop].extent) widen(loop, side);
    if (box_[loop].extent < nest_[loop].extent) break;
  }
}

LoopNest Tiling::box_at(const Odometer& position) const {
  LoopNest box = box_;
  for (const std::size_t loop : uneven_loops_) {
    const std::int64_t side = box_[loop].extent;
    box[loop].extent = std::min(side, nest_[loop].extent - position.index(loop) * side);
  }
  return box;
}

bool is_transposed(const LoopNest& nest, int array) {
  constexpr std::int64_t cache_line = 64;
  // Lines that are few enough are still in the cache when the walk comes back to them.
  constexpr std::int64_t lines_kept = 8;
  std::int64_t lines = 1;
  for (const Loop& loop : nest) {
    const std::int64_t step = std::abs(loop.strides[array]);
    if (step >= cache_line) lines *= loop.extent;
    if (step > 0 && step < cache_line && lines > lines_kept) return true;
  }
  return false;
}

}  // namespace tenfold::cpu_kernels
