#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "extensions/linalg/cuda/batch.h"
#include "extensions/linalg/cuda/kernels.h"
#include "extensions/linalg/cuda/solve.h"
#include "tenfold/creation.h"
#include "tenfold/elementwise.h"
#include "tenfold/manipulation.h"

// Both methods give r and Householder's reflections packed as LAPACK does, and then the first
// `columns` of q from those.

namespace tenfold::linalg::cuda {
namespace {

Attempt with_r(const Tensor& q, const Tensor& packed) {
  const std::vector results = {q, triu(slice(packed, {{}, {0, q.size(2)}}))};
  return {results, find_failures(results)};
}

Attempt factor_each(Session& session, const Tensor& matrices, int columns) {
  Stack a(matrix_transpose(matrices));
  const DType dtype = a.dtype();
  const int n = a.size(1), m = a.size(2), k = std::min(m, n);
  const Stack tau(dtype, {a.count(), k}, session.device());
  // It tells only of wrong arguments, as the status does.
  const Stack info(int32, {1}, session.device());

  const cudaDataType type = data_type(dtype);
  Workspace::Sizes sizes;
  TENFOLD_CALL(cusolver, cusolverDnXgeqrf_bufferSize, session.solver(), session.parameters(), m, n,
               type, a[0], m, type, tau[0], type, &sizes.device, &sizes.host);
  Workspace work(sizes, session.device());
  for (std::int64_t i = 0; i < a.count(); ++i) {
    TENFOLD_CALL(cusolver, cusolverDnXgeqrf, session.solver(), session.parameters(), m, n, type,
                 a[i], m, type, tau[i], type, work.device(), sizes.device, work.host(), sizes.host,
                 info[0]);
  }
  const Tensor packed = std::move(a).tensor();

  Stack q(columns <= n ? slice(packed, {{}, {0, columns}})
                       : pad(packed, {{}, {0, columns - n}, {}}));
  int length = 0;
  TENFOLD_CALL_FOR(dtype, cusolver, cusolverDn, orgqr_bufferSize, ungqr_bufferSize,
                   session.solver(), m, columns, k, q[0], m, tau[0], &length);
  const Workspace more_work({length * itemsize(dtype)}, session.device());
  for (std::int64_t i = 0; i < q.count(); ++i) {
    TENFOLD_CALL_FOR(dtype, cusolver, cusolverDn, orgqr, ungqr, session.solver(), m, columns, k,
                     q[i], m, tau[i], more_work.device(), length, info[0]);
  }
  return with_r(matrix_transpose(std::move(q).tensor()), matrix_transpose(packed));
}

/// Not `matmul`, which the user may have allowed to round to TF32.
Stack product(Session& session, const Stack& a, const Stack& b) {
  const int m = a.size(1), k = a.size(2), n = b.size(2);
  Stack c(a.dtype(), {a.count(), m, n}, session.device());
  in_runs(a.count(), most_in_a_call, [&](std::int64_t i, int count) {
    TENFOLD_CUBLAS(a.dtype(), gemmStridedBatched, session.blas(), CUBLAS_OP_N, CUBLAS_OP_N, n, m, k,
                   host_one(a.dtype()), b[i], n, k * n, a[i], k, m * k, host_zero(), c[i], n, m * n,
                   count);
  });
  return c;
}

/// No batched function forms q. With the reflections' vectors as the columns of v, and w = τ vᴴ, it
/// is 1 - v t⁻¹ w, where t is the part of w v above its diagonal, with ones on that.
Tensor product_of_reflections(Session& session, const Tensor& packed, const Tensor& tau,
                              int columns) {
  const auto identity = [&](std::int64_t width) {
    return eye(packed.size(1), {.columns = width, .dtype = tau.dtype(), .device = tau.device()});
  };
  const std::int64_t k = tau.size(1);
  const Tensor vectors = add(tril(slice(packed, {{}, {}, {0, k}}), -1), identity(k));
  const Tensor w = multiply(expand_dims(tau, 2), conj(matrix_transpose(vectors)));
  const Stack v(vectors), x(slice(w, {{}, {}, {0, columns}}));
  substitute(session, product(session, Stack(w), v), x, {.unit_diagonal = true});
  return subtract(identity(columns), product(session, v, x).tensor());
}

Attempt factor_together(Session& session, const Tensor& matrices, int columns) {
  Stack a(matrix_transpose(matrices));
  const int n = a.size(1), m = a.size(2);
  Stack tau(a.dtype(), {a.count(), std::min(m, n)}, session.device());
  const Stack each_a = a.addresses(), each_tau = tau.addresses();
  in_runs(a.count(), most_items(a), [&](std::int64_t i, int count) {
    // This one is on the host.
    int info = 0;
    TENFOLD_CUBLAS(a.dtype(), geqrfBatched, session.blas(), m, n, each_a[i], m, each_tau[i], &info,
                   count);
  });
  const Tensor packed = matrix_transpose(std::move(a).tensor());
  return with_r(product_of_reflections(session, packed, std::move(tau).tensor(), columns), packed);
}

}  // namespace

void qr(const CudaKernelContext& context) {
  Batch batch(context);
  if (batch.is_empty()) return batch.finish_empty();
  // A column's scale passes exactly into r, and leaves q as it was.
  const Scaled scaled = batch.finite_and_scaled(batch.operand(0), 1);
  const Tensor& a = scaled.matrices;
  const int columns = static_cast<int>(context.result(0).size(-1));

  Session session(context);
  const auto [results, failed] =
      attempt(a, suits_batch(a.size(0), std::max(a.size(1), a.size(2))),
              [&](const Tensor& matrices, bool is_batched) {
                return (is_batched ? factor_together : factor_each)(session, matrices, columns);
              });
  batch.fail(failed, Outcome::NotConverged);
  batch.finish({results[0], scaled.restored(results[1])});
}

}  // namespace tenfold::linalg::cuda
