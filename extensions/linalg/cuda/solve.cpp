#include "extensions/linalg/cuda/solve.h"

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "extensions/linalg/cuda/batch.h"
#include "extensions/linalg/cuda/kernels.h"
#include "tenfold/creation.h"
#include "tenfold/elementwise.h"
#include "tenfold/indexing.h"
#include "tenfold/manipulation.h"
#include "tenfold/reductions.h"

namespace tenfold::linalg::cuda {
namespace {

/// Fails the matrices that have a zero on their diagonal, and gives `a` without them.
Tensor nonsingular(Batch& batch, const Tensor& a) {
  const Tensor least = min(abs(diagonal(a, {.axis1 = 1, .axis2 = 2})), 1);
  batch.fail(equal(least.to(cpu()), 0).to_vector<bool>(), Outcome::Singular);
  return batch.without_failures(a);
}

Tensor inverse_permutations(const Tensor& rows) {
  const std::int64_t n = rows.size(1);
  const std::vector<std::int64_t> forward = rows.to_vector<std::int64_t>();
  std::vector<std::int64_t> backward(forward.size());
  for (std::int64_t i = 0; i < std::ssize(forward); ++i)
    backward.at(i - i % n + forward[i]) = i % n;
  return tensor(backward, rows.shape()).to(rows.device());
}

Tensor permuted(const Tensor& b, const Tensor& rows) {
  return take_along_axis(b, expand_dims(rows, 2), 1);
}

}  // namespace

void substitute(Session& session, const Stack& a, const Stack& b, const Triangle& triangle) {
  // cuBLAS sees the transposed equation, which has the other triangle, on the other side.
  const cublasSideMode_t side = triangle.from_right ? CUBLAS_SIDE_LEFT : CUBLAS_SIDE_RIGHT;
  const cublasFillMode_t fill = triangle.lower ? CUBLAS_FILL_MODE_UPPER : CUBLAS_FILL_MODE_LOWER;
  const cublasDiagType_t unit = triangle.unit_diagonal ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT;
  const DType dtype = a.dtype();
  const cublasOperation_t form = !triangle.adjoint   ? CUBLAS_OP_N
                                 : is_complex(dtype) ? CUBLAS_OP_C
                                                     : CUBLAS_OP_T;
  const int n = a.size(1), rows = b.size(1), columns = b.size(2);
  if (!suits_batch(a.count(), n) || std::max(rows, columns) > most_in_a_call) {
    for (std::int64_t i = 0; i < a.count(); ++i) {
      TENFOLD_CUBLAS(dtype, trsm, session.blas(), side, fill, form, unit, columns, rows,
                     host_one(dtype), a[i], n, b[i], columns);
    }
    return;
  }
  const Stack each_a = a.addresses(), each_b = b.addresses();
  in_runs(a.count(), most_in_a_call, [&](std::int64_t i, int count) {
    TENFOLD_CUBLAS(dtype, trsmBatched, session.blas(), side, fill, form, unit, columns, rows,
                   host_one(dtype), each_a[i], n, each_b[i], columns, count);
  });
}

void triangular_solve(const CudaKernelContext& context) {
  Batch batch(context);
  if (batch.is_empty()) return;
  const Triangle triangle = {
      context.attribute("lower", false), context.attribute("unit_diagonal", false),
      context.attribute("adjoint", false), context.attribute("from_right", false)};
  const std::int64_t skipped = triangle.unit_diagonal ? 1 : 0;
  Tensor a = batch.operand(0);
  a = batch.finite(triangle.lower ? tril(a, -skipped) : triu(a, skipped));
  if (!triangle.unit_diagonal) a = nonsingular(batch, a);
  if (context.result(0).size() == 0) return;

  Session session(context);
  Stack x(batch.operand(1));
  substitute(session, Stack(a), x, triangle);
  batch.finish({std::move(x).tensor()});
}

void lu_solve(const CudaKernelContext& context) {
  Batch batch(context);
  if (batch.is_empty()) return;
  const Stack packed(nonsingular(batch, batch.finite(batch.operand(1))));
  if (context.result(0).size() == 0) return;
  const Tensor rows = batch.operand(2, 1), b = batch.operand(3);

  Session session(context);
  if (context.attribute("adjoint", false)) {
    // aᴴ is uᴴ lᴴ times the permutation.
    const Tensor order = inverse_permutations(rows);
    Stack x(b);
    substitute(session, packed, x, {.adjoint = true});
    substitute(session, packed, x, {.lower = true, .unit_diagonal = true, .adjoint = true});
    return batch.finish({permuted(std::move(x).tensor(), order)});
  }
  Stack x(permuted(b, rows));
  substitute(session, packed, x, {.lower = true, .unit_diagonal = true});
  substitute(session, packed, x, {});
  batch.finish({std::move(x).tensor()});
}

}  // namespace tenfold::linalg::cuda
