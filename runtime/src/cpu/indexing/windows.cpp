#include "runtime/src/cpu/indexing/windows.h"

#include <cstdlib>

namespace tenfold::cpu_kernels {
namespace {

/// Adds each clamped start to its offset, and tells whether any needed it.
template <class Index>
bool add_starts(const std::byte* indices, std::int64_t step, const Windows::Component component,
                std::int64_t count, std::int64_t* offsets) {
  const std::int64_t last = std::max<std::int64_t>(component.extent - component.window, 0);
  std::int64_t changed = 0;
  for (std::int64_t i = 0; i < count; ++i) {
    const std::int64_t index = *reinterpret_cast<const Index*>(indices + i * step);
    const std::int64_t start = std::clamp<std::int64_t>(index, 0, last);
    changed |= start ^ index;
    offsets[i] += start * component.table_stride;
  }
  return changed != 0;
}

std::size_t position_of(const AxisList& axes, int axis) {
  return static_cast<std::size_t>(std::ranges::find(axes, axis) - axes.begin());
}

}  // namespace

Windows::Windows(const Axes& axes, const ArrayRef& table, const ArrayRef& indices,
                 const ArrayRef& list)
    : index_data(indices.data),
      index_dtype(indices.dtype),
      component_stride(byte_stride(indices, indices.rank() - 1)) {
  int index_axis = indices.rank() - 2;
  for (int axis = list.rank() - 1; axis >= 0; --axis) {
    if (axes.list_window.contains(axis)) continue;
    Loop loop = {list.extent(axis), {0, byte_stride(list, axis), byte_stride(indices, index_axis)}};
    if (axes.indices_batching.contains(index_axis)) {
      const int table_axis = axes.table_batching[position_of(axes.indices_batching, index_axis)];
      loop.strides[in_table] = byte_stride(table, table_axis);
    }
    vectors.push_back(loop);
    --index_axis;
  }
  merge_loops(vectors);

  components.resize(axes.table_indexed.size());
  std::size_t window_axes_left = axes.list_window.size();
  for (int axis = table.rank() - 1; axis >= 0; --axis) {
    if (axes.table_batching.contains(axis)) continue;
    Loop loop = {1, {byte_stride(table, axis)}};
    if (!axes.table_collapsed.contains(axis)) {
      const int list_axis = axes.list_window[--window_axes_left];
      loop.extent = list.extent(list_axis);
      loop.strides[in_list] = byte_stride(list, list_axis);
    }
    if (axes.table_indexed.contains(axis)) {
      components[position_of(axes.table_indexed, axis)] = {
          table.extent(axis), loop.extent, loop.strides[in_table], loop.strides[in_list]};
    } else {
      unindexed.push_back(loop);
    }
  }
  merge_loops(unindexed);
}

LoopNest Windows::take_outer_loops() {
  std::int64_t greatest_step = 0;
  for (const Component& component : components) {
    greatest_step = std::max(greatest_step, std::abs(component.table_stride));
  }
  const std::int64_t list_step = std::abs(innermost(vectors).strides[in_list]);
  LoopNest outer;
  LoopNest inner;
  for (const Loop& loop : unindexed) {
    const bool is_outer =
        count_of(vectors) > 1 && std::abs(loop.strides[in_table]) > greatest_step &&
        (loop.strides[in_list] == 0 || std::abs(loop.strides[in_list]) > list_step);
    (is_outer ? outer : inner).push_back(loop);
  }
  unindexed = inner;
  return outer;
}

LoopNest Windows::window() const {
  LoopNest nest = unindexed;
  for (const Component& component : components) {
    nest.push_back({component.window, {component.table_stride, component.list_stride}});
  }
  sort_loops(nest, in_table);
  merge_loops(nest);
  return nest;
}

void Windows::locate(std::int64_t begin, std::int64_t end, Block& block) const {
  block.count = std::min(block_length, end - begin);
  block.has_clamped = false;
  const Offsets steps = innermost(vectors).strides;
  const auto add = index_dtype == int32 ? add_starts<std::int32_t> : add_starts<std::int64_t>;
  for_each_run(vectors, begin, begin + block.count,
               [&](const Odometer& at, std::int64_t done, std::int64_t count) {
                 const Offsets first = at.offsets();
                 for (std::int64_t i = 0; i < count; ++i) {
                   block.table[done + i] = first[in_table] + i * steps[in_table];
                   block.list[done + i] = first[in_list] + i * steps[in_list];
                 }
                 for (std::size_t i = 0; i < components.size(); ++i) {
                   block.has_clamped |= add(address_of(first[in_indices], i), steps[in_indices],
                                            components[i], count, block.table + done);
                 }
               });
}

Windows scatter_windows(const ScatterDimensions& axes, const ArrayRef& table,
                        const ArrayRef& indices, const ArrayRef& updates) {
  return {{axes.update_window_dims, axes.inserted_window_dims, axes.scatter_dims_to_operand_dims,
           axes.input_batching_dims, axes.scatter_indices_batching_dims},
          table,
          indices,
          updates};
}

LoopNest from_list_to_table(LoopNest window) {
  for (Loop& loop : window)
    loop.strides = {loop.strides[Windows::in_list], loop.strides[Windows::in_table]};
  return window;
}

}  // namespace tenfold::cpu_kernels
