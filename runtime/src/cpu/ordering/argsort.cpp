#include <algorithm>
#include <cstdint>

#include "runtime/src/cpu/ordering/ordering.h"
#include "runtime/src/cpu/ordering/radix_sort.h"
#include "runtime/src/cpu/ordering/sort_keys.h"
#include "runtime/src/cpu/traversal/grain.h"
#include "runtime/src/cpu/traversal/loop_nest.h"
#include "runtime/src/memory/storage.h"
#include "runtime/src/threads/interrupts.h"
#include "runtime/src/threads/thread_pool.h"
#include "tenfold/settings.h"

namespace tenfold::cpu_kernels {
namespace {

/// The workspace has room for this many rows at once, whatever the thread count is.
constexpr std::int64_t most_workers = 64;
/// The elements that are passed over between checks for an interrupt.
constexpr std::int64_t stretch = std::int64_t{1} << 16;

struct Plan {
  Plan(const ArrayRef& operand, const ArrayRef& result)
      : length(operand.extent(operand.rank() - 1)),
        step(byte_stride(operand, operand.rank() - 1)),
        wanted(result.extent(result.rank() - 1)),
        capacity(wanted <= length / 16 ? std::min(length, 3 * wanted + 16) : length),
        rows(count_of(result) / wanted),
        grain(grain_for(128 * capacity + 16 * length)),
        workers(std::min(most_workers, ceil_divide(rows, grain))) {}

  std::int64_t length;
  std::int64_t step;
  std::int64_t wanted;
  /// How many elements of a row are sorted at a time.
  std::int64_t capacity;
  std::int64_t rows;
  std::int64_t grain;
  std::int64_t workers;
};

/// Where few are wanted, it keeps the best so far, and takes in only what beats the last of them.
template <class T>
void sort_row(const Plan& plan, const std::byte* row, bool descending, std::byte* room,
              std::int64_t* positions) {
  const std::int64_t length = plan.length;
  const std::int64_t capacity = plan.capacity;
  const std::uint64_t reversal = descending ? ~std::uint64_t{0} : 0;
  const auto entry_at = [row, reversal, step = plan.step](std::int64_t i) {
    return SortEntry{sort_key<T>(row + i * step) ^ reversal, i};
  };
  auto* const entries = reinterpret_cast<SortEntry*>(room);
  for (std::int64_t i = 0; i < capacity; ++i) entries[i] = entry_at(i);
  radix_sort(room, capacity, plan.wanted, positions);

  for (std::int64_t next = capacity; next < length; check_interrupt()) {
    std::int64_t count = plan.wanted;
    const std::uint64_t last = entry_at(positions[count - 1]).key;
    const std::int64_t end = next + std::min(std::max(stretch, 16 * capacity), length - next);
    for (; next < end; ++next) {
      const SortEntry entry = entry_at(next);
      if (entry.key >= last) [[likely]] {
        continue;
      }
      if (count == capacity) break;
      entries[count++] = entry;
    }
    if (count == plan.wanted) continue;
    for (std::int64_t i = 0; i < plan.wanted; ++i) entries[i] = entry_at(positions[i]);
    radix_sort(room, count, plan.wanted, positions);
  }
}

}  // namespace

void argsort(const SortAttributes& attributes, const ArrayRef& operand, const ArrayRef& result,
             std::byte* workspace) {
  const Plan plan(operand, result);
  const int workers = std::min(static_cast<int>(plan.workers), num_threads());
  const std::int64_t room_bytes = radix_sort_bytes(plan.capacity);
  const Storage own = workspace == nullptr ? Storage::allocate(workers * room_bytes) : Storage();
  if (workspace == nullptr) workspace = own.data();
  LoopNest rows;
  for (int axis = operand.rank() - 2; axis >= 0; --axis) {
    rows.push_back({operand.extent(axis), {byte_stride(operand, axis)}});
  }
  merge_loops(rows);

  const auto sort = visit_ordered_dtype(
      operand.dtype, []<class T>(std::type_identity<T>) { return &sort_row<T>; });
  auto* const positions = reinterpret_cast<std::int64_t*>(result.data);
  const auto sort_rows = [&](std::int64_t begin, std::int64_t end, int worker) {
    Odometer row(rows, begin);
    for (std::int64_t i = begin; i < end; ++i, row.advance()) {
      sort(plan, operand.data + row.offsets()[0], attributes.descending,
           workspace + worker * room_bytes, positions + i * plan.wanted);
    }
  };
  // Outside a parallel loop, a long row can have the threads to itself.
  if (plan.workers == 1) return sort_rows(0, plan.rows, 0);
  parallel_for_workers(plan.rows, plan.grain, workers, sort_rows);
}

std::int64_t argsort_workspace_bytes(const ArrayRef& operand, const ArrayRef& result) {
  if (is_empty(result)) return 0;
  const Plan plan(operand, result);
  return plan.workers * radix_sort_bytes(plan.capacity);
}

}  // namespace tenfold::cpu_kernels
