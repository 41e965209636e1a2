#pragma once

#include "extensions/convolution/ops.h"

namespace tenfold::convolution {

/// The three arrays of one call, which are contiguous, and whose shapes ops.h gives.
struct Problem {
  ArrayView<const void> x;
  const ArrayLayout& w;
  const ArrayLayout& y;
  Steps steps;

  int rank() const { return x.ndim() - leading_axes; }
  std::int64_t batch() const { return x.size(0); }
  std::int64_t groups() const { return x.size(1); }
  std::int64_t outputs() const { return y.size(2); }
  /// The products that are summed for one element of y.
  std::int64_t taps() const { return w.size() / (groups() * outputs()); }
};

void correlate_on_cpu(const CpuKernelContext& context);
void correlate_on_gpu(const CudaKernelContext& context);
void weigh_on_cpu(const CpuKernelContext& context);
void weigh_on_gpu(const CudaKernelContext& context);

// With few outputs in a group, as in a stencil, a matrix product would spend its time copying
// windows. These slide vectors along the rows instead.

bool suits_rows(const Problem& problem);
void correlate_by_rows(const Problem& problem, const CpuKernelContext& context);
void weigh_by_rows(const Problem& problem, const CpuKernelContext& context);

}  // namespace tenfold::convolution
