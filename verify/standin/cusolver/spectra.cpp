// Eigenvalues and singular values.

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "verify/standin/cusolver/session.h"

using namespace standin;

namespace {

char job_of(cusolverEigMode_t mode) { return mode == CUSOLVER_EIG_MODE_VECTOR ? 'V' : 'N'; }

cusolverStatus_t syevd(const char* name, cusolverDnHandle_t handle, cusolverDnParams_t parameters,
                       cusolverEigMode_t mode, cublasFillMode_t fill, std::int64_t n,
                       cudaDataType a_type, void* a, std::int64_t lda, cudaDataType value_type,
                       void* values, cudaDataType compute_type, void* device,
                       std::size_t device_bytes, void* host, std::size_t host_bytes, int* info,
                       std::int64_t count) {
  return serve_solver(name, handle, [&](Job& job) {
    check_parameters(parameters);
    const Letter type(a_type);
    require(Letter(value_type) == type.real() && compute_type == a_type, "the types do not fit");
    std::byte* const matrices = job.matrix(a, type, n, n * count, lda);
    std::byte* const reals = job.array(values, n * count, type.real().bytes());
    job.integers(info, count);
    use_workspaces(job, n * count, device, device_bytes, host, host_bytes);
    job.enqueue([=, triangle = triangle_of(fill)] {
      Spare spare(n);
      for (std::int64_t i = 0; i < count; ++i) {
        const auto run = [&](auto... tail) {
          return call_lapack(type.routine("syevd", "heevd"), job_of(mode), triangle, n,
                             matrices + i * n * lda * type.bytes(), lda,
                             reals + i * n * type.real().bytes(), spare.work.data(), spare.length,
                             tail..., spare.integers.data(), spare.length);
        };
        info[i] = type.is_real() ? run() : run(spare.reals.data(), spare.length);
      }
    });
  });
}

int gesvd(Letter type, char u_job, char vh_job, std::int64_t m, std::int64_t n, void* a,
          std::int64_t lda, void* s, void* u, std::int64_t ldu, void* vh, std::int64_t ldvh) {
  Spare spare(std::max(m, n));
  const auto run = [&](auto... tail) {
    return call_lapack(type.routine("gesvd"), u_job, vh_job, m, n, a, lda, s, u, ldu, vh, ldvh,
                       spare.work.data(), spare.length, tail...);
  };
  return type.is_real() ? run() : run(spare.reals.data());
}

template <class T>
void adjoin(T* a, int n, int leading) {
  for (int j = 0; j < n; ++j) {
    for (int i = 0; i < j; ++i) std::swap(a[j * leading + i], a[i * leading + j]);
  }
  if constexpr (!std::is_floating_point_v<T>) {
    for (int at = 0; at < n * n; ++at) a[at / n * leading + at % n].y *= -1;
  }
}

template <class T, class R>
cusolverStatus_t gesvdj(const char* name, Letter type, cusolverDnHandle_t handle,
                        cusolverEigMode_t mode, int m, int n, T* a, int lda, R* s, T* u, int ldu,
                        T* v, int ldv, T* work, int length, int* info, gesvdjInfo_t parameters,
                        std::int64_t count) {
  return serve_solver(name, handle, [&](Job& job) {
    check_parameters(parameters);
    require(m <= 32 && n <= 32, "Jacobi's method for batches takes sides of at most 32");
    const int k = std::min(m, n);
    job.matrix(a, type, m, n * count, lda);
    job.array(s, k * count, sizeof(R));
    job.matrix(u, type, m, m * count, ldu);
    job.matrix(v, type, n, n * count, ldv);
    job.integers(info, count);
    use_workspace(job, type, static_cast<int>(count) + m + n, work, length);
    // So that a test can see the fall back from a method that has not converged.
    const bool stalls = std::getenv("TENFOLD_STANDIN_JACOBI_STALLS") != nullptr;
    job.enqueue([=] {
      const char what = mode == CUSOLVER_EIG_MODE_VECTOR ? 'A' : 'N';
      for (std::int64_t i = 0; i < count; ++i) {
        if (stalls && i % 2 == 1) {
          std::fill_n(s + i * k, k, R(0));
          info[i] = k + 1;
          continue;
        }
        info[i] = gesvd(type, what, what, m, n, a + i * n * lda, lda, s + i * k, u + i * m * ldu,
                        ldu, v + i * n * ldv, ldv);
        adjoin(v + i * n * ldv, n, ldv);
      }
    });
  });
}

}  // namespace

