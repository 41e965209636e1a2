#include "runtime/src/cuda/products.h"

#include <algorithm>
#include <complex>
#include <limits>
#include <type_traits>

#include "runtime/src/core/fail.h"
#include "runtime/src/cuda/cublas.h"

namespace tenfold::gpu {
namespace {

/// What cuBLAS's manual advises for Hopper, which wants the most. With a workspace of its own a
/// captured call allocates nothing, and results do not depend on what other streams are doing.
constexpr std::size_t workspace_bytes = std::size_t{32} << 20;

cublasOperation_t operation_of(const Gemm::Matrix& matrix) {
  if (matrix.form == Gemm::Form::Plain) return CUBLAS_OP_N;
  return matrix.form == Gemm::Form::Transposed ? CUBLAS_OP_T : CUBLAS_OP_C;
}

template <class T>
T narrowed(std::complex<double> scale) {
  if constexpr (std::is_floating_point_v<T>) {
    return static_cast<T>(scale.real());
  } else {
    using Part = decltype(T::x);
    return {static_cast<Part>(scale.real()), static_cast<Part>(scale.imag())};
  }
}

/// The three functions are cuBLAS's for elements of type T.
template <class T>
cublasStatus_t multiply_as(auto single, auto batched, auto batched_64, cublasHandle_t handle,
                           const Gemm& gemm, std::span<std::byte* const> addresses,
                           const ProductScales& scales) {
  const T alpha = narrowed<T>(scales.alpha);
  // If this is 0, c is not read, so NaN in it does no harm.
  const T beta = narrowed<T>(scales.beta);
  const auto* const a = reinterpret_cast<const T*>(addresses[0]);
  const auto* const b = reinterpret_cast<const T*>(addresses[1]);
  auto* const c = reinterpret_cast<T*>(addresses[2]);
  const auto in_batches = [&](auto function, auto size) {
    return function(handle, operation_of(gemm.a), operation_of(gemm.b), size(gemm.m), size(gemm.n),
                    size(gemm.k), &alpha, a, size(gemm.a.leading), gemm.a.batch_stride, b,
                    size(gemm.b.leading), gemm.b.batch_stride, &beta, c, size(gemm.c.leading),
                    gemm.c.batch_stride, size(gemm.batch));
  };
  if (std::max({gemm.m, gemm.n, gemm.k, gemm.batch, gemm.a.leading, gemm.b.leading,
                gemm.c.leading}) > std::numeric_limits<int>::max()) {
    return in_batches(batched_64, [](std::int64_t size) { return size; });
  }
  const auto narrow = [](std::int64_t size) { return static_cast<int>(size); };
  if (gemm.batch > 1) return in_batches(batched, narrow);
  return single(handle, operation_of(gemm.a), operation_of(gemm.b), narrow(gemm.m), narrow(gemm.n),
                narrow(gemm.k), &alpha, a, narrow(gemm.a.leading), b, narrow(gemm.b.leading), &beta,
                c, narrow(gemm.c.leading));
}

cublasStatus_t multiply_any(cublasHandle_t handle, const Gemm& gemm,
                            std::span<std::byte* const> addresses, const ProductScales& scales) {
  const Cublas& blas = cublas();
  if (gemm.dtype == float32) {
    return multiply_as<float>(blas.cublasSgemm, blas.cublasSgemmStridedBatched,
                              blas.cublasSgemmStridedBatched_64, handle, gemm, addresses, scales);
  }
  if (gemm.dtype == float64) {
    return multiply_as<double>(blas.cublasDgemm, blas.cublasDgemmStridedBatched,
                               blas.cublasDgemmStridedBatched_64, handle, gemm, addresses, scales);
  }
  if (gemm.dtype == complex64) {
    return multiply_as<cuComplex>(blas.cublasCgemm, blas.cublasCgemmStridedBatched,
                                  blas.cublasCgemmStridedBatched_64, handle, gemm, addresses,
                                  scales);
  }
  ensure(gemm.dtype == complex128, "cuBLAS is given only inexact dtypes");
  return multiply_as<cuDoubleComplex>(blas.cublasZgemm, blas.cublasZgemmStridedBatched,
                                      blas.cublasZgemmStridedBatched_64, handle, gemm, addresses,
                                      scales);
}

}  // namespace

void Products::start() {
  if (handle_ != nullptr) return;
  const Cublas& blas = cublas();
  if (workspace_ == 0) TENFOLD_CUDA(cuMemAlloc, &workspace_, workspace_bytes);
  // A new handle takes scalars from the host and uses no atomics.
  cublasHandle_t handle = nullptr;
  check(blas.cublasCreate(&handle), "cublasCreate");
  handle_ = handle;
}

void Products::multiply(const Gemm& gemm, std::span<std::byte* const> addresses, bool allows_tf32,
                        CUstream stream, const ProductScales& scales) {
  const Cublas& blas = cublas();
  if (stream != stream_) {
    stream_ = nullptr;
    check(blas.cublasSetStream(handle_, stream), "cublasSetStream");
    // Setting the stream has put back cuBLAS's own workspace.
    check(blas.cublasSetWorkspace(handle_, reinterpret_cast<void*>(workspace_), workspace_bytes),
          "cublasSetWorkspace");
    stream_ = stream;
  }
  if (allows_tf32 != allows_tf32_) {
    check(blas.cublasSetMathMode(handle_,
                                 allows_tf32 ? CUBLAS_TF32_TENSOR_OP_MATH : CUBLAS_DEFAULT_MATH),
          "cublasSetMathMode");
    allows_tf32_ = allows_tf32;
  }
  check(multiply_any(handle_, gemm, addresses, scales), "cuBLAS's gemm");
}

}  // namespace tenfold::gpu
