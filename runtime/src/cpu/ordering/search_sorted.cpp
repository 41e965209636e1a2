#include <algorithm>
#include <cstdint>

#include "runtime/src/cpu/ordering/ordering.h"
#include "runtime/src/cpu/ordering/sort_keys.h"
#include "runtime/src/cpu/traversal/grain.h"
#include "runtime/src/cpu/traversal/loop_nest.h"
#include "runtime/src/threads/thread_pool.h"

namespace tenfold::cpu_kernels {
namespace {

constexpr int in_table = 0;
constexpr int in_values = 1;
/// Searches take their steps together, so that their loads overlap.
constexpr std::int64_t group_size = 32;

/// Up to `group_size` values, and the rows of the table that they are sought in.
struct Group {
  const std::byte* table;
  const std::byte* values;
  Loop across;
};

template <class T>
void search_group(const Group group, const Loop along, bool counts_equal, std::int64_t* result) {
  const std::int64_t count = group.across.extent;
  const std::int64_t pitch = group.across.strides[in_table];
  const std::int64_t step = along.strides[in_table];
  std::uint64_t limits[group_size];
  std::int64_t found[group_size];
  for (std::int64_t j = 0; j < count; ++j) {
    const std::uint64_t key = sort_key<T>(group.values + j * group.across.strides[in_values]);
    limits[j] = counts_equal ? key + 1 : key;
    // Nothing lies above the greatest key, whose limit has wrapped round.
    result[j] = limits[j] < key ? along.extent : 0;
    found[j] = 0;
  }
  // The answer is one of the `choices` numbers from `found` on.
  for (std::int64_t choices = along.extent + 1; choices > 1; choices -= choices / 2) {
    const std::int64_t half = choices / 2;
    for (std::int64_t j = 0; j < count; ++j) {
      const std::byte* const probe = group.table + j * pitch + (found[j] + half - 1) * step;
      found[j] += half & -static_cast<std::int64_t>(sort_key<T>(probe) < limits[j]);
    }
  }
  for (std::int64_t j = 0; j < count; ++j) result[j] += found[j];
}

}  // namespace

void search_sorted(const ArrayRef& table, const ArrayRef& values, bool counts_equal,
                   const ArrayRef& result) {
  if (is_empty(result)) return;
  const int last = table.rank() - 1;
  const Loop along = {table.extent(last), {byte_stride(table, last)}};
  LoopNest nest;
  for (int axis = last; axis >= 0; --axis) {
    nest.push_back({values.extent(axis),
                    {axis == last ? 0 : byte_stride(table, axis), byte_stride(values, axis)}});
  }
  merge_loops(nest);

  const Offsets strides = innermost(nest).strides;
  const auto search = visit_ordered_dtype(
      table.dtype, []<class T>(std::type_identity<T>) { return &search_group<T>; });
  auto* const positions = reinterpret_cast<std::int64_t*>(result.data);
  constexpr std::int64_t search_work = 512;
  parallel_for(count_of(nest), grain_for(search_work), [&](std::int64_t begin, std::int64_t end) {
    for_each_run(nest, begin, end, [&](const Odometer& at, std::int64_t done, std::int64_t count) {
      for (std::int64_t first = 0; first < count; first += group_size) {
        search({table.data + at.offsets()[in_table] + first * strides[in_table],
                values.data + at.offsets()[in_values] + first * strides[in_values],
                {std::min(group_size, count - first), strides}},
               along, counts_equal, positions + begin + done + first);
      }
    });
  });
}

}  // namespace tenfold::cpu_kernels
