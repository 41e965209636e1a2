#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "runtime/src/core/product_scales.h"
#include "runtime/src/cuda/queue.h"
#include "runtime/src/gpu/work.h"

struct cublasContext;

namespace tenfold::gpu {

/// One GPU's use of cuBLAS. Each call needs the queue's lock.
class Products {
 public:
  /// Loads cuBLAS and gives it memory, unless that is done. Neither is allowed during a capture.
  void start();

  /// After `start`. The addresses are those of a, b and c.
  void multiply(const Gemm& gemm, std::span<std::byte* const> addresses, bool allows_tf32,
                CUstream stream, const ProductScales& scales = {});

 private:
  cublasContext* handle_ = nullptr;
  CUdeviceptr workspace_ = 0;
  // What the handle is set to.
  CUstream stream_ = nullptr;
  std::optional<bool> allows_tf32_;
};

}  // namespace tenfold::gpu
