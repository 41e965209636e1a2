#include "extensions/linalg/functions/cut.h"

#include <limits>
#include <vector>

#include "extensions/errors.h"
#include "extensions/linalg/rules/algebra.h"
#include "extensions/linalg/rules/ties.h"
#include "tenfold/creation.h"
#include "tenfold/dynamic_sizes.h"
#include "tenfold/elementwise.h"
#include "tenfold/indexing.h"
#include "tenfold/operators.h"
#include "tenfold/reductions.h"

namespace tenfold::linalg {
namespace {

using extensions::fail;

void check_weight(std::string_view caller, const Operand& weight) {
  if (weight.is_tensor() && weight.tensor().ndim() != 0) {
    fail<ShapeError>("{}: max_discarded_weight must be a scalar, but has shape {}", caller,
                     to_string(weight.tensor().shape()));
  }
  const Tensor value = weight.is_tensor() ? weight.tensor() : scalar(weight.scalar());
  if (is_complex(value.dtype())) fail<DTypeError>("{}: max_discarded_weight must be real", caller);
  if (value.is_traced()) return;
  if (const Tensor valid = value >= 0; !valid.is_traced() && !valid.item<bool>()) {
    fail<ArgumentError>("{}: max_discarded_weight is {}, but must be at least 0", caller,
                        to_string(value));
  }
}

/// Each value's share of the sum of squares. A zero matrix has no weight to share.
Tensor shares_of(const Tensor& sizes, const Tensor& largest) {
  const Tensor squares = square(sizes / where(largest == 0, 1, largest));
  return squares / maximum(sum(squares, -1, {.keepdims = true}), 1);
}

/// Each element's successor along the last axis.
Tensor following(const Tensor& x, double last) {
  return rules::padded(x, -1, x.shape().back() + 1, last)[{ellipsis, Slice{1}}];
}

Tensor for_whole_batch(const Tensor& holds) {
  AxisList batch;
  for (int axis = 0; axis < holds.ndim() - 1; ++axis) batch.push_back(axis);
  return batch.empty() ? holds : all(holds, batch);
}

/// The greatest of the positive `values` where `chosen`, or 0.
Tensor greatest(const Tensor& values, const Tensor& chosen) {
  return squeeze(rules::largest_size(where(chosen, values, 0)), -1);
}

}  // namespace

Cut::Cut(std::string_view caller, const Tensor& sizes, const TruncationOptions& options)
    : limit_(sizes.shape().back()) {
  if (options.max_rank && is_less_equal(1, *options.max_rank) == Truth::No) {
    fail<ArgumentError>("{}: max_rank is {}, but must be at least 1", caller,
                        to_string(*options.max_rank));
  }
  if (options.max_rank) limit_ = minimum(limit_, maximum(*options.max_rank, 1));
  const Tensor largest = rules::largest_size(sizes);
  const Tensor shares = shares_of(sizes, largest);
  // The rank that a cut just after each value leaves.
  const Tensor ranks = iota({sizes.shape().back()}, 0, int64, sizes.device()) + 1;

  Tensor allowed = ranks <= limit_;
  if (options.keep_ties) {
    const Tensor gaps = sizes - following(sizes, -std::numeric_limits<double>::infinity());
    const Tensor tied = gaps <= largest * rules::tie_share(sizes.dtype(), options.broadening);
    allowed = allowed & for_whole_batch(~tied);
    const Tensor most = greatest(ranks, allowed);
    count_ = where(most == 0, limit_, most);
  }
  if (options.max_discarded_weight) {
    check_weight(caller, *options.max_discarded_weight);
    const Tensor lost = sum(where(rules::as_column(ranks) < ranks, rules::as_row(shares), 0), -1);
    const Tensor suffices = allowed & for_whole_batch(lost <= *options.max_discarded_weight);
    const Tensor fewest = limit_ - greatest(limit_ - ranks, suffices);
    count_ = count_.defined() ? minimum(count_, fewest) : fewest;
  }
  dropped_ = count_.defined() ? ranks > count_ : ~allowed;
  weight_ = sum(shares * dropped_, -1);
}

Tensor Cut::kept(const Tensor& x, int axis) const {
  if (count_.defined()) return dynamic_truncate(x, axis, count_);
  std::vector<Slice> ranges(x.ndim() + axis + 1);
  ranges.back().stop = limit_;
  return slice(x, ranges);
}

}  // namespace tenfold::linalg
