#include "runtime/src/cpu/traversal/loop_nest.h"

#include <cstdlib>
#include <utility>

#include "runtime/src/core/fail.h"

namespace tenfold::cpu_kernels {
namespace {

bool continues(const Loop& inner, const Loop& outer) {
  for (std::size_t i = 0; i < inner.strides.size(); ++i) {
    if (outer.strides[i] != inner.strides[i] * inner.extent) return false;
  }
  return true;
}

}  // namespace

void fail_for_lack_of_room() {
  fail<InternalError>("internal error, please report it: a kernel has more loops than axes");
}

std::int64_t count_of(const LoopNest& nest) {
  std::int64_t count = 1;
  for (const Loop& loop : nest) count *= loop.extent;
  return count;
}

void merge_loops(LoopNest& nest) {
  std::size_t kept = 0;
  for (const Loop& loop : nest) {
    if (loop.extent == 1) continue;
    if (kept > 0 && continues(nest[kept - 1], loop)) {
      nest[kept - 1].extent *= loop.extent;
    } else {
      nest[kept++] = loop;
    }
  }
  nest.resize(kept);
}

void sort_loops(LoopNest& nest, int array) {
  // Wrapping round makes 0 the greatest key.
  const auto key = [&](std::size_t i) {
    return static_cast<std::uint64_t>(std::abs(nest[i].strides[array])) - 1;
  };
  // std::stable_sort would allocate.
  for (std::size_t i = 1; i < nest.size(); ++i) {
    for (std::size_t j = i; j > 0 && key(j) < key(j - 1); --j) std::swap(nest[j], nest[j - 1]);
  }
}

void make_dense(LoopNest& nest, int array, std::int64_t item_bytes) {
  for (Loop& loop : nest) {
    loop.strides[array] = item_bytes;
    item_bytes *= loop.extent;
  }
}

bool is_dense(const LoopNest& nest, int array, std::int64_t item_bytes) {
  for (const Loop& loop : nest) {
    if (loop.extent != 1 && loop.strides[array] != item_bytes) return false;
    item_bytes *= loop.extent;
  }
  return true;
}

Odometer::Odometer(const LoopNest& nest, std::int64_t position) : nest_(nest) {
  indexes_.resize(nest.size());
  for (std::size_t i = 0; position > 0 && i < nest.size(); ++i) {
    indexes_[i] = position % nest[i].extent;
    position /= nest[i].extent;
    move(nest[i], indexes_[i]);
  }
}

}  // namespace tenfold::cpu_kernels
