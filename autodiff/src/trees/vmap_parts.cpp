#include "runtime/src/core/fail.h"
#include "tenfold/vmap.h"

namespace tenfold::detail {
namespace {

/// The axis of each tensor.
std::vector<MappedAxis> spread(const MappedAxes& axes, const std::vector<std::size_t>& part_sizes,
                               std::string_view option, std::string_view parts) {
  if (!axes.is_for_all() && axes.list().size() != part_sizes.size()) {
    fail<ArgumentError>(
        "vmap: {} lists {} entries for {} {}; give one for each, with std::nullopt for what is not "
        "mapped, or one axis for all, without braces",
        option, axes.list().size(), part_sizes.size(), parts);
  }
  std::vector<MappedAxis> each;
  for (std::size_t part = 0; part < part_sizes.size(); ++part) {
    each.insert(each.end(), part_sizes[part], axes.list()[axes.is_for_all() ? 0 : part]);
  }
  return each;
}

}  // namespace

std::vector<Tensor> vmap_parts(const TensorFunction& function, std::span<const Tensor> arguments,
                               const std::vector<std::size_t>& argument_sizes,
                               const std::vector<std::size_t>& result_sizes,
                               const VmapOptions& options) {
  std::vector<MappedAxis> in_axes =
      spread(options.in_axes, argument_sizes, "in_axes", "argument(s)");
  // A number is then shared whether it is passed as a weak tensor or as a static value.
  for (std::size_t i = 0; options.in_axes.is_for_all() && i < arguments.size(); ++i) {
    if (arguments[i].is_weak() && arguments[i].ndim() == 0) in_axes[i].reset();
  }
  std::vector<MappedAxis> out_axes;
  const auto on_items = [&](std::span<const Tensor> items) {
    std::vector<Tensor> results = function(items);
    out_axes = spread(options.out_axes, result_sizes, "out_axes", "part(s) of the result");
    return results;
  };
  const auto out_axis = [&](std::size_t result) { return out_axes[result]; };
  return vmap(std::cref(on_items), arguments, in_axes, out_axis, options.axis_size);
}

}  // namespace tenfold::detail
