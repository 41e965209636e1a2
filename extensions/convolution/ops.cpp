#include "extensions/convolution/ops.h"

#include <algorithm>

#include "extensions/convolution/kernels.h"
#include "extensions/errors.h"
#include "tenfold/creation.h"
#include "tenfold/elementwise.h"
#include "tenfold/manipulation.h"

namespace tenfold::convolution {
namespace {

using extensions::fail;

const Extension& correlate_op();
const Extension& weigh_op();

ExtensionAttributes attributes_of(const Steps& steps) {
  return {{"dilation", steps.dilation}, {"stride", steps.stride}};
}

Shape spatial(const Shape& shape) { return {shape.begin() + leading_axes, shape.end()}; }

Shape joined(Shape first, const Shape& rest) {
  first.append(rest.begin(), rest.end());
  return first;
}

/// The shape of y. `conv` gives better messages; these checks hold a loaded file to the same.
Shape places_of(const ShapeContext& context, const Shape& x, const Shape& w) {
  const auto [stride, dilation] = steps_of(context);
  const auto is_positive = [](std::int64_t step) { return step > 0; };
  if (context.operand_spec(0).dtype != context.operand_spec(1).dtype ||
      x.size() != leading_axes + stride.size() || w.size() != x.size() ||
      dilation.size() != stride.size() || !std::ranges::all_of(stride, is_positive) ||
      !std::ranges::all_of(dilation, is_positive)) {
    fail<ArgumentError>("{}: {} does not suit its operands", context.op().name(),
                        to_string(context.attributes()));
  }
  context.require_equal(x[1], w[0], "the numbers of groups");
  context.require_equal(x[2], w[2], "the numbers of channels in a group");
  Shape y = {x[0], x[1], w[1]};
  for (std::size_t i = 0; i < stride.size(); ++i) {
    const Dim window = w[leading_axes + i];
    const Dim reach = (window - 1) * dilation[i] + 1;
    context.require_at_most(1, window, "1 and the extent of a window");
    context.require_at_most(reach, x[leading_axes + i],
                            "the reach of a window and the padded extent");
    y.push_back((x[leading_axes + i] - reach) / stride[i] + 1);
  }
  return y;
}

/// The derivative of Σ y correlate(x, w) in w. The third operand is empty, and has the shape
/// [window..., 0], because an attribute could not hold symbolic extents.
Tensor weigh(const Tensor& x, const Tensor& y, const Shape& window, const Steps& steps) {
  return weigh_op()({x, y, zeros(joined(window, {0}), bool_, x.device())}, attributes_of(steps))[0];
}

/// The derivative of the same sum in x, which is another correlation, with the filters reversed.
///
/// Under a stride s, element q s + r of x meets only the elements j s + r of a window. So each
/// phase r is a channel of a correlation with a shorter window, and no product is with a zero
/// between strides. A dilated window is taken as one phase.
Tensor spread(const Tensor& y, const Tensor& w, const Shape& extents, const Steps& steps) {
  const Shape& own = w.shape();
  const auto rank = static_cast<int>(extents.size());
  const auto unpadded = InlineVector<PadWidth>::filled(leading_axes, {});
  auto y_widths = unpadded, w_widths = unpadded, phase_widths = unpadded, x_widths = unpadded;
  Shape split = {own[0], own[1], own[2]};
  Shape phases, taps, starts, covered;
  for (int i = 0; i < rank; ++i) {
    const Dim window = own[leading_axes + i];
    // The room for a stride is made and then cut off, and one that leaves x is never taken.
    std::int64_t stride = steps.stride[i];
    if (extents[i].is_static()) stride = std::clamp<std::int64_t>(extents[i].value(), 1, stride);
    const std::int64_t period = steps.dilation[i] == 1 ? stride : 1;
    const std::int64_t gap = stride / period - 1;
    phases.push_back(window.is_static() ? minimum(window, period) : period);
    taps.push_back((window + (period - 1)) / period);
    const Dim margin = (taps[i] - 1) * steps.dilation[i];
    starts.push_back((y.shape()[leading_axes + i] - 1) * (gap + 1) + 1 + margin);
    covered.push_back(starts[i] * period);
    split = joined(split, {taps[i], phases[i]});
    y_widths.push_back({margin, margin, gap});
    w_widths.push_back({0, taps[i] * phases[i] - window});
    phase_widths.push_back({});
    phase_widths.push_back({0, period - phases[i]});
    x_widths.push_back({0, extents[i] - covered[i]});
  }
  AxisList by_phase = {0, 2}, tap_axes, interleaved = {0, 1, 2};
  for (int i = 0; i < rank; ++i) {
    by_phase.push_back(leading_axes + 2 * i + 1);
    tap_axes.push_back(leading_axes + 2 * i);
    interleaved.push_back(leading_axes + rank + i);
    interleaved.push_back(leading_axes + i);
  }
  by_phase.push_back(1);
  by_phase.append(tap_axes.begin(), tap_axes.end());

  const Tensor filters =
      reshape(permute_dims(flip(reshape(padded(w, w_widths), split), tap_axes), by_phase),
              joined({own[0], own[2] * element_count(phases), own[1]}, taps));
  const Tensor parts =
      correlate(padded(y, y_widths), filters, {std::vector<std::int64_t>(rank, 1), steps.dilation});
  const Shape leading = {y.shape()[0], own[0], own[2]};
  const Tensor x =
      permute_dims(reshape(parts, joined(joined(leading, phases), starts)), interleaved);
  return padded(reshape(padded(x, phase_widths), joined(leading, covered)), x_widths);
}

/// Merges axes `axis` and `axis + 1`.
Tensor merged(const Tensor& x, int axis) {
  Shape shape = x.shape();
  shape[axis] = shape[axis] * shape[axis + 1];
  shape.erase(shape.begin() + axis + 1);
  return reshape(x, shape);
}

/// Joins a batch along axis 0 to what is axis `axis` of an item.
Tensor folded(const Tensor& x, int axis) { return merged(moveaxis(x, 0, axis), axis); }

/// The reverse, for the op's result.
std::vector<Tensor> unfolded(const Tensor& y, int axis, const BatchContext& context) {
  Shape shape = context.result_spec(0).shape;
  shape.insert(shape.begin() + axis, context.batch_size());
  return {moveaxis(reshape(y, shape), axis, 0)};
}

std::vector<Tensor> batch_correlate(const BatchContext& context) {
  const Steps steps = steps_of(context);
  const Tensor& x = context.operand(0);
  const Tensor& w = context.operand(1);
  if (!context.is_batched(1)) return unfolded(correlate(folded(x, 0), w, steps), 0, context);
  if (!context.is_batched(0)) return unfolded(correlate(x, folded(w, 1), steps), 2, context);
  return unfolded(correlate(folded(x, 1), folded(w, 0), steps), 1, context);
}

std::vector<Tensor> batch_weigh(const BatchContext& context) {
  const bool both = context.is_batched(0) && context.is_batched(1);
  const auto operand = [&](int i) {
    return context.is_batched(i) ? folded(context.operand(i), both ? 1 : 2) : context.operand(i);
  };
  const Tensor w =
      weigh(operand(0), operand(1), spatial(context.result_spec(0).shape), steps_of(context));
  return unfolded(w, both ? 0 : context.is_batched(0) ? 2 : 1, context);
}

const Extension& correlate_op() {
  static const Extension op({
      .name = "tenfold.conv.correlate",
      .shape = [](const ShapeContext& context) -> ResultSpecs {
        context.require_operands(2);
        const auto [dtype, x] = context.operand_spec(0);
        return {{{dtype, places_of(context, x, context.operand_spec(1).shape)}}};
      },
      .cpu = correlate_on_cpu,
      .cuda = correlate_on_gpu,
      .contiguous = true,
      .can_fail = false,
      .linear = {{0}, {1}},
      .transpose = [](const TransposeContext& context) -> std::vector<Tensor> {
        const Steps steps = steps_of(context);
        const Tensor& y = context.cotangent(0);
        if (context.is_wanted(0)) {
          return {
              spread(y, conj(context.operand(1)), spatial(context.operand_spec(0).shape), steps),
              {}};
        }
        return {{},
                weigh(conj(context.operand(0)), y, spatial(context.operand_spec(1).shape), steps)};
      },
      .batch = batch_correlate,
  });
  return op;
}

ResultSpecs shape_of_weights(const ShapeContext& context) {
  context.require_operands(3);
  const auto [dtype, x] = context.operand_spec(0);
  const Shape y = context.operand_spec(1).shape;
  Shape window = context.operand_spec(2).shape;
  if (x.size() < leading_axes || y.size() != x.size() || window.empty()) {
    fail<ShapeError>("{}: its operands have too few axes", context.op().name());
  }
  window.pop_back();
  const Shape w = joined({x[1], y[2], x[2]}, window);
  const Shape places = places_of(context, x, w);
  for (std::size_t i = 0; i < y.size(); ++i)
    context.require_equal(y[i], places[i], "the extents of a result");
  return {{{dtype, w}}};
}

const Extension& weigh_op() {
  static const Extension op({
      .name = "tenfold.conv.weigh",
      .shape = shape_of_weights,
      .cpu = weigh_on_cpu,
      .cuda = weigh_on_gpu,
      .contiguous = true,
      .can_fail = false,
      .linear = {{0}, {1}},
      .transpose = [](const TransposeContext& context) -> std::vector<Tensor> {
        const Steps steps = steps_of(context);
        const Tensor& w = context.cotangent(0);
        if (context.is_wanted(1)) return {{}, correlate(conj(context.operand(0)), w, steps), {}};
        return {spread(conj(context.operand(1)), w, spatial(context.operand_spec(0).shape), steps),
                {},
                {}};
      },
      .batch = batch_weigh,
  });
  return op;
}

}  // namespace

Steps steps_of(const ExtensionContext& context) {
  return {context.attribute<std::vector<std::int64_t>>("stride"),
          context.attribute<std::vector<std::int64_t>>("dilation")};
}

Tensor padded(const Tensor& x, const InlineVector<PadWidth>& widths) {
  const auto is_nothing = [](const PadWidth& width) {
    return width.low == Dim(0) && width.high == Dim(0) && width.interior == 0;
  };
  return std::ranges::all_of(widths, is_nothing) ? x : pad(x, widths);
}

Tensor correlate(const Tensor& x, const Tensor& w, const Steps& steps) {
  return correlate_op()({x, w}, attributes_of(steps))[0];
}

std::vector<Extension> all_ops() { return {correlate_op(), weigh_op()}; }

}  // namespace tenfold::convolution
