#include "einsum/src/program/steps.h"

#include "runtime/src/core/axes.h"
#include "runtime/src/primitives/conform.h"
#include "runtime/src/primitives/interpreter.h"
#include "tenfold/contraction.h"
#include "tenfold/elementwise.h"
#include "tenfold/manipulation.h"
#include "tenfold/reductions.h"

namespace tenfold::contraction {
namespace {

/// With one axis for each group of axes.
Tensor grouped(const Tensor& x, std::initializer_list<AxisList> groups) {
  AxisList order;
  Shape shape;
  for (const AxisList& group : groups) {
    order.append(group.begin(), group.end());
    shape.push_back(element_count(extents_of(x.shape(), group)));
  }
  return reshape(permute_dims(x, order), shape);
}

Tensor sum_over(const Semiring& semiring, const Tensor& x, const AxisList& axes) {
  const AxisList kept = other_axes(axes, x.ndim());
  return reshape(semiring.sum(grouped(x, {kept, axes})), extents_of(x.shape(), kept));
}

Tensor dot_over(const Semiring& semiring, const Tensor& lhs, const Tensor& rhs,
                const DotDimensions& dot) {
  const AxisList rows = other_axes(joined(dot.lhs_batch, dot.lhs_contracting), lhs.ndim());
  const AxisList columns = other_axes(joined(dot.rhs_batch, dot.rhs_contracting), rhs.ndim());
  const Tensor product =
      semiring.matmul(grouped(lhs, {dot.lhs_batch, rows, dot.lhs_contracting}),
                      grouped(rhs, {dot.rhs_batch, dot.rhs_contracting, columns}));
  return reshape(
      product, joined(joined(extents_of(lhs.shape(), dot.lhs_batch), extents_of(lhs.shape(), rows)),
                      extents_of(rhs.shape(), columns)));
}

}  // namespace

Tensor prepare_operand(Tensor x, const Read& read, DType dtype, const Semiring* semiring) {
  if (!read.squeezed.empty()) x = squeeze(with_static_ones(x, read.squeezed), read.squeezed);
  if (!read.diagonal.empty()) x = bind(Op::Diagonal, AxesAttributes{read.diagonal}, {x});
  if (x.dtype() != dtype || x.is_weak()) x = astype(x, dtype);
  if (read.summed.empty()) return x;
  if (semiring != nullptr) return sum_over(*semiring, x, read.summed);
  return dtype == bool_ ? any(x, read.summed) : sum(x, read.summed, {.dtype = dtype});
}

Tensor arrange(Tensor x, const Read& read) {
  if (!read.permutation.empty()) x = permute_dims(x, read.permutation);
  if (!read.expanded.empty()) x = expand_dims(x, read.expanded);
  return x;
}

Tensor apply(const Step& step, const Tensor& lhs, const Tensor& rhs, const Semiring* semiring) {
  if (semiring != nullptr)
    return step.dot ? dot_over(*semiring, lhs, rhs, *step.dot) : semiring->multiply(lhs, rhs);
  return step.dot ? dot_general(lhs, rhs, *step.dot) : multiply(lhs, rhs);
}

}  // namespace tenfold::contraction
