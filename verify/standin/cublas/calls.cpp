#include <complex>

#include "verify/standin/cublas/gemm.h"
#include "verify/standin/cublas/session.h"
#include "verify/standin/driver/allocation.h"

using namespace standin;

namespace standin {

cublasStatus_t serve_blas(const char* name, const std::function<void()>& body) {
  switch (serve(name, body)) {
    case CUDA_SUCCESS: return CUBLAS_STATUS_SUCCESS;
    case CUDA_ERROR_INVALID_VALUE: return CUBLAS_STATUS_INVALID_VALUE;
    case CUDA_ERROR_NOT_INITIALIZED:
    case CUDA_ERROR_INVALID_CONTEXT:
    case CUDA_ERROR_INVALID_HANDLE: return CUBLAS_STATUS_NOT_INITIALIZED;
    default: return CUBLAS_STATUS_EXECUTION_FAILED;
  }
}

BlasSession& session_of(cublasHandle_t handle) {
  BlasSession& session = *BlasSessions::at(handle);
  if (session.context != &current_context()) {
    complain(CUDA_ERROR_INVALID_CONTEXT, "the handle was made in another context");
  }
  return session;
}

}  // namespace standin

namespace {

template <class T, class Given>
cublasStatus_t gemm(const char* name, cublasHandle_t handle, cublasOperation_t a_form,
                    cublasOperation_t b_form, std::int64_t m, std::int64_t n, std::int64_t k,
                    const Given* alpha, const Given* a, std::int64_t a_leading,
                    std::int64_t a_stride, const Given* b, std::int64_t b_leading,
                    std::int64_t b_stride, const Given* beta, Given* c, std::int64_t c_leading,
                    std::int64_t c_stride, std::int64_t batch) {
  return serve_blas(name, [&] {
    const BlasSession& session = session_of(handle);
    const StreamRef stream = own_stream_of(session.stream);
    // Otherwise the real one may allocate.
    if (session.workspace == nullptr) stream->forbid_capture();
    require(alpha && beta && !is_reserved(alpha) && !is_reserved(beta),
            "alpha and beta must be on the host");
    const auto own = [](const Given* data) { return reinterpret_cast<const T*>(data); };
    const Gemm<T> product = {m,
                             n,
                             k,
                             batch,
                             *own(alpha),
                             *own(beta),
                             {own(a), a_form, a_leading, a_stride},
                             {own(b), b_form, b_leading, b_stride},
                             {own(c), CUBLAS_OP_N, c_leading, c_stride},
                             session.is_tf32};
    stream->submit(gemm_operation(product, *session.context, session.workspace), &counters().gemms);
  });
}

}  // namespace

cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  return serve_blas(__func__, [&] {
    forbid_unsafe_call();
    output(handle) =
        BlasSessions::add(std::make_shared<BlasSession>(BlasSession{&current_context()}));
  });
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
  return serve_blas(__func__, [&] {
    BlasSession& session = session_of(handle);
    own_stream_of(stream);
    session.stream = stream;
    session.workspace = nullptr;
  });
}

cublasStatus_t cublasSetWorkspace(cublasHandle_t handle, void* workspace, std::size_t bytes) {
  return serve_blas(__func__, [&] {
    BlasSession& session = session_of(handle);
    const AllocationRef found = find_allocation(workspace);
    require(reinterpret_cast<std::uintptr_t>(workspace) % 256 == 0,
            "a workspace must be aligned to 256 bytes");
    require(found && found->context == session.context && found->holds(workspace, bytes),
            "a workspace must be memory of the handle's device");
    session.workspace = workspace;
  });
}

cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode) {
  return serve_blas(__func__, [&] {
    const int kind = mode & ~CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION;
    require(kind == CUBLAS_DEFAULT_MATH || kind == CUBLAS_PEDANTIC_MATH ||
                kind == CUBLAS_TF32_TENSOR_OP_MATH,
            "the stand-in lacks that mode");
    session_of(handle).is_tf32 = kind == CUBLAS_TF32_TENSOR_OP_MATH;
  });
}

const char* cublasGetStatusName(cublasStatus_t status) {
  switch (status) {
    case CUBLAS_STATUS_SUCCESS: return "CUBLAS_STATUS_SUCCESS";
    case CUBLAS_STATUS_NOT_INITIALIZED: return "CUBLAS_STATUS_NOT_INITIALIZED";
    case CUBLAS_STATUS_INVALID_VALUE: return "CUBLAS_STATUS_INVALID_VALUE";
    case CUBLAS_STATUS_EXECUTION_FAILED: return "CUBLAS_STATUS_EXECUTION_FAILED";
    default: return "<unknown>";
  }
}

#define STANDIN_BATCHED(name, T, Given, Count)                                                   \
  cublasStatus_t name(cublasHandle_t handle, cublasOperation_t a_form, cublasOperation_t b_form, \
                      Count m, Count n, Count k, const Given* alpha, const Given* a,             \
                      Count a_leading, long long a_stride, const Given* b, Count b_leading,      \
                      long long b_stride, const Given* beta, Given* c, Count c_leading,          \
                      long long c_stride, Count batch) {                                         \
    return gemm<T>(__func__, handle, a_form, b_form, m, n, k, alpha, a, a_leading, a_stride, b,  \
                   b_leading, b_stride, beta, c, c_leading, c_stride, batch);                    \
  }

#define STANDIN_GEMMS(letter, T, Given)                                                        \
  cublasStatus_t cublas##letter##gemm(                                                         \
      cublasHandle_t handle, cublasOperation_t a_form, cublasOperation_t b_form, int m, int n, \
      int k, const Given* alpha, const Given* a, int a_leading, const Given* b, int b_leading, \
      const Given* beta, Given* c, int c_leading) {                                            \
    return gemm<T>(__func__, handle, a_form, b_form, m, n, k, alpha, a, a_leading, 0, b,       \
                   b_leading, 0, beta, c, c_leading, 0, 1);                                    \
  }                                                                                            \
  STANDIN_BATCHED(cublas##letter##gemmStridedBatched, T, Given, int)                           \
  STANDIN_BATCHED(cublas##letter##gemmStridedBatched_64, T, Given, std::int64_t)

STANDIN_GEMMS(S, float, float)
STANDIN_GEMMS(D, double, double)
STANDIN_GEMMS(C, std::complex<float>, cuComplex)
STANDIN_GEMMS(Z, std::complex<double>, cuDoubleComplex)
