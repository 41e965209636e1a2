#pragma once

#include <cstdint>
#include <utility>
#include <variant>
#include <vector>

#include "tenfold/tensor.h"

namespace tenfold {

enum class Padding : std::uint8_t {
  /// None: the window stays inside the operand.
  Valid,
  /// Enough for a result of ceil(extent / stride) elements. An odd zero goes at the end.
  Same,
  /// Enough for every place where the window meets the operand.
  Full,
};

/// Each list has one item for each spatial axis, or one for all.
struct ConvOptions {
  InlineVector<std::int64_t> stride = {1};
  /// A rule, or the numbers of zeros before and after. Negative ones crop.
  std::variant<Padding, std::vector<std::pair<Dim, Dim>>> padding = Padding::Valid;
  /// The step between the elements that a window reads.
  InlineVector<std::int64_t> dilation = {1};
  /// The step between the elements of `x`, which zeros fill. It makes a transposed convolution.
  InlineVector<std::int64_t> input_dilation = {1};
  /// Into how many equal parts the channels are cut. Part i of the result reads only part i of `x`.
  Dim groups = 1;
};

/// Slides filters `w` of shape [outputs, channels / groups, window...] over `x` of shape
/// [batch, channels, extents...], and gives [batch, outputs, places...]:
///
///     y[n, o, p] = Σ x[n, c, p × stride + k × dilation] w[o, c, k]
///
/// As in neural networks, the filter is neither flipped nor conjugated. The operands promote.
Tensor conv(const Tensor& x, const Tensor& w, const ConvOptions& options = {});

}  // namespace tenfold
