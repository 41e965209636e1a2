#include <utility>

#include "runtime/src/cpu/indexing/indexing.h"
#include "runtime/src/cpu/indexing/row_sums.h"
#include "runtime/src/cpu/indexing/window_mover.h"
#include "runtime/src/cpu/indexing/windows.h"
#include "runtime/src/cpu/kernels.h"
#include "runtime/src/cpu/traversal/grain.h"
#include "runtime/src/threads/interrupts.h"
#include "runtime/src/threads/thread_pool.h"
#include "tenfold/settings.h"

// Threads own separate parts of the result, and each applies its updates in order. So the result
// is that of one thread, bit for bit.

namespace tenfold::cpu_kernels {
namespace {

constexpr int in_table = Windows::in_table;
constexpr int in_list = Windows::in_list;

struct Range {
  std::int64_t begin;
  std::int64_t end;
};

class Scatter {
 public:
  Scatter(const Windows& windows, ScatterMode mode, const ArrayRef& updates, const ArrayRef& result)
      : windows_(windows),
        outer_(windows_.take_outer_loops()),
        mode_(mode),
        updates_(updates),
        result_(result),
        move_(from_list_to_table(windows_.window()), result.dtype, mode) {}

  void run() const {
    const std::int64_t window_bytes = count_of(windows_.window()) * item_bytes(result_);
    const std::int64_t work = count_of(windows_.vectors) * (3 * window_bytes + 64);
    const std::int64_t positions = count_of(outer_);
    const Range everywhere = {0, count_of(result_) * item_bytes(result_)};
    if (positions > 1 || !are_windows_disjoint_or_equal() || window_bytes < wide_window) {
      parallel_for(positions, grain_for(work),
                   [&](std::int64_t begin, std::int64_t end) { apply({begin, end}, everywhere); });
      return;
    }
    const std::int64_t parts = std::clamp<std::int64_t>(
        std::min(work / thread_work, count_of(windows_.vectors)), 1, num_threads());
    const std::int64_t part_bytes = ceil_divide(everywhere.end, parts);
    parallel_for(parts, 1, [&](std::int64_t begin, std::int64_t end) {
      apply({0, 1}, {begin * part_bytes, end * part_bytes});
    });
  }

 private:
  /// Each thread reads every index, which pays only if a window takes much longer than that.
  static constexpr std::int64_t wide_window = 128;

  bool are_windows_disjoint_or_equal() const {
    return std::ranges::all_of(windows_.components, [](const auto& c) { return c.window == 1; });
  }

  /// Applies, at some positions of the outer loops, the windows whose offsets lie in `owned`.
  void apply(Range positions, Range owned) const {
    const std::int64_t vectors = count_of(windows_.vectors);
    const bool owns_all = owned.end - owned.begin >= count_of(result_) * item_bytes(result_);
    Windows::Block block;
    InterruptPoll poll;
    for (std::int64_t first = 0; first < vectors; first += Windows::block_length) {
      poll();
      windows_.locate(first, vectors, block);
      if (owns_all && !block.has_clamped) {
        move_windows(move_, positions, block.list, block.table, block.count);
        continue;
      }
      std::int64_t kept = 0;
      const auto flush = [&] {
        move_windows(move_, positions, block.list, block.table, std::exchange(kept, 0));
      };
      Odometer vector(windows_.vectors, first);
      for (std::int64_t i = 0; i < block.count; ++i) {
        const Fit fit = block.has_clamped ? fit_of(vector.offsets()) : Fit::Inside;
        if (fit == Fit::Partly) {
          flush();
          move_clipped(vector.offsets(), positions);
        } else if (fit == Fit::Inside) {
          const std::int64_t offset = block.table[i];
          block.table[kept] = offset;
          block.list[kept] = block.list[i];
          kept += static_cast<std::int64_t>(offset >= owned.begin && offset < owned.end);
        }
        if (block.has_clamped) vector.advance();
      }
      flush();
    }
  }

  void move_windows(const WindowMover& move, Range positions, const std::int64_t* list_offsets,
                    const std::int64_t* table_offsets, std::int64_t count) const {
    Odometer position(outer_, positions.begin);
    for (std::int64_t i = positions.begin; i < positions.end; ++i, position.advance()) {
      move({updates_.data + position.offsets()[in_list], list_offsets,
            result_.data + position.offsets()[in_table], table_offsets, count});
    }
  }

  enum class Fit : std::uint8_t { Inside, Partly, Outside };

  Fit fit_of(const Offsets& vector) const {
    Fit fit = Fit::Inside;
    for (std::size_t i = 0; i < windows_.components.size(); ++i) {
      const Windows::Component& component = windows_.components[i];
      const std::int64_t start = windows_.index(vector[Windows::in_indices], i);
      if (start <= -component.window || start >= component.extent) return Fit::Outside;
      if (start < 0 || start > component.extent - component.window) fit = Fit::Partly;
    }
    return fit;
  }

  void move_clipped(const Offsets& vector, Range positions) const {
    LoopNest window = windows_.unindexed;
    Offsets corner = vector;
    for (std::size_t i = 0; i < windows_.components.size(); ++i) {
      const Windows::Component& component = windows_.components[i];
      const std::int64_t start = windows_.index(vector[Windows::in_indices], i);
      const std::int64_t begin = std::max<std::int64_t>(start, 0);
      const std::int64_t end = std::min(start + component.window, component.extent);
      window.push_back({end - begin, {component.table_stride, component.list_stride}});
      corner[in_table] += begin * component.table_stride;
      corner[in_list] += (begin - start) * component.list_stride;
    }
    sort_loops(window, in_table);
    move_windows(WindowMover(from_list_to_table(window), result_.dtype, mode_), positions,
                 &corner[in_list], &corner[in_table], 1);
  }

  Windows windows_;
  LoopNest outer_;
  ScatterMode mode_;
  const ArrayRef& updates_;
  const ArrayRef& result_;
  WindowMover move_;
};

}  // namespace

void scatter(const ScatterAttributes& attributes, const ArrayRef& operand, const ArrayRef& indices,
             const ArrayRef& updates, const ArrayRef& result) {
  if (operand.data != result.data) copy(operand, result);
  if (is_empty(updates)) return;
  const Windows windows = scatter_windows(attributes.dimensions, result, indices, updates);
  if (attributes.mode == ScatterMode::Add &&
      add_to_rows(windows, result.dtype, updates.data, result.data)) {
    return;
  }
  Scatter(windows, attributes.mode, updates, result).run();
}

}  // namespace tenfold::cpu_kernels
