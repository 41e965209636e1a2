#include "extensions/linalg/cuda/session.h"

#include <map>
#include <mutex>
#include <utility>
#include <vector>

#include "extensions/errors.h"
#include "tenfold/gpu.h"

namespace tenfold::linalg::cuda {
namespace {

using extensions::fail;

const char* name_of(cusolverStatus_t status) {
  switch (status) {
    case CUSOLVER_STATUS_NOT_INITIALIZED: return "NOT_INITIALIZED";
    case CUSOLVER_STATUS_INVALID_VALUE: return "INVALID_VALUE";
    case CUSOLVER_STATUS_ARCH_MISMATCH: return "ARCH_MISMATCH";
    case CUSOLVER_STATUS_EXECUTION_FAILED: return "EXECUTION_FAILED";
    case CUSOLVER_STATUS_INTERNAL_ERROR: return "INTERNAL_ERROR";
    case CUSOLVER_STATUS_NOT_SUPPORTED: return "NOT_SUPPORTED";
    default: return "a rare error";
  }
}

/// A handle takes memory from outside the pool, which may be keeping all that there is. The
/// libraries have more than one status for that.
template <class Handle, class Status>
Handle create(Status (*function)(Handle*), const char* name, Device device) {
  Handle handle = nullptr;
  if (function(&handle) == Status{}) return handle;
  clear_buffer_cache(device);
  check(function(&handle), name);
  return handle;
}

}  // namespace

const GpuLibrary& cublas() {
  static const auto* const library =
      new GpuLibrary("cuBLAS", fmt::format("libcublas.so.{}", CUBLAS_VER_MAJOR));
  return *library;
}

const GpuLibrary& cusolver() {
  // cuSOLVER binds to a cuBLAS that is loaded, and would otherwise choose one for the process.
  cublas();
  static const auto* const library =
      new GpuLibrary("cuSOLVER", fmt::format("libcusolver.so.{}", CUSOLVER_VER_MAJOR));
  return *library;
}

void check(cublasStatus_t status, const char* function) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  if (status == CUBLAS_STATUS_ALLOC_FAILED) {
    fail<MemoryError>("cuda: {} found too little free memory", function);
  }
  fail<DeviceError>("cuda: {} failed with {}", function,
                    TENFOLD_GPU_FUNCTION(cublas(), cublasGetStatusName)(status));
}

void check(cusolverStatus_t status, const char* function) {
  if (status == CUSOLVER_STATUS_SUCCESS) return;
  if (status == CUSOLVER_STATUS_ALLOC_FAILED) {
    fail<MemoryError>("cuda: {} found too little free memory", function);
  }
  fail<DeviceError>("cuda: {} failed with status {} ({})", function, static_cast<int>(status),
                    name_of(status));
}

cudaDataType data_type(DType dtype) {
  if (is_complex(dtype)) return dtype == complex64 ? CUDA_C_32F : CUDA_C_64F;
  return dtype == float32 ? CUDA_R_32F : CUDA_R_64F;
}

/// They are never destroyed, since the driver may have shut down by the time that statics are.
struct Session::Handles {
  cublasHandle_t blas = nullptr;
  cusolverDnHandle_t solver = nullptr;
  cusolverDnParams_t parameters = nullptr;
  gesvdjInfo_t jacobi = nullptr;
};

/// Kernels compile and wait while they use handles, so each takes a set, and holds no lock.
struct Session::Idle {
  std::mutex mutex;
  std::map<int, std::vector<std::unique_ptr<Handles>>> by_device;
};

Session::Idle& Session::idle() {
  static Idle* const instance = new Idle();
  return *instance;
}

Session::Session(const CudaKernelContext& context)
    : device_(context.device()), stream_(static_cast<cudaStream_t>(context.stream())) {
  const std::scoped_lock lock(idle().mutex);
  auto& sets = idle().by_device[device_.index];
  if (sets.empty()) sets.push_back(std::make_unique<Handles>());
  handles_ = std::move(sets.back());
  sets.pop_back();
}

Session::~Session() {
  const std::scoped_lock lock(idle().mutex);
  idle().by_device[device_.index].push_back(std::move(handles_));
}

cublasHandle_t Session::blas() {
  cublasHandle_t& handle = handles_->blas;
  if (blas_has_stream_) return handle;
  // A new handle takes scalars from the host, and uses neither TF32 nor atomics.
  if (handle == nullptr) {
    handle = create(TENFOLD_GPU_FUNCTION(cublas(), cublasCreate), "cublasCreate", device_);
  }
  TENFOLD_CALL(cublas, cublasSetStream, handle, stream_);
  blas_has_stream_ = true;
  return handle;
}

cusolverDnHandle_t Session::solver() {
  cusolverDnHandle_t& handle = handles_->solver;
  if (solver_has_stream_) return handle;
  if (handle == nullptr) {
    handle =
        create(TENFOLD_GPU_FUNCTION(cusolver(), cusolverDnCreate), "cusolverDnCreate", device_);
  }
  TENFOLD_CALL(cusolver, cusolverDnSetStream, handle, stream_);
  solver_has_stream_ = true;
  return handle;
}

cusolverDnParams_t Session::parameters() {
  if (handles_->parameters == nullptr) {
    TENFOLD_CALL(cusolver, cusolverDnCreateParams, &handles_->parameters);
  }
  return handles_->parameters;
}

gesvdjInfo_t Session::jacobi() {
  if (handles_->jacobi == nullptr) {
    TENFOLD_CALL(cusolver, cusolverDnCreateGesvdjInfo, &handles_->jacobi);
  }
  return handles_->jacobi;
}

}  // namespace tenfold::linalg::cuda