cusolverStatus_t cusolverDnXsyevd_bufferSize(cusolverDnHandle_t handle, cusolverDnParams_t,
                                             cusolverEigMode_t, cublasFillMode_t, std::int64_t n,
                                             cudaDataType, const void*, std::int64_t, cudaDataType,
                                             const void*, cudaDataType, std::size_t* device_bytes,
                                             std::size_t* host_bytes) {
  return ask_for_workspaces(__func__, handle, n, device_bytes, host_bytes);
}

cusolverStatus_t cusolverDnXsyevd(cusolverDnHandle_t handle, cusolverDnParams_t parameters,
                                  cusolverEigMode_t mode, cublasFillMode_t fill, std::int64_t n,
                                  cudaDataType a_type, void* a, std::int64_t lda,
                                  cudaDataType value_type, void* values, cudaDataType compute_type,
                                  void* device, std::size_t device_bytes, void* host,
                                  std::size_t host_bytes, int* info) {
  return syevd(__func__, handle, parameters, mode, fill, n, a_type, a, lda, value_type, values,
               compute_type, device, device_bytes, host, host_bytes, info, 1);
}

#if CUSOLVER_VERSION >= 11701

cusolverStatus_t cusolverDnXsyevBatched_bufferSize(cusolverDnHandle_t handle, cusolverDnParams_t,
                                                   cusolverEigMode_t, cublasFillMode_t,
                                                   std::int64_t n, cudaDataType, const void*,
                                                   std::int64_t, cudaDataType, const void*,
                                                   cudaDataType, std::size_t* device_bytes,
                                                   std::size_t* host_bytes, std::int64_t count) {
  return ask_for_workspaces(__func__, handle, n * count, device_bytes, host_bytes);
}

cusolverStatus_t cusolverDnXsyevBatched(cusolverDnHandle_t handle, cusolverDnParams_t parameters,
                                        cusolverEigMode_t mode, cublasFillMode_t fill,
                                        std::int64_t n, cudaDataType a_type, void* a,
                                        std::int64_t lda, cudaDataType value_type, void* values,
                                        cudaDataType compute_type, void* device,
                                        std::size_t device_bytes, void* host,
                                        std::size_t host_bytes, int* info, std::int64_t count) {
  return syevd(__func__, handle, parameters, mode, fill, n, a_type, a, lda, value_type, values,
               compute_type, device, device_bytes, host, host_bytes, info, count);
}

cusolverStatus_t cusolverDnXgeev_bufferSize(cusolverDnHandle_t handle, cusolverDnParams_t,
                                            cusolverEigMode_t, cusolverEigMode_t, std::int64_t n,
                                            cudaDataType, const void*, std::int64_t, cudaDataType,
                                            const void*, cudaDataType, const void*, std::int64_t,
                                            cudaDataType, const void*, std::int64_t, cudaDataType,
                                            std::size_t* device_bytes, std::size_t* host_bytes) {
  return ask_for_workspaces(__func__, handle, n, device_bytes, host_bytes);
}

cusolverStatus_t cusolverDnXgeev(cusolverDnHandle_t handle, cusolverDnParams_t parameters,
                                 cusolverEigMode_t left, cusolverEigMode_t right, std::int64_t n,
                                 cudaDataType a_type, void* a, std::int64_t lda,
                                 cudaDataType value_type, void* values, cudaDataType, void*,
                                 std::int64_t, cudaDataType vector_type, void* vectors,
                                 std::int64_t ldv, cudaDataType compute_type, void* device,
                                 std::size_t device_bytes, void* host, std::size_t host_bytes,
                                 int* info) {
  return serve_solver(__func__, handle, [&](Job& job) {
    check_parameters(parameters);
    const Letter type(a_type);
    require(job_of(left) == 'N' && job_of(right) == 'V', "the stand-in gives just right vectors");
    require(!Letter(value_type).is_real() && Letter(value_type).real() == type.real() &&
                vector_type == a_type && compute_type == a_type,
            "the types do not fit");
    const std::int64_t part = type.real().bytes();
    job.matrix(a, type, n, n, lda);
    job.matrix(vectors, type, n, n, ldv);
    std::byte* const pairs = job.array(values, n, 2 * part);
    job.integers(info, 1);
    use_workspaces(job, n, device, device_bytes, host, host_bytes);
    job.enqueue([=] {
      Spare spare(n);
      auto* const parts = reinterpret_cast<std::byte*>(spare.reals.data());
      if (!type.is_real()) {
        *info = call_lapack(type.routine("geev"), 'N', 'V', n, a, lda, pairs, vectors, 1, vectors,
                            ldv, spare.work.data(), spare.length, parts);
        return;
      }
      *info = call_lapack(type.routine("geev"), 'N', 'V', n, a, lda, parts, parts + n * part,
                          vectors, 1, vectors, ldv, spare.work.data(), spare.length);
      for (std::int64_t i = 0; i < 2 * n; ++i) {
        std::memcpy(pairs + i * part, parts + (i % 2 * n + i / 2) * part, part);
      }
    });
  });
}

