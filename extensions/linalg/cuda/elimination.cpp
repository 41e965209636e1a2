// LU and Cholesky.

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "extensions/linalg/cuda/batch.h"
#include "extensions/linalg/cuda/kernels.h"
#include "extensions/linalg/cuda/session.h"
#include "extensions/linalg/cuda/stack.h"
#include "tenfold/creation.h"
#include "tenfold/manipulation.h"

namespace tenfold::linalg::cuda {
namespace {

/// The results of `lu`, given the row that each step swapped with its own, counted from 1.
Attempt with_permutations(const Tensor& packed, const Tensor& pivots) {
  const std::int64_t count = packed.size(0), m = packed.size(1), k = pivots.size(1);
  const std::vector<std::int32_t> swaps = pivots.to_vector<std::int32_t>();
  std::vector<std::int64_t> all_rows(count * m), signs(count, 1);
  std::vector<bool> failed(count);
  for (std::int64_t item = 0; item < count; ++item) {
    const std::span rows = std::span(all_rows).subspan(item * m, m);
    std::iota(rows.begin(), rows.end(), 0);
    for (std::int64_t step = 0; step < k; ++step) {
      const std::int64_t other = std::int64_t{swaps[item * k + step]} - 1;
      // After an overflow, a column may have no largest element.
      if (other < step || other >= m) {
        failed[item] = true;
      } else if (other != step) {
        std::swap(rows[step], rows[other]);
        signs[item] = -signs[item];
      }
    }
  }
  const Device device = packed.device();
  return {{packed, tensor(all_rows, {count, m}).to(device), tensor(signs).to(device)}, failed};
}

Attempt eliminate(Session& session, const Tensor& matrices, bool is_batched) {
  Stack a(matrix_transpose(matrices));
  const DType dtype = a.dtype();
  const int n = a.size(1), m = a.size(2);
  Stack pivots(int32, {a.count(), std::min(m, n)}, session.device());
  // It tells of a pivot of zero, which is no failure.
  const Stack info(int32, {a.count()}, session.device());
  if (is_batched) {
    const Stack each = a.addresses();
    in_runs(a.count(), most_items(a), [&](std::int64_t i, int count) {
      TENFOLD_CUBLAS(dtype, getrfBatched, session.blas(), n, each[i], n, pivots[i], info[i], count);
    });
  } else {
    // The function for any dtype has been reported to give singular matrices wrong pivots.
    int length = 0;
    TENFOLD_CUSOLVER(dtype, getrf_bufferSize, session.solver(), m, n, a[0], m, &length);
    const Workspace work({length * itemsize(dtype)}, session.device());
    for (std::int64_t i = 0; i < a.count(); ++i) {
      TENFOLD_CUSOLVER(dtype, getrf, session.solver(), m, n, a[i], m, work.device(), pivots[i],
                       info[i]);
    }
  }
  const Tensor packed = std::move(a).tensor();
  Attempt all = with_permutations(matrix_transpose(packed), std::move(pivots).tensor());
  // Factors may rightly overflow, but only a call for one matrix is believed if they do.
  if (is_batched) {
    const std::vector<bool> doubtful = find_failures({packed});
    for (std::size_t item = 0; item < doubtful.size(); ++item) {
      if (doubtful[item]) all.failed[item] = true;
    }
  }
  return all;
}

}  // namespace

void lu(const CudaKernelContext& context) {
  Batch batch(context);
  if (batch.is_empty()) return batch.finish_empty();
  const Tensor a = batch.finite(batch.operand(0));
  Session session(context);
  const auto [results, failed] =
      attempt(a, a.size(1) == a.size(2) && suits_batch(a.size(0), a.size(1)),
              [&](const Tensor& matrices, bool is_batched) {
                return eliminate(session, matrices, is_batched);
              });
  batch.fail(failed, Outcome::NotFinite);
  batch.finish(results);
}

void cholesky(const CudaKernelContext& context) {
  Batch batch(context);
  if (batch.is_empty()) return;
  Stack a(matrix_transpose(batch.finite(hermitian_part(batch.operand(0)))));
  const int n = a.size(1);
  Stack info = statuses(a.count(), context.device());
  constexpr cublasFillMode_t lower = CUBLAS_FILL_MODE_LOWER;

  Session session(context);
  if (suits_batch(a.count(), n)) {
    const Stack each = a.addresses();
    in_runs(a.count(), most_items(a), [&](std::int64_t i, int count) {
      TENFOLD_CUSOLVER(a.dtype(), potrfBatched, session.solver(), lower, n, each[i], n, info[i],
                       count);
    });
  } else {
    int length = 0;
    TENFOLD_CUSOLVER(a.dtype(), potrf_bufferSize, session.solver(), lower, n, a[0], n, &length);
    const Workspace work({length * itemsize(a.dtype())}, session.device());
    for (std::int64_t i = 0; i < a.count(); ++i) {
      TENFOLD_CUSOLVER(a.dtype(), potrf, session.solver(), lower, n, a[i], n, work.device(), length,
                       info[i]);
    }
  }
  const Tensor l = tril(matrix_transpose(std::move(a).tensor()));
  batch.fail(find_failures({l}, std::move(info).tensor()), Outcome::NotPositiveDefinite);
  batch.finish({l});
}

}  // namespace tenfold::linalg::cuda
