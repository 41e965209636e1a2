#include "extensions/linalg/ops/shapes.h"

#include <initializer_list>

#include "extensions/errors.h"
#include "extensions/linalg/cpu/batch.h"
#include "extensions/linalg/cpu/kernels.h"
#include "extensions/linalg/ops/failures.h"

namespace tenfold::linalg::shapes {
namespace {

using extensions::fail;

/// Operand 0, from which the other operands and the results take their batch.
struct Matrices {
  explicit Matrices(const ShapeContext& given, int operand_count = 1) : context(given) {
    context.require_operands(operand_count);
    spec = context.operand_spec(0);
    if (real_dtype(spec.dtype) != float32 && real_dtype(spec.dtype) != float64) {
      fail<DTypeError>("{}: it has no kernel for {}", ops::caller(context), name(spec.dtype));
    }
    if (spec.shape.size() < 2) {
      fail<ShapeError>("{}: a matrix needs two axes, but the shape is {}", ops::caller(context),
                       to_string(spec.shape));
    }
    m = spec.shape[spec.shape.size() - 2];
    n = spec.shape.back();
  }

  void require_square() const { context.require_equal(m, n, "the numbers of rows and columns"); }

  /// Checks another operand, and returns its shape.
  Shape require(int operand, DType dtype, std::size_t own_axes) const {
    const TensorSpec other = context.operand_spec(operand);
    if (other.dtype != dtype) {
      fail<DTypeError>("{}: operand {} is {}, but must be {}", ops::caller(context), operand,
                       name(other.dtype), name(dtype));
    }
    if (other.shape.size() + 2 != spec.shape.size() + own_axes) {
      fail<ShapeError>("{}: the shapes {} and {} do not have one batch", ops::caller(context),
                       to_string(spec.shape), to_string(other.shape));
    }
    for (std::size_t axis = 0; axis + 2 < spec.shape.size(); ++axis) {
      context.require_equal(spec.shape[axis], other.shape[axis], "the extents of the batches");
    }
    return other.shape;
  }

  TensorSpec of(DType dtype, std::initializer_list<Dim> extents) const {
    Shape shape(spec.shape.begin(), spec.shape.end() - 2);
    for (const Dim extent : extents) shape.push_back(extent);
    return {dtype, std::move(shape)};
  }
  TensorSpec matrix(Dim rows, Dim columns) const { return of(spec.dtype, {rows, columns}); }
  TensorSpec reals(Dim count) const { return of(real_dtype(spec.dtype), {count}); }
  TensorSpec indexes(Dim count) const { return of(int64, {count}); }
  Dim workspace(Dim elements) const { return cpu::workspace_bytes(context, spec, elements); }

  const ShapeContext& context;
  TensorSpec spec;
  Dim m, n;
};

ResultSpecs only_values(ResultSpecs specs) {
  specs.results.pop_back();
  return specs;
}

}  // namespace

ResultSpecs svd(const ShapeContext& context) {
  const Matrices a(context);
  const bool full = context.attribute("full_matrices", false);
  const Dim k = minimum(a.m, a.n);
  return {{a.matrix(a.m, full ? a.m : k), a.reals(k), a.matrix(full ? a.n : k, a.n)},
          a.workspace(cpu::svd_scratch(a.m, a.n, true, full))};
}

ResultSpecs svdvals(const ShapeContext& context) {
  const Matrices a(context);
  return {{a.reals(minimum(a.m, a.n))}, a.workspace(cpu::svd_scratch(a.m, a.n, false, false))};
}

ResultSpecs eigh(const ShapeContext& context) {
  const Matrices a(context);
  a.require_square();
  return {{a.reals(a.n), a.spec}, a.workspace(cpu::eigh_scratch(a.n))};
}

ResultSpecs eigvalsh(const ShapeContext& context) { return only_values(eigh(context)); }

ResultSpecs eig(const ShapeContext& context) {
  const Matrices a(context);
  a.require_square();
  const DType dtype = result_type(a.spec.dtype, complex64);
  return {{a.of(dtype, {a.n}), {dtype, a.spec.shape}}, a.workspace(cpu::eig_scratch(a.n))};
}

ResultSpecs eigvals(const ShapeContext& context) { return only_values(eig(context)); }

ResultSpecs qr(const ShapeContext& context) {
  const Matrices a(context);
  const bool complete = context.attribute("complete", false);
  const Dim inner = complete ? a.m : minimum(a.m, a.n);
  return {{a.matrix(a.m, inner), a.matrix(inner, a.n)},
          a.workspace(cpu::qr_scratch(a.m, a.n, complete))};
}

ResultSpecs qr_pivoted(const ShapeContext& context) {
  ResultSpecs specs = qr(context);
  const Matrices a(context);
  specs.results.push_back(a.indexes(a.n));
  return specs;
}

ResultSpecs lu(const ShapeContext& context) {
  const Matrices a(context);
  return {{a.spec, a.indexes(a.m), a.of(int64, {})}, a.workspace(cpu::lu_scratch(a.m, a.n))};
}

ResultSpecs lu_full_pivot(const ShapeContext& context) {
  const Matrices a(context);
  return {{a.spec, a.indexes(a.m), a.indexes(a.n)}};
}

ResultSpecs cholesky(const ShapeContext& context) {
  const Matrices a(context);
  a.require_square();
  return {{a.spec}};
}

ResultSpecs lu_solve(const ShapeContext& context) {
  const Matrices a(context, 4);
  a.require_square();
  const Shape packed = a.require(1, a.spec.dtype, 2);
  const Shape rows = a.require(2, int64, 1);
  const Shape b = a.require(3, a.spec.dtype, 2);
  for (const Dim order : {packed[packed.size() - 2], packed.back(), rows.back()}) {
    context.require_equal(a.n, order, "the orders of the matrix and its factors");
  }
  context.require_equal(a.n, b[b.size() - 2], "the rows of the matrix and of the right-hand side");
  return {{{a.spec.dtype, b}}, a.workspace(cpu::solve_scratch(a.n, a.n * b.back()))};
}

ResultSpecs triangular_solve(const ShapeContext& context) {
  const Matrices a(context, 2);
  a.require_square();
  const Shape b = a.require(1, a.spec.dtype, 2);
  context.require_equal(a.n, b[b.size() - (context.attribute("from_right", false) ? 1 : 2)],
                        "the order of the matrix and the length of a right-hand side");
  return {{{a.spec.dtype, b}}, a.workspace(cpu::solve_scratch(a.n, 0))};
}

ResultSpecs det(const ShapeContext& context) { return only_values(slogdet(context)); }

ResultSpecs slogdet(const ShapeContext& context) {
  const Matrices a(context);
  a.require_square();
  return {{a.of(a.spec.dtype, {}), a.of(real_dtype(a.spec.dtype), {})}};
}

ResultSpecs square(const ShapeContext& context, int operand_count) {
  const Matrices a(context, operand_count);
  a.require_square();
  for (int operand = 1; operand < operand_count; ++operand) {
    const Shape other = a.require(operand, a.spec.dtype, 2);
    context.require_equal(a.n, other[other.size() - 2], "the orders of the matrices");
    context.require_equal(a.n, other.back(), "the orders of the matrices");
  }
  return {{a.spec}};
}

}  // namespace tenfold::linalg::shapes