#endif

cusolverStatus_t cusolverDnXgesvd_bufferSize(cusolverDnHandle_t handle, cusolverDnParams_t,
                                             signed char, signed char, std::int64_t m,
                                             std::int64_t n, cudaDataType, const void*,
                                             std::int64_t, cudaDataType, const void*, cudaDataType,
                                             const void*, std::int64_t, cudaDataType, const void*,
                                             std::int64_t, cudaDataType, std::size_t* device_bytes,
                                             std::size_t* host_bytes) {
  return ask_for_workspaces(__func__, handle, m + n, device_bytes, host_bytes);
}

cusolverStatus_t cusolverDnXgesvd(cusolverDnHandle_t handle, cusolverDnParams_t parameters,
                                  signed char u_job, signed char vh_job, std::int64_t m,
                                  std::int64_t n, cudaDataType a_type, void* a, std::int64_t lda,
                                  cudaDataType s_type, void* s, cudaDataType u_type, void* u,
                                  std::int64_t ldu, cudaDataType vh_type, void* vh,
                                  std::int64_t ldvh, cudaDataType compute_type, void* device,
                                  std::size_t device_bytes, void* host, std::size_t host_bytes,
                                  int* info) {
  return serve_solver(__func__, handle, [&](Job& job) {
    check_parameters(parameters);
    const Letter type(a_type);
    require(m >= n, "gesvd needs at least as many rows as columns");
    require(Letter(s_type) == type.real() && u_type == a_type && vh_type == a_type &&
                compute_type == a_type,
            "the types do not fit");
    job.spoil(a, lda * n, type.bytes());
    job.array(s, n, type.real().bytes());
    if (u_job != 'N') job.matrix(u, type, m, u_job == 'A' ? m : n, ldu);
    if (vh_job != 'N') job.matrix(vh, type, n, n, ldvh);
    job.integers(info, 1);
    use_workspaces(job, m + n, device, device_bytes, host, host_bytes);
    job.enqueue([=] {
      *info = gesvd(type, static_cast<char>(u_job), static_cast<char>(vh_job), m, n, a, lda, s, u,
                    ldu, vh, ldvh);
    });
  });
}

#define STANDIN_JACOBI(letter, T, R)                                                               \
  cusolverStatus_t cusolverDn##letter##gesvdjBatched_bufferSize(                                   \
      cusolverDnHandle_t handle, cusolverEigMode_t, int m, int n, const T*, int, const R*,         \
      const T*, int, const T*, int, int* length, gesvdjInfo_t, int count) {                        \
    return ask_for_workspace(__func__, handle, count + m + n, length);                             \
  }                                                                                                \
  cusolverStatus_t cusolverDn##letter##gesvdjBatched(                                              \
      cusolverDnHandle_t handle, cusolverEigMode_t mode, int m, int n, T* a, int lda, R* s, T* u,  \
      int ldu, T* v, int ldv, T* work, int length, int* info, gesvdjInfo_t parameters,             \
      int count) {                                                                                 \
    return gesvdj(__func__, Letter(*#letter), handle, mode, m, n, a, lda, s, u, ldu, v, ldv, work, \
                  length, info, parameters, count);                                                \
  }

STANDIN_JACOBI(S, float, float)
STANDIN_JACOBI(D, double, double)
STANDIN_JACOBI(C, cuComplex, float)
STANDIN_JACOBI(Z, cuDoubleComplex, double)
