#pragma once

#include <cstdint>
#include <vector>

#include "tenfold/extension.h"
#include "tenfold/manipulation.h"

// The extension ops behind conv, which pad nothing. They relate three arrays of one dtype:
//
//   x [batch, groups, channels, extents...]
//   w [groups, outputs, channels, window...]
//   y [batch, groups, outputs, places...]

namespace tenfold::convolution {

/// The axes that come before the spatial ones.
inline constexpr int leading_axes = 3;

/// The attributes of both ops, with an item for each spatial axis.
struct Steps {
  std::vector<std::int64_t> stride;
  std::vector<std::int64_t> dilation;
};

Steps steps_of(const ExtensionContext& context);

/// `pad`, with no copy if there is nothing to add.
Tensor padded(const Tensor& x, const InlineVector<PadWidth>& widths);

/// y, given x and w.
Tensor correlate(const Tensor& x, const Tensor& w, const Steps& steps);

std::vector<Extension> all_ops();

}  // namespace tenfold::convolution
