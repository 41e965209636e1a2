#include "tenfold/sorting.h"

#include "runtime/src/core/axes.h"
#include "runtime/src/core/fail.h"
#include "runtime/src/ops/picking.h"
#include "runtime/src/primitives/dtype_rules.h"
#include "runtime/src/primitives/interpreter.h"
#include "runtime/src/primitives/size_checks.h"
#include "tenfold/manipulation.h"

namespace tenfold {
namespace {

/// The first positions of the order along an axis, which it holds last.
class Ranking {
 public:
  Ranking(std::string_view op, const Tensor& x, const SortOptions& options,
          std::optional<Dim> count = {})
      : axis_(resolve_axis(op, options.axis, x.ndim())),
        is_last_(axis_ == x.ndim() - 1),
        rows_(is_last_ ? x : moveaxis(x, axis_, -1)) {
    check_dtype(op, Accepts::Ordered, x.dtype());
    const Dim extent = x.shape()[axis_];
    if (count && !(assume_less_equal(op, 0, *count) && assume_less_equal(op, *count, extent))) {
      fail<ShapeError>("{}: axis {} of shape {} has no {} elements to give", op, axis_, x.shape(),
                       *count);
    }
    positions_ =
        bind(Op::ArgSort, SortAttributes{count.value_or(extent), options.descending}, {rows_});
  }

  Tensor positions() const { return moved_back(positions_); }
  Tensor values() const { return moved_back(pick(rows_, positions_)); }

 private:
  Tensor moved_back(const Tensor& x) const { return is_last_ ? x : moveaxis(x, -1, axis_); }

  int axis_;
  bool is_last_;
  Tensor rows_;
  Tensor positions_;
};

}  // namespace

Tensor sort(const Tensor& x, const SortOptions& options) {
  return Ranking("sort", x, options).values();
}
Tensor argsort(const Tensor& x, const SortOptions& options) {
  return Ranking("argsort", x, options).positions();
}

TopK top_k(const Tensor& x, Dim k, const TopKOptions& options) {
  const Ranking order("top_k", x, {options.axis, options.largest}, k);
  return {order.values(), order.positions()};
}

}  // namespace tenfold
