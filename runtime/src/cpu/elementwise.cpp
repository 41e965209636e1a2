#include "runtime/src/cpu/elementwise.h"

#include <array>
#include <cstring>
#include <optional>
#include <utility>

#include "runtime/src/core/fail.h"
#include "runtime/src/cpu/copy.h"
#include "runtime/src/cpu/loops/loops.h"
#include "runtime/src/cpu/repeat_item.h"
#include "runtime/src/cpu/traversal/box_copy.h"
#include "runtime/src/cpu/traversal/grain.h"
#include "runtime/src/cpu/traversal/tiling.h"
#include "runtime/src/threads/thread_pool.h"

namespace tenfold::cpu_kernels {
namespace {

/// A loop and its arrays. Operands come first, and the result is always array `result`.
struct Map {
  static constexpr int result = 3;

  MapLoop loop = nullptr;
  int operand_count = 0;
  /// The time of one element, in additions.
  int cost = 1;
  std::array<std::byte*, 4> data = {};
  Offsets item_bytes = {};
};

/// Arrays that are not dense pass through buffers of this size, which all fit in L1 together.
constexpr std::int64_t buffer_bytes = 4096;
/// Rows at least this long are worth a call of the loop each.
constexpr std::int64_t long_row = 64;
/// So are this many of any length, since packing has to be planned.
constexpr std::int64_t few_rows = 12;

struct alignas(64) Buffer {
  std::byte bytes[buffer_bytes];
};

std::int64_t buffer_length(const Map& map) {
  return buffer_bytes / std::ranges::max(map.item_bytes);
}

/// In the units of `grain_for`. Cheap maps and reductions take threads from the same size on, or
/// the second would have to fetch half of what the first has made from another core's cache.
std::int64_t element_work(const Map& map) {
  return (1 + map.cost) * std::ranges::max(map.item_bytes);
}

/// For nests along whose innermost loop each operand is dense or constant.
void map_rows(const Map& map, const LoopNest& nest) {
  const Loop row = innermost(nest);
  const std::int64_t count = count_of(nest);
  const std::int64_t block = buffer_length(map);
  const std::int64_t grain = grain_for(block * element_work(map));
  parallel_for(ceil_divide(count, block), grain, [&](std::int64_t begin, std::int64_t end) {
    Buffer buffers[Map::result];
    const std::byte* repeated[Map::result] = {};
    Odometer position(nest, begin * block);
    for (std::int64_t done = begin * block; done < std::min(end * block, count);) {
      // Calls end at multiples of `block`, so that they are the same however threads share them.
      const std::int64_t length = std::min(position.run_length(), block - (done & (block - 1)));
      const std::byte* operands[Map::result] = {};
      for (int i = 0; i < map.operand_count; ++i) {
        operands[i] = map.data[i] + position.offsets()[i];
        if (row.strides[i] != 0) continue;
        if (std::exchange(repeated[i], operands[i]) != operands[i]) {
          repeat_item(operands[i], map.item_bytes[i], std::min(block, row.extent),
                      buffers[i].bytes);
        }
        operands[i] = buffers[i].bytes;
      }
      map.loop(operands, map.data[Map::result] + position.offsets()[Map::result], length);
      position.skip(length);
      done += length;
    }
  });
}

/// Applies the loop to boxes of one shape.
class BoxMapper {
 public:
  BoxMapper(const Map& map, const LoopNest& box) : map_(map), box_(box), count_(count_of(box)) {
    for (int i = 0; i < map.operand_count; ++i) {
      if (is_dense(box, i, map.item_bytes[i])) continue;
      copies_[i].emplace(packing(box, i, map.item_bytes[i]), map.item_bytes[i]);
    }
    const std::int64_t result_item = map.item_bytes[Map::result];
    if (!is_dense(box, Map::result, result_item)) {
      copies_[Map::result].emplace(unpacking(box, Map::result, result_item), result_item);
    }
  }

  const LoopNest& box() const { return box_; }

