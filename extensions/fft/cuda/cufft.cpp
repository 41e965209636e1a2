#include "extensions/fft/cuda/cufft.h"

#include "extensions/errors.h"

#if TENFOLD_HAS_CUDA

#include <cufft.h>

#include <mutex>

#include "tenfold/creation.h"
#include "tenfold/gpu_library.h"
#include "tenfold/plan_cache.h"

namespace tenfold::fft {
namespace {

using extensions::fail;

const GpuLibrary& cufft() {
  static const auto* const library =
      new GpuLibrary("cuFFT", fmt::format("libcufft.so.{}", CUFFT_VER_MAJOR));
  return *library;
}

void check(cufftResult result, const char* function) {
  if (result == CUFFT_SUCCESS) return;
  if (result == CUFFT_ALLOC_FAILED) fail<MemoryError>("fft: {} found too little memory", function);
  if (result == CUFFT_INVALID_SIZE) {
    fail<UnsupportedError>("fft: cuFFT does not take these sizes; transform on the CPU");
  }
  fail<DeviceError>("fft: {} failed with error {}", function, static_cast<int>(result));
}

#define TENFOLD_CUFFT(name, ...)                                    \
  [&] {                                                             \
    static auto* const found = TENFOLD_GPU_FUNCTION(cufft(), name); \
    check(found(__VA_ARGS__), #name);                               \
  }()

cufftType type_of(const CufftProblem& problem) {
  if (problem.kind == Kind::Complex) return problem.is_double ? CUFFT_Z2Z : CUFFT_C2C;
  if (problem.kind == Kind::FromReal) return problem.is_double ? CUFFT_D2Z : CUFFT_R2C;
  return problem.is_double ? CUFFT_Z2D : CUFFT_C2R;
}

class Handle {
 public:
  Handle() : destroy_(TENFOLD_GPU_FUNCTION(cufft(), cufftDestroy)) {
    TENFOLD_CUFFT(cufftCreate, &handle_);
  }
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle() { destroy_(handle_); }

  operator cufftHandle() const { return handle_; }

 private:
  decltype(&cufftDestroy) destroy_;
  cufftHandle handle_ = 0;
};

/// It has no work area of its own, so that a cache of them holds little of the GPU's memory.
class Plan {
 public:
  explicit Plan(const CufftProblem& problem) : type_(type_of(problem)) {
    std::vector<long long> lengths(problem.lengths.begin(), problem.lengths.end());
    // With no extents for the arrays, cuFFT takes them to be dense.
    long long* const extents = problem.stride == 1 ? nullptr : lengths.data();
    TENFOLD_CUFFT(cufftSetAutoAllocation, handle_, 0);
    TENFOLD_CUFFT(cufftMakePlanMany64, handle_, static_cast<int>(lengths.size()), lengths.data(),
                  extents, problem.stride, problem.distance, extents, problem.stride,
                  problem.distance, type_, problem.batch, &work_bytes_);
    for (const long long length : lengths) bytes_ += length * sizeof(cufftDoubleComplex);
  }

  /// A guess at its tables and kernels, which cuFFT does not report.
  std::size_t bytes() const { return bytes_; }
  std::size_t work_bytes() const { return work_bytes_; }

  void run(bool is_forward, void* input, void* output, void* work_area, void* stream) const {
    const auto single = [](void* data) { return static_cast<cufftComplex*>(data); };
    const auto twice = [](void* data) { return static_cast<cufftDoubleComplex*>(data); };
    const int sign = is_forward ? CUFFT_FORWARD : CUFFT_INVERSE;
    const std::lock_guard lock(mutex_);
    TENFOLD_CUFFT(cufftSetStream, handle_, static_cast<cudaStream_t>(stream));
    TENFOLD_CUFFT(cufftSetWorkArea, handle_, work_area);
    switch (type_) {
      case CUFFT_C2C:
        return TENFOLD_CUFFT(cufftExecC2C, handle_, single(input), single(output), sign);
      case CUFFT_Z2Z:
        return TENFOLD_CUFFT(cufftExecZ2Z, handle_, twice(input), twice(output), sign);
      case CUFFT_R2C:
        return TENFOLD_CUFFT(cufftExecR2C, handle_, static_cast<float*>(input), single(output));
      case CUFFT_D2Z:
        return TENFOLD_CUFFT(cufftExecD2Z, handle_, static_cast<double*>(input), twice(output));
      case CUFFT_C2R:
        return TENFOLD_CUFFT(cufftExecC2R, handle_, single(input), static_cast<float*>(output));
      case CUFFT_Z2D:
        return TENFOLD_CUFFT(cufftExecZ2D, handle_, twice(input), static_cast<double*>(output));
    }
  }

 private:
  Handle handle_;
  cufftType type_;
  std::size_t work_bytes_ = 0;
  std::size_t bytes_ = std::size_t{1} << 20;
  /// The stream and the work area are settings of the handle.
  mutable std::mutex mutex_;
};

}  // namespace

void run_cufft(const CufftProblem& problem, bool is_forward, const void* input, void* output,
               std::span<std::byte> work_area, const CudaKernelContext& context) {
  // It is never destroyed, because CUDA may have shut down by then.
  static const auto* const plans = new PlanCache<Plan>(std::size_t{512} << 20);
  const auto plan = plans->get({{"device", int{context.device().index}},
                                {"type", static_cast<int>(type_of(problem))},
                                {"lengths", problem.lengths},
                                {"layout", {problem.batch, problem.stride, problem.distance}}},
                               [&] { return Plan(problem); });
  void* work = work_area.data();
  Tensor larger;
  if (plan->work_bytes() > work_area.size()) {
    larger = copy(zeros({plan->work_bytes() / 8 + 1}, int64, context.device()));
    work = const_cast<void*>(larger.data());
  }
  plan->run(is_forward, const_cast<void*>(input), output, work, context.stream());
}

}  // namespace tenfold::fft

#else

void tenfold::fft::run_cufft(const CufftProblem&, bool, const void*, void*, std::span<std::byte>,
                             const CudaKernelContext&) {
  extensions::fail<DeviceError>("fft: Tenfold was built without GPU support");
}

#endif
