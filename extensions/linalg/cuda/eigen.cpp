#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "extensions/linalg/cpu/tied_eigenvectors.h"
#include "extensions/linalg/cuda/batch.h"
#include "extensions/linalg/cuda/kernels.h"
#include "extensions/linalg/cuda/session.h"
#include "extensions/linalg/cuda/stack.h"
#include "tenfold/creation.h"
#include "tenfold/elementwise.h"
#include "tenfold/gpu.h"
#include "tenfold/indexing.h"
#include "tenfold/manipulation.h"

// The functions for batches and for general matrices came with CUDA 12.6 update 2.
#define TENFOLD_HAS_NEWER_EIGENSOLVERS (CUSOLVER_VERSION >= 11701)

namespace tenfold::linalg::cuda {
namespace {

constexpr cublasFillMode_t lower = CUBLAS_FILL_MODE_LOWER;
constexpr int longest_batched_side = 512;

bool has_newer_eigensolvers() {
  return TENFOLD_HAS_NEWER_EIGENSOLVERS && cusolver().has("cusolverDnXgeev") &&
         cusolver().has("cusolverDnXsyevBatched");
}

/// What a Hermitian solver works on. The vectors take the place of the matrices.
struct Hermitian {
  Stack a, values, info;
  cusolverEigMode_t job;
};

void solve_each(Session& session, const Hermitian& problem) {
  const auto& [a, values, info, job] = problem;
  const int n = a.size(1);
  const cudaDataType type = data_type(a.dtype()), real = data_type(values.dtype());
  Workspace::Sizes sizes;
  TENFOLD_CALL(cusolver, cusolverDnXsyevd_bufferSize, session.solver(), session.parameters(), job,
               lower, n, type, a[0], n, real, values[0], type, &sizes.device, &sizes.host);
  Workspace work(sizes, session.device());
  for (std::int64_t i = 0; i < a.count(); ++i) {
    TENFOLD_CALL(cusolver, cusolverDnXsyevd, session.solver(), session.parameters(), job, lower, n,
                 type, a[i], n, real, values[i], type, work.device(), sizes.device, work.host(),
                 sizes.host, info[i]);
  }
  synchronize(session.device());
}

#if TENFOLD_HAS_NEWER_EIGENSOLVERS

void solve_together(Session& session, const Hermitian& problem) {
  const Stack& a = problem.a;
  const int n = a.size(1);
  const cudaDataType type = data_type(a.dtype()), real = data_type(problem.values.dtype());
  const auto sizes_for = [&](std::int64_t i, std::int64_t count) {
    Workspace::Sizes sizes;
    TENFOLD_CALL(cusolver, cusolverDnXsyevBatched_bufferSize, session.solver(),
                 session.parameters(), problem.job, lower, n, type, a[i], n, real,
                 problem.values[i], type, &sizes.device, &sizes.host, count);
    return sizes;
  };
  // Its workspace can be far larger than its matrices, so the runs are cut to suit that.
  constexpr std::size_t most_bytes = std::size_t{256} << 20;
  std::int64_t most = std::min(a.count(), most_items(a) / 2);
  while (most > 1 && sizes_for(0, most).device > most_bytes) most = (most + 1) / 2;
  in_runs(a.count(), most, [&](std::int64_t i, int count) {
    const Workspace::Sizes sizes = sizes_for(i, count);
    // Versions before 11.7.3 give wrong vectors unless it starts as zeros.
    Workspace work(sizes, session.device(), /*zeroed=*/true);
    TENFOLD_CALL(cusolver, cusolverDnXsyevBatched, session.solver(), session.parameters(),
                 problem.job, lower, n, type, a[i], n, real, problem.values[i], type, work.device(),
                 sizes.device, work.host(), sizes.host, problem.info[i], count);
    synchronize(session.device());
  });
}

/// The values, and the vectors as rows, of which a conjugate pair's two hold the parts of its
/// first.
Attempt solve_general(Session& session, const Tensor& matrices, DType complex_dtype) {
  const Stack a(matrix_transpose(matrices));
  const int n = a.size(1);
  Stack values(complex_dtype, {a.count(), n}, session.device());
  Stack vectors(a.dtype(), {a.count(), n, n}, session.device());
  Stack info = statuses(a.count(), session.device());

  // Vectors are always computed, since nothing promises the values one order with them and without.
  const cusolverEigMode_t left = CUSOLVER_EIG_MODE_NOVECTOR, right = CUSOLVER_EIG_MODE_VECTOR;
  const cudaDataType type = data_type(a.dtype()), value_type = data_type(complex_dtype);
  Workspace::Sizes sizes;
  TENFOLD_CALL(cusolver, cusolverDnXgeev_bufferSize, session.solver(), session.parameters(), left,
               right, n, type, a[0], n, value_type, values[0], type, nullptr, n, type, vectors[0],
               n, type, &sizes.device, &sizes.host);
  Workspace work(sizes, session.device());
  for (std::int64_t i = 0; i < a.count(); ++i) {
    TENFOLD_CALL(cusolver, cusolverDnXgeev, session.solver(), session.parameters(), left, right, n,
                 type, a[i], n, value_type, values[i], type, nullptr, n, type, vectors[i], n, type,
                 work.device(), sizes.device, work.host(), sizes.host, info[i]);
  }
  const std::vector results = {std::move(values).tensor(), std::move(vectors).tensor()};
  return {results, find_failures(results, std::move(info).tensor())};
}

#else

void solve_together(Session& session, const Hermitian& problem) { solve_each(session, problem); }
Attempt solve_general(Session&, const Tensor&, DType) { return {}; }

#endif

/// The complex vectors of real matrices, as rows.
Tensor unpack_pairs(const Tensor& values, const Tensor& packed) {
  const std::int64_t n = packed.size(1);
  const std::vector<double> imaginary =
      astype(imag(values.to(tenfold::cpu())), float64).to_vector<double>();
  const std::int64_t count = std::ssize(imaginary);
  std::vector<std::int64_t> real_rows(count), imaginary_rows(count);
  std::vector<double> signs(count);
  for (std::int64_t row = 0; row < count; ++row) {
    real_rows[row] = imaginary_rows[row] = row;
    if (imaginary[row] == 0 || (row + 1) % n == 0) continue;
    real_rows[row + 1] = row;
    imaginary_rows[row] = imaginary_rows[row + 1] = row + 1;
    signs[row] = 1;
    signs[++row] = -1;
  }
  const auto pick = [&](const std::vector<std::int64_t>& rows) {
    return take(reshape(packed, {count, n}), tensor(rows).to(packed.device()), 0);
  };
  const Tensor sign = astype(tensor(signs, {count, 1}), packed.dtype()).to(packed.device());
  return reshape(complex(pick(real_rows), multiply(sign, pick(imaginary_rows))), packed.shape());
}

}  // namespace

void eigh(const CudaKernelContext& context) {
  Batch batch(context);
  if (batch.is_empty()) return;
  const bool has_vectors = context.result_count() > 1;
  const Scaled scaled = batch.finite_and_scaled(hermitian_part(batch.operand(0)));
  const std::int64_t n = scaled.matrices.size(1);

  Session session(context);
  const auto method = [&](const Tensor& a, bool is_batched) -> Attempt {
    Hermitian problem{Stack(matrix_transpose(a)),
                      Stack(real_dtype(a.dtype()), {a.size(0), n}, a.device()),
                      statuses(a.size(0), a.device()),
                      has_vectors ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR};
    (is_batched ? solve_together : solve_each)(session, problem);
    std::vector results = {std::move(problem.values).tensor()};
    if (has_vectors) results.push_back(std::move(problem.a).tensor());
    return {results, find_failures(results, std::move(problem.info).tensor())};
  };
  auto [results, failed] = attempt(
      scaled.matrices,
      scaled.matrices.size(0) > 1 && n <= longest_batched_side && has_newer_eigensolvers(), method);
  batch.fail(failed, Outcome::NotConverged);
  results[0] = scaled.restored(results[0]);
  if (has_vectors) results[1] = matrix_transpose(results[1]);
  batch.finish(results);
}

void eig(const CudaKernelContext& context) {
  Batch batch(context);
  if (batch.is_empty()) return;
  if (!has_newer_eigensolvers()) {
    refuse(context, "it needs the cuSOLVER of CUDA 12.6 update 2 or later, to build and to run");
  }
  const Scaled scaled = batch.finite_and_scaled(batch.operand(0));
  const Tensor& a = scaled.matrices;
  Session session(context);
  auto [results, failed] = solve_general(session, a, context.result(0).dtype());
  batch.fail(failed, Outcome::NotConverged);
  if (context.result_count() > 1) {
    results[1] =
        matrix_transpose(is_complex(a.dtype()) ? results[1] : unpack_pairs(results[0], results[1]));
    results[1] = cpu::with_tied_eigenvectors_separated(a, results[0], results[1]);
  }
  results[0] = scaled.restored(results[0]);
  batch.finish(results);
}

}  // namespace tenfold::linalg::cuda
