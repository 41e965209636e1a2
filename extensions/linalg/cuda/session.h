#pragma once

#include <cublas_v2.h>
#include <cusolverDn.h>

#include <memory>

#include "tenfold/extension.h"
#include "tenfold/gpu_library.h"

/// Calls a function of one of the libraries below, and throws unless it succeeds.
#define TENFOLD_CALL(library, name, ...) \
  check(TENFOLD_GPU_FUNCTION(library(), name)(__VA_ARGS__), #name)

/// The same for the one of four functions that is for `dtype`. Its name is `prefix`, BLAS's letter
/// for that dtype, and `real` or `complex`.
#define TENFOLD_CALL_FOR(dtype, library, prefix, real, complex, ...)               \
  ((dtype) == float32     ? TENFOLD_CALL(library, prefix##S##real, __VA_ARGS__)    \
   : (dtype) == float64   ? TENFOLD_CALL(library, prefix##D##real, __VA_ARGS__)    \
   : (dtype) == complex64 ? TENFOLD_CALL(library, prefix##C##complex, __VA_ARGS__) \
                          : TENFOLD_CALL(library, prefix##Z##complex, __VA_ARGS__))
#define TENFOLD_CUBLAS(dtype, name, ...) \
  TENFOLD_CALL_FOR(dtype, cublas, cublas, name, name, __VA_ARGS__)
#define TENFOLD_CUSOLVER(dtype, name, ...) \
  TENFOLD_CALL_FOR(dtype, cusolver, cusolverDn, name, name, __VA_ARGS__)

namespace tenfold::linalg::cuda {

/// These open the library at first use, and throw DeviceError if it is missing.
const GpuLibrary& cublas();
const GpuLibrary& cusolver();

/// These throw MemoryError or DeviceError unless `status` is success.
void check(cublasStatus_t status, const char* function);
void check(cusolverStatus_t status, const char* function);

cudaDataType data_type(DType dtype);

/// One run of a kernel's sole use of the libraries' handles, which queue work on its stream. A
/// handle is made at first need, and kept for later runs on the same GPU.
class Session {
 public:
  explicit Session(const CudaKernelContext& context);
  ~Session();
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  Device device() const { return device_; }

  cublasHandle_t blas();
  cusolverDnHandle_t solver();
  /// The defaults of cuSOLVER's functions for any dtype.
  cusolverDnParams_t parameters();
  /// The defaults of Jacobi's SVD: to the dtype's precision, with the values sorted.
  gesvdjInfo_t jacobi();

 private:
  struct Handles;
  struct Idle;
  static Idle& idle();

  Device device_;
  cudaStream_t stream_;
  std::unique_ptr<Handles> handles_;
  bool blas_has_stream_ = false;
  bool solver_has_stream_ = false;
};

}  // namespace tenfold::linalg::cuda
