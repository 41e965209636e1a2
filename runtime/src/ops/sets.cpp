#include "runtime/src/core/axes.h"
#include "runtime/src/core/fail.h"
#include "runtime/src/ops/flattening.h"
#include "runtime/src/ops/picking.h"
#include "runtime/src/ops/promotion.h"
#include "runtime/src/ops/read_size.h"
#include "runtime/src/ops/selection.h"
#include "runtime/src/ops/slicing.h"
#include "runtime/src/primitives/dtype_rules.h"
#include "runtime/src/primitives/interpreter.h"
#include "tenfold/creation.h"
#include "tenfold/elementwise.h"
#include "tenfold/manipulation.h"
#include "tenfold/operators.h"
#include "tenfold/sorting.h"
#include "tenfold/statistics.h"

namespace tenfold {
namespace {

/// The runs of equal elements in a sorted copy of a tensor.
class Runs {
 public:
  Runs(std::string_view op, const Tensor& x) : shape_(x.shape()), flat_(flattened(x)) {
    check_dtype(op, Accepts::Any, x.dtype());
    const Tensor keys = stop_gradient(flat_);
    order_ = argsort(is_complex(x.dtype()) ? imag(keys) : keys);
    if (is_complex(x.dtype())) order_ = pick(order_, argsort(pick(real(keys), order_)));
    const Tensor sorted = pick(keys, order_);
    const Tensor before = slice_along(pad(sorted, {{.low = 1}}), 0, {0, length()});
    is_start_ = (sorted != before) | (iota({length()}, 0, int64, x.device()) == 0);
    starts_ = nonzero(is_start_)[0];
  }

  Tensor indices() const { return pick(order_, starts_); }
  Tensor values() const { return pick(flat_, indices()); }

  Tensor inverse_indices() const {
    return reshape(pick(cumulative_sum(is_start_) - 1, argsort(order_)), shape_);
  }

  Tensor counts() const {
    const Tensor edges = pad(starts_, {{.high = 1}}, {.value = length()});
    return slice_along(edges, 0, {1, starts_.shape()[0]}) - starts_;
  }

 private:
  Dim length() const { return flat_.shape()[0]; }

  Shape shape_;
  Tensor flat_;
  Tensor order_;
  Tensor is_start_;
  Tensor starts_;
};

}  // namespace

Tensor count_nonzero(const Tensor& x, const Axes& axes, const ReduceOptions& options) {
  return sum(*Converted("count_nonzero", x, bool_), resolve_axes("count_nonzero", axes, x.ndim()),
             {.keepdims = options.keepdims});
}

std::vector<Tensor> nonzero(const Tensor& x) {
  if (x.ndim() == 0)
    fail<ShapeError>("nonzero: a tensor of rank 0 has no positions; reshape it to a vector");
  const Tensor mask = *Converted("nonzero", x, bool_);
  if (!mask.is_traced() && mask.device().is_cpu()) return true_positions(mask);
  const Tensor flags = flattened(mask);
  const Dim length = flags.shape()[0];
  const Dim count = read_size(sum(flags), length);
  Tensor rest = slice_along(argsort(flags, {.descending = true}), 0, {0, count});
  std::vector<Tensor> positions(x.ndim());
  for (int axis = x.ndim() - 1; axis > 0; --axis) {
    positions[axis] = remainder(rest, x.shape()[axis]);
    rest = floor_divide(rest, x.shape()[axis]);
  }
  positions[0] = rest;
  return positions;
}

Unique unique_all(const Tensor& x) {
  const Runs runs("unique_all", x);
  return {runs.values(), runs.indices(), runs.inverse_indices(), runs.counts()};
}

UniqueCounts unique_counts(const Tensor& x) {
  const Runs runs("unique_counts", x);
  return {runs.values(), runs.counts()};
}

UniqueInverse unique_inverse(const Tensor& x) {
  const Runs runs("unique_inverse", x);
  return {runs.values(), runs.inverse_indices()};
}

Tensor unique_values(const Tensor& x) { return Runs("unique_values", x).values(); }

}  // namespace tenfold
