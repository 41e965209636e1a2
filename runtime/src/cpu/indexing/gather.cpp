#include "runtime/src/core/fail.h"
#include "runtime/src/cpu/indexing/indexing.h"
#include "runtime/src/cpu/indexing/window_mover.h"
#include "runtime/src/cpu/indexing/windows.h"
#include "runtime/src/cpu/traversal/grain.h"
#include "runtime/src/threads/thread_pool.h"

namespace tenfold::cpu_kernels {

static_assert(Windows::in_table == copy_source && Windows::in_list == copy_destination);

void gather(const GatherAttributes& attributes, const ArrayRef& operand, const ArrayRef& indices,
            const ArrayRef& result) {
  ensure(!is_empty(operand), "a gather with a result has elements to take");
  const GatherDimensions& axes = attributes.dimensions;
  Windows windows({axes.offset_dims, axes.collapsed_slice_dims, axes.start_index_map,
                   axes.operand_batching_dims, axes.start_indices_batching_dims},
                  operand, indices, result);
  const LoopNest outer = windows.take_outer_loops();
  const LoopNest window = windows.window();
  const WindowMover move(window, result.dtype, ScatterMode::Set);

  // A task is one block of index vectors at one position of the outer loops.
  constexpr std::int64_t lookup_work = 64;
  const std::int64_t window_work = 2 * count_of(window) * item_bytes(result) + lookup_work;
  const std::int64_t vectors = count_of(windows.vectors);
  const std::int64_t length = std::min({vectors, Windows::block_length, grain_for(window_work)});
  const std::int64_t positions = count_of(outer);
  parallel_for(
      ceil_divide(vectors, length) * positions, grain_for(length * window_work),
      [&](std::int64_t begin, std::int64_t end) {
        Windows::Block block;
        Odometer position(outer, begin % positions);
        for (std::int64_t task = begin; task < end; ++task, position.advance()) {
          if (task == begin || task % positions == 0) {
            const std::int64_t first = task / positions * length;
            windows.locate(first, std::min(first + length, vectors), block);
          }
          move({operand.data + position.offsets()[Windows::in_table], block.table,
                result.data + position.offsets()[Windows::in_list], block.list, block.count});
        }
      });
}

}  // namespace tenfold::cpu_kernels
