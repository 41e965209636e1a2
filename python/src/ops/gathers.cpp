#include <nanobind/stl/string_view.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "python/src/arrays/subscripts.h"
#include "python/src/conversions.h"
#include "python/src/gil.h"
#include "tenfold/indexing.h"

namespace tenfold::python {
namespace {

template <class Axis>
auto taking(Tensor (*op)(const Tensor&, const Tensor&, Axis)) {
  return [op](const Tensor& x, nb::handle indices, Axis axis) {
    const Tensor positions = to_positions(indices);
    const Unlocked others_run(Work(x, positions).is_large());
    return op(x, positions, axis);
  };
}

Tensor gather_slices(const Tensor& x, const Tensor& indices, const AxisList& offset_dims,
                     const AxisList& collapsed_slice_dims, const AxisList& start_index_map,
                     const Shape& slice_sizes, const AxisList& operand_batching_dims,
                     const AxisList& start_indices_batching_dims, int index_vector_dim) {
  return gather(x, indices,
                {offset_dims, collapsed_slice_dims, start_index_map, operand_batching_dims,
                 start_indices_batching_dims, index_vector_dim},
                slice_sizes);
}

Tensor scatter_slices(const Tensor& x, const Tensor& indices, const Tensor& updates,
                      const AxisList& update_window_dims, const AxisList& inserted_window_dims,
                      const AxisList& scatter_dims_to_operand_dims,
                      const AxisList& input_batching_dims,
                      const AxisList& scatter_indices_batching_dims, int index_vector_dim,
                      std::string_view mode) {
  if (mode != "set" && mode != "add") {
    throw ArgumentError("scatter: mode is 'set' or 'add', not '" + std::string(mode) + "'");
  }
  return scatter(x, indices, updates,
                 {update_window_dims, inserted_window_dims, scatter_dims_to_operand_dims,
                  input_batching_dims, scatter_indices_batching_dims, index_vector_dim},
                 {.mode = mode == "add" ? ScatterMode::Add : ScatterMode::Set});
}

/// The starts of a dynamic slice, with the tensors that they refer to.
class Starts {
 public:
  explicit Starts(nb::handle source) {
    for (const nb::handle item : items_of(source, "a start for each axis"))
      held_.emplace_back(item);
  }

  std::vector<OwnedOperand> operands() const {
    std::vector<OwnedOperand> starts;
    starts.reserve(held_.size());
    for (const HeldOperand& start : held_) starts.push_back(start.operand());
    return starts;
  }

 private:
  std::vector<HeldOperand> held_;
};

}  // namespace

void bind_gathers(nb::module_& module) {
  const nb::tuple none;
  module.def("take", taking(take), "x"_a, "indices"_a, "axis"_a = nb::none(),
             "The elements at `indices` along `axis`, or of the flattened tensor.");
  module.def("take_along_axis", taking(take_along_axis), "x"_a, "indices"_a, "axis"_a = -1,
             "As `take`, but `indices` has the rank of `x`, and their other axes broadcast.");
  module.def("gather", unlocked(gather_slices), "x"_a, "indices"_a, nb::kw_only(), "offset_dims"_a,
             "collapsed_slice_dims"_a, "start_index_map"_a, "slice_sizes"_a,
             "operand_batching_dims"_a = none, "start_indices_batching_dims"_a = none,
             "index_vector_dim"_a = -1,
             "StableHLO's gather: starts are clamped so that each slice lies inside `x`.");
  module.def("scatter", unlocked(scatter_slices), "x"_a, "indices"_a, "updates"_a, nb::kw_only(),
             "update_window_dims"_a, "inserted_window_dims"_a, "scatter_dims_to_operand_dims"_a,
             "input_batching_dims"_a = none, "scatter_indices_batching_dims"_a = none,
             "index_vector_dim"_a = -1, "mode"_a = "set",
             "StableHLO's scatter, with mode 'set' or 'add'. What lands outside `x` is dropped.");
  module.def(
      "dynamic_slice",
      [](const Tensor& x, nb::handle starts, const Shape& sizes) {
        return unlocked_if_large(dynamic_slice)(x, Starts(starts).operands(), sizes);
      },
      "x"_a, "starts"_a, "sizes"_a,
      "The block of these sizes at `starts`, which may be traced, and are clamped.");
  module.def(
      "dynamic_update_slice",
      [](const Tensor& x, const Tensor& update, nb::handle starts) {
        return unlocked_if_large(dynamic_update_slice)(x, update, Starts(starts).operands());
      },
      "x"_a, "update"_a, "starts"_a, "`x` with the block at `starts` replaced by `update`.");
}

}  // namespace tenfold::python
