#include "runtime/src/cpu/indexing/row_sums.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

#include "runtime/src/threads/interrupts.h"

namespace tenfold::cpu_kernels {
namespace {

constexpr std::int64_t longest_row = 8;
constexpr std::int64_t first_cache_bytes = std::int64_t{32} << 10;
constexpr std::int64_t prefetch_distance = 16;
constexpr std::int64_t between_polls = std::int64_t{1} << 16;

struct Rows {
  const std::byte* indices;
  const std::byte* updates;
  std::byte* table;
  /// Its steps are those of `Windows::vectors`.
  Loop list;
  Windows::Component axis;
};

template <class Real, class Index, std::size_t Length>
void add_rows(const Rows rows, std::int64_t begin, std::int64_t end) {
  const auto index_at = [&](std::int64_t i) -> std::int64_t {
    return *reinterpret_cast<const Index*>(rows.indices +
                                           i * rows.list.strides[Windows::in_indices]);
  };
  const bool is_large = rows.axis.extent * rows.axis.table_stride > first_cache_bytes;
  const std::int64_t last_early = is_large ? end - prefetch_distance : 0;
  for (std::int64_t i = begin; i < end; ++i) {
    if (i < last_early) {
      // An index may be out of range, so this address is only a number.
      const std::uintptr_t ahead = reinterpret_cast<std::uintptr_t>(rows.table) +
                                   static_cast<std::uintptr_t>(index_at(i + prefetch_distance)) *
                                       static_cast<std::uintptr_t>(rows.axis.table_stride);
      __builtin_prefetch(reinterpret_cast<const void*>(ahead));
    }
    const std::int64_t index = index_at(i);
    if (static_cast<std::uint64_t>(index) >= static_cast<std::uint64_t>(rows.axis.extent)) continue;
    const auto* const terms =
        reinterpret_cast<const Real*>(rows.updates + i * rows.list.strides[Windows::in_list]);
    auto* const row = reinterpret_cast<Real*>(rows.table + index * rows.axis.table_stride);
#pragma GCC unroll 8
    for (std::size_t j = 0; j < Length; ++j) row[j] += terms[j];
  }
}

template <class Real, class Index>
auto adder(std::int64_t length) {
  static constexpr auto by_length = []<std::size_t... I>(std::index_sequence<I...>) {
    return std::array{add_rows<Real, Index, I + 1>...};
  }(std::make_index_sequence<longest_row>());
  return by_length[length - 1];
}

template <class Real>
auto adder(DType index_dtype, std::int64_t length) {
  return index_dtype == int32 ? adder<Real, std::int32_t>(length)
                              : adder<Real, std::int64_t>(length);
}

}  // namespace

bool add_to_rows(const Windows& windows, DType dtype, const std::byte* updates, std::byte* table) {
  const DType real = real_dtype(dtype);
  if ((real != float32 && real != float64) || windows.components.size() != 1 ||
      windows.components[0].window != 1 || windows.vectors.size() != 1 ||
      windows.vectors[0].strides[Windows::in_table] != 0 || windows.unindexed.size() > 1) {
    return false;
  }
  const auto item = static_cast<std::int64_t>(itemsize(dtype));
  const Loop row = innermost(windows.unindexed);
  const bool is_dense =
      row.strides[Windows::in_table] == item && row.strides[Windows::in_list] == item;
  const std::int64_t length = row.extent * (is_complex(dtype) ? 2 : 1);
  if (length > longest_row || (row.extent > 1 && !is_dense)) return false;

  const auto add = real == float32 ? adder<float>(windows.index_dtype, length)
                                   : adder<double>(windows.index_dtype, length);
  const Rows rows{windows.index_data, updates, table, windows.vectors[0], windows.components[0]};
  for (std::int64_t begin = 0; begin < rows.list.extent; begin += between_polls) {
    check_interrupt();
    add(rows, begin, std::min(begin + between_polls, rows.list.extent));
  }
  return true;
}

}  // namespace tenfold::cpu_kernels
