#include "extensions/convolution/ops.h"
#include "extensions/errors.h"
#include "tenfold/convolution.h"
#include "tenfold/elementwise.h"

namespace tenfold {
namespace {

using extensions::fail;

/// A derivative has two axes for each, and three more.
constexpr int most_spatial_axes = (max_rank - convolution::leading_axes) / 2;

template <class List>
auto for_each_axis(const List& given, int rank, std::string_view what) {
  if (given.size() != 1 && std::ssize(given) != rank) {
    fail<ShapeError>("conv: {} has {} items, but there are {} spatial axes", what, given.size(),
                     rank);
  }
  std::vector items(given.begin(), given.end());
  if (given.size() == 1) items.assign(rank, *given.begin());
  return items;
}

std::vector<std::int64_t> steps_for(const InlineVector<std::int64_t>& given, int rank,
                                    std::string_view what) {
  for (const std::int64_t step : given) {
    if (step < 1) fail<ArgumentError>("conv: {} is {}, but must be at least 1", what, step);
  }
  return for_each_axis(given, rank, what);
}

void check_channels(const Shape& x, const Shape& w, Dim groups) {
  if (x.size() < 2 || w.size() != x.size() || x.size() > 2 + most_spatial_axes) {
    fail<ShapeError>(
        "conv: the shapes are {} and {}, but must be [batch, channels, extents...] and "
        "[outputs, channels / groups, window...], with at most {} extents",
        to_string(x), to_string(w), most_spatial_axes);
  }
  if (is_less_equal(1, groups) == Truth::No) {
    fail<ArgumentError>("conv: groups is {}, but must be at least 1", to_string(groups));
  }
  if (is_equal(x[1], w[1] * groups) == Truth::No) {
    fail<ShapeError>(
        "conv: x has {} channels, but w takes {} in each of {} groups (shapes {} and {})",
        to_string(x[1]), to_string(w[1]), to_string(groups), to_string(x), to_string(w));
  }
  if (is_equal(w[0] % groups, 0) == Truth::No) {
    fail<ShapeError>("conv: {} outputs cannot be cut into {} groups", to_string(w[0]),
                     to_string(groups));
  }
}

std::pair<Dim, Dim> margins_for(Padding rule, Dim extent, Dim reach, std::int64_t stride) {
  if (rule == Padding::Valid) return {0, 0};
  if (rule == Padding::Full) return {reach - 1, reach - 1};
  const Dim total = maximum((extent - 1) / stride * stride + reach - extent, 0);
  return {total / 2, total - total / 2};
}

InlineVector<PadWidth> widths_for(const Shape& x, const Shape& w, const convolution::Steps& steps,
                                  const ConvOptions& options) {
  const auto rank = static_cast<int>(steps.stride.size());
  const std::vector<std::int64_t> spacing =
      steps_for(options.input_dilation, rank, "input_dilation");
  const Padding* const rule = std::get_if<Padding>(&options.padding);
  std::vector<std::pair<Dim, Dim>> given;
  if (rule == nullptr) given = for_each_axis(std::get<1>(options.padding), rank, "padding");
  InlineVector<PadWidth> widths = {PadWidth{}, PadWidth{}};
  for (int i = 0; i < rank; ++i) {
    const Dim extent = x[2 + i] + maximum(x[2 + i] - 1, 0) * (spacing[i] - 1);
    const Dim reach = (w[2 + i] - 1) * steps.dilation[i] + 1;
    if (is_equal(w[2 + i], 0) == Truth::Yes)
      fail<ShapeError>("conv: the window of {} is empty", to_string(w));
    const auto [low, high] =
        rule != nullptr ? margins_for(*rule, extent, reach, steps.stride[i]) : given[i];
    if (is_less_equal(reach, low + extent + high) == Truth::No) {
      fail<ShapeError>(
          "conv: along axis {} the window reaches over {} elements, but x has {} after padding",
          2 + i, to_string(reach), to_string(low + extent + high));
    }
    widths.push_back({low, high, spacing[i] - 1});
  }
  return widths;
}

/// `x`, with two axes in the place of one.
Tensor with_axes(const Tensor& x, int axis, Dim first, Dim second) {
  Shape shape = x.shape();
  shape[axis] = second;
  shape.insert(shape.begin() + axis, first);
  return reshape(x, shape);
}

}  // namespace

Tensor conv(const Tensor& x, const Tensor& w, const ConvOptions& options) {
  const Dim groups = options.groups;
  check_channels(x.shape(), w.shape(), groups);
  if (x.device() != w.device()) {
    fail<DeviceError>("conv: x is on {}, but w is on {}; move one with to()", to_string(x.device()),
                      to_string(w.device()));
  }
  const int rank = x.ndim() - 2;
  const convolution::Steps steps = {steps_for(options.stride, rank, "stride"),
                                    steps_for(options.dilation, rank, "dilation")};
  const InlineVector<PadWidth> widths = widths_for(x.shape(), w.shape(), steps, options);
  const DType dtype = result_type(x.dtype(), w.dtype());
  // Sums of 16-bit floats are rounded once.
  const DType working = is_inexact(dtype) ? result_type(dtype, float32) : dtype;
  const Tensor y = convolution::correlate(
      with_axes(convolution::padded(astype(x, working), widths), 1, groups, w.shape()[1]),
      with_axes(astype(w, working), 0, groups, w.shape()[0] / groups), steps);
  Shape shape = y.shape();
  shape.erase(shape.begin() + 1);
  shape[1] = w.shape()[0];
  return astype(reshape(y, shape), dtype);
}

}  // namespace tenfold
