#pragma once

#include <optional>

#include "tenfold/tensor.h"

namespace tenfold {

struct ReduceOptions {
  /// Whether each reduced axis stays, with extent 1.
  bool keepdims = false;
};

struct AccumulateOptions {
  /// What the elements are converted to first. By default bools and signed integers become int64,
  /// and unsigned ones uint64. Sums of float16 and bfloat16 are rounded only at the end.
  std::optional<DType> dtype = {};
  bool keepdims = false;
};

/// An empty sum is 0, and an empty product 1.
Tensor sum(const Tensor& x, const Axes& axes = Axes::all(), const AccumulateOptions& options = {});
Tensor prod(const Tensor& x, const Axes& axes = Axes::all(), const AccumulateOptions& options = {});

/// The sum over the count, so that an empty mean is NaN. Bools and integers give float64.
Tensor mean(const Tensor& x, const Axes& axes = Axes::all(), const ReduceOptions& options = {});

/// The sum of |x|², which is real. Bools and integers give the dtype of their `sum`.
Tensor sum_squares(const Tensor& x, const Axes& axes = Axes::all(),
                   const ReduceOptions& options = {});

/// These propagate NaN. Reducing an empty axis is a ShapeError.
Tensor max(const Tensor& x, const Axes& axes = Axes::all(), const ReduceOptions& options = {});
Tensor min(const Tensor& x, const Axes& axes = Axes::all(), const ReduceOptions& options = {});

/// Anything but zero is true.
Tensor any(const Tensor& x, const Axes& axes = Axes::all(), const ReduceOptions& options = {});
Tensor all(const Tensor& x, const Axes& axes = Axes::all(), const ReduceOptions& options = {});

/// The int64 position of the first greatest, or least, element; a NaN beats all others. With no
/// axis it counts through all elements in row-major order. An empty axis is a ShapeError.
Tensor argmax(const Tensor& x, std::optional<int> axis = {}, const ReduceOptions& options = {});
Tensor argmin(const Tensor& x, std::optional<int> axis = {}, const ReduceOptions& options = {});

}  // namespace tenfold
