#include <algorithm>
#include <atomic>
#include <cstdint>
#include <limits>

#include "runtime/src/core/fail.h"
#include "runtime/src/cpu/indexing/indexing.h"
#include "runtime/src/cpu/kernels.h"
#include "runtime/src/cpu/traversal/grain.h"
#include "runtime/src/cpu/traversal/loop_nest.h"
#include "runtime/src/primitives/index_errors.h"
#include "runtime/src/threads/thread_pool.h"

namespace tenfold::cpu_kernels {
namespace {

/// Copies the indices, and tells whether all lie from 0 to below `extent`, as most do. It has no
/// branch, and the two arrays may be one.
template <class Index>
bool copy_if_plain(const Index* indices, Index* result, std::int64_t count, std::int64_t extent) {
  using Unsigned = std::make_unsigned_t<Index>;
  const auto last =
      static_cast<Unsigned>(std::min<std::int64_t>(extent - 1, std::numeric_limits<Index>::max()));
  std::atomic<bool> are_plain = true;
  parallel_for(count, grain_for(2 * sizeof(Index)), [&](std::int64_t begin, std::int64_t end) {
    const Index* const from = indices;
    Index* const to = result;
    const Unsigned limit = last;
    Unsigned signs = 0;
    for (std::int64_t i = begin; i < end; ++i) {
      const auto index = static_cast<Unsigned>(to[i] = from[i]);
      signs |= index | (limit - index);
    }
    if (static_cast<Index>(signs) < 0) are_plain.store(false, std::memory_order_relaxed);
  });
  return are_plain.load(std::memory_order_relaxed);
}

template <class Index>
void resolve(const CheckIndexAttributes& attributes, const std::byte* source,
             const ArrayRef& result) {
  const std::int64_t extent = attributes.extent.value();
  const std::int64_t count = count_of(result);
  auto* const indices = reinterpret_cast<Index*>(result.data);
  if (copy_if_plain(reinterpret_cast<const Index*>(source), indices, count, extent)) return;

  for (std::int64_t i = 0; i < count; ++i) {
    const std::int64_t index = indices[i];
    if (index < -extent || index >= extent) {
      refuse_index(attributes.op, index, attributes.axis, extent);
    }
    const std::int64_t resolved = index < 0 ? index + extent : index;
    if (resolved > std::numeric_limits<Index>::max()) {
      fail<IndexError>("{}: index {} of axis {} means {}, which {} cannot hold; use int64 indices",
                       attributes.op, index, attributes.axis, resolved, dtype_of<Index>);
    }
    indices[i] = static_cast<Index>(resolved);
  }
}

}  // namespace

void check_index(const CheckIndexAttributes& attributes, const ArrayRef& indices,
                 const ArrayRef& result) {
  const bool is_dense = is_contiguous(indices.shape, indices.strides);
  if (!is_dense) copy(indices, result);
  const std::byte* const source = is_dense ? indices.data : result.data;
  if (result.dtype == int32) return resolve<std::int32_t>(attributes, source, result);
  resolve<std::int64_t>(attributes, source, result);
}

}  // namespace tenfold::cpu_kernels
