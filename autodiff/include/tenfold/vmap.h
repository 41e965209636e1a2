#pragma once

#include <cstddef>
#include <initializer_list>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "tenfold/detail/flat_transforms.h"
#include "tenfold/detail/tree_call.h"
#include "tenfold/dim.h"

namespace tenfold {

/// Where the mapped axis lies in some trees: `1` for all of them, or `{0, std::nullopt, -1}` with
/// an entry for each. An entry holds for every tensor of its tree, and `std::nullopt` means that
/// the tree is not mapped, but shared by all items.
class MappedAxes {
 public:
  MappedAxes(int axis = 0) : axes_{axis} {}
  MappedAxes(std::nullopt_t none) : axes_{none} {}
  MappedAxes(std::initializer_list<std::optional<int>> axes) : axes_(axes), is_for_all_(false) {}
  MappedAxes(std::vector<std::optional<int>> axes) : axes_(std::move(axes)), is_for_all_(false) {}

  bool is_for_all() const { return is_for_all_; }
  /// The entries, of which there is one if `is_for_all()`.
  const std::vector<std::optional<int>>& list() const { return axes_; }

 private:
  std::vector<std::optional<int>> axes_;
  bool is_for_all_ = true;
};

struct VmapOptions {
  /// A list has an entry for each argument. One axis for all leaves out plain numbers.
  MappedAxes in_axes = 0;
  /// A list has an entry for each element of the result, or member if that is a struct.
  MappedAxes out_axes = 0;
  /// The number of items. It is needed only if no argument is mapped.
  std::optional<Dim> axis_size = {};
};

namespace detail {

/// `vmap` of flat tensors that are grouped into parts of these sizes. `function` fills in
/// `result_sizes`.
std::vector<Tensor> vmap_parts(const TensorFunction& function, std::span<const Tensor> arguments,
                               const std::vector<std::size_t>& argument_sizes,
                               const std::vector<std::size_t>& result_sizes,
                               const VmapOptions& options);

template <class Function>
class Mapped {
 public:
  Mapped(Function function, VmapOptions options)
      : function_(std::move(function)), options_(std::move(options)) {}

  template <class... Given>
    requires TraceableWith<Function, Given...>
  auto operator()(const Given&... given) const {
    auto arguments = detail::pass_arguments<Function>(given...);
    const std::vector<std::size_t> argument_sizes = detail::part_sizes(arguments);
    TreeCall call(function_, std::move(arguments));
    std::vector<std::size_t> result_sizes;
    const auto flat = [&](std::span<const Tensor> items) {
      std::vector<Tensor> results = call(items);
      result_sizes = detail::part_sizes(call.result.fill(results));
      return results;
    };
    return call.result.fill(
        vmap_parts(TensorReference(flat), call.leaves, argument_sizes, result_sizes, options_));
  }

 private:
  mutable Function function_;
  VmapOptions options_;
};

}  // namespace detail

/// A function that does to each item along an axis of its arguments what `function` does to one,
/// and stacks the results. `function` runs once, and its ops work on the whole batch. Static values
/// are shared by all items. tenfold/grad.h has what all transforms share.
template <class Function>
auto vmap(Function function, VmapOptions options = {}) {
  return detail::Mapped<Function>(std::move(function), std::move(options));
}

}  // namespace tenfold
