#include "tenfold/contraction.h"

#include <algorithm>

#include "runtime/src/core/axes.h"
#include "runtime/src/core/fail.h"
#include "runtime/src/ops/promotion.h"
#include "runtime/src/primitives/interpreter.h"
#include "runtime/src/primitives/size_checks.h"
#include "tenfold/elementwise.h"
#include "tenfold/manipulation.h"

namespace tenfold {
namespace {

/// Bools are counted in floats, where BLAS does the work and a count cannot wrap round to 0.
DType working_dtype(DType dtype) { return dtype == bool_ ? float32 : dtype; }

Tensor contract(const Tensor& lhs, const Tensor& rhs, DType dtype, DotDimensions dimensions,
                const DotOptions& options = {}) {
  const DotAttributes attributes{std::move(dimensions), options.conjugate_lhs && is_complex(dtype),
                                 options.conjugate_rhs && is_complex(dtype)};
  Tensor result = bind(Op::DotGeneral, attributes,
                       {*Converted("dot_general", lhs, working_dtype(dtype)),
                        *Converted("dot_general", rhs, working_dtype(dtype))});
  return dtype == bool_ ? astype(result, bool_) : std::move(result);
}

DType product_dtype(const Tensor& a, const Tensor& b) {
  return promoted_dtype({Operand(a), Operand(b)});
}

void check_contracted(std::string_view op, const Tensor& a, int a_axis, const Tensor& b,
                      int b_axis) {
  if (!assume_equal(op, a.shape()[a_axis], b.shape()[b_axis])) {
    fail<ShapeError>("{}: axis {} of shape {} has extent {}, but axis {} of shape {} has {}", op,
                     a_axis, a.shape(), a.shape()[a_axis], b_axis, b.shape(), b.shape()[b_axis]);
  }
}

Shape batch_of(const Tensor& x) { return {x.shape().begin(), x.shape().end() - 2}; }

/// Converts before it broadcasts, so that the repeats are never stored.
Tensor with_batch(const Tensor& x, const Shape& batch, DType dtype) {
  return broadcast_to(*Converted("matmul", x, working_dtype(dtype)),
                      joined(batch, {x.shape()[x.ndim() - 2], x.shape().back()}));
}

}  // namespace

Tensor dot_general(const Tensor& lhs, const Tensor& rhs, const DotDimensions& dimensions,
                   const DotOptions& options) {
  return contract(lhs, rhs, product_dtype(lhs, rhs),
                  {resolve_axis_list("dot_general", dimensions.lhs_contracting, lhs.ndim()),
                   resolve_axis_list("dot_general", dimensions.rhs_contracting, rhs.ndim()),
                   resolve_axis_list("dot_general", dimensions.lhs_batch, lhs.ndim()),
                   resolve_axis_list("dot_general", dimensions.rhs_batch, rhs.ndim())},
                  options);
}

Tensor matmul(const Tensor& a, const Tensor& b) {
  if (a.ndim() == 0 || b.ndim() == 0) {
    fail<ShapeError>("matmul: shapes {} and {} must each have an axis; use multiply to scale",
                     a.shape(), b.shape());
  }
  const int a_axis = a.ndim() - 1;
  const int b_axis = std::max(b.ndim() - 2, 0);
  check_contracted("matmul", a, a_axis, b, b_axis);
  const DType dtype = product_dtype(a, b);
  // Here the free axes already come out in matmul's order, and one large product is the fastest.
  if (a.ndim() == 1 || b.ndim() <= 2) return contract(a, b, dtype, {{a_axis}, {b_axis}});

  const Shape batch = broadcast_shape("matmul (batch axes)", batch_of(a), batch_of(b));
  const int count = static_cast<int>(batch.size());
  return contract(with_batch(a, batch, dtype), with_batch(b, batch, dtype), dtype,
                  {{count + 1}, {count}, axis_range(0, count), axis_range(0, count)});
}

Tensor tensordot(const Tensor& a, const Tensor& b, int count) {
  if (count < 0 || count > std::min(a.ndim(), b.ndim())) {
    fail<ShapeError>("tensordot: cannot contract {} axes of shapes {} and {}", count, a.shape(),
                     b.shape());
  }
  return tensordot(a, b, axis_range(a.ndim() - count, a.ndim()), axis_range(0, count));
}

Tensor tensordot(const Tensor& a, const Tensor& b, const AxisList& a_axes, const AxisList& b_axes) {
  if (a_axes.size() != b_axes.size()) {
    fail<ShapeError>("tensordot: axes {} and {} differ in number", a_axes, b_axes);
  }
  DotDimensions paired{resolve_axis_list("tensordot", a_axes, a.ndim()),
                       resolve_axis_list("tensordot", b_axes, b.ndim())};
  for (std::size_t i = 0; i < a_axes.size(); ++i) {
    check_contracted("tensordot", a, paired.lhs_contracting[i], b, paired.rhs_contracting[i]);
  }
  return contract(a, b, product_dtype(a, b), std::move(paired));
}

}  // namespace tenfold
