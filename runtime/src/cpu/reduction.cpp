#include "runtime/src/cpu/reduction.h"

#include <limits>

#include "runtime/src/core/fail.h"
#include "runtime/src/cpu/tile_reducer.h"
#include "runtime/src/cpu/traversal/grain.h"
#include "runtime/src/memory/storage.h"
#include "runtime/src/threads/thread_pool.h"

namespace tenfold::cpu_kernels {
namespace {

using namespace reducing;

/// In the units of `grain_for`, for each byte that is read: as much as for a cheap map.
constexpr std::int64_t work_per_byte = 2;

/// Cuts the slabs into `parts` equal ranges, each of which gives a whole result of its own.
void reduce_parts(const Reduction& reduction, const Plan& plan, std::int64_t parts,
                  std::int64_t task_work, std::byte* results, const ReductionScratch& scratch) {
  const std::int64_t tiles = count_of(plan.tiles.boxes());
  const std::int64_t slabs = count_of(plan.slabs.boxes());
  const std::int64_t result_bytes = count_of(reduction.kept) * reduction.item;
  const std::int64_t rows_bytes = plan.rows_bytes(reduction.item);
  const auto reduce_range = [&](std::int64_t begin, std::int64_t end, int worker) {
    const Storage own = scratch.data == nullptr ? Storage::allocate(rows_bytes) : Storage();
    TileReducer reduce_tile(
        reduction, plan, scratch.data == nullptr ? own.data() : scratch.data + worker * rows_bytes);
    Odometer tile(plan.tiles.boxes(), begin % tiles);
    for (std::int64_t task = begin; task < end; ++task, tile.advance()) {
      const std::int64_t part = task / tiles;
      reduce_tile(plan.tiles.box_at(tile), reduction.operand + tile.offsets()[in_operand],
                  slabs * part / parts, slabs * (part + 1) / parts,
                  results + part * result_bytes + tile.offsets()[in_result]);
    }
  };
  const std::int64_t grain = grain_for(work_per_byte * task_work);
  if (parts * tiles <= grain) return reduce_range(0, parts * tiles, 0);
  parallel_for_workers(parts * tiles, grain,
                       scratch.data == nullptr ? std::numeric_limits<int>::max() : scratch.workers,
                       reduce_range);
}

std::int64_t tile_work_of(const Reduction& reduction, const Plan& plan) {
  return count_of(plan.tiles.box()) * count_of(reduction.reduced) * reduction.item;
}

std::int64_t parts_of(const Reduction& reduction, const Plan& plan) {
  return std::min({enough_tasks / count_of(plan.tiles.boxes()), count_of(plan.slabs.boxes()),
                   2 * tile_work_of(reduction, plan) / thread_work});
}

/// What combines the results of the parts.
Reduction over_parts(const Reduction& reduction, std::int64_t parts, const std::byte* partials) {
  const std::int64_t item = reduction.item;
  const std::int64_t results = count_of(reduction.kept);
  return {reduction.fold,
          item,
          partials,
          reduction.result,
          {{results, {item, item}}},
          {{parts, {results * item}}}};
}

void reduce_nests(const Reduction& reduction, ReductionScratch scratch) {
  const Plan plan(reduction);
  const std::int64_t tile_work = tile_work_of(reduction, plan);
  const std::int64_t parts = parts_of(reduction, plan);
  if (parts <= 1) return reduce_parts(reduction, plan, 1, tile_work, reduction.result, scratch);
  const std::int64_t result_bytes = count_of(reduction.kept) * reduction.item;
  const Storage own = scratch.data == nullptr ? Storage::allocate(parts * result_bytes) : Storage();
  std::byte* const partials = scratch.data == nullptr ? own.data() : scratch.data;
  if (scratch.data != nullptr) scratch.data += whole_lines(parts * result_bytes);
  reduce_parts(reduction, plan, parts, tile_work / parts, partials, scratch);
  const Reduction last = over_parts(reduction, parts, partials);
  reduce_parts(last, Plan(last), 1, parts * std::min(result_bytes, row_bytes), last.result,
               scratch);
}

/// Fills in the loops, and gives how far the first element that they visit is from the operand's.
std::int64_t set_loops(Reduction& reduction, const ArrayRef& operand, const AxisList& axes) {
  std::int64_t start = 0;
  for (int axis = operand.rank() - 1; axis >= 0; --axis) {
    const std::int64_t extent = operand.extent(axis);
    const std::int64_t stride = byte_stride(operand, axis);
    if (axes.contains(axis)) {
      if (stride < 0) start += (extent - 1) * stride;
      reduction.reduced.push_back({extent, {std::abs(stride)}});
    } else {
      reduction.kept.push_back({extent, {stride}});
    }
  }
  make_dense(reduction.kept, in_result, reduction.item);
  for (LoopNest* const nest : {&reduction.kept, &reduction.reduced}) {
    sort_loops(*nest, in_operand);
    merge_loops(*nest);
  }
  return start;
}

/// True if it is so small and simple that one call of a loop does it.
bool is_one_fold(const Reduction& reduction) {
  const Loop row = innermost(reduction.reduced);
  return reduction.kept.size() <= 1 && reduction.reduced.size() == 1 &&
         row.strides[in_operand] == reduction.item &&
         innermost(reduction.kept).extent * row.extent * reduction.item <=
             thread_work / work_per_byte;
}

}  // namespace

void reduce(Op op, const ArrayRef& operand, const AxisList& axes, const ArrayRef& result,
            const ReductionScratch& scratch) {
  Reduction reduction;
  reduction.fold = loops().fold(op, operand.dtype);
  reduction.item = item_bytes(operand);
  reduction.result = result.data;
  ensure(reduction.fold.rows != nullptr, "a reduction has loops for each dtype that it accepts");
  if (is_empty(operand)) return reduction.fold.columns(nullptr, 0, count_of(result), result.data);
  reduction.operand = operand.data + set_loops(reduction, operand, axes);
  if (!is_one_fold(reduction)) return reduce_nests(reduction, scratch);
  const Loop rows = innermost(reduction.kept);
  reduction.fold.rows(reduction.operand, rows.strides[in_operand], rows.extent,
                      reduction.reduced[0].extent, result.data);
}

std::int64_t reduction_scratch_bytes(const ArrayRef& operand, const AxisList& axes) {
  if (is_empty(operand)) return 0;
  const std::int64_t item = item_bytes(operand);
  Reduction reduction = {{}, item};
  set_loops(reduction, operand, axes);
  if (is_one_fold(reduction)) return 0;
  const Plan plan(reduction);
  const std::int64_t parts = parts_of(reduction, plan);
  if (parts <= 1) return plan.rows_bytes(item);
  const Reduction last = over_parts(reduction, parts, nullptr);
  return whole_lines(parts * count_of(reduction.kept) * item) +
         std::max(plan.rows_bytes(item), Plan(last).rows_bytes(item));
}

}  // namespace tenfold::cpu_kernels
