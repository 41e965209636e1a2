#include "autodiff/src/rules/small_reads.h"

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "autodiff/src/rules/rule.h"
#include "runtime/src/core/axes.h"
#include "runtime/src/core/sizes.h"
#include "runtime/src/ops/promotion.h"
#include "runtime/src/ops/slicing.h"
#include "runtime/src/primitives/rebind.h"
#include "tenfold/indexing.h"

namespace tenfold {
namespace {

// Compiled, the adjoints of wide slices and of short arrays fuse with their sum, as in a stencil,
// while each update in place is a step of its own.
constexpr std::int64_t least_array = 1024;
constexpr std::int64_t least_ratio = 16;

bool is_known(const SliceAttributes& region, const Shape& array) {
  return is_static(array) && is_static(region.starts) && is_static(region.shape);
}

/// How many elements the op is likely to read, if it is a read that can be added back.
std::optional<std::int64_t> elements_read(const Signature& signature) {
  Shape extents;
  if (signature.op == Op::Slice) {
    const auto& region = std::get<SliceAttributes>(signature.attributes);
    if (!is_known(region, signature.types[0].shape) && !has_unit_steps(region)) return std::nullopt;
    extents = region.shape;
  } else if (signature.op == Op::Gather) {
    const Shape& indices = signature.types[1].shape;
    extents = std::get<GatherAttributes>(signature.attributes).slice_sizes;
    extents.append(indices.begin(), indices.end() - 1);
  } else {
    return std::nullopt;
  }
  return estimate(element_count(extents));
}

void add_to_block(Tensor& total, const Shape& starts, const Tensor& block) {
  Tensors components;
  for (const Dim start : starts) components.push_back(size_as_tensor(start, int64));
  const AxisList axes = axis_range(0, total.ndim());
  const ScatterDimensions dimensions{
      .update_window_dims = axes, .scatter_dims_to_operand_dims = axes, .index_vector_dim = 0};
  rebind(total, Op::Scatter, ScatterAttributes{dimensions, ScatterMode::Add},
         {total, stack(components), block});
}

std::vector<Index> as_index(const SliceAttributes& region) {
  std::vector<Index> index;
  index.reserve(region.shape.size());
  for (std::size_t axis = 0; axis < region.shape.size(); ++axis) {
    const std::int64_t start = region.starts[axis].value();
    const std::int64_t step = region.steps[axis];
    const std::int64_t last = start + ((region.shape[axis].value() - 1) * step);
    Slice slice{.start = start, .stop = step > 0 ? last + 1 : last - 1, .step = step};
    // A stop of -1 would count from the end.
    if (step < 0 && last == 0) slice.stop = std::nullopt;
    index.emplace_back(slice);
  }
  return index;
}

}  // namespace

bool is_small_read(const Signature& signature) {
  const std::optional<std::int64_t> read = elements_read(signature);
  if (!read || *read == 0) return false;
  const std::int64_t array = estimate(element_count(signature.types[0].shape));
  return array >= least_array && *read <= array / least_ratio;
}

void add_read_back(const Application& use, const Tensor& cotangent, Tensor& total) {
  if (use.op == Op::Gather) return add_gathered_back(use, cotangent, total);
  const auto& region = std::get<SliceAttributes>(use.attributes);
  if (!is_known(region, total.shape())) return add_to_block(total, region.starts, cotangent);
  total = std::move(total).at(as_index(region)).add(cotangent);
}

}  // namespace tenfold
