#include "runtime/src/cpu/copy.h"

#include "runtime/src/cpu/kernels.h"
#include "runtime/src/cpu/traversal/grain.h"
#include "runtime/src/cpu/traversal/tiling.h"
#include "runtime/src/threads/thread_pool.h"

namespace tenfold::cpu_kernels {
namespace {

constexpr std::int64_t box_bytes = std::int64_t{16} << 10;
/// Boxes that are plain runs of bytes need no help from the cache, and memcpy likes them long.
constexpr std::int64_t run_box_bytes = std::int64_t{128} << 10;
/// How much of each array a box takes at a stretch, where their orders differ.
constexpr std::int64_t stretch_bytes = 256;

}  // namespace

void copy_nest(LoopNest nest, std::int64_t item_bytes, const std::byte* source,
               std::byte* destination) {
  const std::int64_t count = count_of(nest);
  if (count == 0) return;
  if (count * item_bytes <= box_bytes) {
    BoxCopy(nest, item_bytes)(source, destination);
    return;
  }
  sort_loops(nest, copy_destination);
  merge_loops(nest);
  Tiling tiling(nest);
  if (is_transposed(nest, copy_source)) {
    const std::int64_t stretch = std::clamp<std::int64_t>(stretch_bytes / item_bytes, 32, 64);
    tiling.widen_along(copy_destination, stretch);
    tiling.widen_along(copy_source, stretch);
  }
  tiling.widen_to((nest.size() == 1 ? run_box_bytes : box_bytes) / item_bytes);
  const BoxCopy copy_whole(tiling.box(), item_bytes);
  const std::int64_t grain = grain_for(2 * count_of(tiling.box()) * item_bytes);
  parallel_for(count_of(tiling.boxes()), grain, [&](std::int64_t begin, std::int64_t end) {
    Odometer position(tiling.boxes(), begin);
    for (std::int64_t box = begin; box < end; ++box, position.advance()) {
      const std::byte* const from = source + position.offsets()[copy_source];
      std::byte* const to = destination + position.offsets()[copy_destination];
      if (tiling.is_whole(position)) {
        copy_whole(from, to);
      } else {
        BoxCopy(tiling.box_at(position), item_bytes)(from, to);
      }
    }
  });
}

LoopNest copy_loops(const ArrayRef& source, const ArrayRef& destination) {
  LoopNest nest;
  for (int axis = destination.rank() - 1; axis >= 0; --axis) {
    nest.push_back(
        {destination.extent(axis), {byte_stride(source, axis), byte_stride(destination, axis)}});
  }
  return nest;
}

void copy(const ArrayRef& source, const ArrayRef& destination) {
  if (is_empty(destination)) return;
  copy_nest(copy_loops(source, destination), item_bytes(destination), source.data,
            destination.data);
}

void fill(const std::byte* element, const ArrayRef& destination) {
  if (is_empty(destination)) return;
  LoopNest nest = copy_loops(destination, destination);
  for (Loop& loop : nest) loop.strides[copy_source] = 0;
  copy_nest(nest, item_bytes(destination), element, destination.data);
}

}  // namespace tenfold::cpu_kernels
