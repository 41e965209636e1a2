#include "tenfold/linalg/truncation.h"

#include <string>
#include <vector>

#include "extensions/errors.h"
#include "extensions/linalg/functions/attachment.h"
#include "extensions/linalg/functions/cut.h"
#include "extensions/linalg/functions/phases.h"
#include "extensions/linalg/ops/ops.h"
#include "extensions/linalg/rules/algebra.h"
#include "extensions/linalg/rules/ties.h"
#include "tenfold/creation.h"
#include "tenfold/elementwise.h"
#include "tenfold/indexing.h"
#include "tenfold/operators.h"
#include "tenfold/reductions.h"

namespace tenfold::linalg {
namespace {

using extensions::fail;
using rules::as_column;
using rules::as_row;
using Tensors = std::vector<Tensor>;

Tensors decomposed(const Extension& op, std::string_view caller, const Tensor& a,
                   bool nan_on_failure, std::optional<double> broadening) {
  return op({stop_gradient(a)}, attributes(caller, nan_on_failure, {}, broadening));
}

TruncatedSvd truncated(std::string_view caller, const Tensor& given,
                       const TruncationOptions& options) {
  const Tensor a = as_matrices(caller, given);
  const Tensors constant =
      decomposed(ops::svd(), caller, a, options.nan_on_failure, options.broadening);
  const Cut cut(caller, constant[1], options);
  const Attachment attach{std::string(caller), rules::tie_share(a.dtype(), options.broadening)};
  const Tensors whole = attach(
      Tensors{a, cut.dropped(), cut.discarded_weight(), constant[1], constant[0], constant[2]});
  TruncatedSvd kept{cut.kept(whole[2], -1), cut.kept(whole[1], -1), cut.kept(whole[3], -2),
                    whole[0]};
  if (!options.fix_phases) return kept;
  const Tensor phases = phases_of_columns(kept.u);
  return {kept.u * conj(phases), kept.s, kept.vh * matrix_transpose(phases), kept.discarded_weight};
}

/// The positions of `values`, from the largest magnitude to the least.
Tensor by_magnitude(const Tensor& values) {
  const Tensor sizes = abs(values);
  const Tensor index = iota({values.shape().back()}, 0, int64, values.device());
  const Tensor before = (as_column(sizes) > as_row(sizes)) |
                        (~(as_column(sizes) < as_row(sizes)) & (as_column(index) > index));
  const Tensor places = sum(before, -2, {.keepdims = true});
  return sum(where(places == as_column(index), index, 0), -1);
}

/// A tensor as one matrix.
struct Unfolded {
  Unfolded(std::string_view caller, const Tensor& a, const AxisList& left) {
    AxisList order;
    for (const int given : left) {
      const int axis = given < 0 ? given + a.ndim() : given;
      if (axis < 0 || axis >= a.ndim()) {
        fail<ShapeError>("{}: axis {} is out of range for shape {}", caller, given,
                         to_string(a.shape()));
      }
      if (order.contains(axis)) fail<ShapeError>("{}: axis {} is given twice", caller, axis);
      order.push_back(axis);
      rows.push_back(a.shape()[axis]);
    }
    for (int axis = 0; axis < a.ndim(); ++axis) {
      if (order.contains(axis)) continue;
      order.push_back(axis);
      columns.push_back(a.shape()[axis]);
    }
    matrix = reshape(permute_dims(a, order), {element_count(rows), element_count(columns)});
  }

  Tensor as_left(const Tensor& factor) const {
    Shape shape = rows;
    shape.push_back(column_count(factor));
    return reshape(factor, shape);
  }

  Tensor as_right(const Tensor& factor) const {
    Shape shape = columns;
    shape.insert(shape.begin(), row_count(factor));
    return reshape(factor, shape);
  }

  Shape rows, columns;
  Tensor matrix;
};

}  // namespace

TruncatedSvd svd_truncated(const Tensor& a, const TruncationOptions& options) {
  return truncated("svd_truncated", a, options);
}

TruncatedEigensystem eigh_truncated(const Tensor& a, const TruncationOptions& options) {
  constexpr std::string_view caller = "eigh_truncated";
  const Tensor matrix = as_square_matrices(caller, a);
  const Tensors constant =
      decomposed(ops::eigh(), caller, matrix, options.nan_on_failure, options.broadening);
  const Tensor order = by_magnitude(constant[0]);
  const Tensor values = take_along_axis(constant[0], order);
  const Cut cut(caller, abs(values), options);
  const Attachment attach{std::string(caller),
                          rules::tie_share(matrix.dtype(), options.broadening)};
  const Tensors whole = attach(Tensors{matrix, cut.dropped(), cut.discarded_weight(), values,
                                       rules::permuted_columns(constant[1], order)});
  const Tensor vectors = cut.kept(whole[2], -1);
  return {cut.kept(whole[1], -1),
          options.fix_phases ? vectors * conj(phases_of_columns(vectors)) : vectors, whole[0]};
}

Tensor low_rank(const Tensor& a, Dim rank, const LowRankOptions& options) {
  constexpr std::string_view caller = "low_rank";
  const Tensor matrix = as_matrices(caller, a);
  if (is_less_equal(0, rank) == Truth::No) {
    fail<ArgumentError>("{}: the rank is {}, but cannot be negative", caller, to_string(rank));
  }
  const Tensors constant =
      decomposed(ops::svd(), caller, matrix, options.nan_on_failure, options.broadening);
  const Dim k = constant[1].shape().back();
  const Dim count = minimum(maximum(rank, 0), k);
  const Attachment attach{std::string(caller), rules::tie_share(matrix.dtype(), options.broadening),
                          true};
  const Tensor dropped = iota({k}, 0, int64, a.device()) >= count;
  const Tensor unused_weight = zeros_like(constant[1]);
  const Tensor u = first_columns(
      attach(Tensors{matrix, dropped, unused_weight, constant[1], constant[0], constant[2]})[2],
      count);
  // The span of the kept vectors is smooth even where they themselves are not.
  Tensor projected = rules::times(u, rules::adjoint_times(u, matrix));
  if (is_less_equal(k, count) == Truth::No) return projected;
  // With nothing to drop, not even a value of zero is a kink. A failure still gives NaN.
  return where((size_value(count) == k) & ~isnan(projected), matrix, projected);
}

TruncatedSvd tensor_svd(const Tensor& a, const AxisList& left, const TruncationOptions& options) {
  const Unfolded unfolded("tensor_svd", a, left);
  const auto [u, s, vh, weight] = truncated("tensor_svd", unfolded.matrix, options);
  return {unfolded.as_left(u), s, unfolded.as_right(vh), weight};
}

Qr tensor_qr(const Tensor& a, const AxisList& left, const QrOptions& options) {
  const Unfolded unfolded("tensor_qr", a, left);
  const auto [q, r] = qr(unfolded.matrix, options);
  return {unfolded.as_left(q), unfolded.as_right(r)};
}

}  // namespace tenfold::linalg
