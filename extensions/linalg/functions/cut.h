#pragma once

#include <string_view>

#include "tenfold/linalg/truncation.h"

namespace tenfold::linalg {

/// Where a truncation cuts a spectrum.
class Cut {
 public:
  /// `sizes` descend along their last axis, and carry no derivative.
  Cut(std::string_view caller, const Tensor& sizes, const TruncationOptions& options);

  /// A bool for each value.
  const Tensor& dropped() const { return dropped_; }
  const Tensor& discarded_weight() const { return weight_; }

  /// The part of `x` that is kept, given the axis, counted from the end, that the values lie along.
  Tensor kept(const Tensor& x, int axis) const;

 private:
  Dim limit_;
  /// It is not defined if the limit alone decides.
  Tensor count_;
  Tensor dropped_;
  Tensor weight_;
};

}  // namespace tenfold::linalg
