#include <tenfold/tenfold.h>

#include <cstdint>
#include <vector>

#include "ops.h"

namespace tn = tenfold;

namespace {

tn::ResultSpecs shape(const tn::ShapeContext& context) {
  context.require_operands(3);
  const tn::TensorSpec b = context.operand_spec(2);
  context.require_at_most(1, b.shape.size(), "1 and the rank of b");
  for (int i = 0; i < 3; ++i) {
    tn::TensorSpec given = context.operand_spec(i);
    if (given.dtype != tn::float64) throw tn::DTypeError("tridiagonal_solve: it takes float64");
    context.require_equal(given.shape.size(), b.shape.size(), "the ranks of the operands");
    if (i == 1) given.shape.back() = given.shape.back() + 1;
    for (std::size_t axis = 0; axis < b.shape.size(); ++axis) {
      context.require_equal(given.shape[axis], b.shape[axis], "the sizes of A and b");
    }
  }
  const tn::Dim bytes_a_worker = b.shape.back() * sizeof(double);
  return {.results = {b}, .workspace_bytes = context.worker_count() * bytes_a_worker};
}

/// Gaussian elimination, which needs no pivoting since A is positive definite.
void solve_one(std::int64_t n, const double* diagonal, const double* beside, const double* b,
               double* x, double* ratios) {
  for (std::int64_t i = 0; i < n; ++i) {
    const double pivot = i == 0 ? diagonal[0] : diagonal[i] - beside[i - 1] * ratios[i - 1];
    if (!(pivot > 0)) throw tn::NumericalError("tridiagonal_solve: A is not positive definite");
    x[i] = (i == 0 ? b[0] : b[i] - beside[i - 1] * x[i - 1]) / pivot;
    if (i + 1 < n) ratios[i] = beside[i] / pivot;
  }
  for (std::int64_t i = n - 2; i >= 0; --i) x[i] -= ratios[i] * x[i + 1];
}

void kernel(const tn::CpuKernelContext& context) {
  const double* diagonal = context.operand<double>(0).data();
  const double* beside = context.operand<double>(1).data();
  const double* b = context.operand<double>(2).data();
  const tn::ArrayView<double> x = context.result<double>(0);
  const std::int64_t n = x.size(-1);
  context.parallel_for(x.size() / n, 1 + 4096 / n, [&](auto begin, auto end, int worker) {
    double* ratios = context.workspace<double>().data() + worker * n;
    for (std::int64_t i = begin; i < end; ++i) {
      solve_one(n, diagonal + i * n, beside + i * (n - 1), b + i * n, x.data() + i * n, ratios);
    }
  });
}

/// The product of `x` with the matrix that has only `beside`, on each side of its diagonal.
tn::Tensor times_beside(const tn::Tensor& beside, const tn::Tensor& x) {
  const tn::Tensor zero = tn::zeros_like(x[{tn::ellipsis, tn::Slice{0, 1}}]);
  return tn::concat({beside * x[{tn::ellipsis, tn::Slice{.start = 1}}], zero}, -1) +
         tn::concat({zero, beside * x[{tn::ellipsis, tn::Slice{.stop = -1}}]}, -1);
}

// From A x = b follows A dx = db - dA x.
std::vector<tn::Tensor> jvp(const tn::JvpContext& context) {
  const tn::Tensor& x = context.result(0);
  tn::Tensor side = context.tangent(2).defined() ? context.tangent(2) : tn::zeros_like(x);
  if (context.tangent(0).defined()) side = side - context.tangent(0) * x;
  if (context.tangent(1).defined()) side = side - times_beside(context.tangent(1), x);
  return context.op()({context.operand(0), context.operand(1), side});
}

// A is symmetric, so its inverse is its own adjoint.
std::vector<tn::Tensor> transpose(const tn::TransposeContext& context) {
  return {{}, {}, context.op()({context.operand(0), context.operand(1), context.cotangent(0)})[0]};
}

// The kernel already loops over leading axes.
std::vector<tn::Tensor> batch(const tn::BatchContext& context) {
  return context.op()(context.batched_operands());
}

}  // namespace

tn::Tensor tridiagonal_solve(const tn::Tensor& diagonal, const tn::Tensor& beside,
                             const tn::Tensor& b) {
  static const tn::Extension op({.name = "example.tridiagonal_solve",
                                 .shape = shape,
                                 .cpu = kernel,
                                 .contiguous = true,
                                 .linear = {{2}},
                                 .jvp = jvp,
                                 .transpose = transpose,
                                 .batch = batch});
  return op({diagonal, beside, b})[0];
}
