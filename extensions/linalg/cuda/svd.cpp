#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "extensions/linalg/cuda/batch.h"
#include "extensions/linalg/cuda/kernels.h"
#include "extensions/linalg/cuda/session.h"
#include "extensions/linalg/cuda/stack.h"
#include "tenfold/elementwise.h"
#include "tenfold/manipulation.h"

// gesvd needs no fewer rows than columns, and sees the transpose, so the matrices here have m ≤ n.
// What it takes for U is then vh, and what it takes for Vᴴ is u. Attempts hold s, and then any
// u and vh.

namespace tenfold::linalg::cuda {
namespace {

constexpr int longest_jacobi_side = 32;

enum class Vectors : std::uint8_t { None, Thin, Full };

Attempt by_bidiagonal(Session& session, const Tensor& matrices, Vectors wanted) {
  const Stack a(matrices);
  const DType dtype = a.dtype();
  const int m = a.size(1), n = a.size(2);
  const bool has_vectors = wanted != Vectors::None;
  const std::int64_t with_vectors = has_vectors ? a.count() : 0;
  Stack s(real_dtype(dtype), {a.count(), m}, session.device());
  Stack u(dtype, {with_vectors, m, m}, session.device());
  Stack vh(dtype, {with_vectors, wanted == Vectors::Full ? n : m, n}, session.device());
  Stack info = statuses(a.count(), session.device());
  const auto part = [&](const Stack& x, std::int64_t i) { return has_vectors ? x[i] : Address{}; };

  const signed char job = !has_vectors ? 'N' : wanted == Vectors::Full ? 'A' : 'S';
  const cudaDataType type = data_type(dtype), real = data_type(s.dtype());
  Workspace::Sizes sizes;
  TENFOLD_CALL(cusolver, cusolverDnXgesvd_bufferSize, session.solver(), session.parameters(), job,
               job, n, m, type, a[0], n, real, s[0], type, part(vh, 0), n, type, part(u, 0), m,
               type, &sizes.device, &sizes.host);
  Workspace work(sizes, session.device());
  for (std::int64_t i = 0; i < a.count(); ++i) {
    TENFOLD_CALL(cusolver, cusolverDnXgesvd, session.solver(), session.parameters(), job, job, n, m,
                 type, a[i], n, real, s[i], type, part(vh, i), n, type, part(u, i), m, type,
                 work.device(), sizes.device, work.host(), sizes.host, info[i]);
  }
  std::vector results = {std::move(s).tensor()};
  if (has_vectors) results.insert(results.end(), {std::move(u).tensor(), std::move(vh).tensor()});
  return {results, find_failures(results, std::move(info).tensor())};
}

/// This has no thin form, is given room for vectors even if none are wanted, and gives V, not Vᴴ.
Attempt by_jacobi(Session& session, const Tensor& matrices, Vectors wanted) {
  const Stack a(matrices);
  const DType dtype = a.dtype();
  const int m = a.size(1), n = a.size(2);
  Stack s(real_dtype(dtype), {a.count(), m}, session.device());
  Stack uh(dtype, {a.count(), m, m}, session.device());
  Stack vh(dtype, {a.count(), n, n}, session.device());
  Stack info = statuses(a.count(), session.device());

  const cusolverEigMode_t job =
      wanted == Vectors::None ? CUSOLVER_EIG_MODE_NOVECTOR : CUSOLVER_EIG_MODE_VECTOR;
  in_runs(a.count(), most_items(a), [&](std::int64_t i, int count) {
    int length = 0;
    TENFOLD_CUSOLVER(dtype, gesvdjBatched_bufferSize, session.solver(), job, n, m, a[i], n, s[i],
                     vh[i], n, uh[i], m, &length, session.jacobi(), count);
    const Workspace work({length * itemsize(dtype)}, session.device());
    TENFOLD_CUSOLVER(dtype, gesvdjBatched, session.solver(), job, n, m, a[i], n, s[i], vh[i], n,
                     uh[i], m, work.device(), length, info[i], session.jacobi(), count);
  });
  std::vector results = {std::move(s).tensor()};
  if (wanted != Vectors::None) {
    results.push_back(conj(matrix_transpose(std::move(uh).tensor())));
    results.push_back(slice(std::move(vh).tensor(), {{}, {0, wanted == Vectors::Full ? n : m}}));
  }
  return {results, find_failures(results, std::move(info).tensor())};
}

}  // namespace

void svd(const CudaKernelContext& context) {
  Batch batch(context);
  if (batch.is_empty()) return batch.finish_empty();
  const Vectors wanted = context.result_count() == 1                 ? Vectors::None
                         : context.attribute("full_matrices", false) ? Vectors::Full
                                                                     : Vectors::Thin;
  const Scaled scaled = batch.finite_and_scaled(batch.operand(0));
  const bool is_tall = scaled.matrices.size(1) > scaled.matrices.size(2);
  const Tensor wide = is_tall ? matrix_transpose(scaled.matrices) : scaled.matrices;

  Session session(context);
  const auto [results, failed] =
      attempt(wide, wide.size(0) > 1 && wide.size(2) <= longest_jacobi_side,
              [&](const Tensor& a, bool is_batched) {
                return (is_batched ? by_jacobi : by_bidiagonal)(session, a, wanted);
              });
  batch.fail(failed, Outcome::NotConverged);
  const Tensor s = scaled.restored(results[0]);
  if (wanted == Vectors::None) return batch.finish({s});
  if (is_tall) return batch.finish({matrix_transpose(results[2]), s, matrix_transpose(results[1])});
  batch.finish({results[1], s, results[2]});
}

}  // namespace tenfold::linalg::cuda
