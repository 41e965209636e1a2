#include "runtime/src/cpu/indexing/small_scatter.h"

#include <array>

namespace tenfold::cpu_kernels {

bool SmallScatter::suits(const ArrayRef& indices, const ArrayRef& updates) {
  constexpr std::int64_t most_bytes = std::int64_t{32} << 10;
  if (is_empty(indices) || is_empty(updates)) return false;
  return count_of(indices) / indices.extent(indices.rank() - 1) <= most_vectors &&
         count_of(updates) <= most_bytes / item_bytes(updates);
}

SmallScatter::SmallScatter(const ScatterAttributes& attributes, const ArrayRef& indices,
                           const ArrayRef& updates, const ArrayRef& table)
    : windows_(scatter_windows(attributes.dimensions, table, indices, updates)),
      move_(from_list_to_table(windows_.window()), table.dtype, attributes.mode) {
  Odometer vector(windows_.vectors);
  for (std::int64_t left = count_of(windows_.vectors); left > 0; --left, vector.advance()) {
    vectors_.push_back(vector.offsets());
    list_offsets_.push_back(vector.offsets()[Windows::in_list]);
  }
}

bool SmallScatter::operator()(const std::byte* indices, const std::byte* updates,
                              std::byte* table) const {
  std::array<std::int64_t, most_vectors> table_offsets;
  std::int64_t count = 0;
  for (const Offsets& vector : vectors_) {
    std::int64_t offset = vector[Windows::in_table];
    const std::byte* index = indices + vector[Windows::in_indices];
    for (const Windows::Component& component : windows_.components) {
      const std::int64_t start = windows_.index_at(index);
      if (start < 0 || start > component.extent - component.window) return false;
      offset += start * component.table_stride;
      index += windows_.component_stride;
    }
    table_offsets[count++] = offset;
  }
  move_({updates, list_offsets_.data(), table, table_offsets.data(), count});
  return true;
}

}  // namespace tenfold::cpu_kernels
