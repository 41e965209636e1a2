// LU, Cholesky and QR.

#include <algorithm>

#include "verify/standin/cusolver/session.h"

using namespace standin;

namespace {

cusolverStatus_t getrf(const char* name, Letter type, cusolverDnHandle_t handle, int m, int n,
                       void* a, int lda, void* work, int* pivots, int* info) {
  return serve_solver(name, handle, [&](Job& job) {
    job.matrix(a, type, m, n, lda);
    job.integers(pivots, std::min(m, n));
    job.integers(info, 1);
    use_workspace(job, type, m + n, work, m + n);
    job.enqueue([=] { *info = call_lapack(type.routine("getrf"), m, n, a, lda, pivots); });
  });
}

void potrf(Job& job, Letter type, cublasFillMode_t fill, int n,
           const std::vector<const void*>& each, int lda, int* info) {
  for (const void* const a : each) job.matrix(a, type, n, n, lda);
  job.integers(info, std::ssize(each));
  job.enqueue([=, triangle = triangle_of(fill)] {
    for (std::size_t i = 0; i < each.size(); ++i) {
      info[i] = call_lapack(type.routine("potrf"), triangle, n, each[i], lda);
    }
  });
}

cusolverStatus_t orgqr(const char* name, Letter type, cusolverDnHandle_t handle, int m, int n,
                       int k, void* a, int lda, const void* tau, void* work, int length,
                       int* info) {
  return serve_solver(name, handle, [&](Job& job) {
    require(m >= n && n >= k, "orgqr needs m ≥ n ≥ k");
    job.matrix(a, type, m, n, lda);
    job.array(tau, k, type.bytes());
    job.integers(info, 1);
    use_workspace(job, type, m + n + k, work, length);
    job.enqueue([=] {
      Spare spare(n);
      *info = call_lapack(type.routine("orgqr", "ungqr"), m, n, k, a, lda, tau, spare.work.data(),
                          spare.length);
    });
  });
}

}  // namespace

cusolverStatus_t cusolverDnXgeqrf_bufferSize(cusolverDnHandle_t handle, cusolverDnParams_t,
                                             std::int64_t m, std::int64_t n, cudaDataType,
                                             const void*, std::int64_t, cudaDataType, const void*,
                                             cudaDataType, std::size_t* device_bytes,
                                             std::size_t* host_bytes) {
  return ask_for_workspaces(__func__, handle, m + n, device_bytes, host_bytes);
}

cusolverStatus_t cusolverDnXgeqrf(cusolverDnHandle_t handle, cusolverDnParams_t parameters,
                                  std::int64_t m, std::int64_t n, cudaDataType a_type, void* a,
                                  std::int64_t lda, cudaDataType tau_type, void* tau,
                                  cudaDataType compute_type, void* device, std::size_t device_bytes,
                                  void* host, std::size_t host_bytes, int* info) {
  return serve_solver(__func__, handle, [&](Job& job) {
    check_parameters(parameters);
    require(tau_type == a_type && compute_type == a_type, "the types must be the same");
    const Letter type(a_type);
    job.matrix(a, type, m, n, lda);
    job.array(tau, std::min(m, n), type.bytes());
    job.integers(info, 1);
    use_workspaces(job, m + n, device, device_bytes, host, host_bytes);
    job.enqueue([=] {
      Spare spare(n);
      *info =
          call_lapack(type.routine("geqrf"), m, n, a, lda, tau, spare.work.data(), spare.length);
    });
  });
}

#define STANDIN_FACTORS(letter, T, generator)                                                      \
  cusolverStatus_t cusolverDn##letter##getrf_bufferSize(cusolverDnHandle_t handle, int m, int n,   \
                                                        T*, int, int* length) {                    \
    return ask_for_workspace(__func__, handle, m + n, length);                                     \
  }                                                                                                \
  cusolverStatus_t cusolverDn##letter##getrf(cusolverDnHandle_t handle, int m, int n, T* a,        \
                                             int lda, T* work, int* pivots, int* info) {           \
    return getrf(__func__, Letter(*#letter), handle, m, n, a, lda, work, pivots, info);            \
  }                                                                                                \
  cusolverStatus_t cusolverDn##letter##potrf_bufferSize(                                           \
      cusolverDnHandle_t handle, cublasFillMode_t, int n, T*, int, int* length) {                  \
    return ask_for_workspace(__func__, handle, n, length);                                         \
  }                                                                                                \
  cusolverStatus_t cusolverDn##letter##potrf(cusolverDnHandle_t handle, cublasFillMode_t fill,     \
                                             int n, T* a, int lda, T* work, int length,            \
                                             int* info) {                                          \
    return serve_solver(__func__, handle, [&](Job& job) {                                          \
      use_workspace(job, Letter(*#letter), n, work, length);                                       \
      potrf(job, Letter(*#letter), fill, n, {a}, lda, info);                                       \
    });                                                                                            \
  }                                                                                                \
  cusolverStatus_t cusolverDn##letter##potrfBatched(cusolverDnHandle_t handle,                     \
                                                    cublasFillMode_t fill, int n, T* a[], int lda, \
                                                    int* info, int count) {                        \
    return serve_solver(__func__, handle, [&](Job& job) {                                          \
      potrf(job, Letter(*#letter), fill, n, job.addresses(a, count), lda, info);                   \
    });                                                                                            \
  }                                                                                                \
  cusolverStatus_t cusolverDn##letter##generator##_bufferSize(                                     \
      cusolverDnHandle_t handle, int m, int n, int k, const T*, int, const T*, int* length) {      \
    return ask_for_workspace(__func__, handle, m + n + k, length);                                 \
  }                                                                                                \
  cusolverStatus_t cusolverDn##letter##generator(cusolverDnHandle_t handle, int m, int n, int k,   \
                                                 T* a, int lda, const T* tau, T* work, int length, \
                                                 int* info) {                                      \
    return orgqr(__func__, Letter(*#letter), handle, m, n, k, a, lda, tau, work, length, info);    \
  }

STANDIN_FACTORS(S, float, orgqr)
STANDIN_FACTORS(D, double, orgqr)
STANDIN_FACTORS(C, cuComplex, ungqr)
STANDIN_FACTORS(Z, cuDoubleComplex, ungqr)
