#include "autodiff/src/rules/small_reads.h"

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "autodiff/src/rules/rule.h"
#include "tenfold/indexing.h"

namespace tenfold {
namespace {

// Compiled, the adjoints of wide slices and of short arrays fuse with their sum, as in a stencil,
// while each update in place is a step of its own.
constexpr std::int64_t least_array = 1024;
constexpr std::int64_t least_ratio = 16;

/// How many elements the op reads, if it is a read and that is known.
std::optional<std::int64_t> elements_read(const Signature& signature) {
  Shape extents;
  if (signature.op == Op::Slice) {
    const auto& region = std::get<SliceAttributes>(signature.attributes);
    if (!is_static(region.starts)) return std::nullopt;
    extents = region.shape;
  } else if (signature.op == Op::Gather) {
    const Shape& indices = signature.types[1].shape;
    extents = std::get<GatherAttributes>(signature.attributes).slice_sizes;
    extents.append(indices.begin(), indices.end() - 1);
  } else {
    return std::nullopt;
  }
  if (!is_static(extents)) return std::nullopt;
  return element_count(extents).value();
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
  if (!read || *read == 0 || !is_static(signature.types[0].shape)) return false;
  const std::int64_t array = element_count(signature.types[0].shape).value();
  return array >= least_array && *read <= array / least_ratio;
}

void add_read_back(const Application& use, const Tensor& cotangent, Tensor& total) {
  if (use.op == Op::Gather) return add_gathered_back(use, cotangent, total);
  total = std::move(total).at(as_index(std::get<SliceAttributes>(use.attributes))).add(cotangent);
}

}  // namespace tenfold
