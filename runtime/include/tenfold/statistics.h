#pragma once

#include <optional>

#include "tenfold/tensor.h"

namespace tenfold {

struct VarianceOptions {
  /// What is taken from the count: 1 for the unbiased estimate. If that leaves nothing, the result
  /// is NaN.
  double correction = 0;
  bool keepdims = false;
};

/// The mean of |x - mean(x)|², which is real, and its root. Bools and integers give float64.
Tensor var(const Tensor& x, const Axes& axes = Axes::all(), const VarianceOptions& options = {});
Tensor std(const Tensor& x, const Axes& axes = Axes::all(), const VarianceOptions& options = {});

struct CumulativeOptions {
  /// As for `sum`.
  std::optional<DType> dtype = {};
  /// Whether the result starts with the empty sum or product, and so is one longer.
  bool include_initial = false;
};

/// Only a vector needs no axis.
Tensor cumulative_sum(const Tensor& x, std::optional<int> axis = {},
                      const CumulativeOptions& options = {});
Tensor cumulative_prod(const Tensor& x, std::optional<int> axis = {},
                       const CumulativeOptions& options = {});

struct DiffOptions {
  int axis = -1;
  /// How many times differences are taken.
  int n = 1;
  /// These are joined to the ends first. One of rank 0 is repeated along the other axes.
  std::optional<Tensor> prepend = {};
  std::optional<Tensor> append = {};
};

/// Each element less the one before it; of bools, whether they differ.
Tensor diff(const Tensor& x, const DiffOptions& options = {});

}  // namespace tenfold