  void operator()(const Offsets& offsets) {
    const std::byte* operands[Map::result] = {};
    for (int i = 0; i < map_.operand_count; ++i) {
      operands[i] = map_.data[i] + offsets[i];
      if (!copies_[i]) continue;
      // An operand that is broadcast over the boxes is packed once.
      if (std::exchange(packed_[i], operands[i]) != operands[i]) {
        (*copies_[i])(operands[i], buffers_[i].bytes);
      }
      operands[i] = buffers_[i].bytes;
    }
    std::byte* const result = map_.data[Map::result] + offsets[Map::result];
    const std::optional<BoxCopy>& unpack = copies_[Map::result];
    map_.loop(operands, unpack ? buffers_[Map::result].bytes : result, count_);
    if (unpack) (*unpack)(buffers_[Map::result].bytes, result);
  }

 private:
  Buffer buffers_[4];
  const Map& map_;
  LoopNest box_;
  std::int64_t count_;
  std::optional<BoxCopy> copies_[4];
  const std::byte* packed_[Map::result] = {};
};

void map_boxes(const Map& map, const LoopNest& nest) {
  const std::int64_t capacity = buffer_length(map);
  if (count_of(nest) <= capacity) {
    BoxMapper(map, nest)({});
    return;
  }
  Tiling tiling(nest);
  for (int i = 0; i < map.operand_count; ++i) {
    if (!is_transposed(nest, i)) continue;
    tiling.widen_along(i, 16);
    break;
  }
  tiling.widen_to(capacity);
  const std::int64_t grain = grain_for(2 * count_of(tiling.box()) * element_work(map));
  parallel_for(count_of(tiling.boxes()), grain, [&](std::int64_t begin, std::int64_t end) {
    BoxMapper whole(map, tiling.box());
    std::optional<BoxMapper> partial;
    Odometer position(tiling.boxes(), begin);
    for (std::int64_t i = begin; i < end; ++i, position.advance()) {
      if (tiling.is_whole(position)) {
        whole(position.offsets());
        continue;
      }
      const LoopNest box = tiling.box_at(position);
      if (!partial || partial->box() != box) partial.emplace(map, box);
      (*partial)(position.offsets());
    }
  });
}

void map_merged(const Map& map, const LoopNest& nest) {
  const Loop row = innermost(nest);
  bool has_plain_rows = row.extent >= long_row || count_of(nest) <= few_rows * row.extent;
  for (int i = 0; i < map.operand_count; ++i) {
    has_plain_rows &= row.strides[i] == 0 || row.strides[i] == map.item_bytes[i];
  }
  if (has_plain_rows) {
    map_rows(map, nest);
  } else {
    map_boxes(map, nest);
  }
}

/// A large transposed operand is best copied into the result first, in blocks far larger than the
/// buffers. Each is then mapped while it is in the second-level cache.
void map_staged(const Map& map, const LoopNest& nest, int staged) {
  constexpr std::int64_t block_bytes = std::int64_t{256} << 10;
  constexpr std::int64_t stretch = 32;
  const std::int64_t item = map.item_bytes[Map::result];
  const std::int64_t block = std::min(block_bytes / item, count_of(nest) / 4);
  Tiling tiling(nest);
  tiling.widen_along(staged, stretch);
  tiling.widen_to(block);
  parallel_for(count_of(tiling.boxes()), 1, [&](std::int64_t begin, std::int64_t end) {
    Odometer position(tiling.boxes(), begin);
    for (std::int64_t i = begin; i < end; ++i, position.advance()) {
      LoopNest box = tiling.box_at(position);
      Map part = map;
      for (int j = 0; j < map.operand_count; ++j) part.data[j] += position.offsets()[j];
      std::byte* const result = part.data[Map::result] += position.offsets()[Map::result];
      LoopNest moves = box;
      for (Loop& loop : moves) loop.strides = {loop.strides[staged], loop.strides[Map::result]};
      copy_nest(moves, item, std::exchange(part.data[staged], result), result);
      for (Loop& loop : box) loop.strides[staged] = loop.strides[Map::result];
      merge_loops(box);
      map_merged(part, box);
    }
  });
}

std::optional<int> operand_to_stage(const Map& map, const LoopNest& nest) {
  const std::int64_t item = map.item_bytes[Map::result];
  if (count_of(nest) * item < thread_work || map.data[0] == map.data[Map::result]) return {};
  for (int i = 0; i < map.operand_count; ++i) {
    if (map.item_bytes[i] == item && is_transposed(nest, i)) return i;
  }
  return {};
}

/// The number of elements if they are contiguous, and else -1.
std::int64_t contiguous_count(const ArrayRef& array) {
  std::int64_t count = 1;
  for (int axis = array.rank() - 1; axis >= 0; --axis) {
    if (array.extent(axis) != 1 && array.strides[axis] != count) return -1;
    count *= array.extent(axis);
  }
  return count;
}

/// Does the work at once if it is small, and each operand is contiguous or a single element.
bool map_small(const Map& map, const Refs<ArrayRef>& operands, std::int64_t count) {
  if (count * element_work(map) > thread_work) return false;
  Buffer buffers[Map::result];
  const std::byte* data[Map::result] = {};
  for (int i = 0; i < map.operand_count; ++i) {
    const std::int64_t own_count = contiguous_count(operands[i]);
    data[i] = map.data[i];
    if (own_count == count) continue;
    if (own_count != 1 || count * map.item_bytes[i] > buffer_bytes) return false;
    repeat_item(map.data[i], map.item_bytes[i], count, buffers[i].bytes);
    data[i] = buffers[i].bytes;
  }
  map.loop(data, map.data[Map::result], count);
  return true;
}

LoopNest broadcast_loops(const Refs<ArrayRef>& operands, const ArrayRef& result) {
  LoopNest nest;
  for (int back = 1; back <= result.rank(); ++back) {
    Loop loop = {result.extent(result.rank() - back)};
    for (std::size_t i = 0; i < operands.size(); ++i) {
      if (back <= operands[i].rank()) {
        loop.strides[i] = byte_stride(operands[i], operands[i].rank() - back);
      }
    }
    nest.push_back(loop);
  }
  make_dense(nest, Map::result, item_bytes(result));
  return nest;
}

/// Where, for elements of any size.
[[gnu::noinline]] void choose_elements(const Refs<ArrayRef>& operands, const ArrayRef& result) {
  LoopNest nest = broadcast_loops(operands, result);
  merge_loops(nest);
  const std::int64_t item = item_bytes(result);
  parallel_for(count_of(nest), grain_for(2 * item + 32), [&](std::int64_t begin, std::int64_t end) {
    Odometer position(nest, begin);
    for (std::int64_t i = begin; i < end; ++i, position.advance()) {
      const int chosen = operands[0].data[position.offsets()[0]] != std::byte{0} ? 1 : 2;
      std::memcpy(result.data + i * item, operands[chosen].data + position.offsets()[chosen], item);
    }
  });
}

}  // namespace

void elementwise(Op op, const Refs<ArrayRef>& operands, const ArrayRef& result) {
  const DType dtype = operands[operands.size() - 1].dtype;
  if (kind(dtype) == DTypeKind::Registered) return choose_elements(operands, result);
  Map map;
  map.loop = op == Op::Convert ? loops().convert(dtype, result.dtype) : loops().map(op, dtype);
  ensure(map.loop != nullptr, "an elementwise op has a loop for each dtype that it accepts");
  map.operand_count = static_cast<int>(operands.size());
  map.cost = info(op).cost;
  for (int i = 0; i < map.operand_count; ++i) {
    map.data[i] = operands[i].data;
    map.item_bytes[i] = item_bytes(operands[i]);
  }
  map.data[Map::result] = result.data;
  map.item_bytes[Map::result] = item_bytes(result);
  if (map_small(map, operands, count_of(result))) return;

  LoopNest nest = broadcast_loops(operands, result);
  merge_loops(nest);
  const std::optional<int> staged = operand_to_stage(map, nest);
  staged ? map_staged(map, nest, *staged) : map_merged(map, nest);
}

}  // namespace tenfold::cpu_kernels
