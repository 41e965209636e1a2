// Triangular solves, and the factorisations of batches.

#include <algorithm>

#include "verify/standin/cublas/session.h"
#include "verify/standin/cusolver/job.h"

using namespace standin;

namespace {

/// `a` and `b` are lists of `count` addresses, or the matrices themselves if `count` is negative.
cublasStatus_t trsm(const char* name, Letter type, cublasHandle_t handle, cublasSideMode_t side,
                    cublasFillMode_t fill, cublasOperation_t form, cublasDiagType_t diagonal, int m,
                    int n, const void* alpha, const void* a, int lda, const void* b, int ldb,
                    int count) {
  return serve_blas(name, [&] {
    Job job(session_of(handle).stream);
    require(alpha != nullptr && !is_reserved(alpha), "alpha must be on the host");
    require(form == CUBLAS_OP_N || form == CUBLAS_OP_T || form == CUBLAS_OP_C, "no such operation");
    const auto* const first = static_cast<const std::byte*>(alpha);
    const std::vector<std::byte> scale(first, first + type.bytes());
    const std::vector each_a = count < 0 ? std::vector{a} : job.addresses(a, count);
    const std::vector each_b = count < 0 ? std::vector{b} : job.addresses(b, count);
    const bool is_left = side == CUBLAS_SIDE_LEFT;
    for (const void* const x : each_a) job.matrix(x, type, is_left ? m : n, is_left ? m : n, lda);
    for (const void* const x : each_b) job.matrix(x, type, m, n, ldb);
    job.enqueue([=, triangle = triangle_of(fill)] {
      for (std::size_t i = 0; i < each_a.size(); ++i) {
        call_blas(type.routine("trsm"), is_left ? 'L' : 'R', triangle, "NTC"[form],
                  diagonal == CUBLAS_DIAG_UNIT ? 'U' : 'N', m, n, scale.data(), each_a[i], lda,
                  each_b[i], ldb);
      }
    });
  });
}

cublasStatus_t getrf(const char* name, Letter type, cublasHandle_t handle, int n, const void* a,
                     int lda, int* pivots, int* info, int count) {
  return serve_blas(name, [&] {
    Job job(session_of(handle).stream);
    const std::vector each = job.addresses(a, count);
    for (const void* const x : each) job.matrix(x, type, n, n, lda);
    job.integers(pivots, std::int64_t{n} * count);
    job.integers(info, count);
    job.enqueue([=] {
      for (std::int64_t i = 0; i < count; ++i) {
        info[i] = call_lapack(type.routine("getrf"), n, n, each[i], lda, pivots + i * n);
      }
    });
  });
}

cublasStatus_t geqrf(const char* name, Letter type, cublasHandle_t handle, int m, int n,
                     const void* a, int lda, const void* tau, int* info, int count) {
  return serve_blas(name, [&] {
    Job job(session_of(handle).stream);
    require(!is_reserved(info), "this function's info must be on the host");
    output(info) = 0;
    const std::vector each_a = job.addresses(a, count);
    const std::vector each_tau = job.addresses(tau, count);
    for (const void* const x : each_a) job.matrix(x, type, m, n, lda);
    for (const void* const x : each_tau) job.array(x, std::min(m, n), type.bytes());
    job.enqueue([=] {
      Spare spare(n);
      for (std::size_t i = 0; i < each_a.size(); ++i) {
        call_lapack(type.routine("geqrf"), m, n, each_a[i], lda, each_tau[i], spare.work.data(),
                    spare.length);
      }
    });
  });
}

}  // namespace

#define STANDIN_FACTORS(letter, T)                                                                 \
  cublasStatus_t cublas##letter##trsm(cublasHandle_t handle, cublasSideMode_t side,                \
                                      cublasFillMode_t fill, cublasOperation_t form,               \
                                      cublasDiagType_t diagonal, int m, int n, const T* alpha,     \
                                      const T* a, int lda, T* b, int ldb) {                        \
    return trsm(__func__, Letter(*#letter), handle, side, fill, form, diagonal, m, n, alpha, a,    \
                lda, b, ldb, -1);                                                                  \
  }                                                                                                \
  cublasStatus_t cublas##letter##trsmBatched(                                                      \
      cublasHandle_t handle, cublasSideMode_t side, cublasFillMode_t fill, cublasOperation_t form, \
      cublasDiagType_t diagonal, int m, int n, const T* alpha, const T* const a[], int lda,        \
      T* const b[], int ldb, int count) {                                                          \
    return trsm(__func__, Letter(*#letter), handle, side, fill, form, diagonal, m, n, alpha, a,    \
                lda, b, ldb, count);                                                               \
  }                                                                                                \
  cublasStatus_t cublas##letter##getrfBatched(cublasHandle_t handle, int n, T* const a[], int lda, \
                                              int* pivots, int* info, int count) {                 \
    return getrf(__func__, Letter(*#letter), handle, n, a, lda, pivots, info, count);              \
  }                                                                                                \
  cublasStatus_t cublas##letter##geqrfBatched(cublasHandle_t handle, int m, int n, T* const a[],   \
                                              int lda, T* const tau[], int* info, int count) {     \
    return geqrf(__func__, Letter(*#letter), handle, m, n, a, lda, tau, info, count);              \
  }

STANDIN_FACTORS(S, float)
STANDIN_FACTORS(D, double)
STANDIN_FACTORS(C, cuComplex)
STANDIN_FACTORS(Z, cuDoubleComplex)
